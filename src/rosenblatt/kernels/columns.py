"""Each column's weighted sums, taken about a pivot so that a large offset costs no accuracy."""

from typing import Any

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.kernels.operations import Csr, fetch, fetch_distance, or_if_sparse, stored
from rosenblatt.kernels.simd.compile import compiled
from rosenblatt.kernels.simd.lanes import LANES, broadcast, fma, load, load_first, store

CONSTANT_BELOW = 1e-29
"""A column whose variance is under this share of its squared mean differs only by rounding."""

PIVOT, FIRST, SECOND, FILLED = range(4)
"""The rows of `sums`. FILLED is the weight of a sparse column's non-zero entries, which alone are summed."""


def _sparse_tally(rows: Csr, i: Any, weight: float, sums: Floats) -> None:
    for place in stored(rows, i):
        if rows.data[place] != 0:
            j = rows.indices[place]
            offset = rows.data[place] - sums[PIVOT, j]
            sums[FIRST, j] += weight * offset
            sums[SECOND, j] += weight * offset * offset
            sums[FILLED, j] += weight


@or_if_sparse(_sparse_tally)
def _tally(rows: Any, i: Any, weight: float, sums: Floats) -> None:
    x, width = rows[i], rows.shape[1]
    for j in range(0, width, LANES):
        offset = (load(x, j) if j + LANES <= width else load_first(x, j, width - j)) - load(sums[PIVOT], j)
        weighted = broadcast(weight) * offset
        store(sums[FIRST], j, load(sums[FIRST], j) + weighted)
        store(sums[SECOND], j, fma(weighted, offset, load(sums[SECOND], j)))


@compiled
def sum_columns(rows: Any, weights: Floats, n_rows: int, sums: Floats) -> float:
    """Add the rows to `sums`, which is `padded` wide, and give their total weight."""
    weight_sum, ahead = 0.0, fetch_distance(rows)
    for i in range(n_rows):
        fetch(rows, np.uint64(min(i + ahead, n_rows - 1)))
        weight = weights[i] if len(weights) else 1.0
        if weight:
            _tally(rows, np.uint64(i), weight, sums)
            weight_sum += weight
    return weight_sum
