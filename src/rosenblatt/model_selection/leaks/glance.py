"""One look at all the columns of numbers at once, which clears nearly all of them before any is read alone.

It takes a few rows from each of two sides: the two commonest classes, or the lowest and the highest targets. A column
that fixes the target must keep those sides apart.
"""

from itertools import compress

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.kernels.rows import as_dense, as_rows
from rosenblatt.model_selection.leaks.sample import Sample

_ROWS_A_SIDE = 100
_MOST_CROSSINGS = 0.4
"""Neighbours may be of different sides this often, as a share of how often chance would have it."""
_CROSSINGS_BY_LUCK = 3


class Glance:
    """Tells which of a sample's columns of numbers need no closer look."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._names = [name for name in sample.names if name in sample.rows.number_kinds]
        if self._names:
            rows, self._sides = _two_sides(sample)
            numbers = as_rows(sample.rows.take(rows).numbers(self._names), any_order=True)
            self._columns = np.ascontiguousarray(as_dense(numbers).T)

    def cleared_as_giveaways(self) -> set[str]:
        """The columns in which neighbouring values are often of both sides."""
        if not self._names:
            return set()
        mixes = self._too_many(self._crossings(self._columns), len(self._sides))
        # Numbers that are read as categories have no order, so their neighbours show nothing.
        return {name for name in compress(self._names, mixes) if self._sample.kind(name) != "text"}

    def cleared_as_subjects(self) -> set[str]:
        """The columns in which equal values are often of both sides, and those with fractions, which name nobody."""
        if not self._names:
            return set()
        is_cleared = (self._columns > np.floor(self._columns)).any(axis=1)
        whole = self._columns[~is_cleared]
        ordered = np.sort(whole)
        is_equal = ordered[:, 1:] == ordered[:, :-1]
        is_cleared[~is_cleared] = self._too_many(self._crossings(whole) & is_equal, is_equal.sum(axis=1))
        return set(compress(self._names, is_cleared))

    def _crossings(self, columns: Array) -> Array:
        """In each column, whether each row is of another side than the one with the next higher value."""
        sides = self._sides.take(np.fmin(columns, np.inf).argsort())  # NaN would keep the sort off vectors.
        return np.asarray(sides[:, 1:] != sides[:, :-1])

    def _too_many(self, crossings: Array, n_pairs: int | Array) -> Array:
        share = np.count_nonzero(self._sides) / len(self._sides)
        by_chance = 2 * share * (1 - share) * n_pairs
        return np.asarray(crossings.sum(axis=1) > _MOST_CROSSINGS * by_chance + _CROSSINGS_BY_LUCK)


def _two_sides(sample: Sample) -> tuple[Array, Array]:
    """Some rows in a random order, and whether each is of the second side."""
    bands = sample.bands.take(sample.shuffled)
    first, second = np.bincount(bands, minlength=2).argsort()[-2:] if sample.classifies else (bands.min(), bands.max())
    places = np.sort(np.concatenate([np.flatnonzero(bands == band)[:_ROWS_A_SIDE] for band in {first, second}]))
    return sample.shuffled.take(places), bands.take(places) == second
