"""A stream of very wide sparse rows, such as hashed words, holds numbers only for the columns that have come.

Each gets the next free slot. The work then follows the entries and not the width, and the commonest columns, which
come first, share the processor's cache.
"""

from dataclasses import dataclass

import numpy as np

from rosenblatt.core.arrays import Array, read_only
from rosenblatt.kernels.csr import Csr
from rosenblatt.kernels.operations import LANES
from rosenblatt.kernels.slots import number_columns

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
        """Room for as many again. It is whole vectors short of the width, so that both are padded alike."""
        width = len(self.numbers)
        return width - max(0, width - 2 * self.n_used - 1) // LANES * LANES

    def indices_of(self, rows: Csr) -> Array:
        """The slot of each entry. A new column is given one."""
        indices = np.empty_like(rows.indices)
        self.n_used = number_columns(rows, self.numbers, self.in_order, self.n_used, indices)
        return read_only(indices)
