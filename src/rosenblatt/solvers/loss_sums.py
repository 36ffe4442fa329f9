"""A loss, its curvature and its gradient, summed over the rows wherever those are held."""

import operator
from bisect import bisect
from functools import reduce
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels.layout import aligned_zeros
from rosenblatt.kernels.losses import Loss
from rosenblatt.kernels.operations import padded
from rosenblatt.kernels.passes import block_room, sum_gradient
from rosenblatt.kernels.rows import Csr

# A block has enough rows to fill the processor's vectors. Wider rows come in shorter blocks, which stay in the cache.
_WIDEST_ROWS = (32, 128, 1024)
_ROWS_A_BLOCK = (64, 32, 16, 4)
_SPARSE_ROWS_A_BLOCK = 32
_NO_CURVATURES = np.empty((0, 0))


class LossSums(NamedTuple):
    """Weighted sums over rows. `curvature` is summed over the outputs too."""

    loss: float
    weight: float
    curvature: float
    gradient: Floats


def sum_loss(parts: Parts, loss: Loss, parameters: Floats) -> LossSums:
    """The sums over all the rows, at parameters of shape (outputs, features + 1) with the bias last."""
    return reduce(lambda a, b: LossSums(*map(operator.add, a, b)), parts.map(sum_part_loss, loss, parameters))


def sum_part_loss(part: Part, loss: Loss, parameters: Floats, curvatures: Floats | None = None) -> LossSums:
    """The sums over one part. `curvatures`, of shape (outputs, rows), is filled with each row's curvature."""
    outputs, length = parameters.shape
    if isinstance(part.X, Csr):  # A column's weights and gradient share a line of the cache.
        size = _SPARSE_ROWS_A_BLOCK
        both = np.zeros((length, 2, outputs)).transpose(1, 2, 0)
    else:
        size = _ROWS_A_BLOCK[bisect(_WIDEST_ROWS, length)]
        both = aligned_zeros(2, outputs, padded(length - 1))
    both[0, :, :length] = parameters
    curvatures = _NO_CURVATURES if curvatures is None else curvatures
    totals = sum_gradient(loss, *part, both[0], both[1], curvatures, np.empty(size, np.uint64), block_room(loss, size))
    return LossSums(*totals, both[1, :, :length].copy())


def row_curvatures(part: Part, loss: Loss, parameters: Floats) -> Floats:
    """Each row's weight times its curvature, as (outputs, rows)."""
    curvatures = np.zeros((loss.outputs, len(part.y)))
    sum_part_loss(part, loss, parameters, curvatures)
    return curvatures * part.weight if part.weighted else curvatures
