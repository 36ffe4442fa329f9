"""The loss and its gradient, summed over the rows a block at a time.

Parameters have the bias last. Their shape is (outputs, features + 1), but for sparse rows it is
(features + 1, outputs), so that an entry finds the weights of all its classes in one place.
"""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.losses import Loss
from rosenblatt.kernels.operations import Csr, fetch, or_if_sparse, stored, weight_of
from rosenblatt.kernels.simd.compile import compiled, inlined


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
        count = 0
        while count < len(block) and following < len(targets):
            block[count] = following
            block_targets[count] = targets[following]
            block_weights[count] = weight_of(row_weights, following)
            count += int(block_weights[count] != 0)
            following += 1
        if not count:
            return total_loss, total_weight, total_curvature
        for r in range(count, len(block)):  # The last block is filled up with rows that count for nothing.
            block[r] = block[0]
        # The next block is fetched bit by bit, so that memory is busy during all of this one's arithmetic.
        ahead = following
        last = len(targets) - 1
        for r in range(0, count, 4):
            for _ in range(2):
                fetch(rows, np.uint64(min(ahead, last)))
                ahead += 1
            _score_four(rows, block, np.uint64(r), parameters, errors)
        total_loss += loss.evaluate(errors, block_targets, block_weights, curvatures, count)
        for r in range(count):
            total_weight += block_weights[r]
        for k in range(len(errors)):
            if row_curvatures.size:
                for r in range(count):
                    row_curvatures[k, block[r]] = curvatures[k, r]
            for r in range(count):
                total_curvature += block_weights[r] * curvatures[k, r]
                errors[k, r] *= block_weights[r]
            for r in range(count, len(block)):
                errors[k, r] = 0
        for r in range(0, count, 4):
            for _ in range(2):
                fetch(rows, np.uint64(min(ahead, last)))
                ahead += 1
            _add_four(rows, block, np.uint64(r), errors, gradient)


def _sparse_score_four(rows: Csr, block: Array, first: Any, parameters: Floats, scores: Floats) -> None:
    for r in range(first, first + np.uint64(4)):
        for k in range(np.uint64(len(scores))):
            score = parameters[-1, k]
            for place in stored(rows, block[r]):
                score += rows.data[place] * parameters[rows.indices[place], k]
            scores[k, r] = score


@or_if_sparse(_sparse_score_four)
def _score_four(rows: Any, block: Array, first: Any, parameters: Floats, scores: Floats) -> None:
    """Score four rows of the block. Taking two outputs at once, each value that is loaded serves several sums."""
    r = np.int64(first)
    a = rows[block[r]]
    b = rows[block[r + 1]]
    c = rows[block[r + 2]]
    d = rows[block[r + 3]]
    for k in range(0, len(scores) - 1, 2):
        u = parameters[k]
        v = parameters[k + 1]
        au = bu = cu = du = u[-1]
        av = bv = cv = dv = v[-1]
        for j in range(len(a)):
            au = au + a[j] * u[j]
            bu = bu + b[j] * u[j]
            cu = cu + c[j] * u[j]
            du = du + d[j] * u[j]
            av = av + a[j] * v[j]
            bv = bv + b[j] * v[j]
            cv = cv + c[j] * v[j]
            dv = dv + d[j] * v[j]
        scores[k, r] = au
        scores[k, r + 1] = bu
        scores[k, r + 2] = cu
        scores[k, r + 3] = du
        scores[k + 1, r] = av
        scores[k + 1, r + 1] = bv
        scores[k + 1, r + 2] = cv
        scores[k + 1, r + 3] = dv
    if len(scores) % 2:
        u = parameters[-1]
        au = bu = cu = du = u[-1]
        for j in range(len(a)):
            au = au + a[j] * u[j]
            bu = bu + b[j] * u[j]
            cu = cu + c[j] * u[j]
            du = du + d[j] * u[j]
        scores[-1, r] = au
        scores[-1, r + 1] = bu
        scores[-1, r + 2] = cu
        scores[-1, r + 3] = du


def _sparse_add_four(rows: Csr, block: Array, first: Any, errors: Floats, gradient: Floats) -> None:
    for r in range(first, first + np.uint64(4)):
        for k in range(np.uint64(len(errors))):
            error = errors[k, r]
            gradient[-1, k] += error
            for place in stored(rows, block[r]):
                gradient[rows.indices[place], k] += error * rows.data[place]


@or_if_sparse(_sparse_add_four)
def _add_four(rows: Any, block: Array, first: Any, errors: Floats, gradient: Floats) -> None:
    """gradient += error * [x, 1], for four rows of the block."""
    r = np.int64(first)
    a = rows[block[r]]
    b = rows[block[r + 1]]
    c = rows[block[r + 2]]
    d = rows[block[r + 3]]
    for k in range(len(errors)):
        sums = gradient[k]
        ea = errors[k, r]
        eb = errors[k, r + 1]
        ec = errors[k, r + 2]
        ed = errors[k, r + 3]
        for j in range(len(a)):
            sums[j] += ea * a[j] + eb * b[j] + ec * c[j] + ed * d[j]
        sums[-1] += ea + eb + ec + ed
