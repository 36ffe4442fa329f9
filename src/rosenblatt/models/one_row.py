"""The short way for `learn_one` and `predict_one`, which are called so often that every Python step shows."""

import struct
from collections.abc import Callable, Mapping
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, is_sparse, is_tensor, to_numpy
from rosenblatt.core.errors import DataError
from rosenblatt.kernels import online
from rosenblatt.kernels.records import holder
from rosenblatt.kernels.simd.compile import specialised
from rosenblatt.kernels.state import BIAS, tie_code
from rosenblatt.preprocessing import Encoding
from rosenblatt.preprocessing.growing import Arrivals
from rosenblatt.preprocessing.one_row import OneRow
from rosenblatt.preprocessing.revising import Unchanged

Reader = Callable[[Any, bool], Floats | None]
"""Gives a row as contiguous floats, to learn from or not. If it is not plainly right, the long way must take it."""

_FLOAT = np.dtype(np.float64)
_A_ROW = np.zeros(1)


class FromStream:
    """An attribute that a stream drops, and that is read out of the state again when someone asks for it."""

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


def is_read_out(model: Any) -> bool:
    return "coef_" in model.__dict__ or "intercept_" in model.__dict__


def forget_read_out(model: Any) -> None:
    for name in ("coef_", "intercept_", "means_"):
        model.__dict__.pop(name, None)


class Shortcut:
    """Holds all that a perceptron's kernels need for one row. It declines, and changes nothing, if in any doubt."""

    def __init__(self, model: Any, read: Reader, *, learning: bool) -> None:
        self._read = read
        self._lock = model._lock
        self._state = model._state
        self._settings_in = itemgetter(*model.declared_settings)
        self._settings = self._settings_in(vars(model))
        self._classes = model.classes_
        self._tie = model.tie
        self._threshold = model.threshold
        self._targets = {label: place for place, label in enumerate(model.classes_.tolist())}
        self._predictor: tuple[Any, Any, Any] = ..., ..., None
        self._learn: Any = None
        if learning:
            weights, sums, rule, tally, scaling = self._state.live
            holders = holder(rule), holder(tally), holder(self._state.stream)
            pieces = (weights, sums, scaling), holders, self._state.columns
            self._learn = partial(specialised(online.learn_one, *pieces, _A_ROW, 0, 0.0), *pieces)

    @classmethod
    def of(cls, model: Any, example: Any, *, learning: bool) -> "Shortcut | None":
        """A model whose rows go through units has none."""
        encoding = model.encoding_
        if not model.is_linear:
            return None
        if encoding is None or (encoding.is_plain and not encoding.left_out):
            keys = {str(key): key for key, _ in example.items()} if is_named(example) else {}  # They need not be text.
            names = encoding and [keys.get(name, name) for name in encoding.columns]
            return cls(model, _reader_of_numbers(model.n_encoded, names), learning=learning)
        return cls(model, _reader_of_raw_rows(encoding, model._preprocessor.arrivals), learning=learning)

    def learn(self, model: Any, x: Any, y: Any, weight: float, classes: Any) -> bool:
        with self._lock:
            try:
                target = self._targets[y]
                weight = float(weight * model.class_weight.get(y, 1) if model.class_weight else weight)
                if classes is not None and self._targets.keys() != set(classes):
                    return False
            except (KeyError, TypeError, ValueError):
                return False
            if not (weight > 0 and self._learn and self.suits(model)):
                return False
            if is_read_out(model):
                if not np.array_equal(model.parameters(), self._state.model()):  # The user has edited them.
                    return False
                forget_read_out(model)
            row = self._read(x, True)
            return row is not None and self._learn(row, target, weight)

    def predict(self, model: Any, x: Any) -> int:
        """The row's class number, or -1."""
        shown = model.__dict__
        (coef, intercept, kernel) = self._predictor
        if shown["classes_"] is not self._classes or shown["tie"] != self._tie or shown["threshold"] != self._threshold:
            return -1
        if shown.get("coef_") is not coef or shown.get("intercept_") is not intercept:
            kernel = self._bind_predictor(model)
        row = self._read(x, False)
        return -1 if row is None or kernel is None else kernel(row)

    def _bind_predictor(self, model: Any) -> Callable[[Floats], int] | None:
        """The kernel, on the very arrays that hold the weights, so that it sees any change to them."""
        weights, sums, _, tally, _ = self._state.live
        biases = weights[:, BIAS]
        shown = (None, None)
        if is_read_out(model):
            shown = (model.coef_, model.intercept_)
            (weights, biases) = model._weights_and_biases()
            sums = sums[:0]
            if not all(map(np.may_share_memory, shown, (weights, biases))):
                return None
        pieces = weights, biases, sums, holder(tally), float(model.score_threshold()), tie_code(model.tie, len(weights))
        self._predictor = *shown, partial(specialised(online.predict_one, *pieces, _A_ROW), *pieces)
        return self._predictor[2]

    def suits(self, model: Any) -> bool:
        """Whether the model still has the classes and the settings for which this was made."""
        attributes = model.__dict__
        return (
            attributes["_shortcut"] is self
            and attributes["classes_"] is self._classes
            and self._settings_in(attributes) == self._settings
        )


def _reader_of_numbers(width: int, names: list[Any] | None) -> Reader:
    # Twice as fast as np.array, and it refuses text.
    pack = struct.Struct(f"{width}d").pack
    frombuffer = np.frombuffer
    by_name: Any = names and (itemgetter(*names) if width > 1 else lambda row: [row[names[0]]])

    def read(x: Any, learning: bool) -> Any:
        kind = type(x)
        if kind is np.ndarray:
            if x.dtype is _FLOAT and x.strides == (8,) and len(x) == width:
                return x
            return x.astype(_FLOAT) if x.shape == (width,) and x.dtype.kind in "fiub" else None
        try:
            if by_name and (kind is dict or is_named(x)):
                if learning and len(x) != width:  # It may have a new key.
                    return None
                return frombuffer(pack(*by_name(x if kind is dict else dict(x.items()))))
            if kind is list or kind is tuple:
                return frombuffer(pack(*x))
        except (KeyError, struct.error):
            return None
        return read(to_numpy(x), learning) if is_tensor(x) else None

    return read


def _reader_of_raw_rows(encoding: Encoding, arrivals: Arrivals) -> Reader:
    """For rows by name that have categories, text or gaps."""
    encoder = OneRow(encoding, arrivals)
    is_unchanged = Unchanged(encoding, arrivals)
    blank = dict.fromkeys(encoding.inputs)
    width = encoding.width

    def read(x: Any, learning: bool) -> Floats | None:
        if not is_named(x):
            return None
        x = x if type(x) is dict else dict(x.items())
        if learning and not is_unchanged(x):
            return None
        if x and x.keys() < blank.keys():
            x = blank | x
        values = np.empty(width)
        return values if encoder.write(x, values, learning=learning) else None

    return read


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
