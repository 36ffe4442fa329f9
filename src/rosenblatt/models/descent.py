"""What the two learners by gradient descent share."""

from collections.abc import Mapping
from functools import partial
from types import MappingProxyType
from typing import Any, Literal

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.data.inputs import TrainingData, starting_parameters
from rosenblatt.data.parts import Part, Parts
from rosenblatt.data.scaling import ColumnMoments, standard_scaling
from rosenblatt.epochs.state import RowState
from rosenblatt.epochs.streaming import stream, suits_following
from rosenblatt.history import Recorder
from rosenblatt.kernels import online
from rosenblatt.kernels import perceptron as kernel
from rosenblatt.kernels.gradient import descend_rows
from rosenblatt.models.base import Model
from rosenblatt.settings import check_flag, check_number, check_shared
from rosenblatt.solvers.descent import Descent
from rosenblatt.solvers.entropy import CrossEntropy
from rosenblatt.solvers.squared import SquaredError
from rosenblatt.system.progress import no_progress, progress_bar

Objective = SquaredError | CrossEntropy

TEXTBOOK = MappingProxyType({"learning_rate": 1e-3, "max_iter": 10_000, "tol": 1e-6})


class Descender(Model):
    """A number as `learning_rate` gives plain descent, and "auto" a solver that needs no rate."""

    learning_rate: float | Literal["auto"]
    max_iter: int
    tol: float | None
    fit_intercept: bool
    warm_start: bool
    shuffle: bool
    verbose: bool | int
    _stream: RowState | None = None

    def check_settings(self) -> None:
        check_shared(self)
        check_number("learning_rate", self.learning_rate, also=("auto",))
        check_flag("shuffle", self.shuffle)

    def export_state(self) -> dict[str, Array]:
        return self._stream.export() if self._stream else {}

    def import_state(self, state: Mapping[str, Floats]) -> None:
        self._stream = RowState.imported(state, len(self.parameters()), self.n_features_in_) if state else None

    def _objective(self, data: TrainingData) -> Objective:
        raise NotImplementedError

    def _start(self, shape: tuple[int, int], *, resumed: bool) -> Floats:
        usable = resumed and self._fitted and self.stop_reason_ != "diverged"
        return self.parameters() if usable else np.zeros((shape[0], shape[1] + 1))

    def _descend(self, objective: Objective, outputs: int, coef_init: Any, intercept_init: Any) -> Descent:
        shape = outputs, objective.parts.shape[1]
        start = starting_parameters(coef_init, intercept_init, shape)
        start = self._start(shape, resumed=self.warm_start) if start is None else start
        total = None if self.learning_rate == "auto" else self.max_iter
        with progress_bar("Iterations", total, show=bool(self.verbose)) as advance:
            if isinstance(self.learning_rate, str):
                return objective.solve(start, self.max_iter, self.tol, advance)
            return objective.descend(self.learning_rate, start, self.max_iter, self.tol, advance)

    def _conclude(self, run: Descent, data: TrainingData | None) -> None:
        """Take the run as the model, and the data's columns too if it is given."""
        if data:
            self._begin(data)
        self._end(run.parameters, run.stop_reason, run.history)
        if run.complaint:
            self._warn(run.complaint, stacklevel=4)

    def _learn_batch(self, data: TrainingData, outputs: int) -> Descent:
        """One plain step on the batch or, with no rate, one pass of stochastic descent."""
        if self._fitted:
            self.check_usable()
        start = self._start((outputs, data.parts.shape[1]), resumed=True)
        recorder = Recorder("costs", start.shape)
        weight = sum(data.parts.map(_summed_weight))
        if not weight:
            return Descent(start, "max_iter", recorder.history())
        if not isinstance(self.learning_rate, str):
            return self._step(self._objective(data), self.learning_rate, start)
        state = (self._stream or self._new_stream(data.parts, start)).resumed(start, "average")
        state.rule[kernel.INTERCEPT] = self.fit_intercept
        self._stream = state = stream(data.parts, state, partial(_descend_rows, outputs))
        recorder.add(state.rule[kernel.CHECKSUM] / weight, start)
        return Descent(state.model(), "max_iter", recorder.history())

    def _step(self, objective: Objective, rate: float, start: Floats) -> Descent:
        run = objective.descend(rate, start, 1, None, no_progress)
        # A rate that suits the stream may still overshoot on one batch, so only a blow-up counts.
        if run.stop_reason == "diverged" and not objective.cost(run.parameters) <= 100 * (
            objective.cost(0 * start) + 1
        ):
            return run
        return Descent(run.parameters, "max_iter", run.history)

    def _new_stream(self, parts: Parts, parameters: Floats, moments: ColumnMoments | None = None) -> RowState:
        """With the `moments` of a fit, its rows count as seen, so that a small batch cannot undo it."""
        state = RowState.zero(len(parameters), parts.shape[1], "average", 0)
        state.restart(parameters, "average")
        state.follow(scaled=suits_following(parts))
        if moments:
            if state.scaling.size:
                state.set_scaling(standard_scaling(moments, self.fit_intercept))
            state.rule[kernel.CLOCK] = state.rule[online.SEEN] = moments.n_rows
            state.rule[online.MEAN_WEIGHT] = moments.weight / moments.n_rows
            state.rule[online.MEAN_SQUARE] = np.sum(moments.variance + moments.mean**2)
        return state


def _descend_rows(outputs: int, *arguments: Any) -> None:
    descend_rows(np.empty(outputs), *arguments)


def _summed_weight(part: Part) -> float:
    return float(part.weight.sum()) if len(part.weight) else len(part.y)
