"""Plain gradient descent at a fixed rate, with the lesson's rule for stopping."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.history import History, Recorder, StopReason
from rosenblatt.system.progress import Advance

_BLOWN_UP = 1e12
_WORK_A_BATCH = 2**22

Steps = Callable[[Floats, Floats], None]
"""Given `path[0]`, fills the rest of `path`, and `costs` for all of it but the last."""


class Descent(NamedTuple):
    """How a run ended. `complaint` is what the user must be told, if anything."""

    parameters: Floats
    stop_reason: StopReason
    history: History
    complaint: str = ""


def descend(steps: Steps, work: int, start: Floats, max_iter: int, tol: float | None, advance: Advance) -> Descent:
    """Take the cost, stop if it is within `tol` of the last or has blown up, record, update, and repeat.

    An iteration takes about `work` multiplications. Cheap ones run in batches, and any past the stop are dropped.
    """
    recorder = Recorder("costs", start.shape)
    now, before, ceiling = start, np.nan, np.inf
    while (done := len(recorder.values)) < max_iter:
        count = min(max_iter - done, max(1, min(32 + done // 2, _WORK_A_BATCH // work)))
        path, costs = np.empty((count + 1, *start.shape)), np.empty(count)
        path[0] = now
        with np.errstate(invalid="ignore", over="ignore"):
            steps(path, costs)
            ceiling = ceiling if done else min(_BLOWN_UP * (costs[0] + 1), 1e300)
            blown = ~(costs <= ceiling)
            stops = blown if tol is None else blown | (np.abs(np.diff(costs, prepend=before)) <= tol)
        kept = int(stops.argmax()) if stops.any() else count
        recorder.extend(costs[:kept], path[:kept])
        advance(kept)
        if kept < count:
            return Descent(path[kept], "diverged" if blown[kept] else "converged", recorder.history())
        now, before = path[-1], costs[-1]
    return Descent(now, "max_iter" if np.isfinite(now).all() else "diverged", recorder.history())


def stepwise(cost_and_step: Callable[[Floats], tuple[float, Floats]]) -> Steps:
    """`Steps` from a function that gives the cost at some parameters, and what to take from them."""

    def steps(path: Floats, costs: Floats) -> None:
        for index in range(len(costs)):
            costs[index], step = cost_and_step(path[index])
            np.subtract(path[index], step, out=path[index + 1])

    return steps


def diverged(run: Descent, rate: float, limit: float) -> Descent:
    """The run, marked as no model."""
    return run._replace(
        stop_reason="diverged",
        complaint=f"Training diverged: the learning rate {rate:g} is too high for this data. "
        f'The largest safe rate is {limit:.4g}; learning_rate="auto" needs none.',
    )


def out_of_iterations(max_iter: int) -> str:
    """The complaint for a run that was cut short."""
    return f"Training reached max_iter={max_iter} before it converged. Allow more iterations."
