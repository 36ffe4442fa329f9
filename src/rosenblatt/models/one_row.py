"""The short way for `learn_one` and `predict_one`, which are called so often that every Python step shows."""

import struct
from collections.abc import Callable, Mapping
from functools import cached_property
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from rosenblatt.arrays import Array, is_sparse, is_tensor, to_numpy
from rosenblatt.errors import DataError
from rosenblatt.features.one_row import OneRow
from rosenblatt.kernels import online
from rosenblatt.kernels.records import holder
from rosenblatt.kernels.simd.compile import specialised

_settings = attrgetter("learning_rate", "margin", "tie", "keep", "fit_intercept", "class_weight", "threshold")
_FLOAT = np.dtype(np.float64)
_READ_OUT = "coef_", "intercept_", "means_"


class FromStream:
    """An attribute that `learn_one` drops, and that is read out of the state again when someone asks for it."""

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Any, _: type | None = None) -> Any:
        if model is None or "_state" not in vars(model):
            raise AttributeError(f"The model has no {self._name} until it is fitted.")
        with model._lock:
            if self._name == "means_":
                means = model._state.means()
                return None if means is None else means[: model.n_encoded]
            parameters = model._state.model()
            vars(model).setdefault("coef_", parameters[:, :-1].copy())
            vars(model).setdefault("intercept_", parameters[:, -1].copy())
            return vars(model)[self._name]


class Shortcut:
    """Holds all that a perceptron's kernels need for one row. It declines, and changes nothing, if in any doubt."""

    def __init__(self, model: Any, row: "RowBuffer", *, learning: bool) -> None:
        self._row, self._lock, self._state = row, model._lock, model._state
        self._settings, self._classes = _settings(model), model.classes_
        self._targets = {label: place for place, label in enumerate(model.classes_.tolist())}
        self._cut, self._last_wins = float(model.score_threshold()), model.tie == "positive"
        weights, sums, rule, tally, scaling = self._state.live
        self._learn: Any = None
        if learning:
            holders = holder(rule), holder(tally), holder(self._state.stream)
            self._pieces = row.table, (weights, sums, scaling), holders, self._state.columns
            self._learn = specialised(online.learn_one, 0, 0.0, *self._pieces)
        self._averaged = weights, sums, holder(tally), self._cut, self._last_wins
        self._tie, self._threshold, self._width = model.tie, model.threshold, row.plain_width
        self._shapes = (model.n_outputs, model.n_encoded), (model.n_outputs,)

    @classmethod
    def of(cls, model: Any, example: Any, *, learning: bool) -> "Shortcut | None":
        """A model whose rows go through units has none."""
        encoding = model.encoding_
        if not model.is_linear:
            return None
        if encoding is None or (encoding.is_plain and not encoding.left_out):
            keys = {str(key): key for key, _ in example.items()} if is_named(example) else {}  # They need not be text.
            names = encoding and [keys.get(name, name) for name in encoding.columns]
            return cls(model, RowBuffer(model.n_encoded, names), learning=learning)
        return cls(model, RawRowBuffer(model.n_encoded, OneRow(encoding, model._arrivals)), learning=learning)

    def learn(self, model: Any, x: Any, y: Any, weight: float, classes: Any) -> bool:
        with self._lock:
            attributes = model.__dict__
            try:
                target = self._targets[y]
                weight = float(weight * model.class_weight.get(y, 1) if model.class_weight else weight)
                if classes is not None and self._targets.keys() != set(classes):
                    return False
            except (KeyError, TypeError, ValueError):
                return False
            if not (weight > 0 and self._learn and self.suits(model)):
                return False
            if ("coef_" in attributes or "intercept_" in attributes) and not self._drop_read_out(model):
                return False
            return self._row.fill(x, True) and self._learn(target, weight, *self._pieces)

    def predict(self, model: Any, x: Any) -> int:
        """The row's class number, or -1."""
        if model.classes_ is not self._classes or model.tie != self._tie or model.threshold != self._threshold:
            return -1
        if type(x) is np.ndarray and x.dtype is _FLOAT and x.strides == (8,) and len(x) == self._width:
            return self._predict(model.__dict__, x)
        with self._lock:
            return self._predict(model.__dict__, self._row.values) if self._row.fill(x) else -1

    def _predict(self, attributes: dict[str, Any], x: Array) -> int:
        coef, intercept = attributes.get("coef_"), attributes.get("intercept_")
        if coef is None and intercept is None:
            return self._predict_by_average(x, *self._averaged)
        if type(coef) is not np.ndarray or type(intercept) is not np.ndarray or coef.dtype is not _FLOAT:
            return -1
        if (
            (coef.shape, intercept.shape) != self._shapes
            or intercept.dtype is not _FLOAT
            or not coef.flags.c_contiguous
        ):
            return -1
        return online.predict_one(x, coef, intercept, self._cut, self._last_wins)

    @cached_property
    def _predict_by_average(self) -> Callable[..., int]:
        return specialised(online.predict_by_average, self._row.values, *self._averaged)

    def suits(self, model: Any) -> bool:
        return model._shortcut is self and model.classes_ is self._classes and _settings(model) == self._settings

    def _drop_read_out(self, model: Any) -> bool:
        """Unless the user has edited it."""
        if unedited := np.array_equal(model.parameters(), self._state.model()):
            for name in _READ_OUT:
                model.__dict__.pop(name, None)
        return unedited


