"""Numbering the columns of sparse rows in the order in which they first come. See `solvers/epochs/slots.py`."""

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.kernels.csr import Csr
from rosenblatt.kernels.simd.compile import compiled


@compiled
def number_columns(rows: Csr, numbers: Array, columns: Array, n_used: int, slots: Array) -> int:
    """Fill in each entry's slot, and give the count of slots in use. A column's number is its slot plus 1, or 0."""
    for place in range(np.uint64(rows.indptr[0]), np.uint64(rows.indptr[-1])):
        column = rows.indices[place]
        if numbers[column] == 0:
            columns[n_used] = column
            n_used += 1
            numbers[column] = n_used
        slots[place] = numbers[column] - 1
    return n_used
