"""The perceptron rule, run until the weights drift too far from some reference. See `solvers/epochs/skipping.py`."""

import math

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.operations import Order, Rows, rarely, row_at, weight_of
from rosenblatt.kernels.perceptron import learn
from rosenblatt.kernels.records import record_fields
from rosenblatt.kernels.simd.compile import compiled
from rosenblatt.kernels.state import State


@record_fields
class Drift:
    """The furthest that the weights have been from the reference, and how far they may go."""

    furthest: float = 0.0
    limit: float = math.inf


@compiled
def run_within_limit(
    rows: Rows, targets: Array, row_weights: Floats, order: Order, state: State, reference: Floats, drift: Drift
) -> int:
    """As `run_epoch`, and it gives the first turn that was not taken.

    The weights after each update are added to `reference[1]`, whose direction is then their centre.
    """
    required = state.rule.margin
    for turn in range(order.start, order.stop):
        i = row_at(rows, order, turn)
        margin = learn(rows, i, np.int64(targets[i]), weight_of(row_weights, i), state)
        if rarely(margin <= required):
            drift.furthest = max(drift.furthest, _distance(state.weights[0], reference[0], reference[1]))
            if drift.furthest > drift.limit:
                return turn + 1
    return order.stop


@compiled(reassociate=True)
def _distance(weights: Floats, reference: Floats, total: Floats) -> float:
    """|weights / growth - reference|. Growth along the reference only widens margins, so it does not count."""
    squared_length = 0.0
    along = 0.0
    square = 0.0
    for j in range(len(weights)):
        squared_length = squared_length + reference[j] ** 2
        along = along + weights[j] * reference[j]
    shrink = squared_length / max(along, squared_length)
    for j in range(len(weights)):
        square += (weights[j] * shrink - reference[j]) ** 2
    for j in range(len(weights)):
        total[j] += weights[j]
    return math.sqrt(square)
