"""The short way for `learn_one` and `predict_one`, which are called so often that every Python step shows."""

import struct
from collections.abc import Callable, Mapping
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, is_sparse, is_tensor, to_numpy
from rosenblatt.core.errors import DataError
from rosenblatt.core.neuron import Tie
from rosenblatt.kernels import online
from rosenblatt.kernels.records import holder
from rosenblatt.kernels.simd.compile import specialised
from rosenblatt.kernels.state import BIAS, tie_code
from rosenblatt.models.base import Model
from rosenblatt.models.classifier import Classifier
from rosenblatt.models.incremental import IncrementalModel
from rosenblatt.models.read_out import forget_read_out, is_read_out
from rosenblatt.preprocessing import Encoding
from rosenblatt.preprocessing.preprocessor import Preprocessor
from rosenblatt.preprocessing.revising import Unchanged
from rosenblatt.solvers.epochs.state import RowState

Reader = Callable[[Any, bool], Floats | None]
"""Gives a row as contiguous floats, to learn from or not. If it is not plainly right, the long way must take it."""

_ARRAY = np.ndarray
_FLOAT = np.dtype(np.float64)
# Stands for any row when a kernel is picked by its arguments' types.
_A_ROW = np.zeros(1)


class RowLearner(Classifier, IncrementalModel):
    """A classifier whose state a `Shortcut` can reach. A stream keeps its weights in that state, and not in `coef_`."""

    tie: Tie
    _state: RowState
    _shortcut: "Shortcut | None" = None

    @property
    def _row_state(self) -> RowState | None:
        return self.__dict__.get("_state")


class Shortcut:
    """Holds all that a perceptron's kernels need for one row. It declines, and changes nothing, if in any doubt."""

    def __init__(self, model: RowLearner, read: Reader, *, learning: bool) -> None:
        self._read = read
        self._lock = model._lock
        self._state = model._state
        self._settings_in = itemgetter(*model.declared_settings)
        self._settings = self._settings_in(vars(model))
        self._classes = model.classes_
        self._tie = model.tie
        self._threshold = model.threshold
        self._targets = {label: place for place, label in enumerate(model.classes_.tolist())}
        # The kernel that predicts, and the `coef_` and `intercept_` on which it was bound. None were, as yet.
        self._predict: Callable[[Floats], int] | None = None
        self._coef: Any = ...
        self._intercept: Any = ...
        self._learn: Any = None
        if learning:
            self._state.drop_slots()
            weights, sums, rule, tally, scaling = self._state.ready_to_stream(intercept=vars(model)["fit_intercept"])[0]
            holders = (holder(rule), holder(tally), holder(self._state.stream))
            pieces: tuple[Any, Any, Any] = ((weights, sums, scaling), holders, self._state.columns)
            self._learn = partial(specialised(online.learn_one, *pieces, _A_ROW, 0, 0.0), *pieces)

    @classmethod
    def of(cls, model: RowLearner, example: Any, *, learning: bool) -> "Shortcut | None":
        """The shortcut for rows like the `example`. A model whose rows go through units has none."""
        encoding = model.encoding_
        if not model.is_linear:
            return None
        if encoding is None:
            return cls(model, _reader_of_numbers(model.n_encoded, None), learning=learning)
        may_warn = not model._is_stream
        is_watched = may_warn and bool(encoding.usual)
        if not encoding.is_plain or encoding.left_out or (is_watched and is_named(example)):
            return cls(model, _reader_of_raw_rows(encoding, model._preprocessor, may_warn=may_warn), learning=learning)
        keys = {str(key): key for key, _ in example.items()} if is_named(example) else {}  # They need not be text.
        names = None if is_watched else [keys.get(name, name) for name in encoding.columns]
        return cls(model, _reader_of_numbers(model.n_encoded, names), learning=learning)

    def learn(self, model: RowLearner, x: Any, y: Any, weight: float, classes: Any) -> bool:
        """Learn from the row, and say whether that was done."""
        with self._lock:
            attributes = model.__dict__
            class_weight = attributes["class_weight"]
            try:
                target = self._targets[y]
                weight = float(weight * class_weight.get(y, 1) if class_weight else weight)
                if classes is not None and self._targets.keys() != set(classes):
                    return False
            except (KeyError, TypeError, ValueError):
                return False
            kernel = self._learn
            if not (weight > 0.0 and kernel and self.suits(attributes)):
                return False
            if "coef_" in attributes or "intercept_" in attributes:
                if not np.array_equal(model.parameters(), self._state.model()):  # The user has edited them.
                    return False
                forget_read_out(model)
            read = self._read
            row = read(x, True)
            return row is not None and kernel(row, target, weight)

    def predict(self, model: RowLearner, x: Any) -> int:
        """The row's class number, or -1."""
        attributes = model.__dict__
        if (
            attributes["classes_"] is not self._classes
            or attributes["tie"] != self._tie
            or attributes["threshold"] != self._threshold
        ):
            return -1
        if attributes.get("coef_") is not self._coef or attributes.get("intercept_") is not self._intercept:
            self._bind_predictor(model)
        kernel = self._predict
        read = self._read  # Python looks for a method first if an attribute is called where it stands.
        row = read(x, False)
        return -1 if row is None or kernel is None else kernel(row)

    def _bind_predictor(self, model: RowLearner) -> None:
        """Bind the kernel to the very arrays that hold the weights, so that it sees any change to them."""
        live = self._state.live
        weights = live.weights
        biases = weights[:, BIAS]
        sums = live.sums
        coef = None
        intercept = None
        if is_read_out(model) or self._state.slots:
            coef = model.coef_
            intercept = model.intercept_
            weights, biases = model._weights_and_biases()
            sums = sums[:0]  # They are averaged already.
            if not (np.may_share_memory(coef, weights) and np.may_share_memory(intercept, biases)):
                self._predict = None
                self._coef = ...
                return
        tie = tie_code(model.tie, len(weights))
        pieces = (weights, biases, sums, holder(live.tally), float(model.score_threshold()), tie)
        self._predict = partial(specialised(online.predict_one, *pieces, _A_ROW), *pieces)
        self._coef = coef
        self._intercept = intercept

    def suits(self, attributes: dict[str, Any]) -> bool:
        """Whether a model's attributes still have the classes and the settings for which this was made."""
        settings_in = self._settings_in
        return (
            attributes["_shortcut"] is self
            and attributes["classes_"] is self._classes
            and settings_in(attributes) == self._settings
        )


