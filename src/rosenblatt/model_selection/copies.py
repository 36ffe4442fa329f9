"""Rows that are copies of each other, as oversampling or a careless join leaves them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array
from rosenblatt.io.arrow import from_numpy
from rosenblatt.io.frame import Column, Frame, is_table
from rosenblatt.preprocessing.identifiers import FEWEST_GROUPS, hint_in

_ODD = np.uint64(0x9E3779B97F4A7C15)
"""The multiplier of Fibonacci hashing."""
_MOST_DISTINCT = 0.975
"""If a larger share of the rows differ, the copies are too few to matter."""


def copied_rows(X: Any, targets: Array) -> Array | None:
    """A number from 0 up that each row shares with its copies, or None if there are too few to matter.

    In a coarse table, rows are equal by chance, and so will new rows be. It is no chance if half of the columns
    already tell the different rows apart, and yet the other half and the target agree too.

    >>> rows = np.random.default_rng(0).normal(size=(10, 4))
    >>> len(set(copied_rows(np.vstack([rows, rows]), np.zeros(20)))), copied_rows(rows, np.zeros(10))
    (10, None)
    """
    n_rows = len(targets)
    # Where there are enough copies to matter, a random sample of this size has over 60 of them. `sampled_rows` would
    # not do, since it never takes two neighbours from one run, and copies are often neighbours.
    size = int(50 * n_rows**0.5)
    if 2 * size < n_rows:
        sample = np.sort(np.random.default_rng(0).choice(n_rows, size, replace=False, shuffle=False))
        if _halves(_columns(X, sample), size, size - 20) is None:
            return None
    most = _MOST_DISTINCT * n_rows
    halves = _halves(_columns(X), n_rows, most)
    if halves is None:
        return None
    whole = _hash_with(halves[0] + _ODD * halves[1], targets)
    count = _count_distinct(whole)
    if not FEWEST_GROUPS <= count <= most:
        return None
    by_half = [_count_distinct(half) for half in halves]
    if min(by_half) == 1 or max(by_half) < 0.9 * count:
        return None
    return np.unique(whole, return_inverse=True)[1]


def _halves(columns: Iterator[Array], n_rows: int, most: float) -> Array | None:
    """Each row's hash of the even columns and of the odd ones, unless more than `most` rows are seen to differ."""
    halves = np.zeros((2, n_rows), np.uint64)
    for place, values in enumerate(columns):
        halves[place % 2] = _hash_with(halves[place % 2], values)
        # Most tables are cleared by their first few columns, so look after 1, 2, 4, 8 and so on.
        if (place + 1).bit_count() == 1 and _count_distinct(halves[0] + _ODD * halves[1]) > most:
            return None
    return halves


def _columns(X: Any, rows: Any = ...) -> Iterator[Array]:
    """Each column as numbers that are equal where its cells are. Identifiers are left out: a copy may have its own."""
    if isinstance(X, Frame) or is_table(X):
        frame = Frame.of(X)
        for name in filterfalse(hint_in, frame.names):
            with suppress(pa.ArrowNotImplementedError):  # Lists and records.
                column = frame[name] if rows is ... else Column(name, frame[name].chunks.take(from_numpy(rows)))
                yield column.distinct[0]
    elif isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf":
        yield from (column[rows] for column in X.T)


def _hash_with(hashes: Array, values: Array) -> Array:
    hashes = (hashes ^ values.astype(np.float64).view(np.uint64)) * _ODD
    return np.asarray(hashes ^ (hashes >> np.uint64(32)))


def _count_distinct(hashes: Array) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)))) + 1
