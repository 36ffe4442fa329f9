"""What the pictures read from the user's data and model: numbers, and the names to put on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, is_sparse, to_numpy
from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.history import History
from rosenblatt.core.neuron import Neuron
from rosenblatt.data.labels import encode_labels
from rosenblatt.diagnostics.rates import RateRun
from rosenblatt.io.frame import Frame, is_table, labels_of
from rosenblatt.kernels.rows import as_dense, as_matrix, as_rows, check_finite
from rosenblatt.models.base import Model
from rosenblatt.plot.names import Look, Names, feature_labels, looks_of, target_label
from rosenblatt.preprocessing import learn_encoding

Run = Model | RateRun | History
"""Whatever has a history of training to draw."""


class Plane(NamedTuple):
    """One or two columns that are all that the model sees. An empty cell is NaN."""

    points: Floats
    names: list[str]
    lift: Callable[[Floats], Any] | None = None
    """From such points to rows that the model scores, unless they are that already."""

    def to_rows(self, points: Floats) -> Any:
        """The rows that the model would score at these points."""
        return self.lift(points) if self.lift else np.ascontiguousarray(points)


@dataclass(frozen=True)
class PlottedRows:
    """A table as a model sees it. `rows` are numbers, dense or CSR. `model_input` is what to hand the model."""

    rows: Any
    features: list[str]
    model_input: Any
    plane: Plane | None


@dataclass(frozen=True)
class LabelledRows(PlottedRows):
    """Rows with their classes. `codes[i]` is the place of row i's class in `labels` and `looks`."""

    codes: Array
    labels: Array
    looks: list[Look]
    target: str | None

    def take(self, some: Array) -> "LabelledRows":
        """Some of the rows, for a model of ours."""
        rows = self.rows[some]
        plane = None if self.plane is None else self.plane._replace(points=self.plane.points[some])
        return replace(self, rows=rows, model_input=rows, plane=plane, codes=self.codes[some])


def is_ours(model: object) -> bool:
    """Whether it is one of Rosenblatt's trainable models, and not a `Neuron` or another library's."""
    return isinstance(model, Model)


def history_of(run: Run) -> History:
    """The history of a fitted model or of a study's run. A history is its own."""
    history = getattr(run, "history_", getattr(run, "history", run))
    if not isinstance(history, History):
        raise SettingError(f"Expected a fitted model or a history, but {type(run).__name__} has no history.")
    return history


def has_diverged(run: object) -> bool:
    return getattr(run, "stop_reason_", getattr(run, "stop_reason", None)) == "diverged"


def read_rows(X: Any, y: Any, model: Any, names: Names) -> PlottedRows:
    """`X` as the model sees it, if there is one. A 1-D `X` of numbers is one feature."""
    if is_ours(model) and not hasattr(model, "stop_reason_"):
        model.check_usable()
    foreign = not (model is None or is_ours(model) or isinstance(model, Neuron))
    X = _as_table(X, foreign=foreign)
    table = _for_another_library(X, names) if foreign else _for_ours(X, model, names)
    if table.rows.shape[0] != len(y):
        raise DataError(f"X has {table.rows.shape[0]} rows, but y has {len(y)}.")
    return table


def _for_ours(X: Any, model: Model | Neuron | None, names: Names) -> PlottedRows:
    """The rows as our model encodes them. With no model, a raw table gets the default encoding."""
    encoding = model.encoding_ if isinstance(model, Model) else None
    try:
        rows = _numbers(model.encode(X) if isinstance(model, Model) else X)
    except DataError:
        if model is not None or not is_table(X):
            raise
        encoding = learn_encoding(X)
        rows = _numbers(encoding.transform(X))
    width = len(model.weights) if isinstance(model, Neuron) else getattr(model, "n_encoded", rows.shape[1])
    if width != rows.shape[1]:
        raise DataError(f"The model takes {width} features, but X has {rows.shape[1]}.")
    features = feature_labels(width, names, encoding.names() if encoding else None, _labels(X))
    plane = Plane(rows.astype(np.float64), features) if width <= 2 else _plane_with_gaps(X, encoding)
    return PlottedRows(rows, features, rows, plane)


