"""What the two models that learn by gradient descent share."""

from types import MappingProxyType
from typing import Any

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.data.inputs import TrainingData, starting_parameters
from rosenblatt.data.parts import Part
from rosenblatt.history import Recorder
from rosenblatt.models.stream import descend_on_stream
from rosenblatt.settings import check_flag, check_number, check_shared
from rosenblatt.solvers.descent import Descent
from rosenblatt.solvers.entropy import CrossEntropy
from rosenblatt.solvers.squared import SquaredError
from rosenblatt.system.progress import no_progress, progress_bar

Objective = SquaredError | CrossEntropy

TEXTBOOK = MappingProxyType({"learning_rate": 1e-3, "max_iter": 10_000, "tol": 1e-6})


def check_descent_settings(model: Any) -> None:
    check_shared(model)
    check_number("learning_rate", model.learning_rate, also=("auto",))
    check_flag("shuffle", model.shuffle)


def run_descent(model: Any, data: TrainingData, objective: Objective, coef_init: Any, intercept_init: Any) -> Descent:
    start = starting_parameters(coef_init, intercept_init, (data.n_outputs, data.parts.shape[1]))
    start = _start(model, data) if start is None else start
    total = None if model.learning_rate == "auto" else model.max_iter
    with progress_bar("Iterations", total, show=bool(model.verbose)) as advance:
        if isinstance(model.learning_rate, str):
            return objective.solve(start, model.max_iter, model.tol, advance)
        return objective.descend(model.learning_rate, start, model.max_iter, model.tol, advance)


def learn_batch(model: Any, data: TrainingData) -> Descent:
    """One plain step on the batch or, with no rate, one pass of stochastic descent."""
    if data.resumed:
        model.check_usable()
    start = _start(model, data)
    if isinstance(model.learning_rate, str):
        run, model._stream = descend_on_stream(
            data.parts, start, model._stream, classifies=model.classifies, intercept=model.fit_intercept
        )
        return run
    if not any(data.parts.map(Part.used_rows)):
        return Descent(start, "max_iter", Recorder("costs", start.shape).history())
    objective = model._objective(data)
    run: Descent = objective.descend(model.learning_rate, start, 1, None, no_progress)
    # A rate that suits the stream may still overshoot on one batch, so only a blow-up counts.
    if run.stop_reason == "diverged" and not objective.cost(run.parameters) <= 100 * (objective.cost(0 * start) + 1):
        return run
    return Descent(run.parameters, "max_iter", run.history)


def _start(model: Any, data: TrainingData) -> Floats:
    usable = data.resumed and model.stop_reason_ != "diverged"
    return model.parameters() if usable else np.zeros((data.n_outputs, data.parts.shape[1] + 1))
