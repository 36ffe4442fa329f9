"""How much paired rows differ, as a share of how much any two do. This is Geary's C, on ranks or on categories."""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array

_FEWEST_DIFFERING = 10
"""Pairs show nothing unless chance would make this many of them differ."""


class Pairs(NamedTuple):
    """The numbers of each pair's two rows."""

    first: Array
    second: Array

    @classmethod
    def of_neighbours(cls, rows: Array) -> "Pairs":
        """Each of these rows with the next."""
        return cls(rows[:-1], rows[1:])

    def where(self, is_kept: Array) -> "Pairs":
        return Pairs(self.first.compress(is_kept), self.second.compress(is_kept))

    def agree_in(self, values: Array) -> Array:
        """Whether each pair's rows have the same value. NaN is the same as nothing."""
        return np.asarray(values.take(self.first) == values.take(self.second))


class Measure(NamedTuple):
    """A column in which rows can be compared. Ranks stand in for a quantity, so that outliers have no sway."""

    codes: Array
    ranks: Array | None

    @classmethod
    def of(cls, values: Array, *, ordered: bool) -> "Measure":
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        return cls(codes, (counts.cumsum() - counts / 2).take(codes) if ordered else None)

    def distance(self, pairs: Pairs) -> float:
        """The share of pairs whose categories differ, or the mean square of their difference in rank."""
        if self.ranks is None:
            return 1 - int(np.count_nonzero(pairs.agree_in(self.codes))) / len(pairs.first)
        differences = self.ranks.take(pairs.first) - self.ranks.take(pairs.second)
        return float(differences @ differences) / len(differences)

    def disagreement(self, pairs: Pairs) -> float:
        """0 if each pair's rows agree, and about 1 if they are no more alike than the same rows paired at random.

        It is 1 too if the pairs are too few to tell.

        >>> labels = Measure.of(np.arange(100) // 50, ordered=False)
        >>> round(labels.disagreement(Pairs.of_neighbours(np.arange(100))), 2)
        0.02
        """
        n_pairs = len(pairs.first)
        rows = np.concatenate(pairs)
        shares = np.bincount(self.codes.take(rows)) / max(len(rows), 1)
        chance_of_differing = 1 - float(shares @ shares)
        if n_pairs * chance_of_differing < _FEWEST_DIFFERING:
            return 1
        by_chance = chance_of_differing if self.ranks is None else 2 * float(self.ranks.take(rows).var())
        return self.distance(pairs) / by_chance
