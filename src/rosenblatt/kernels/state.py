"""What learning a row at a time carries from row to row, and the one way in which it changes the weights."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.neuron import Tie
from rosenblatt.kernels.operations import RowScaling, add, add_scaled
from rosenblatt.kernels.records import record_fields
from rosenblatt.kernels.simd.compile import inlined

BIAS = -1
"""The bias's place in a row of weights."""

FIRST_WINS, LAST_WINS, NOBODY_WINS = range(3)
"""Which of two classes with equal scores is the output."""


def tie_code(tie: Tie, n_outputs: int) -> int:
    """Among several classes, a tie that is no mistake goes to the first."""
    if tie == "mistake":
        return NOBODY_WINS
    return LAST_WINS if tie == "positive" and n_outputs == 1 else FIRST_WINS


@record_fields
class Rule:
    """The settings, as a kernel reads them."""

    rate: float = 1.0
    margin: float = 0.0
    tie: int = FIRST_WINS
    fit_intercept: bool = True
    averaged: bool = False
    scaled: bool = False


@record_fields
class Tally:
    """What has happened so far."""

    visits: int = 0
    """The rows visited since the average began."""
    mistakes: int = 0
    updates: int = 0
    checksum: float = 0.0
    """A sum of scores or losses. NaN or infinity in a row always reaches it, so rows need no check of their own."""


class State(NamedTuple):
    """`weights` has a row an output, in the input's units. Their average is `weights - sums / visits`."""

    weights: Floats
    sums: Floats
    """Each change in the weights, times the visits before it."""
    rule: Rule
    tally: Tally
    scaling: RowScaling


@inlined
def update(state: State, output: Any, step: float, rows: Any, i: Any) -> None:
    """`weights += step * rows[i]` and `bias += step` for one output, with the row as training sees it.

    To train on z = (x - shift) * sqrt(gain) while the weights stay in the input's units, they gain
    gain * (x - shift) and the bias gives back their change times the shift. So scoring needs no scaling.
    """
    for weights in (state.weights, state.sums):
        constant = 1.0 if state.rule.fit_intercept else 0.0
        if state.rule.scaled:
            constant -= add_scaled(rows, i, step, weights[np.uint64(output)], state.scaling)
        else:
            add(rows, i, step, weights[np.uint64(output)])
        weights[np.uint64(output), BIAS] += step * constant
        if not state.rule.averaged:
            break
        step *= state.tally.visits


@inlined
def average_share(state: State) -> float:
    """How much of the sums to take from the weights, to give the model."""
    return 1 / state.tally.visits if state.rule.averaged and state.tally.visits else 0.0
