"""Rows that are copies of each other, as oversampling or a careless join leaves them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array
from rosenblatt.io.arrow import as_numpy, as_text, lengths
from rosenblatt.io.frame import Frame
from rosenblatt.io.plain import typed_numbers
from rosenblatt.model_selection.leaks.sample import Sample
from rosenblatt.preprocessing.identifiers import FEWEST_GROUPS, hint_in

_ODD = np.uint64(0x9E3779B97F4A7C15)
"""The multiplier of Fibonacci hashing."""
_LEAST_COPIED = 0.025
"""A smaller share of copies among the rows does not matter."""
_MOST_OWN_COLUMNS = 2
"""A copy may have so many values of its own, such as a timestamp, beside any dates and identifiers."""
_OWN = 0.9
"""In a column of such values, at least this share differ."""
_LONG_TEXT = 15
"""Texts with so many letters on average are seldom equal by chance."""


class Key(NamedTuple):
    """The columns in which copies agree: names, or places in a matrix."""

    columns: list[Any]
    is_whole: bool
    """Whether the copies have no values of their own."""


def key_of_copies(sample: Sample) -> Key | None:
    """The columns by which to tell a row's copies, if the sample shows enough of those to matter."""
    rows = sample.rows
    if isinstance(rows, Frame):
        columns: list[Any] = [name for name in sample.names if not hint_in(name)]
    elif isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.dtype.kind in "biuf":
        columns = list(range(rows.shape[1]))
    else:
        return None
    # Both rows of a pair must be drawn, and luck may halve the count.
    fewest = _LEAST_COPIED * len(rows) * (1 if sample.share == 1 else sample.share / 2)
    cells = cache(partial(_comparable, rows))
    shared = _shared_columns(sample, cells, columns, fewest)
    if not shared:
        return None
    keys = [Key(columns, is_whole=True)]
    if len(shared) < len(columns):
        keys.append(Key(shared, is_whole=False))
    for key in keys:
        if _copies(rows, map(cells, key.columns), sample.targets, key, sample.share, fewest) is not None:
            return key
    return None


def copied_rows(sample: Sample, targets: Array) -> Array | None:
    """For a table in memory, a number from 0 up that each row shares with its copies, or None if those are too few.

    >>> rows = np.random.default_rng(0).normal(size=(10, 4))
    >>> y = np.zeros(20)
    >>> len(set(copied_rows(Sample.of(np.vstack([rows, rows]), y, classifies=False, types={}), y)))
    10
    """
    key = key_of_copies(sample)
    if key is None:
        return None
    rows = sample.source
    hashes = _copies(rows, (_codes(rows, each) for each in key.columns), targets, key, 1, _LEAST_COPIED * len(targets))
    return None if hashes is None else np.unique(hashes, return_inverse=True)[1]


def _shared_columns(sample: Sample, cells: Callable[[Any], Array], columns: Sequence[Any], fewest: float) -> list[Any]:
    """The columns that are not a row's own, as its time is. There are none if too few rows agree in them all."""
    shared = []
    n_own = 0
    hashes = np.zeros(len(sample.rows), np.uint64)
    for column in columns:
        if isinstance(column, str) and sample.kind(column) == "date":
            continue
        codes = cells(column)
        with_column = _hash_with(hashes, codes)
        if len(hashes) - _count_distinct(with_column) >= fewest:
            shared.append(column)
            hashes = with_column
            continue
        n_own += 1
        is_own = _count_distinct(codes) > _OWN * len(codes)
        if n_own > _MOST_OWN_COLUMNS or not is_own:  # Most tables are cleared by their first few columns.
            return []
    return shared


def _copies(rows: Any, columns: Iterable[Array], targets: Array, key: Key, share: float, fewest: float) -> Array | None:
    """Each row's hash, if `fewest` or more repeat another's, and not by chance. These rows are a `share` of all.

    In a coarse table, rows are equal by chance, and so will new rows be. It is no chance if half of the columns
    already tell the different rows apart, and yet the other half and the target agree too. A long text needs no other
    half.
    """
    halves = np.zeros((2, len(targets)), np.uint64)
    for place, cells in enumerate(columns):
        halves[place % 2] = _hash_with(halves[place % 2], cells)
    hashes = _hash_with(halves[0] + _ODD * halves[1], targets)
    count = _count_distinct(hashes)
    if not FEWEST_GROUPS <= count <= len(targets) - fewest:
        return None
    by_half = [_count_distinct(half) for half in halves]
    # Without some of its columns, any table has equal rows. So more is asked then: many kinds of row, in both halves.
    are_many = count**2 >= len(targets) / share
    is_telling = key.is_whole and min(by_half) > 1
    is_telling |= are_many and (min(by_half) ** 2 >= count or _has_long_text(rows, key))
    return hashes if is_telling and count - max(by_half) <= 0.1 * share * count else None


def _has_long_text(rows: Any, key: Key) -> bool:
    texts = [rows[name] for name in key.columns if isinstance(name, str) and rows[name].holds_text]
    return any(lengths(as_text(text.distinct[1])).mean() >= _LONG_TEXT for text in texts)


def _comparable(rows: Any, column: Any) -> Array:
    """As `_codes`, but numbers stand for themselves. That is quicker, and exact enough to tell how many rows agree."""
    if isinstance(rows, Frame) and column in rows.number_kinds:
        return typed_numbers(rows[column].chunks, ())
    return _codes(rows, column)


def _codes(rows: Any, column: Any) -> Array:
    """Numbers that are equal where the column's cells are."""
    if not isinstance(rows, Frame):
        return np.asarray(rows[:, column])
    cells = rows[column]
    return as_numpy(cells.chunks, np.nan) if cells.type == pa.float64() else cells.distinct[0]


def _hash_with(hashes: Array, values: Array) -> Array:
    hashes = np.asarray(hashes ^ values.astype(np.float64, copy=False).view(np.uint64))
    hashes *= _ODD
    hashes ^= hashes >> np.uint64(32)
    return hashes


def _count_distinct(hashes: Array) -> int:
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 1
