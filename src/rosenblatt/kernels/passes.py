"""The loss and its gradient, summed over the rows a block at a time.

Parameters and gradients have a line for each output: the features' weights, and then the bias. For dense rows the
lines are contiguous and `padded`.
"""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.losses import Loss
from rosenblatt.kernels.operations import entry, fetch, or_if_sparse, places, weight_of
from rosenblatt.kernels.simd import fours
from rosenblatt.kernels.simd.compile import compiled, compiled_as, inlined


def block_room(loss: Loss, size: int) -> Floats:
    """Working memory for a block of `size` rows, since a kernel cannot allocate."""
    return np.empty((2 + 2 * loss.outputs, size))


@inlined
def split_room(room: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """A block's targets, row weights, scores and curvatures. The last two have a line for each output."""
    outputs = len(room) // 2 - 1
    return room[0], room[1], room[2 : 2 + outputs], room[2 + outputs :]


@compiled(reassociate=True)
def sum_gradient(
    loss: Loss,
    rows: Any,
    targets: Array,
    row_weights: Floats,
    parameters: Floats,
    gradient: Floats,
    row_curvatures: Floats,
    block: Array,
    room: Floats,
) -> tuple[float, float, float]:
    """Add the rows' gradients to `gradient`. Give the sums of their losses, weights and curvatures.

    Rows of weight zero are not read. `row_curvatures`, unless it is empty, gets each output's curvature at each row.
    `block` has room for some row numbers, a multiple of four, and `room` is the `block_room` for as many.
    """
    block_targets, block_weights, errors, curvatures = split_room(room)
    total_loss = 0.0
    total_weight = 0.0
    total_curvature = 0.0
    following = 0
    while True:
        count, following = _fill_block(targets, row_weights, following, block, room)
        if not count:
            return total_loss, total_weight, total_curvature
        # The next block is fetched bit by bit, so that memory is busy during all of this one's arithmetic.
        for r in range(0, count, 4):
            _fetch_two(rows, following + r // 2, len(targets))
            _score_four(rows, block, r, parameters, errors)
        total_loss += loss.evaluate(errors, block_targets, block_weights, curvatures, count)
        if row_curvatures.size:
            _keep_curvatures(curvatures, block, count, row_curvatures)
        for r in range(count):
            total_weight += block_weights[r]
        total_curvature += _apply_weights(block_weights, errors, curvatures, count)
        for r in range(0, count, 4):
            _fetch_two(rows, following + (count + r) // 2, len(targets))
            _add_four(rows, block, r, errors, gradient)


@inlined
def _fill_block(targets: Array, row_weights: Floats, following: int, block: Array, room: Floats) -> tuple[int, int]:
    """Take the next rows that have weight. Give how many they are, and the row that follows them."""
    count = 0
    while count < len(block) and following < len(targets):
        i = np.uint64(following)
        r = np.uint64(count)
        weight = weight_of(row_weights, i)
        block[r] = i
        room[0, r] = targets[i]
        room[1, r] = weight
        count += int(weight != 0)
        following += 1
    for spare in range(count, len(block)):  # The last block is filled up with rows that count for nothing.
        block[spare] = block[0]
    return count, following


@or_if_sparse(lambda rows: rows.n_columns)
def _width(rows: Any) -> int:
    return int(rows.shape[1])


@inlined
def _fetch_two(rows: Any, first: int, n_rows: int) -> None:
    if first + 1 < n_rows:
        fetch(rows, np.uint64(first))
        fetch(rows, np.uint64(first + 1))


@inlined
def _keep_curvatures(curvatures: Floats, block: Array, count: int, row_curvatures: Floats) -> None:
    for k in range(len(curvatures)):
        for r in range(count):
            row_curvatures[k, block[r]] = curvatures[k, r]


@inlined
def _apply_weights(weights: Floats, errors: Floats, curvatures: Floats, count: int) -> float:
    """Multiply the errors by their rows' weights, or past `count` by 0. Give the curvatures' weighted sum."""
    total = 0.0
    for k in range(len(errors)):
        for r in range(count):
            total += weights[r] * curvatures[k, r]
            errors[k, r] *= weights[r]
        for r in range(count, len(weights)):
            errors[k, r] = 0
    return total


@compiled_as(dense=fours.score_four)
def _score_four(rows: Any, block: Array, first: int, parameters: Floats, scores: Floats) -> None:
    """Score four rows of the block."""
    for k in range(len(scores)):
        weights = parameters[k]
        for r in range(first, first + 4):
            score = weights[_width(rows)]
            for place in places(rows, block[r]):
                j, x = entry(rows, block[r], place)
                score += x * weights[j]
            scores[k, r] = score


@compiled_as(dense=fours.add_four)
def _add_four(rows: Any, block: Array, first: int, errors: Floats, gradient: Floats) -> None:
    """gradient += error * [x, 1], for four rows of the block."""
    for k in range(len(errors)):
        sums = gradient[k]
        for r in range(first, first + 4):
            error = errors[k, r]
            sums[_width(rows)] += error
            for place in places(rows, block[r]):
                j, x = entry(rows, block[r], place)
                sums[j] += error * x
