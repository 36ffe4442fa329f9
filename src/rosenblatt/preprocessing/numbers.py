"""A column of numbers stays as it is. An empty cell is filled in, and a second feature marks it."""

from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.preprocessing.blocks import Block, Values
from rosenblatt.preprocessing.encoder import Encoder
from rosenblatt.preprocessing.frames import Column

_SAMPLE = 256


class NumberSums(NamedTuple):
    """`weight` and `total` are over the cells that are not empty. Most of those lie from `low` to `high`."""

    n_rows: int
    n_empty: int
    weight: float
    total: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats, weights: Floats | None) -> "NumberSums":
        n_rows = len(values)
        used = ~np.isnan(values)
        if weights is not None:
            n_rows = int(np.count_nonzero(present := weights > 0))
            used = used & present
        if len(rows := np.flatnonzero(used)) < len(values):
            values = values.take(rows)
            weights = None if weights is None else weights.take(rows)
        if not len(values):
            return cls(n_rows, n_rows, 0, 0, np.inf, -np.inf)
        weight, total = (len(values), values.sum()) if weights is None else (weights.sum(), weights @ values)
        return cls(n_rows, n_rows - len(values), *map(float, (weight, total, *usual_range(values))))

    def merge(self, other: "NumberSums") -> "NumberSums":
        sums = (mine + theirs for mine, theirs in zip(self[:4], other[:4], strict=True))
        return NumberSums._make([*sums, min(self.low, other.low), max(self.high, other.high)])

    @property
    def typical(self) -> float:
        """The mean, unless a few wild values have dragged it away from the rest."""
        return min(max(self.total / self.weight, self.low), self.high) if self.weight else 0.0


def usual_range(values: Array, among: Array | None = None) -> tuple[Array, Array]:
    """Bounds for a mean that is typical of its column: the range of most of a sample, widened by as much again."""
    rows = sampled_rows(len(values), _SAMPLE) if among is None else among[sampled_rows(len(among), _SAMPLE)]
    sample = np.sort(values[rows], axis=0).astype(np.float64)
    low = sample[len(sample) // 16]
    high = sample[-1 - len(sample) // 16]
    room = np.where(high > low, high - low, 1)
    return low - room, high + room


class Numbers(Encoder, frozen=True):
    """True and false count as 1 and 0."""

    fill: float = 0.0
    marks_gaps: bool = False

    def read(self, column: Column) -> Floats:
        return self.type.numbers(column.chunks, column.name)

    def tally(self, cells: Floats, weights: Floats | None) -> NumberSums:
        return NumberSums.of(cells, weights)

    def learned(self, tally: NumberSums, *, stream: bool = False) -> Self:
        if self.marks_gaps:  # The mark's weight was learned beside this filling.
            return self
        return replace(self, fill=tally.typical if tally.weight else self.fill, marks_gaps=tally.n_empty > 0)

    def blocks(self, cells: Floats) -> list[Block]:
        empty = np.isnan(cells)
        filled = Values(np.where(empty, self.fill, cells) if empty.any() else cells)
        return [filled, Values(empty)] if self.marks_gaps else [filled]

    def names(self) -> list[str]:
        return [self.column, f"{self.column}=(empty)"][: self.width]

    @property
    def width(self) -> int:
        return 1 + self.marks_gaps

    def prescaled(self) -> Array:
        return np.arange(self.width) > 0