def read_labelled(X: Any, y: Any, model: Any, names: Names) -> LabelledRows:
    """The data of a classification. A model's classes keep their places, even where `y` lacks some."""
    table = read_rows(X, y, model, names)
    if hasattr(model, "classes_") or model is None:
        labels, codes = encode_labels(y)
    else:
        labels, codes = np.unique(to_numpy(y).ravel(), return_inverse=True)
        if len(labels) != 2:
            raise DataError(
                f"{type(model).__name__} has no classes, so its boundary needs a y of two values, not {len(labels):,}. "
                "Draw a regression with plot.fit."
            )
    if hasattr(model, "classes_"):
        places = {label: place for place, label in enumerate(model.classes_)}
        if unknown := [label for label in labels if label not in places]:
            raise DataError(f"y holds the label '{unknown[0]}', which is not one of the model's classes.")
        codes = np.array([places[label] for label in labels])[codes]
        labels = np.asarray(model.classes_)
    looks = looks_of(labels, names)
    target = target_label(y, names)
    return LabelledRows(**vars(table), codes=codes, labels=labels, looks=looks, target=target)


def _as_table(X: Any, *, foreign: bool) -> Any:
    if is_sparse(X) or len(getattr(X, "shape", None) or np.shape(X)) != 1:
        return X
    if foreign and to_numpy(X).dtype.kind not in "biuf":  # Texts, for a pipeline that counts their words.
        return X
    return X.to_frame() if isinstance(getattr(X, "name", None), str) else to_numpy(X)[:, np.newaxis]


def _labels(X: Any) -> list[Any] | None:
    return labels_of(X) if is_table(X) else None


def _numbers(X: Any) -> Any:
    checked = as_rows(X)
    check_finite(checked)
    rows: Any = as_matrix(checked)
    return rows.toarray() if is_sparse(rows) and rows.shape[1] <= 2 else rows


def _plane_with_gaps(X: Any, encoding: Any) -> Plane | None:
    """Two columns of numbers make more than two features if some cells are empty, but they are still a plane."""
    if not (encoding and is_table(X) and len(encoding.columns) <= 2):
        return None
    if not all(column_type.kind == "number" for column_type in encoding.types.values()):
        return None
    columns = [kind.read(Frame.of(X)[name].chunks, name) for name, kind in encoding.types.items()]

    def lift(points: Floats) -> Any:
        return encoding.transform(Frame.of_values(dict(zip(encoding.columns, points.T, strict=True))))

    return Plane(np.column_stack([column.to_numpy(zero_copy_only=False) for column in columns]), encoding.columns, lift)


def _for_another_library(X: Any, names: Names) -> PlottedRows:
    """Such a model gets `X` as it is. If that is not all numbers, the rows' order is all that a picture can use."""
    try:
        values = as_rows(X)
    except DataError:
        return PlottedRows(np.empty((X.shape[0] if hasattr(X, "shape") else len(X), 0)), [], X, None)
    features = feature_labels(values.shape[1], names, _labels(X))
    plane = None
    if len(features) <= 2:
        points = as_dense(values)
        plane = Plane(points.astype(np.float64), features, partial(_like, X))
    filled = np.nan_to_num(values) if isinstance(values, np.ndarray) else values
    return PlottedRows(_numbers(filled), features, X, plane)


def _like(X: Any, points: Floats) -> Any:
    """The points in the form of `X`, since a pipeline may pick its columns by name."""
    labels = _labels(X)
    if labels is None:
        return points
    import narwhals

    backend = narwhals.get_native_namespace(narwhals.from_native(X))
    return narwhals.from_dict(dict(zip(labels, points.T, strict=True)), backend=backend).to_native()
