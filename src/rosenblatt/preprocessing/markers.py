"""Markers: values such as -999 or 9999-12-31, which stand where the real one is missing."""

import re
from itertools import product

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.sampling import sampled_rows

SAMPLE_ROWS = 2048
"""How many rows are looked at."""

_MOST_AT_AN_END = 3
"""A survey may have a code each for "refused", "do not know" and "not asked"."""
_FEWEST_REPEATS = 5
_FAR = 10
"""A repeated value is a marker if it lies so many times the range of the rest away from them."""
_MANY_VALUES = 10
"""Fewer distinct values may be doses or grades, whose steps are often uneven."""
_SPIKE = 3
"""Among many values, one that comes so many times as often as is usual need not lie as far away."""
_NINES = re.compile(r"-?9{2,}(\.9+)?")


def find_markers(values: Array, *, zero_is_real: bool = True) -> tuple[float, ...]:
    """The repeated values that lie far from the rest of a column, from the lowest up. NaN is passed over.

    Many rows may truly hold 0, so that is no marker unless `zero_is_real` is false, as it is for days since 1970.

    >>> depths = np.linspace(40, 60, 50)
    >>> find_markers(np.append(depths, [-999] * 5)), find_markers(np.append(depths, [0] * 30))
    ((-999.0,), ())
    """
    sample = np.asarray(values[sampled_rows(len(values), SAMPLE_ROWS)], np.float64)
    sample = np.sort(sample[np.isfinite(sample)])
    if not may_have_markers(sample):
        return ()
    distinct, counts = np.unique(sample, return_counts=True)
    # The more values are set apart, the better: -998 must not make -999 look close to the rest.
    for n_low, n_high in sorted(product(range(_MOST_AT_AN_END + 1), repeat=2), key=sum, reverse=True):
        rest = slice(n_low, max(0, len(distinct) - n_high))
        markers = _markers_beside(rest, distinct, counts)
        if markers and not (zero_is_real and 0 in markers):
            return markers
    return ()


def may_have_markers(ordered: Array) -> Array:
    """A quick look at a sorted column, or at each column of a table, which rules out nearly all."""
    if len(ordered) < _FEWEST_REPEATS:
        return np.zeros(ordered.shape[1:], bool)
    steps = np.diff(ordered, axis=0)
    n_steps = np.count_nonzero(steps, axis=0)
    # With markers at both ends, the wider of the two gaps is still a good part of the whole range.
    has_gap = 8 * steps.max(axis=0) > ordered[-1] - ordered[0]
    has_lone_negative = (ordered[0] < 0) & np.all((ordered == ordered[0]) | (ordered >= 0), axis=0)
    return np.asarray((n_steps > 1) & (n_steps < len(steps)) & (has_gap | has_lone_negative))


def _markers_beside(rest: slice, distinct: Floats, counts: Array) -> tuple[float, ...]:
    """The repeated values outside the `rest`, or none if any value outside it may belong to it."""
    values = distinct[rest]
    is_varied = len(values) >= _MANY_VALUES
    if len(values) < 2 or not (is_varied or 2 * counts[rest].sum() > counts.sum()):
        return ()
    markers = []
    for place in [*range(rest.start), *range(rest.stop, len(distinct))]:
        value = float(distinct[place])
        is_repeated = counts[place] >= (2 if _is_nines(value) else _FEWEST_REPEATS)
        is_spike = is_repeated and is_varied and counts[place] >= _SPIKE * counts[rest].mean()
        if not _is_far(value, values[0], values[-1], is_spike=is_spike):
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


def _is_nines(value: float) -> bool:
    """Such as 99, -999 or 999.9. The last may have been a float32, which has seven digits."""
    return _NINES.fullmatch(f"{value:.7g}" if value % 1 else f"{value:.0f}") is not None
