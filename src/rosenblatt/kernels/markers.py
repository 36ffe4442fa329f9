"""The rule that finds markers: repeated values such as -999, which lie far from the rest of their column."""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.kernels.simd.compile import compiled, inlined

MOST_AT_AN_END = 3
"""A survey may have a code each for "refused", "do not know" and "not asked"."""
_FEWEST_REPEATS = 5
_FAR = 10
"""A repeated value is a marker if it lies so many times the range of the rest away from them."""
_MANY_VALUES = 10
"""Fewer distinct values may be doses or grades, whose steps are often uneven."""
_SPIKE = 3
"""Among many values, one that comes so many times as often as is usual need not lie as far away."""


class _Distinct(NamedTuple):
    """A sorted column that has `size` different values. Value `i` stands from `starts[i]` up to `starts[i + 1]`."""

    ordered: Floats
    starts: Integers
    size: int


@inlined
def is_nines(value: float) -> bool:
    """Such as 99, -999 or 999.9. The last may have been a float32, which has seven digits."""
    size = abs(value)
    if not 98 < size < 2**53:
        return False
    power = 100.0
    while power <= size:
        power *= 10
    if size == np.floor(size):
        return size == power - 1
    shortfall = 1.0
    while shortfall > power * 5e-8 and abs(power - shortfall - size) > power * 5e-8:
        shortfall /= 10
    return shortfall > power * 5e-8


@inlined
def _is_far(value: float, low: float, high: float, is_spike: bool) -> bool:
    """Whether the value stands apart from others that range from `low` to `high`."""
    distance = (low - value if value < low else value - high) / (high - low)
    if not is_spike:
        return distance > _FAR
    if is_nines(value):  # They are the custom, so it is enough to stand clear of the rest, or to have another sign.
        return distance > 1 / 4 or value < 0 <= low
    return distance > 1


@inlined
def _markers_beside(start: int, stop: int, column: _Distinct, markers: Floats) -> int:
    """How many repeated values lie outside those from `start` to `stop`, or 0 if any value there may belong to them."""
    ordered, starts, size = column
    low = ordered[starts[start]]
    high = ordered[starts[stop - 1]]
    n_rows = starts[stop] - starts[start]
    is_varied = stop - start >= _MANY_VALUES
    is_most = 2 * n_rows > starts[size]
    # One value, but for rounding, has no range to be far from.
    if high - low <= 1e-9 * abs(high) or not (is_varied or is_most):
        return 0
    n_markers = 0
    for outside in range(size - (stop - start)):
        place = outside if outside < start else outside + stop - start
        value = ordered[starts[place]]
        count = starts[place + 1] - starts[place]
        is_repeated = count >= _FEWEST_REPEATS or (count >= 2 and is_nines(value))
        is_spike = is_repeated and is_varied and count >= _SPIKE * n_rows / (stop - start)
        # Zero is the true value of a column that is mostly empty, and the lowest of a few doses.
        is_true_zero = value == 0 and not (is_varied and is_most)
        if is_true_zero or not _is_far(value, low, high, is_spike):
            return 0
        markers[n_markers] = value
        n_markers += is_repeated
    return n_markers


@compiled
def find_in_columns(ordered: Floats, counts: Integers, starts: Integers, markers: Floats, n_markers: Integers) -> None:
    """The markers among the first `counts[j]` numbers of each sorted column. `starts` is room to work in."""
    for j in range(len(ordered)):
        size = 1
        starts[0] = 0
        for at in range(1, counts[j]):
            starts[size] = at
            size += ordered[j, at] != ordered[j, at - 1]
        starts[size] = counts[j]
        column = _Distinct(ordered[j], starts, size if counts[j] >= _FEWEST_REPEATS else 0)
        # The most values are set apart first: -998 must not make -999 look close to the rest.
        for n_apart in range(2 * MOST_AT_AN_END, 0, -1):
            for n_low in range(MOST_AT_AN_END + 1):
                n_high = n_apart - n_low
                if not n_markers[j] and 0 <= n_high <= MOST_AT_AN_END and column.size - n_apart >= 2:
                    n_markers[j] = _markers_beside(n_low, size - n_high, column, markers[j])
