"""One pass over a table's columns, for what their encoders need to know of the training rows."""

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.kernels.simd.compile import compiled

NOBODY = -1
"""The holder of a value that is in no row."""
SEVERAL = -2
"""The holder of a value that has more than one."""


@compiled
def sum_numbers(columns: Floats, rows: Integers, weights: Floats, sums: Floats) -> None:
    """Each column's count of numbers in these rows, their weight, their weighted total, the least and the greatest."""
    for j in range(len(columns)):
        count = 0
        weight = 0.0
        total = 0.0
        least = np.inf
        greatest = -np.inf
        for k in range(len(rows)):
            cell = columns[j, np.uint64(rows[k])]
            if cell == cell:
                count += 1
                weight += weights[k]
                total += weights[k] * cell
                least = cell if cell < least else least
                greatest = cell if cell > greatest else greatest
        sums[0, j] = count
        sums[1, j] = weight
        sums[2, j] = total
        sums[3, j] = least
        sums[4, j] = greatest


@compiled
def count_codes(codes: Array, weights: Floats, counts: Integers) -> int:
    """For each category, count the rows that hold it and have some weight. It gives the sum of those counts."""
    n_rows = 0
    for row in range(len(codes)):
        counts[np.uint32(codes[row])] += weights[row] > 0
        n_rows += weights[row] > 0
    return n_rows


@compiled
def find_holders(values: Array, indptr: Integers, in_use: Array, hashes: Integers, n_held: int, holders: Array) -> int:
    """Note the holder of each value in the first rows, as far as `hashes` go. `holders` start as `NOBODY`.

    Row `i` holds `values[indptr[i] : indptr[i + 1]]`. It gives how many of the `n_held` values lack a second holder.
    """
    for row in range(len(hashes)):
        for at in range(indptr[row], indptr[row + 1]):
            holder = holders[values[at]]
            if holder == SEVERAL or holder == hashes[row] or not in_use[row]:
                continue
            holders[values[at]] = hashes[row] if holder == NOBODY else SEVERAL
            n_held -= holder != NOBODY
        if not n_held:
            break
    return n_held
