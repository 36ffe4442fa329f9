"""Stochastic and mini-batch descent: weights += rate * sum over the batch of (target - output) * x."""

from typing import Any

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.kernels.losses import scores_to_errors
from rosenblatt.kernels.operations import add, dot, fetch, fetch_distance
from rosenblatt.kernels.simd.compile import compiled, inlined


@compiled
def descend_batches(
    activation: int,
    rows: Any,
    targets: Array,
    row_weights: Floats,
    order: Array,
    rates: tuple[float, float],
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
    errors, batch_targets, batch_weights, spare = room[3:], room[0], room[1], room[2]
    (rate, bias_rate), (l1, l2, period) = rates, penalty
    ahead, owed, waited = fetch_distance(rows), 0.0, 0
    for first in range(0, len(order), len(spare)):
        count = min(len(spare), len(order) - first)
        for r in range(count):
            fetch(rows, np.uint64(order[min(first + r + ahead, len(order) - 1)]))
            i = np.uint64(order[first + r])
            batch_targets[r], batch_weights[r] = targets[i], row_weights[i] if len(row_weights) else 1.0
            for k in range(len(errors)):
                errors[k, r] = dot(rows, i, scoring[k])[0] + scoring[k, -1]
        scores_to_errors(activation, errors, batch_targets, batch_weights, spare, count)
        for r in range(count):
            owed += batch_weights[r]
            for k in range(len(errors)):
                add(rows, np.uint64(order[first + r]), -rate * batch_weights[r] * errors[k, r], weights[k])
                weights[k, -1] -= bias_rate * batch_weights[r] * errors[k, r]
        waited += 1
        if period and (waited == period or first + count == len(order)):
            _penalise(weights, l1, l2, rate * owed)
            owed, waited = 0.0, 0


@inlined
def _penalise(weights: Floats, l1: Floats, l2: Floats, step: float) -> None:
    """The proximal step, which is stable at any rate and lands on exact zeros."""
    for k in range(len(weights)):
        for j in range(len(l1)):
            weight = weights[k, j]
            weights[k, j] = (weight - max(-step * l1[j], min(weight, step * l1[j]))) / (1 + step * l2[j])
