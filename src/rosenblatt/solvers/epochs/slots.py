"""A stream of very wide sparse rows, such as hashed words, holds numbers only for the columns that have come.

Each gets the next free slot. The work then follows the entries and not the width, and the commonest columns, which
come first, share the processor's cache.
"""

from dataclasses import dataclass

import numpy as np

from rosenblatt.core.arrays import Array, Floats, read_only
from rosenblatt.data.scaling import empty_scaling
from rosenblatt.kernels.csr import Csr
from rosenblatt.kernels.layout import aligned_zeros
from rosenblatt.kernels.operations import LANES, RowScaling, padded
from rosenblatt.kernels.slots import number_columns
from rosenblatt.kernels.stream import COLUMN_ROWS

WIDE = 2**13
"""The numbers of fewer columns fit in the cache as they lie."""


@dataclass
class Slots:
    """Which column has which slot."""

    numbers: Array
    """Each column's slot plus 1, or 0 if it has none."""
    in_order: Array
    n_used: int

    @classmethod
    def of(cls, columns: Array, width: int) -> "Slots":
        """With a slot for each of these columns."""
        slots = cls(np.zeros(width, np.uint32), np.zeros(width, np.uint32), len(columns))
        slots.numbers[columns] = np.arange(1, len(columns) + 1)
        slots.in_order[: len(columns)] = columns
        return slots

    @property
    def columns(self) -> Array:
        """The column of each slot that is in use."""
        return self.in_order[: self.n_used]

    def copy(self) -> "Slots":
        return self.of(self.columns, len(self.numbers))

    def capacity(self) -> int:
        """Room for three times as many. It is whole vectors short of the width, so that both are padded alike."""
        width = len(self.numbers)
        return width - max(0, width - 3 * self.n_used - 1) // LANES * LANES

    def indices_of(self, rows: Csr) -> Array:
        """The slot of each entry. A new column is given one."""
        indices = np.empty_like(rows.indices)
        self.n_used = number_columns(rows, self.numbers, self.in_order, self.n_used, indices)
        return read_only(indices)


Room = tuple[Floats, Floats, RowScaling, Floats]
"""Zeros for a stream's weights, their sums, its scaling and its `columns`."""


def in_rows(n_weights: int, n_sums: int, width: int) -> Room:
    """Each row is contiguous, as vector instructions need."""
    weights = aligned_zeros(n_weights, padded(width) + LANES)
    sums = aligned_zeros(n_sums, padded(width) + LANES)
    return weights, sums, empty_scaling(0), aligned_zeros(COLUMN_ROWS, padded(width))


def side_by_side(n_weights: int, n_sums: int, width: int) -> Room:
    """The numbers of one column lie together, so that an entry waits for one or two cache lines and not for eight."""
    gain = n_weights + n_sums
    rows = aligned_zeros(padded(width) + LANES, gain + 1 + COLUMN_ROWS).T
    scaling = empty_scaling(width)._replace(gain=rows[gain])
    return rows[:n_weights], rows[n_weights:gain], scaling, rows[gain + 1 :]
