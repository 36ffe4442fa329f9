"""Cross-validation's folds: for scores, thresholds and the choice of a penalty, in memory or on Dask.

The same rows and seed always give the same folds.
"""

from collections.abc import Iterator, Sized
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import DataError

FOLDS = 5
"""How many folds there are, unless the user says."""


class Masks(NamedTuple):
    """One split, as true or false for each row. With times, a row may be in neither mask."""

    train: Array
    test: Array


@dataclass(frozen=True)
class Splitter:
    """Splits rows into those to train on and those to test on, once for each fold.

    It does the work of scikit-learn's `StratifiedKFold`, `GroupKFold` and `TimeSeriesSplit`, alone or together.

    Parameters
    ----------
    n_folds
        How many folds there are.
    once
        Test on the last fold only.
    stratified
        `y` holds class numbers, and each fold gets its share of each class.
    seed
        For the shuffle.

    Examples
    --------
    >>> years = np.array([2001.0, 2002, 2003])
    >>> for train, test in Splitter(2).masks(np.zeros(3), time=years):
    ...     print(years[train], years[test])
    [2001.] [2002.]
    [2001. 2002.] [2003.]
    """

    n_folds: int = FOLDS
    once: bool = False
    stratified: bool = False
    seed: int = 0

    def masks(self, y: Sized, groups: Array | None = None, time: Array | None = None) -> Iterator[Masks]:
        """Each split's rows to train on and to test on.

        Parameters
        ----------
        y
            The targets. Unless `stratified`, only their number matters.
        groups
            Each row's group, numbered from 0 with no gaps. No group is both trained and tested on.
        time
            A number for each row. Rows are tested after training on earlier ones only. A row with NaN is never used.

        Returns
        -------
        An iterator of `Masks`. A mask can be empty, as when there are fewer distinct times than folds.
        """
        folds = self.folds(y, groups) if time is None or groups is not None else None
        periods = None if time is None else self.periods(time)
        first = self.n_folds - 1 if self.once else 0
        for fold in range(first, self.n_folds):
            if folds is None:
                train = np.ones(len(y), bool)
                test = np.ones(len(y), bool)
            else:
                train = folds != fold
                test = folds == fold
            if periods is not None:
                period = fold if self.once else fold + 1
                train &= periods < period
                test &= periods == period
            yield Masks(train, test)

    def folds(self, y: Sized, groups: Array | None = None) -> Array:
        """Each row's fold, from 0 up. It is for callers that need one pass over the rows, not a mask a fold."""
        classes = np.asarray(y) if self.stratified else None
        if groups is None:
            return random_folds(len(y), self.n_folds, classes, self.seed)
        return group_folds(groups, self.n_folds, classes, self.seed)

    def periods(self, time: Array) -> Array:
        """Each row's period, from the earliest. A row with no time comes after them all."""
        known = ~np.isnan(time)
        if not known.any():
            raise DataError("No row has a time, so the rows cannot be put in order.")
        # The first period has no past to train on, so testing every fold takes one period more.
        count = self.n_folds if self.once else self.n_folds + 1
        periods = np.full(len(time), count, np.min_scalar_type(count))
        numbers = time_folds(time[known], count)
        periods[known] = numbers + (count - 1 - numbers.max())  # With few distinct times, the last ones are tested.
        return periods


@dataclass(frozen=True)
class PartitionSplitter(Splitter):
    """Splits one partition of a table that is never seen whole, once.

    All partitions agree without meeting, because they are told where the last fold starts: at which time, and at
    which hash of a group's name. Here `groups` holds those hashes. `last_fold_start` finds both from a sample.
    """

    once: bool = True
    first_test_group: float = np.nan
    first_test_time: float = np.nan

    def folds(self, y: Sized, groups: Array | None = None) -> Array:
        if groups is None:
            return super().folds(y)
        return np.where(groups >= self.first_test_group, self.n_folds - 1, 0)

    def periods(self, time: Array) -> Array:
        earlier = time < self.first_test_time
        later = time >= self.first_test_time
        return np.select([earlier, later], [0, self.n_folds - 1], default=self.n_folds)


def last_fold_start(values: Array, count: int) -> float:
    """The least value in the last of `count` folds, when those are in order of value.

    >>> last_fold_start(np.arange(10.0), 5)
    8.0
    """
    folds = time_folds(values, count)
    return float(values[folds == folds.max()].min())


def random_folds(n_rows: int, count: int, classes: Array | None = None, seed: int = 0) -> Array:
    """Shuffled rows, given to the folds in turn. With `classes`, each row's class number, every fold gets its share.

    >>> folds = random_folds(6, 3, np.array([0, 0, 0, 1, 1, 1]))
    >>> sorted(folds[:3].tolist()), sorted(folds[3:].tolist())
    ([0, 1, 2], [0, 1, 2])
    """
    order = np.random.default_rng(seed).permutation(n_rows)
    if classes is not None:
        order = order.take(classes.take(order).argsort(kind="stable"))
    return _round_robin(order, (np.arange(count) - seed) % count)


def group_folds(groups: Array, count: int, classes: Array | None = None, seed: int = 0) -> Array:
    """Folds that keep each group's rows together. `groups` numbers them from 0 up, and skips no number.

    >>> group_folds(np.array([0, 0, 0, 1, 1, 2]), 2).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    sizes = np.bincount(groups)
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    if classes is not None:
        # A group goes by the rarest class in it, which is the one that a fold could lack.
        rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
        rarest = np.full(len(sizes), len(rarity))
        np.minimum.at(rarest, groups, rarity[classes])
        order = order[np.argsort(rarest[order], kind="stable")]
    # Taking the largest first, and the folds forwards and then backwards, keeps the folds near one size.
    turns = np.concatenate([np.arange(count), np.arange(count)[::-1]])
    return np.asarray(_round_robin(order, turns)[groups])


def time_folds(times: Array, count: int) -> Array:
    """Periods of about equal rows, numbered from the earliest. Equal times share one, so there may be fewer.

    >>> time_folds(np.array([30, 10, 20, 20, 40, 50]), 3).tolist()
    [1, 0, 0, 0, 2, 2]
    """
    in_order = np.sort(times)
    last_rows = np.maximum(np.arange(1, count) * len(times) // count - 1, 0)
    ends = np.unique(in_order[last_rows])
    ends = ends[ends < in_order[-1]]
    if not len(ends):  # Most rows share the last time.
        ends = in_order[in_order < in_order[-1]][-1:]
    return np.searchsorted(ends, times).astype(np.min_scalar_type(count))


def _round_robin(order: Array, turns: Array) -> Array:
    """Each item's fold, when the items in this `order` go to the folds in these `turns`, over and over."""
    folds = np.empty(len(order), np.min_scalar_type(len(turns)))
    folds[order] = np.tile(turns.astype(folds.dtype), len(order) // len(turns) + 1)[: len(order)]
    return folds
