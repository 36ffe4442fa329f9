"""Stochastic and mini-batch descent: weights -= rate * the loss's gradient, summed over the batch."""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.losses import Loss
from rosenblatt.kernels.operations import RowScaling, add_scaled, dot, fetch, fetch_distance, weight_of
from rosenblatt.kernels.passes import split_room
from rosenblatt.kernels.simd.compile import compiled, inlined


@compiled(reassociate=True)
def descend_batches(
    loss: Loss,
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
    """Take the rows in `order`, in batches of the size for which `room` is the `block_room`.

    Rows are scored by `scoring` and move `weights`. Those are one array, but for a batch that spans two calls.
    They are padded, with the bias last. `rates` are the weights' and the bias's. `penalty` has L1 and L2 for a row
    of weight 1, and the number of batches after which it is applied, or 0 for never.
    """
    batch_targets, batch_weights, errors, curvatures = split_room(room)
    size = len(batch_targets)
    rate, bias_rate = rates
    l1, l2, period = penalty
    ahead = fetch_distance(rows)
    unpenalised_weight = 0.0
    waited = 0
    for first in range(0, len(order), size):
        count = min(size, len(order) - first)
        for r in range(count):
            fetch(rows, np.uint64(order[min(first + r + ahead, len(order) - 1)]))
            i = np.uint64(order[first + r])
            batch_targets[r] = targets[i]
            batch_weights[r] = weight_of(row_weights, i)
            for k in range(len(errors)):
                errors[k, r] = dot(rows, i, scoring[k])[0] + scoring[k, -1]
        loss.evaluate(errors, batch_targets, batch_weights, curvatures, count)
        for r in range(count):
            unpenalised_weight += batch_weights[r]
            for k in range(len(errors)):
                step = batch_weights[r] * errors[k, r]
                moved = add_scaled(rows, np.uint64(order[first + r]), -rate * step, weights[k], scaling)
                weights[k, -1] -= step * (bias_rate - rate * moved)
        waited += 1
        if period and (waited == period or first + count == len(order)):
            _penalise(weights, l1, l2, rate * unpenalised_weight, scaling)
            unpenalised_weight = 0.0
            waited = 0


@inlined
def _penalise(weights: Floats, l1: Floats, l2: Floats, step: float, scaling: RowScaling) -> None:
    """The proximal step, which is stable at any rate and lands on exact zeros. The mean row keeps its score."""
    for k in range(len(weights)):
        moved = 0.0
        for j in range(len(l1)):
            weight = weights[k, j]
            column_step = step * scaling.gain[j]
            threshold = column_step * l1[j]
            weights[k, j] = (weight - max(-threshold, min(weight, threshold))) / (1 + column_step * l2[j])
            moved += (weights[k, j] - weight) * scaling.shift[j]
        weights[k, -1] -= moved
