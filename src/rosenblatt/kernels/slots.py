"""Numbering the columns of sparse rows in the order in which they first come. See `solvers/epochs/slots.py`."""

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.csr import Csr
from rosenblatt.kernels.simd.compile import compiled
from rosenblatt.kernels.state import State, average_share


@compiled
def number_columns(rows: Csr, numbers: Array, columns: Array, n_used: int, slots: Array) -> int:
    """Fill in each entry's slot, and give the count of slots in use. A column's number is its slot plus 1, or 0."""
    places = range(np.uint64(rows.indptr[0]), np.uint64(rows.indptr[-1]))
    for place in places:  # With no branch to guess wrong, the waits for memory overlap.
        slots[place] = numbers[rows.indices[place]]
    for place in places:
        if slots[place] == 0:
            column = rows.indices[place]
            if numbers[column] == 0:
                columns[n_used] = column
                n_used += 1
                numbers[column] = n_used
            slots[place] = numbers[column]
        slots[place] -= 1
    return n_used


@compiled
def look_up_weights(rows: Csr, numbers: Array, state: State, weights: Floats) -> None:
    """Fill in the model's weights for each entry, by output. Those of a column that has no slot are 0."""
    share = average_share(state)
    for k in range(len(weights)):
        for place in range(np.uint64(rows.indptr[0]), np.uint64(rows.indptr[-1])):
            slot = np.int64(numbers[rows.indices[place]]) - 1  # For such a column, the bias is looked up and dropped.
            weight = state.weights[k, slot] - share * state.sums[k, slot] if share else state.weights[k, slot]
            weights[k, place] = weight * (slot >= 0)
