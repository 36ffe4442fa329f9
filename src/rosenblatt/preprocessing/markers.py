"""Markers: values such as -999 or 9999-12-31, which stand where the real one is missing."""

import math
import re
from itertools import product
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.kernels.rows import LARGEST

SAMPLE_ROWS = 2048
"""How many rows are looked at."""

_MOST_AT_AN_END = 3
"""A survey may have a code each for "refused", "do not know" and "not asked"."""
_SET_APART = sorted(product(range(_MOST_AT_AN_END + 1), repeat=2), key=sum, reverse=True)
"""How many values to try at each end. The most come first: -998 must not make -999 look close to the rest."""
_FEWEST_REPEATS = 5
_FAR = 10
"""A repeated value is a marker if it lies so many times the range of the rest away from them."""
_MANY_VALUES = 10
"""Fewer distinct values may be doses or grades, whose steps are often uneven."""
_SPIKE = 3
"""Among many values, one that comes so many times as often as is usual need not lie as far away."""
_NINES = re.compile(r"-?9{2,}(\.9+)?")


class _Rest(NamedTuple):
    """A column's values without a few at each end."""

    low: float
    high: float
    n_values: int
    n_rows: int


def find_markers(values: Array) -> tuple[float, ...]:
    """The repeated values that lie far from the rest of a column, from the lowest up. NaN is passed over.

    >>> depths = np.linspace(40, 60, 50)
    >>> find_markers(np.append(depths, [-999] * 5)), find_markers(np.append(depths, [30] * 5))
    ((-999.0,), ())
    """
    sample = np.asarray(values[sampled_rows(len(values), SAMPLE_ROWS)], np.float64)
    sample = np.sort(sample[np.isfinite(sample)])
    if not may_have_markers(sample):
        return ()
    starts = np.append(0, np.flatnonzero(sample[1:] != sample[:-1]) + 1)
    distinct = sample[starts].tolist()
    rows_before = [*starts.tolist(), len(sample)]
    for n_low, n_high in _SET_APART:
        markers = _markers_beside(n_low, len(distinct) - n_high, distinct, rows_before)
        if markers:
            return markers
    return ()


def may_have_markers(ordered: Array) -> Array:
    """A quick look at a sorted column, or at each column of a table, which rules out nearly all."""
    if len(ordered) < _FEWEST_REPEATS:
        return np.zeros(ordered.shape[1:], bool)
    steps = ordered[1:] - ordered[:-1]
    n_steps = (steps != 0).sum(axis=0)
    # With markers at both ends, the wider of the two gaps is still a good part of the whole range.
    has_gap = 8 * steps.max(axis=0) > ordered[-1] - ordered[0]
    has_lone_negative = (ordered[0] < 0) & ((ordered == ordered[0]) | (ordered >= 0)).all(axis=0)
    return np.asarray((n_steps > 1) & (n_steps < len(steps)) & (has_gap | has_lone_negative))


def is_swamped(rows: Array) -> bool:
    """Whether markers make up most of any column's variance, so that a line would learn little from its other cells.

    >>> depths = np.linspace(40, 60, 1000)
    >>> [is_swamped(np.append(depths, [marker] * 10)[:, np.newaxis]) for marker in (-999, 99)]
    [True, False]
    """
    sample = rows if len(rows) <= SAMPLE_ROWS else rows[sampled_rows(len(rows), SAMPLE_ROWS)]
    n_at_ends = ((sample == sample.min(axis=0)) | (sample == sample.max(axis=0))).sum(axis=0)
    # Each end holds one row anyway. Most columns repeat neither, and need not be sorted.
    columns = np.asarray(sample.T[(n_at_ends > 2) & (n_at_ends < len(sample))], np.float64)
    if not len(columns) or not np.abs(columns).max() <= LARGEST:  # Training refuses NaN, and such numbers.
        return False
    for column in columns[may_have_markers(np.sort(columns).T)]:
        markers = find_markers(column)
        if markers and column.var() > 2 * column[~np.isin(column, markers)].var():
            return True
    return False


def _markers_beside(start: int, stop: int, distinct: list[float], rows_before: list[int]) -> tuple[float, ...]:
    """The repeated values outside `distinct[start:stop]`, or none if any value outside may belong to that rest."""
    if stop - start < 2:
        return ()
    rest = _Rest(distinct[start], distinct[stop - 1], stop - start, rows_before[stop] - rows_before[start])
    if math.isclose(rest.low, rest.high):  # One value, but for rounding, has no range to be far from.
        return ()
    is_varied = rest.n_values >= _MANY_VALUES
    is_most = 2 * rest.n_rows > rows_before[-1]
    if not (is_varied or is_most):
        return ()
    markers = []
    for place in [*range(start), *range(stop, len(distinct))]:
        value = distinct[place]
        count = rows_before[place + 1] - rows_before[place]
        is_repeated = count >= _FEWEST_REPEATS or (count >= 2 and _is_nines(value))
        is_spike = is_repeated and is_varied and count >= _SPIKE * rest.n_rows / rest.n_values
        # Zero is the true value of a column that is mostly empty, and the lowest of a few doses.
        is_true_zero = value == 0 and not (is_varied and is_most)
        if is_true_zero or not _is_far(value, rest.low, rest.high, is_spike=is_spike):
            return ()
        if is_repeated:
            markers.append(value)
    return tuple(markers)


def _is_far(value: float, low: float, high: float, *, is_spike: bool) -> bool:
    """Whether the value stands apart from others that range from `low` to `high`."""
    distance = max(low - value, value - high) / (high - low)
    if not is_spike:
        return distance > _FAR
    if _is_nines(value):  # They are the custom, so it is enough to stand clear of the rest, or to have another sign.
        return distance > 1 / 4 or value < 0 <= low
    return distance > 1


def is_customary(marker: float) -> bool:
    """Whether it is a code that many tables use, and so says nothing of anybody.

    >>> [is_customary(marker) for marker in (9999, -1, -200, 0, 5_000_000)]
    [True, True, True, True, False]
    """
    return _is_nines(marker) or (marker % 1 == 0 and -1000 < marker <= 0)


def _is_nines(value: float) -> bool:
    """Such as 99, -999 or 999.9. The last may have been a float32, which has seven digits."""
    return _NINES.fullmatch(f"{value:.7g}" if value % 1 else f"{value:.0f}") is not None
