"""What the pictures read from the user's data and model: numbers, and the names to put on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import numpy as np

from rosenblatt.arrays import Array, Floats, column_names, is_sparse, to_numpy
from rosenblatt.errors import DataError, SettingError
from rosenblatt.history import History
from rosenblatt.neuron import Neuron

_LONGEST_NAME = 40


class Names(TypedDict, total=False):
    """Names for data that carries none of its own. `class_names` maps a label to the text shown for it."""

    feature_names: Sequence[str] | None
    target_name: str | None
    class_names: Mapping[Any, str] | None


class Rule(NamedTuple):
    """Weights as (outputs, features), a bias for each output, and what a score of exactly 0 gives."""

    weights: Floats
    biases: Floats
    tie: str = "positive"

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.weights).all() and np.isfinite(self.biases).all())


@dataclass(frozen=True)
class Labelled:
    """Rows (dense or CSR) with their classes. `codes[i]` is the place of row i's class in `classes`."""

    rows: Any
    codes: Array
    features: list[str]
    classes: list[str]
    target: str | None


def short(name: object) -> str:
    """A name on one line, cut in the middle if it would crowd out the picture."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    if len(text) > _LONGEST_NAME:
        text = f"{text[: _LONGEST_NAME // 2]}…{text[1 - _LONGEST_NAME // 2 :]}"
    # Matplotlib leaves a label out of the legend if it is empty or starts with an underscore.
    return f" {text}" if text[:1] in ("", "_") else text


def rule_of(model: Any) -> Rule:
    """The weights of a neuron, or of a fitted estimator."""
    if isinstance(model, Neuron):
        return Rule(model.weights[np.newaxis], np.array([model.bias]), model.tie)
    if not hasattr(model, "coef_"):
        raise SettingError(f"Expected a Neuron or a fitted model, but {type(model).__name__} has no weights.")
    weights = np.atleast_2d(model.coef_).astype(np.float64)
    return Rule(weights, np.zeros(len(weights)) + model.intercept_, getattr(model, "tie", "negative"))


def rule_at(history: History, entry: int, tie: str) -> Rule:
    """The weights of one of a history's kept entries."""
    return Rule(np.atleast_2d(history.weights[entry]), np.atleast_1d(history.biases[entry]), tie)


def history_of(run: Any) -> History:
    """The history of a fitted model or of a study's run. A history is its own."""
    history = getattr(run, "history_", getattr(run, "history", run))
    if not isinstance(history, History):
        raise SettingError(f"Expected a fitted model or a history, but {type(run).__name__} has no history.")
    return history


def has_diverged(run: Any) -> bool:
    return getattr(run, "stop_reason_", getattr(run, "stop_reason", None)) == "diverged"


def feature_labels(count: int, model: Any, names: Names, X: Any = None) -> list[str]:
    """The names given, or else the data's, or else the model's, or else x0, x1 and so on."""
    own = [X.name] if isinstance(getattr(X, "name", None), str) and X.ndim == 1 else column_names(X)
    for found in (names.get("feature_names"), own, getattr(model, "feature_names_in_", None)):
        if found is not None:
            if len(found) != count:
                raise DataError(f"There are {count} features, but {len(found)} names for them.")
            return [short(name) for name in found]
    return [f"x{index}" for index in range(count)]


def target_label(y: Any, names: Names) -> str | None:
    own = getattr(y, "name", None) if np.ndim(y) == 1 else (column_names(y) or [""])[0]
    name = names.get("target_name") or own
    return short(name) if isinstance(name, str) and name else None


def class_labels(classes: Any, names: Names) -> list[str]:
    shown = names.get("class_names") or {}
    return [short(shown.get(label, label)) for label in classes]


def read_rows(X: Any, y: Any, model: Any = None) -> Any:
    """`X` as a finite array or CSR matrix that goes with `y` and the model. A 1-D `X` is one feature."""
    from rosenblatt.kernels.rows import as_rows, check_finite

    given, fitted = column_names(X), getattr(model, "feature_names_in_", None)
    if given is not None and fitted is not None and given != list(fitted):
        raise DataError(f"The model was fitted on the columns {list(fitted)}, but X has {given}.")
    if not is_sparse(X) and len(getattr(X, "shape", None) or np.shape(X)) == 1:
        X = to_numpy(X)[:, np.newaxis]
    checked = as_rows(X)
    check_finite(checked)
    rows: Any = checked if isinstance(checked, np.ndarray) else checked.to_scipy()
    if rows.shape[0] != len(y):
        raise DataError(f"X has {rows.shape[0]} rows, but y has {len(y)}.")
    if model is not None and (width := rule_of(model).weights.shape[1]) != rows.shape[1]:
        raise DataError(f"The model takes {width} features, but X has {rows.shape[1]}.")
    return rows.toarray() if is_sparse(rows) and rows.shape[1] <= 2 else rows


def read_labelled(X: Any, y: Any, model: Any, names: Names) -> Labelled:
    """The data of a classification. A model's classes keep their places, even where `y` lacks some."""
    from rosenblatt.data.labels import encode_labels

    rows = read_rows(X, y, model)
    classes, codes = encode_labels(y)
    if hasattr(model, "classes_"):
        places = {label: place for place, label in enumerate(model.classes_)}
        if unknown := [label for label in classes if label not in places]:
            raise DataError(f"y holds the label '{unknown[0]}', which is not one of the model's classes.")
        classes, codes = model.classes_, np.array([places[label] for label in classes])[codes]
    elif model is not None and not isinstance(model, Neuron):
        raise SettingError(f"{type(model).__name__} has no classes. Draw a regression with plot.fit.")
    elif model is not None and len(classes) != 2:
        raise DataError(f"A neuron tells two classes apart, but y has {len(classes)}.")
    features = feature_labels(rows.shape[1], model, names, X)
    return Labelled(rows, codes, features, class_labels(classes, names), target_label(y, names))
