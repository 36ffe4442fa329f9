"""The linear neuron's settings, and its way from checked data to a model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.parts import Part
from rosenblatt.epochs.state import RowState
from rosenblatt.history import Recorder
from rosenblatt.models.base import Model
from rosenblatt.models.descent import TEXTBOOK, check_descent_settings, learn_batch, run_descent
from rosenblatt.models.stream import stream_after_fit
from rosenblatt.solvers.descent import Descent
from rosenblatt.solvers.factor import WIDEST_SPARSE, Factor, factor_of
from rosenblatt.solvers.squared import DEFAULT_TOL, SquaredError

if TYPE_CHECKING:
    import pandas as pd

# A wider factor would swell the model file, and be slow to solve after every batch.
_WIDEST_KEPT_FACTOR = WIDEST_SPARSE


class LinearModel(Model):
    """A regressor trained by gradient descent on squared error. By default it lands on least squares.

    `LinearNeuron.textbook()` is plain descent at a rate of 0.001.

    Parameters
    ----------
    learning_rate
        "auto", or the step on the gradient summed over rows, in the input's units.
    max_iter
        The most iterations to run.
    tol
        At a given rate, stop when the cost changes by no more than this. With "auto", stop when the scaled
        gradient is this small.
    fit_intercept, warm_start, n_jobs, verbose
        As for `Perceptron`.
    shuffle, random_state
        Taken so that the estimators can stand in for each other. A sum over rows has no order, so they do nothing.

    Attributes
    ----------
    coef_, intercept_
        The model, in the input's units.
    stop_reason_
        "converged", "max_iter" or "diverged". A run that diverged refuses to predict.
    history_
        The mean squared error, weights and bias before each update.

    Examples
    --------
    >>> from rosenblatt import LinearNeuron
    >>> LinearNeuron().fit([[100], [200], [300]], [1, 2, 3]).predict([[400]]).round(9).tolist()
    [4.0]
    """

    kind = "linear"
    _textbook = TEXTBOOK
    _factor: Factor | None = None
    _stream: RowState | None = None

    def __init__(
        self,
        *,
        learning_rate: float | Literal["auto"] = "auto",
        max_iter: int = 10_000,
        tol: float | None = DEFAULT_TOL,
        fit_intercept: bool = True,
        warm_start: bool = False,
        shuffle: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.warm_start = warm_start
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, coef_init: Any = None, intercept_init: Any = None, sample_weight: Any = None) -> Self:
        """Train on all the rows. Starting weights are in the input's units."""
        data = self._prepare(X, y, sample_weight, resume=self.warm_start)
        objective = self._objective(data)
        run = run_descent(self, data, objective, coef_init, intercept_init)
        narrow = data.parts.shape[1] <= _WIDEST_KEPT_FACTOR
        self._factor = objective.factor if narrow else None
        self._stream = (
            None
            if narrow
            else stream_after_fit(data.parts, run.parameters, objective.moments, intercept=self.fit_intercept)
        )
        return self._adopt(data, *run)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from one more batch. With no rate and up to 128 features, that is least squares on all so far."""
        with self._lock:
            data = self._prepare_batch(X, y, sample_weight)
            return self._adopt(data, *self._learn_batch(data))

    def _learn_batch(self, data: TrainingData) -> Descent:
        narrow = data.parts.shape[1] <= _WIDEST_KEPT_FACTOR
        factor = factor_of(data.parts) if narrow and any(data.parts.map(Part.used_rows)) else None
        merged = self._factor.merge(factor) if factor and self._factor else factor or self._factor
        if merged and self.learning_rate == "auto":
            answer = merged.solve(intercept=self.fit_intercept)
            recorder = Recorder("costs", answer.shape)
            recorder.add(merged.cost(answer), answer)
            run = Descent(answer, "converged", recorder.history())
        else:
            run = learn_batch(self, data)
        self._factor = merged
        return run

    def compare(self, X: Any, y: Any, sample_weight: Any = None) -> "pd.DataFrame":
        """This model beside least squares on these rows: the weights, the bias and the mean squared error."""
        import pandas as pd

        self.check_usable()
        objective = self._objective(self._prepare(X, y, sample_weight, resume=True))
        both = {"neuron": self.parameters(), "least squares": objective.least_squares.parameters}
        names = self.weight_names()
        columns = {name: np.append(found, objective.cost(found)) for name, found in both.items()}
        return pd.DataFrame(columns, index=[*names, "bias", "mean squared error"])

    def check_settings(self) -> None:
        check_descent_settings(self)

    def export_state(self) -> dict[str, Array]:
        if self._factor is None:
            return self._stream.export() if self._stream else {}
        return {name: np.asarray(values) for name, values in self._factor._asdict().items()}

    def import_state(self, state: Mapping[str, Floats]) -> None:
        if "root" not in state:
            self._stream = RowState.imported(state, 1, self._n_weights) if state else None
            return
        size = self._n_weights + 1
        self._factor = Factor(state["weight"].item(), state["mean"].reshape(size), state["root"].reshape(-1, size))

    def _objective(self, data: TrainingData) -> SquaredError:
        return SquaredError(data.parts, intercept=self.fit_intercept)
