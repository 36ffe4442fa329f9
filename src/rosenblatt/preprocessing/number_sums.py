"""The tally of a column of numbers: its sums, its ends and a sample."""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.data.outliers import usual_range
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.preprocessing.markers import SAMPLE_ROWS

_KEPT_AT_AN_END = 64


class NumberSums(NamedTuple):
    """`weight` and `total` are over the cells that hold a number. Most of those lie from `low` to `high`."""

    n_rows: int
    n_empty: int
    weight: float
    total: float
    low: float
    high: float
    ends: Floats
    """The least and the greatest number and, of any others outside `low` to `high`, the furthest. They are in order."""
    sample: Floats
    """Cells from the same rows in every column, with NaN where there is no number."""

    @classmethod
    def of(cls, values: Floats, weights: Floats | None, markers: tuple[float, ...] = ()) -> "NumberSums":
        """The tally of the rows whose weight is not zero. A cell with one of the `markers` is no number, nor empty."""
        if weights is not None:
            present = np.flatnonzero(weights > 0)
            values = values.take(present)
            weights = weights.take(present)
        n_rows = len(values)
        unknown = np.isnan(values)
        n_empty = int(np.count_nonzero(unknown))
        if markers:
            unknown |= np.isin(values, markers)
        rows = sampled_rows(n_rows, SAMPLE_ROWS)
        sample = np.where(unknown[rows], np.nan, values[rows])
        if unknown.all():
            return cls(n_rows, n_empty, 0, 0, np.inf, -np.inf, np.empty(0), sample)
        if n_empty or markers:
            known = np.flatnonzero(~unknown)
            values = values.take(known)
            weights = None if weights is None else weights.take(known)
        weight = len(values) if weights is None else weights.sum()
        total = values.sum() if weights is None else weights @ values
        low, high = usual_range(values)
        ends = np.array([values.min(), values.max()], np.float64)
        if ends[0] < low or ends[1] > high:
            ends = _furthest(ends, values[(values < low) | (values > high)])
        return cls(n_rows, n_empty, float(weight), float(total), float(low), float(high), ends, sample)

    def merge(self, other: "NumberSums") -> "NumberSums":
        n_rows = self.n_rows + other.n_rows
        share = min(1, SAMPLE_ROWS / max(n_rows, 1))
        samples = [each.sample[sampled_rows(len(each.sample), round(share * each.n_rows))] for each in (self, other)]
        return NumberSums(
            n_rows,
            self.n_empty + other.n_empty,
            self.weight + other.weight,
            self.total + other.total,
            min(self.low, other.low),
            max(self.high, other.high),
            _furthest(self.ends, other.ends),
            np.concatenate(samples),
        )

    @property
    def typical(self) -> float:
        """The mean, unless a few outliers have dragged it away from the rest."""
        return min(max(self.total / self.weight, self.low), self.high) if self.weight else 0.0


def _furthest(some: Floats, others: Floats) -> Floats:
    """The few lowest and the few highest of all these numbers, in order."""
    ordered = np.sort(np.concatenate([some, others]))
    return np.delete(ordered, slice(_KEPT_AT_AN_END, -_KEPT_AT_AN_END))
