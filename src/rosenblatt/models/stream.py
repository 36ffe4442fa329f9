"""Stochastic descent on a stream, for the linear and the logistic neuron."""

from functools import partial
from typing import Any

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.data.parts import Part, Parts
from rosenblatt.data.scaling import ColumnMoments, standard_scaling
from rosenblatt.epochs.state import RowState
from rosenblatt.epochs.streaming import stream, suits_following
from rosenblatt.history import Recorder
from rosenblatt.kernels import online
from rosenblatt.kernels import perceptron as kernel
from rosenblatt.kernels.gradient import descend_rows
from rosenblatt.solvers.descent import Descent


def descend_on_stream(
    parts: Parts, start: Floats, state: RowState | None, *, classifies: bool, intercept: bool
) -> tuple[Descent, RowState | None]:
    """One pass of averaged stochastic descent from `start`. It gives the run, and a new state to go on from."""
    recorder, weight = Recorder("costs", start.shape), sum(parts.map(_summed_weight))
    if not weight:
        return Descent(start, "max_iter", recorder.history()), state
    state = (state or stream_after_fit(parts, start, None, intercept=intercept)).resumed(start, "average")
    state.rule[kernel.INTERCEPT] = intercept
    state = stream(parts, state, partial(_descend_rows, len(start)))
    recorder.add(state.rule[kernel.CHECKSUM] / weight, start)
    return Descent(state.model(), "max_iter", recorder.history()), state


def stream_after_fit(parts: Parts, parameters: Floats, moments: ColumnMoments | None, *, intercept: bool) -> RowState:
    """The state from which a stream goes on. The fit's rows count as seen, so that a small batch cannot undo it."""
    state = RowState.zero(len(parameters), parts.shape[1], "average", 0)
    state.restart(parameters, "average")
    state.follow(scaled=suits_following(parts))
    if moments:
        if state.scaling.size:
            state.set_scaling(standard_scaling(moments, intercept))
        state.rule[kernel.CLOCK] = state.rule[online.SEEN] = moments.n_rows
        state.rule[online.MEAN_WEIGHT] = moments.weight / moments.n_rows
        state.rule[online.MEAN_SQUARE] = np.sum(moments.variance + moments.mean**2)
    return state


def _descend_rows(outputs: int, *arguments: Any) -> None:
    descend_rows(np.empty(outputs), *arguments)


def _summed_weight(part: Part) -> float:
    return float(part.weight.sum()) if len(part.weight) else len(part.y)
