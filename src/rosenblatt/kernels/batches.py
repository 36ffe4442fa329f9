"""Stochastic and mini-batch descent: weights += rate * sum over the batch of (target - output) * x."""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.losses import scores_to_errors
from rosenblatt.kernels.operations import RowScaling, add_scaled, dot, fetch, fetch_distance, weight_of
from rosenblatt.kernels.simd.compile import compiled, inlined


@compiled(reassociate=True)
def descend_batches(
    activation: int,
    rows: Any,
    targets: Array,
    row_weights: Floats,
    order: Array,
    rates: tuple[float, float],
    scaling: RowScaling,
    penalty: tuple[Floats, Floats, int],
    scoring: Floats,
    weights: Floats,
    room: Floats,
) -> None:
    """Take the rows in `order`, in batches as long as a line of `room`, which has (outputs + 3) lines.

    Rows are scored by `scoring` and move `weights`. Those are one array, but for a batch that spans two calls.
    They are padded, with the bias last. `rates` are the weights' and the bias's. `penalty` has L1 and L2 for a row
    of weight 1, and the number of batches after which it is applied, or 0 for never.
    """
    errors = room[3:]
    batch_targets = room[0]
    batch_weights = room[1]
    spare = room[2]
    (rate, bias_rate) = rates
    (l1, l2, period) = penalty
    ahead = fetch_distance(rows)
    owed = 0.0
    waited = 0
    for first in range(0, len(order), len(spare)):
        count = min(len(spare), len(order) - first)
        for r in range(count):
            fetch(rows, np.uint64(order[min(first + r + ahead, len(order) - 1)]))
            i = np.uint64(order[first + r])
            batch_targets[r] = targets[i]
            batch_weights[r] = weight_of(row_weights, i)
            for k in range(len(errors)):
                errors[k, r] = dot(rows, i, scoring[k])[0] + scoring[k, -1]
        scores_to_errors(activation, errors, batch_targets, batch_weights, spare, count)
        for r in range(count):
            owed += batch_weights[r]
            for k in range(len(errors)):
                step = batch_weights[r] * errors[k, r]
                moved = add_scaled(rows, np.uint64(order[first + r]), -rate * step, weights[k], scaling)
                weights[k, -1] -= step * (bias_rate - rate * moved)
        waited += 1
        if period and (waited == period or first + count == len(order)):
            _penalise(weights, l1, l2, rate * owed, scaling)
            owed = 0.0
            waited = 0


@inlined
def _penalise(weights: Floats, l1: Floats, l2: Floats, step: float, scaling: RowScaling) -> None:
    """The proximal step, which is stable at any rate and lands on exact zeros. The mean row keeps its score."""
    for k in range(len(weights)):
        moved = 0.0
        for j in range(len(l1)):
            weight = weights[k, j]
            own = step * scaling.gain[j]
            weights[k, j] = (weight - max(-own * l1[j], min(weight, own * l1[j]))) / (1 + own * l2[j])
            moved += (weights[k, j] - weight) * scaling.shift[j]
        weights[k, -1] -= moved
