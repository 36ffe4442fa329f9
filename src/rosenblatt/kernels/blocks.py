"""Features that come a column at a time, laid out as rows.

`cells[j]` has a number for each row. It is the value of feature `starts[j]` or, if `indicates[j]`, the place after that
feature of the one that is 1, with -1 for none.
"""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.kernels.simd.compile import compiled, inlined


@inlined
def _entry(cell: float, start: int, indicates: bool) -> tuple[Any, float]:
    """A feature and its value."""
    if indicates:
        return np.uint64(start + max(int(cell), 0)), np.float64(cell >= 0)
    return np.uint64(start), cell


@compiled
def fill_dense(cells: Floats, starts: Integers, indicates: Array, rows: Floats) -> None:
    """`rows` start as zeros."""
    for row in range(len(rows)):
        for j in range(len(cells)):
            feature, value = _entry(cells[j, row], starts[j], indicates[j])
            rows[row, feature] = value


@compiled
def fill_sparse(cells: Floats, starts: Integers, indicates: Array, data: Array, indices: Array, ends: Array) -> None:
    """Add rows to a CSR matrix that has `ends[0]` entries so far."""
    at = np.uint64(ends[0])
    for row in range(len(ends) - 1):
        for j in range(len(cells)):
            feature, value = _entry(cells[j, row], starts[j], indicates[j])
            indices[at] = feature
            data[at] = value
            at += np.uint64(value != 0)  # The next entry takes a zero's place, which spares a branch.
        ends[row + 1] = at
