"""Stochastic descent on a stream, for the linear and the logistic neuron."""

from functools import partial
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.history import Recorder
from rosenblatt.data.parts import Part, Parts
from rosenblatt.data.scaling import ColumnMoments
from rosenblatt.kernels.online import line_on_stream, logistic_on_stream
from rosenblatt.solvers.epochs.state import RowState
from rosenblatt.solvers.epochs.streaming import stream
from rosenblatt.solvers.runs import Descent


def descend_on_stream(
    parts: Parts,
    start: Floats,
    state: RowState | None,
    *,
    classifies: bool,
    intercept: bool,
    prescaled: Array | None = None,
) -> tuple[Descent, RowState | None]:
    """One pass of averaged stochastic descent from `start`. It gives the run, and the state to go on from."""
    recorder = Recorder("costs", start.shape)
    weight = sum(parts.map(_summed_weight))
    if not weight:
        return Descent(start, "max_iter", recorder.history()), state
    state = state.resumed(start, averaged=True) if state else stream_after_fit(start, None, prescaled)
    state = stream(parts, state, partial(_logistic, len(start)) if classifies else line_on_stream, intercept=intercept)
    recorder.add(state.live.tally.checksum / weight, start)
    return Descent(state.model(), "max_iter", recorder.history()), state


def stream_after_fit(parameters: Floats, moments: ColumnMoments | None, prescaled: Array | None) -> RowState:
    """The state from which a stream goes on. The fit's rows count as seen, so that a small batch cannot undo it."""
    state = RowState.starting_at(parameters, averaged=True)
    state.open_stream(moments, prescaled, spare_rare=True)
    state.live.rule.scaled = True
    state.live.tally.visits = moments.n_rows if moments else 0
    return state


def _logistic(outputs: int, *arguments: Any) -> None:
    logistic_on_stream(np.empty(max(2, outputs)), *arguments)


def _summed_weight(part: Part) -> float:
    return float(part.weight.sum()) if part.weighted else len(part.y)
