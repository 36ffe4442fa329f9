"""The linear neuron's settings, and its way from checked data to a model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.data.inputs import TrainingData, regression_data
from rosenblatt.data.parts import Part
from rosenblatt.history import Recorder
from rosenblatt.models.base import plain_scores
from rosenblatt.models.descent import TEXTBOOK, Descender
from rosenblatt.solvers.descent import Descent
from rosenblatt.solvers.factor import WIDEST_SPARSE, Factor, factor_of
from rosenblatt.solvers.squared import DEFAULT_TOL, SquaredError

if TYPE_CHECKING:
    import pandas as pd

# A wider factor would swell the model file, and be slow to solve after every batch.
_WIDEST_KEPT_FACTOR = WIDEST_SPARSE


class LinearModel(Descender):
    """`rosenblatt.LinearNeuron` without scikit-learn. The settings are described there."""

    kind = "linear"
    _textbook = TEXTBOOK
    _factor: Factor | None = None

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
        data = self._data(X, y, sample_weight, resumed=self.warm_start and self._fitted)
        objective = self._objective(data)
        run = self._descend(objective, 1, coef_init, intercept_init)
        narrow = data.parts.shape[1] <= _WIDEST_KEPT_FACTOR
        self._factor = objective.factor if narrow else None
        self._stream = None if narrow else self._new_stream(data.parts, run.parameters, objective.moments)
        self._conclude(run, data)
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from one more batch. With no rate and up to 128 features, that is least squares on all so far."""
        data = self._data(X, y, sample_weight, resumed=self._fitted)
        narrow = data.parts.shape[1] <= _WIDEST_KEPT_FACTOR
        factor = factor_of(data.parts) if narrow and any(data.parts.map(Part.used_rows)) else None
        merged = self._factor.merge(factor) if factor and self._factor else factor or self._factor
        if merged and self.learning_rate == "auto":
            answer = merged.solve(intercept=self.fit_intercept)
            recorder = Recorder("costs", answer.shape)
            recorder.add(merged.cost(answer), answer)
            run = Descent(answer, "converged", recorder.history())
        else:
            run = self._learn_batch(data, 1)
        self._factor = merged
        self._conclude(run, None if self._fitted else data)
        return self

    def predict(self, X: Any) -> Any:
        """Each row's predicted value."""
        return self._output(X, plain_scores)

    def compare(self, X: Any, y: Any, sample_weight: Any = None) -> "pd.DataFrame":
        """This model beside least squares on these rows: the weights, the bias and the mean squared error."""
        import pandas as pd

        self.check_usable()
        objective = self._objective(self._data(X, y, sample_weight, resumed=True))
        both = {"neuron": self.parameters(), "least squares": objective.least_squares.parameters}
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)])
        columns = {name: np.append(found, objective.cost(found)) for name, found in both.items()}
        return pd.DataFrame(columns, index=[*names, "bias", "mean squared error"])

    def set_parameters(self, parameters: Floats) -> None:
        self.coef_, self.intercept_ = parameters[0, :-1].copy(), parameters[0, -1]

    def export_state(self) -> dict[str, Array]:
        if self._factor is None:
            return super().export_state()
        return {name: np.asarray(values) for name, values in self._factor._asdict().items()}

    def import_state(self, state: Mapping[str, Floats]) -> None:
        if "root" not in state:
            super().import_state(state)
            return
        size = self.n_features_in_ + 1
        self._factor = Factor(state["weight"].item(), state["mean"].reshape(size), state["root"].reshape(-1, size))

    def _data(self, X: Any, y: Any, sample_weight: Any, *, resumed: bool) -> TrainingData:
        self.check_settings()
        data = regression_data(X, y, sample_weight, self.n_jobs)
        if resumed:
            self._check_columns(data.parts.shape[1], data.names)
        self._notice_target(y)
        return data

    def _objective(self, data: TrainingData) -> SquaredError:
        return SquaredError(data.parts, intercept=self.fit_intercept)
