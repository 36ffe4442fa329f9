"""`learn_one` and `predict_one`, which are called so often that every Python step shows."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any, Self

import numpy as np

from rosenblatt.arrays import Array, is_sparse, to_numpy
from rosenblatt.epochs.state import RowState
from rosenblatt.errors import DataError
from rosenblatt.kernels import online
from rosenblatt.models.classifier import Classifier
from rosenblatt.neuron import Tie

_rule_settings = attrgetter("learning_rate", "margin", "tie", "keep", "fit_intercept")
_FLOAT = np.dtype(np.float64)


class OneRowAtATime(Classifier):
    """Each method tries a short way that takes only what is plainly right, and leaves the rest to the long way."""

    tie: Tie
    _state: RowState
    _checked: tuple[Any, ...] = ()
    _codes: dict[Any, int]

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        raise NotImplementedError

    def learn_one(self, x: Any, y: Any, sample_weight: float = 1.0, *, classes: Any = None) -> Self:
        """Learn from one row, as `partial_fit` would. The first call of all must name the `classes`."""
        if type(x) is not np.ndarray or x.dtype is not _FLOAT or x.ndim != 1 or not x.flags.c_contiguous:
            x = self._as_row(x)
        try:
            state, old_coef, old_intercept = self._state, self.coef_, self.intercept_
            if _rule_settings(self) == self._checked and 0 <= sample_weight < 1e300 and classes is None:
                weight = sample_weight * self.class_weight.get(y, 1) if self.class_weight else sample_weight
                coef, intercept = np.empty(old_coef.shape), np.empty(len(old_intercept))
                # fmt: off
                if len(x) == state.n_features and weight >= 0 and online.learn_one(
                    x, self._codes[y], float(weight), state.bank, state.scaling, state.centred, state.rule,
                    old_coef, old_intercept, coef, intercept,
                ):
                    self.coef_, self.intercept_, self.stop_reason_ = coef, intercept, "max_iter"
                    return self
                # fmt: on
        except Exception:  # Whatever it was, the long way deals with it or names it.
            pass
        if classes is None and not self._fitted:
            raise DataError("The classes are not known yet. Name them once: learn_one(x, y, classes=[...]).")
        label = y.item() if hasattr(y, "item") else y
        return self.partial_fit(x[np.newaxis], [label], classes, None if sample_weight == 1 else [sample_weight])

    def predict_one(self, x: Any) -> Any:
        """One row's label."""
        if type(x) is not np.ndarray or x.dtype is not _FLOAT or x.ndim != 1 or not x.flags.c_contiguous:
            x = self._as_row(x)
        try:
            code = online.predict_one(x, self.coef_, self.intercept_, self.tie == "positive")
            if code >= 0:
                return self.classes_[code]
        except Exception:  # As above.
            pass
        return self.predict(x[np.newaxis])[0]

    def _keep_state(self, state: RowState) -> None:
        self._state = state
        self._codes = {label: code for code, label in enumerate(self.classes_.tolist())}
        self._checked = _rule_settings(self) if state.pocket is None else ()

    def _as_row(self, x: Any) -> Array:
        names = getattr(self, "feature_names_in_", None)
        if isinstance(x, Mapping) or (hasattr(x, "iloc") and x.ndim == 1 and names is not None):
            if names is None:
                raise DataError("A row given by names needs a model that was fitted on named columns.")
            if set(x.keys()) != set(names):
                self._check_columns(len(x), [str(name) for name in x.keys()])  # noqa: SIM118
            x = [x[name] for name in names]
        try:
            row = np.asarray(to_numpy(x.toarray().ravel() if is_sparse(x) else x), np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise DataError(f"A row must hold numbers: {error}") from None
        if row.ndim != 1:
            raise DataError(f"One row is a 1-D array, but x has the shape {row.shape}.")
        return row
