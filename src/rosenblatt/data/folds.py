"""Which fold each row is in. The same rows and seed always give the same folds."""

import numpy as np

from rosenblatt.core.arrays import Array


def random_folds(n_rows: int, count: int, classes: Array | None = None, seed: int = 0) -> Array:
    """Deal shuffled rows to the folds like cards. With `classes`, each row's class number, every fold gets its share.

    >>> folds = random_folds(6, 3, np.array([0, 0, 0, 1, 1, 1]))
    >>> sorted(folds[:3].tolist()), sorted(folds[3:].tolist())
    ([0, 1, 2], [0, 1, 2])
    """
    order = np.random.default_rng(seed).permutation(n_rows)
    if classes is not None:
        order = order[np.argsort(classes[order], kind="stable")]
    return _dealt(order, np.roll(np.arange(count), seed))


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
    # Dealing the largest first, there and back again, keeps the folds near one size.
    return np.asarray(_dealt(order, np.r_[np.arange(count), np.arange(count)[::-1]])[groups])


def time_folds(times: Array, count: int) -> Array:
    """Periods of about equal rows, numbered from the earliest. Equal times share one, so there may be fewer.

    >>> time_folds(np.array([30, 10, 20, 20, 40, 50]), 3).tolist()
    [1, 0, 0, 0, 2, 2]
    """
    in_order = np.sort(times)
    ends = np.unique(in_order[np.maximum(np.arange(1, count) * len(times) // count - 1, 0)])
    ends = ends[ends < in_order[-1]]
    if not len(ends):  # Most rows share the last time.
        ends = in_order[in_order < in_order[-1]][-1:]
    return np.searchsorted(ends, times).astype(np.min_scalar_type(count))


def _dealt(order: Array, turns: Array) -> Array:
    folds = np.empty(len(order), np.min_scalar_type(len(turns)))
    folds[order] = np.tile(turns.astype(folds.dtype), len(order) // len(turns) + 1)[: len(order)]
    return folds
