"""Stochastic descent on a stream, for the linear and the logistic neuron."""

from functools import partial
from typing import Any

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.moments import ColumnMoments
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels.losses import Loss, RegressionLoss
from rosenblatt.kernels.online import classification_on_stream, regression_on_stream
from rosenblatt.kernels.passes import block_room
from rosenblatt.models.read_out import IN_STATE, batch_history
from rosenblatt.solvers.epochs.state import RowState
from rosenblatt.solvers.epochs.streaming import stream
from rosenblatt.solvers.runs import Descent


def descend_on_stream(parts: Parts, loss: Loss, state: RowState, *, intercept: bool) -> tuple[Descent, RowState]:
    """One pass of averaged stochastic descent. It gives the run, and the state in which its parameters are."""
    weight = sum(parts.map(_summed_weight))
    state = stream(parts, state, partial(_learn_rows, loss), intercept=intercept)
    cost = loss.cost_factor * state.live.tally.checksum / weight
    return Descent(IN_STATE, "max_iter", batch_history("costs", cost)), state


def new_stream(shape: tuple[int, int], prescaled: Array | None) -> RowState:
    """The state from which a stream starts, with parameters of this `shape` at 0."""
    state = RowState.new_stream(shape, prescaled, averaged=True, spare_rare=True)
    state.live.rule.scaled = True
    return state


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
