"""What the three learners share: their settings, their fitted attributes and the way to their output."""

import inspect
import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from rosenblatt.arrays import Array, Floats, column_names, is_dask
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.scoring import Finish, linear_output
from rosenblatt.errors import DataError, DivergedError, NotFittedError, TrainingWarning
from rosenblatt.history import History, StopReason
from rosenblatt.kernels.rows import as_rows


class Model:
    """A linear model that can be trained. It needs no scikit-learn, which takes a second to import."""

    kind: ClassVar[str]
    _textbook: ClassVar[Mapping[str, Any]]
    _not_fitted: ClassVar[type[Exception]] = NotFittedError
    _warning: ClassVar[type[Warning]] = TrainingWarning

    n_jobs: int | None
    coef_: Floats
    intercept_: Any
    n_iter_: int
    n_features_in_: int
    feature_names_in_: Array
    stop_reason_: StopReason
    history_: History
    context_: dict[str, Any]
    """JSON values that the model file carries for whoever made the model, such as how its table was read."""

    @classmethod
    def textbook(cls, **params: Any) -> Self:
        """The plain method: a zero start, rows in order, no scaling, and no stop but the lesson's own."""
        return cls(**{**cls._textbook, **params})

    def settings(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def check_settings(self) -> None:
        """Raise if a setting makes no sense."""
        raise NotImplementedError

    def check_usable(self) -> None:
        """Raise unless training has left a model."""
        if not self._fitted:
            raise self._not_fitted(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        if self.stop_reason_ == "diverged":
            raise DivergedError("Training diverged, so there is no model. Fit again with a lower learning rate.")

    def parameters(self) -> Floats:
        """`coef_` and `intercept_` as one array of shape (outputs, features + 1), with the bias last."""
        return np.column_stack(self._weights_and_biases())

    def export_state(self) -> dict[str, Array]:
        """What training needs to go on, beyond the public attributes, as arrays of finite numbers."""
        raise NotImplementedError

    def import_state(self, state: Mapping[str, Floats]) -> None:
        """Take up what `export_state` gave, once the public attributes are set.

        The state comes from a file, and kernels check no bounds: raise KeyError or ValueError unless it fits.
        """
        raise NotImplementedError

    def set_parameters(self, parameters: Floats) -> None:
        """Set `coef_` and `intercept_` from (outputs, features + 1), in scikit-learn's shapes for a classifier."""
        self.coef_, self.intercept_ = parameters[:, :-1].copy(), parameters[:, -1].copy()

    @property
    def _fitted(self) -> bool:
        return "stop_reason_" in self.__dict__

    def _begin(self, data: TrainingData) -> None:
        """Forget an earlier model's columns and take these. Call it only once training has succeeded."""
        self.n_features_in_, self.context_ = data.parts.shape[1], {}
        if data.names is not None:
            self.feature_names_in_ = np.array(data.names, dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)

    def _end(self, parameters: Floats, stop_reason: StopReason, history: History) -> None:
        self.set_parameters(parameters)
        self.stop_reason_, self.history_, self.n_iter_ = stop_reason, history, len(history)

    def _warn(self, message: str, stacklevel: int = 3) -> None:
        warnings.warn(message, self._warning, stacklevel=stacklevel)

    def _notice_target(self, y: Any) -> None:
        """Called with the target of each `fit` and `partial_fit`, for scikit-learn's sake."""

    def _check_columns(self, n_columns: int, names: list[str] | None) -> None:
        """Raise unless these are the columns that the model was fitted on."""
        if names is not None and hasattr(self, "feature_names_in_"):
            fitted = self.feature_names_in_.tolist()
            if names != fitted:
                raise DataError(_describe_mismatch(fitted, names))
        if n_columns != self.n_features_in_:
            raise DataError(
                f"X has {n_columns} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )

    def _weights_and_biases(self) -> tuple[Floats, Floats]:
        # The reshaping also keeps weights that a user has assigned from reaching a kernel in the wrong shape.
        weights = np.ascontiguousarray(self.coef_, dtype=np.float64).reshape(-1, self.n_features_in_)
        return weights, np.ascontiguousarray(self.intercept_, dtype=np.float64).reshape(len(weights))

    def _output(self, X: Any, finish: Finish) -> Any:
        self.check_usable()
        if is_dask(X):
            from rosenblatt.data.dask.inputs import lazy_output, width_of

            self._check_columns(width_of(X), column_names(X))
            return lazy_output(X, *self._weights_and_biases(), finish)
        names, table = column_names(X), as_rows(X, any_order=True)
        self._check_columns(table.shape[1], names)
        return linear_output(table, *self._weights_and_biases(), finish, self.n_jobs, names)


def plain_scores(scores: Floats) -> Floats:
    """One neuron's scores as a vector, and several neurons' as they are."""
    return scores[:, 0] if scores.shape[1] == 1 else scores


def _describe_mismatch(fitted: list[str], given: list[str]) -> str:
    def listed(names: list[str]) -> str:
        return ", ".join(map(repr, names[:10])) + (f" and {len(names) - 10} more" if len(names) > 10 else "")

    faults = [
        f"{fault}: {listed(sorted(names))}."
        for fault, names in (("Missing", {*fitted} - {*given}), ("Unknown", {*given} - {*fitted}))
        if names
    ]
    if not faults:
        moved = [(old, new) for old, new in zip(fitted, given, strict=False) if old != new]
        expected, found = map(list, zip(*moved, strict=True)) if moved else (fitted, given)
        faults = [
            f"They must be in the same order: X has {listed(found)} where the model has {listed(expected)}. "
            "Pass X[model.feature_names_in_]."
        ]
    return " ".join(["The feature names of X differ from the columns that the model was fitted on.", *faults])