def _reader_of_numbers(width: int, names: list[Any] | None) -> Reader:
    # Twice as fast as np.array, and it refuses text.
    pack = struct.Struct(f"{width}d").pack
    frombuffer = np.frombuffer
    by_name = _getter(names) if names else None

    def read(x: Any, learning: bool) -> Any:
        kind = type(x)
        try:
            if kind is dict and by_name:
                if learning and len(x) != width:  # It may have a new key.
                    return None
                return frombuffer(pack(*by_name(x)))
            if kind is _ARRAY:
                if x.dtype is _FLOAT and x.strides == (8,) and len(x) == width:
                    return x
                return x.astype(_FLOAT) if x.shape == (width,) and x.dtype.kind in "fiub" else None
            if kind is list or kind is tuple:
                return frombuffer(pack(*x))
        except (KeyError, struct.error):
            return None
        if by_name and is_named(x):
            return read(dict(x.items()), learning)
        return read(to_numpy(x), learning) if is_tensor(x) else None

    return read


def _getter(names: list[Any]) -> Callable[[Any], Any]:
    """A function from a dict to its values for these names. For one name, `itemgetter` would give no sequence."""
    if len(names) > 1:
        return itemgetter(*names)
    return lambda row: [row[names[0]]]


def _reader_of_raw_rows(encoding: Encoding, preprocessor: Preprocessor, *, may_warn: bool) -> Reader:
    """For rows by name that have categories, text or gaps, or that may be unlike training's."""
    one_row = preprocessor.one_row
    is_unchanged = Unchanged(encoding, preprocessor.arrivals)

    def read(x: Any, learning: bool) -> Floats | None:
        if type(x) is not dict and not is_named(x):
            return None
        x = one_row.completed(x if type(x) is dict else dict(x.items()))
        if x is None:
            return None
        if learning:
            row = one_row.to_learn_from(x) if is_unchanged(x) else None
            return None if row is None else one_row.as_vector(row)
        try:
            row, oddities = one_row.read(x)
        except DataError:
            return None
        return None if may_warn and oddities and oddities.sentences() else one_row.as_vector(row)

    return read


def is_named(x: Any) -> bool:
    """Whether a row's values go by name, as a dict's or a pandas Series's do."""
    return isinstance(x, Mapping) or (hasattr(x, "iloc") and x.ndim == 1)


def as_table(x: Any, model: Model) -> Any:
    """One row in the form that `partial_fit` and `predict` take."""
    if is_named(x) and _is_matched_by_name(x, model):
        return [dict(x.items())]
    if isinstance(x, list | tuple):
        return [x]
    row: Array = x.toarray().ravel() if is_sparse(x) else to_numpy(x)
    if row.ndim != 1:
        raise DataError(f"One row is a 1-D array, but x has the shape {row.shape}.")
    return row[np.newaxis]


def _is_matched_by_name(x: Any, model: Model) -> bool:
    if not model._fitted:
        return True
    names = model.encoding_.inputs if model.encoding_ else ()
    if isinstance(x, Mapping):
        if not names:
            raise DataError("This model was fitted on columns with no names, so give it a row as an array or a list.")
        return True
    # A Series that is only numbered has no names to match, unless the model's columns are numbered too.
    is_numbered = x.index.tolist() == list(range(len(x)))
    return "0" in names if is_numbered else bool(names)
