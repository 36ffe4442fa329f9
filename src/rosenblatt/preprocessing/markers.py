"""Markers: values such as -999 or 9999-12-31, which stand where the real one is missing."""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.kernels.markers import MOST_AT_AN_END, find_in_columns, is_nines
from rosenblatt.kernels.rows import LARGEST

SAMPLE_ROWS = 2048
"""How many rows are looked at."""


class SortedColumns(NamedTuple):
    """A sample of columns, with a row of the array for each. Its first `counts[j]` cells are numbers, in order."""

    cells: Floats
    counts: Integers

    @classmethod
    def of(cls, columns: Array) -> "SortedColumns":
        """Infinity is passed over, as NaN is."""
        cells = np.array(columns, np.float64, order="C")
        is_finite = np.isfinite(cells)
        if is_finite.all():
            counts = np.full(len(cells), cells.shape[1])
        else:
            counts = is_finite.sum(axis=1)
            cells[~is_finite] = np.inf  # NumPy sorts this sooner than NaN.
        cells.sort()
        return cls(cells, counts)

    def markers(self) -> dict[int, tuple[float, ...]]:
        """The markers of each column that has any, by its place."""
        found = np.empty((len(self.cells), 2 * MOST_AT_AN_END))
        n_found = np.zeros(len(self.cells), np.int64)
        find_in_columns(self.cells, self.counts, np.empty(self.cells.shape[1] + 2, np.int64), found, n_found)
        return {place: tuple(found[place, : n_found[place]].tolist()) for place in n_found.nonzero()[0].tolist()}


def find_markers(values: Array) -> tuple[float, ...]:
    """The repeated values that lie far from the rest of a column, from the lowest up. NaN is passed over.

    >>> depths = np.linspace(40, 60, 50)
    >>> find_markers(np.append(depths, [-999] * 5)), find_markers(np.append(depths, [30] * 5))
    ((-999.0,), ())
    """
    return SortedColumns.of(values[np.newaxis, sampled_rows(len(values), SAMPLE_ROWS)]).markers().get(0, ())


def is_swamped(rows: Array) -> bool:
    """Whether markers make up most of any column's variance, so that a line would learn little from its other cells.

    >>> depths = np.linspace(40, 60, 1000)
    >>> [is_swamped(np.append(depths, [marker] * 10)[:, np.newaxis]) for marker in (-999, 99)]
    [True, False]
    """
    sample = rows if len(rows) <= SAMPLE_ROWS else rows[sampled_rows(len(rows), SAMPLE_ROWS)]
    columns = np.ascontiguousarray(sample.T, np.float64)  # NumPy is slow down the columns of a narrow table.
    is_at_an_end = (columns == columns.min(axis=1, keepdims=True)) | (columns == columns.max(axis=1, keepdims=True))
    n_at_ends = is_at_an_end.sum(axis=1)
    # Each end holds one row anyway. Most columns repeat neither, and need not be sorted.
    columns = columns[(n_at_ends > 2) & (n_at_ends < len(sample))]
    if not len(columns) or not np.abs(columns).max() <= LARGEST:  # Training refuses NaN, and such numbers.
        return False
    for place, markers in SortedColumns.of(columns).markers().items():
        column = columns[place]
        if column.var() > 2 * column[~np.isin(column, markers)].var():
            return True
    return False


def is_customary(marker: float) -> bool:
    """Whether it is a code that many tables use, and so says nothing of anybody.

    >>> [is_customary(marker) for marker in (9999, -1, -200, 0, 5_000_000)]
    [True, True, True, True, False]
    """
    return is_nines(marker) or (marker % 1 == 0 and -1000 < marker <= 0)
