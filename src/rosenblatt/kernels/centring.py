"""A block of rows, centred, for BLAS to multiply."""

import math
from typing import Any

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.kernels.operations import add, fetch, fetch_distance
from rosenblatt.kernels.simd.compile import compiled
from rosenblatt.kernels.simd.lanes import LANES, broadcast, load, store


@compiled
def centre_rows(rows: Any, targets: Array, row_weights: Floats, origin: Floats, width: int, out: Floats) -> None:
    """Fill `out` with sqrt(weight) * ([x, 1, target] + origin). Both are `padded(width + 1)` wide."""
    ahead = fetch_distance(rows)
    for i in range(len(targets)):
        fetch(rows, np.uint64(min(i + ahead, len(targets) - 1)))
        row = out[i]
        for j in range(0, len(origin), LANES):
            store(row, j, load(origin, j))
        add(rows, np.uint64(i), 1.0, row)
        row[width], row[width + 1] = 1, targets[i] + origin[width + 1]
        if len(row_weights):
            root = broadcast(math.sqrt(row_weights[i]))
            for j in range(0, len(origin), LANES):
                store(row, j, root * load(row, j) if row_weights[i] else root)
