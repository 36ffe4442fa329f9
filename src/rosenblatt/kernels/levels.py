"""Sums over the rows of each level of a category, which is a run of a sparse table's columns."""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.operations import Csr, stored, weight_of
from rosenblatt.kernels.simd.compile import compiled


@compiled
def add_by_level(rows: Csr, targets: Array, row_weights: Floats, first: int, merged: Array, sums: Floats) -> bool:
    """Add weight * level * [x, target, 1] to the line of `sums` for each row's level. False if a row has two levels.

    The levels' columns begin at `first`. `merged` has each column's place in a line, where all the levels share one.
    """
    for i in range(len(targets)):
        weight = weight_of(row_weights, i)
        if not weight:
            continue
        count = 0
        found: Any = np.uint64(0)
        for place in stored(rows, np.uint64(i)):
            if merged[rows.indices[place]] == first:
                count += 1
                found = place
        if count > 1:
            return False
        if count:
            factor = weight * rows.data[found]
            line = sums[np.int64(rows.indices[found]) - first]
            for place in stored(rows, np.uint64(i)):
                line[merged[rows.indices[place]]] += factor * rows.data[place]
            line[-2] += factor * targets[i]
            line[-1] += factor
    return True