class RowBuffer:
    """A table of one row, which takes only what is plainly right. The long way deals with the rest, or names it."""

    def __init__(self, width: int, names: list[Any] | None) -> None:
        self.table = np.zeros((1, width))
        self.values, self._bytes = self.table[0], self.table.data.cast("B")
        self._pack = struct.Struct(f"{width}d").pack_into
        self._names = names
        self.plain_width = width
        """The length of an array that is such a row already."""
        self._values: Any = names and (itemgetter(*names) if width > 1 else lambda row: [row[names[0]]])

    def fill(self, x: Any, learning: bool = False) -> bool:
        kind = type(x)
        if kind is np.ndarray:
            if fits := x.shape == self.values.shape and x.dtype.kind in "fiub":
                self.values[...] = x
            return bool(fits)
        try:
            if kind is list or kind is tuple:
                self._pack(self._bytes, 0, *x)
            elif self._names and (kind is dict or is_named(x)):
                self._pack(self._bytes, 0, *self._values(x if kind is dict else dict(x.items())))
            else:
                return is_tensor(x) and self.fill(to_numpy(x))
        except (KeyError, struct.error):
            return False
        return True


class RawRowBuffer(RowBuffer):
    """The same for a row by name that has categories, text or gaps."""

    def __init__(self, width: int, encoder: OneRow) -> None:
        super().__init__(width, None)
        self._encoder, self.plain_width = encoder, -1

    def fill(self, x: Any, learning: bool = False) -> bool:
        return is_named(x) and self._encoder.write(x, self.values, learning=learning)


def is_named(x: Any) -> bool:
    """Whether a row's values go by name, as a dict's or a pandas Series's do."""
    return isinstance(x, Mapping) or (hasattr(x, "iloc") and x.ndim == 1)


def as_table(x: Any, model: Any) -> Any:
    """One row in the form that `partial_fit` and `predict` take."""
    names = model.encoding_ and model.encoding_.inputs
    if isinstance(x, Mapping) and model._fitted and not names:
        raise DataError("This model was fitted on columns with no names, so give it a row as an array or a list.")
    if is_named(x):
        # A Series that is only numbered has no names to match, unless the model's columns are numbered too.
        numbered = not isinstance(x, Mapping) and x.index.tolist() == list(range(len(x)))
        if not model._fitted or (names and not (numbered and "0" not in names)):
            return [dict(x.items())]
    if isinstance(x, list | tuple):
        return [x]
    row: Array = x.toarray().ravel() if is_sparse(x) else to_numpy(x)
    if row.ndim != 1:
        raise DataError(f"One row is a 1-D array, but x has the shape {row.shape}.")
    return row[np.newaxis]
