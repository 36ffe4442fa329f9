"""Choosing some of a table's rows.

Every nth row would fall in with whatever repeats in the table, such as the hours of the day. So the rows are cut into
runs, and one is drawn from each: a stratified random sample, which also covers a sorted table evenly.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers, read_only

_TICKS = 2**20
"""How finely a chance of 1 is divided."""


def sampled_rows(n_rows: int, count: int) -> Integers:
    """The numbers of `count` rows, or of all if there are no more. They are in order, and the same each time.

    >>> (sampled_rows(100, 5) // 20).tolist(), sampled_rows(3, 5).tolist()
    ([0, 1, 2, 3, 4], [0, 1, 2])
    """
    return np.arange(n_rows) if n_rows <= count else _one_from_each_run(n_rows, count)


def sample_among(values: Array, count: int, among: Integers | None) -> Array:
    """`count` rows of a column or a table, drawn from those numbered in `among`, or else from all."""
    return values[sampled_rows(len(values), count) if among is None else among[sampled_rows(len(among), count)]]


def sampled_by_part(lengths: Sequence[int], count: int) -> list[Integers]:
    """The same rows of a table that is cut into parts of these lengths, numbered within each part."""
    rows = sampled_rows(sum(lengths), count)
    spans = pairwise(accumulate(lengths, initial=0))
    return [rows[rows.searchsorted(start) : rows.searchsorted(stop)] - start for start, stop in spans]


def times_drawn(chances: Floats) -> Integers:
    """How often each row is drawn, which on average is its chance. A run is then rows whose chances add up to 1."""
    ends = np.cumsum(chances)
    count = math.ceil(ends[-1])
    draws = sampled_rows(count * _TICKS, count) / _TICKS
    return np.bincount(ends.searchsorted(draws, side="right"), minlength=len(ends))[: len(ends)]


@lru_cache(maxsize=8)  # Each column of a table asks for the same rows.
def _one_from_each_run(n_rows: int, count: int) -> Integers:
    shortest, n_longer = divmod(n_rows, max(1, count))
    ranks, for_place = _draws(count)
    # A row in a longer run is less likely to be drawn, so those runs must not come in a pattern either.
    lengths = shortest + (ranks < n_longer)
    starts = lengths.cumsum() - lengths
    return read_only(starts + for_place % lengths)


@lru_cache(maxsize=8)  # Tables and folds of any length ask for the same few counts.
def _draws(count: int) -> tuple[Integers, Integers]:
    """The numbers below `count` in a random order, and as many large random numbers."""
    for_order, numbers = _random_numbers(2 * count).reshape(2, count)
    return for_order.argsort(), numbers


def _random_numbers(count: int) -> Integers:
    """SplitMix64's. NumPy's generators may change between versions, and importing them would slow a short command."""
    bits = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> 31)) >> 1).astype(np.int64)
