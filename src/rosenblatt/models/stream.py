"""Stochastic descent on a stream, for the linear and the logistic neuron."""

from functools import partial
from typing import Any

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.history import Recorder
from rosenblatt.data.moments import ColumnMoments
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels.losses import Loss, RegressionLoss
from rosenblatt.kernels.online import classification_on_stream, regression_on_stream
from rosenblatt.kernels.passes import block_room
from rosenblatt.solvers.epochs.state import RowState
from rosenblatt.solvers.epochs.streaming import stream
from rosenblatt.solvers.runs import Descent


def descend_on_stream(
    parts: Parts, loss: Loss, start: Floats, state: RowState | None, *, intercept: bool, prescaled: Array | None = None
) -> tuple[Descent, RowState | None]:
    """One pass of averaged stochastic descent from `start`. It gives the run, and the state to go on from."""
    recorder = Recorder("costs", start.shape)
    weight = sum(parts.map(_summed_weight))
    if not weight:
        return Descent(start, "max_iter", recorder.history()), state
    state = state.resumed(start, averaged=True) if state else stream_after_fit(start, None, prescaled)
    state = stream(parts, state, partial(_learn_rows, loss), intercept=intercept)
    recorder.add(loss.cost_factor * state.live.tally.checksum / weight, start)
    return Descent(state.model(), "max_iter", recorder.history()), state


def stream_after_fit(parameters: Floats, moments: ColumnMoments | None, prescaled: Array | None) -> RowState:
    """The state from which a stream goes on. The fit's rows count as seen, so that a small batch cannot undo it."""
    state = RowState.starting_at(parameters, averaged=True)
    state.open_stream(moments, prescaled, spare_rare=True)
    state.live.rule.scaled = True
    state.live.tally.visits = moments.n_rows if moments else 0
    return state


def _learn_rows(loss: Loss, *arguments: Any) -> None:
    if isinstance(loss, RegressionLoss):
        regression_on_stream(loss, *arguments)
    else:
        classification_on_stream(loss, block_room(loss, 1), *arguments)


def _summed_weight(part: Part) -> float:
    return float(part.weight.sum()) if part.weighted else len(part.y)
