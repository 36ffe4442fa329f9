"""What every solver is allowed, and what it gives back."""

from collections.abc import Sequence
from typing import NamedTuple

from rosenblatt.core.arrays import Floats
from rosenblatt.core.history import History, Recorder, StopReason
from rosenblatt.core.progress import Advance, no_progress
from rosenblatt.core.wording import option


class Limits(NamedTuple):
    """When to stop. `advance` is told of each iteration. A `rough` run need be right only on average over the rows."""

    max_iter: int = 10_000
    tol: float | None = 1e-12
    advance: Advance = no_progress
    rough: bool = False


class Descent(NamedTuple):
    """How a run ended. `warning` is what the user must be told, if anything."""

    parameters: Floats
    stop_reason: StopReason
    history: History
    warning: str = ""


def finished(parameters: Floats, recorder: Recorder, *, converged: bool) -> Descent:
    """A run that converged, or else used up its iterations."""
    if converged:
        return Descent(parameters, "converged", recorder.history())
    return Descent(parameters, "max_iter", recorder.history(), out_of_iterations(len(recorder.values)))


def at_once(path: Sequence[Floats], costs: Sequence[float]) -> Descent:
    """A run that went straight to the end of this path. The history has as many of its steps as there are costs."""
    recorder = Recorder("costs", path[0].shape)
    for cost, parameters in zip(costs, path, strict=False):
        recorder.add(cost, parameters)
    return finished(path[-1], recorder, converged=True)


def out_of_iterations(max_iter: int) -> str:
    """The warning for a run that did not converge."""
    return f"Training reached {option('max_iter', max_iter)} before it converged. Allow more iterations."
