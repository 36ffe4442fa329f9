"""The tally of a column of numbers: its sums, its ends and a sample. A table's columns are tallied in blocks."""

from collections.abc import Sequence
from itertools import repeat

import msgspec
import numpy as np

from rosenblatt.core.arrays import Floats, Integers, read_only
from rosenblatt.core.threads import on_threads
from rosenblatt.data.outliers import usual_range
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.kernels.tallies import sum_numbers
from rosenblatt.preprocessing.markers import SAMPLE_ROWS, SortedColumns

_KEPT_AT_AN_END = 64
_FEWEST_FOR_A_RANGE = 256
"""If the sample has fewer numbers and the column has more, its usual range is found from a sample of its own."""
_CELLS_A_BLOCK = 2**16
"""Few enough to stay in the cache. A long column is a block by itself, and is not copied."""


class NumberSums(msgspec.Struct, gc=False):
    """`weight` and `total` are over the cells that hold a number. Most of those lie from `low` to `high`."""

    n_rows: int
    n_empty: int
    weight: float
    total: float
    low: float
    high: float
    ends: tuple[float, ...]
    """The least and the greatest number and, of any others outside `low` to `high`, the furthest. They are in order."""
    sample: Floats
    """Cells from the same rows in every column, with NaN where there is no number."""
    ordered: Floats
    """The sample's numbers, in order."""
    markers: tuple[float, ...] = ()
    """Those of them that seem to stand for a missing value."""

    def merge(self, other: "NumberSums") -> "NumberSums":
        n_rows = self.n_rows + other.n_rows
        share = min(1, SAMPLE_ROWS / max(n_rows, 1))
        samples = [each.sample[sampled_rows(len(each.sample), round(share * each.n_rows))] for each in (self, other)]
        sample = np.concatenate(samples)
        ordered = SortedColumns.of(sample[np.newaxis])
        return NumberSums(
            n_rows,
            self.n_empty + other.n_empty,
            self.weight + other.weight,
            self.total + other.total,
            min(self.low, other.low),
            max(self.high, other.high),
            _furthest([*self.ends, *other.ends]),
            sample,
            ordered.cells[0, : ordered.counts[0]],
            ordered.markers().get(0, ()),
        )

    @property
    def typical(self) -> float:
        """The mean, unless a few outliers have dragged it away from the rest."""
        if not self.weight:
            return 0.0
        mean = self.total / self.weight
        if self.low <= mean <= self.high and self.ends[0] <= mean <= self.ends[-1]:
            return mean
        # The ends keep rounding from moving a constant column's mean off its value.
        return min(max(mean, self.low, self.ends[0]), self.high, self.ends[-1])


def number_sums(
    columns: Sequence[Floats], markers: Sequence[tuple[float, ...]], weights: Floats | None, n_jobs: int | None = 1
) -> list[NumberSums]:
    """Each column's tally of the rows whose weight is not zero. A cell with a marker is no number, nor empty."""
    n_rows = len(columns[0])
    rows = np.arange(n_rows) if weights is None else np.flatnonzero(weights > 0)
    shares = np.ones(n_rows) if weights is None else weights.take(rows)
    known = [np.where(np.isin(a, own), np.nan, a) if own else a for a, own in zip(columns, markers, strict=True)]
    step = max(1, _CELLS_A_BLOCK // max(n_rows, 1))
    blocks = [known[start : start + step] for start in range(0, len(known), step)]
    tallies = [tally for some in on_threads(lambda a: _of_block(a, rows, shares), blocks, n_jobs) for tally in some]
    for place, own in enumerate(markers):
        if own:
            tallies[place].n_empty = int(np.count_nonzero(np.isnan(columns[place].take(rows))))
    return tallies


def _of_block(columns: Sequence[Floats], rows: Integers, weights: Floats) -> list[NumberSums]:
    cells = np.ascontiguousarray(columns[0][np.newaxis] if len(columns) == 1 else columns, np.float64)
    n_rows = len(rows)
    sums = np.empty((5, len(cells)))
    sum_numbers(read_only(cells), rows, weights, sums)
    sample = cells.take(rows if n_rows <= SAMPLE_ROWS else rows.take(sampled_rows(n_rows, SAMPLE_ROWS)), axis=1)
    ordered = SortedColumns.of(sample)
    counts, *totals, least, greatest = sums.tolist()
    lows, highs = (bounds.tolist() for bounds in usual_range(*ordered)) if n_rows else (least, greatest)
    numbers = [column[:count] for column, count in zip(ordered.cells, ordered.counts.tolist(), strict=True)]
    n_empty = [n_rows - int(count) for count in counts]
    ends = zip(least, greatest, strict=True)
    tallies = list(map(NumberSums, repeat(n_rows), n_empty, *totals, lows, highs, ends, sample, numbers))
    for place, markers in ordered.markers().items():
        tallies[place].markers = markers
    for place, tally in enumerate(tallies):
        if not tally.low <= least[place] <= greatest[place] <= tally.high or len(tally.ordered) < counts[place]:
            _look_closer(tally, cells[place], rows)
    return tallies


def _look_closer(tally: NumberSums, cells: Floats, rows: Integers) -> None:
    """Mend the usual range of a column whose sample has few numbers, and add to its ends the numbers outside that."""
    n_numbers = tally.n_rows - tally.n_empty
    if not n_numbers:
        tally.low, tally.high = tally.ends
        tally.ends = ()
        return
    if len(tally.ordered) < min(n_numbers, _FEWEST_FOR_A_RANGE):
        numbers = cells.take(rows)
        numbers = numbers[~np.isnan(numbers)]
        low, high = usual_range(*SortedColumns.of(numbers[np.newaxis, sampled_rows(n_numbers, SAMPLE_ROWS)]))
        tally.low = low.item()
        tally.high = high.item()
    if tally.ends[0] < tally.low or tally.ends[-1] > tally.high:
        numbers = tally.ordered if len(tally.ordered) == n_numbers else cells.take(rows)
        outside = numbers.compress((numbers < tally.low) | (numbers > tally.high))
        tally.ends = _furthest(np.concatenate([outside, tally.ends]))


def _furthest(numbers: Floats | list[float]) -> tuple[float, ...]:
    """The few lowest and the few highest of these numbers, in order."""
    ordered = np.sort(numbers)
    if len(ordered) > 2 * _KEPT_AT_AN_END:
        ordered = np.concatenate([ordered[:_KEPT_AT_AN_END], ordered[-_KEPT_AT_AN_END:]])
    return tuple(ordered.tolist())
