"""Features that come a column at a time, laid out as rows.

`cells[j]` has a number for each row. It is the value of feature `starts[j]` or, if `indicates[j]`, the place after that
feature of the one that is 1, with -1 for none.
"""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.kernels.simd.compile import compiled, inlined

REACH = 4
"""A number is extreme if it lies beyond the rest by over so many times their range. Up to there, a line goes on."""


@inlined
def limits_of(low: float, high: float) -> tuple[float, float]:
    """The least and the greatest number that is not extreme, where the rest range from `low` to `high`."""
    reach = REACH * (high - low)
    return low - reach, high + reach


@compiled
def screen_numbers(cells: Floats, places: Integers, rules: Floats, markers: Floats) -> None:
    """Screen the numbers in each of `cells[places]`, and write their indicators in the cells that follow.

    Each has a row of `rules`, as `Screened` in `preprocessing/blocks.py` describes, and its share of the `markers`.
    """
    next_marker = 0
    for k in range(len(places)):
        fill, low, high, n_markers, marks_extremes, marks_gaps = rules[k]
        least, greatest = limits_of(low, high)
        numbers = cells[places[k]]
        after_markers = places[k] + 1 + int(n_markers)
        if marks_gaps:
            gaps = cells[after_markers + int(marks_extremes)]
            for row in range(len(numbers)):
                gaps[row] = numbers[row] != numbers[row]
        for place in range(places[k] + 1, after_markers):
            for row in range(len(numbers)):
                is_marker = numbers[row] == markers[next_marker]
                cells[place, row] = is_marker
                numbers[row] = np.nan if is_marker else numbers[row]
            next_marker += 1
        if marks_extremes:
            for row in range(len(numbers)):
                cells[after_markers, row] = (numbers[row] < least) | (numbers[row] > greatest)
        for row in range(len(numbers)):
            numbers[row] = _screened(numbers[row], fill, least, greatest, low, high)


@inlined
def _screened(number: float, fill: float, least: float, greatest: float, low: float, high: float) -> float:
    held = low if number < least else number
    held = high if number > greatest else held
    held = number if abs(number) == np.inf else held  # Infinity stays an error.
    return fill if number != number else held


@compiled
def estimate_gaps(
    cells: Floats, places: Integers, intercepts: Floats, ends: Integers, sources: Integers, slopes: Floats
) -> None:
    """Fill each NaN of `cells[places[k]]` by a regression, whose terms run from `ends[k]` to `ends[k + 1]`."""
    for k in range(len(places)):
        numbers = cells[places[k]]
        for row in range(len(numbers)):
            if numbers[row] != numbers[row]:
                total = 0.0
                for term in range(ends[k], ends[k + 1]):
                    total += slopes[term] * cells[sources[term], row]
                numbers[row] = intercepts[k] + total


@inlined
def _entry(cell: float, start: int, indicates: bool) -> tuple[Any, float]:
    """A feature and its value."""
    if indicates:
        return np.uint64(start + max(int(cell), 0)), np.float64(cell >= 0)
    return np.uint64(start), cell


@compiled
def fill_dense(cells: Floats, starts: Integers, indicates: Array, rows: Floats) -> None:
    """`rows` start as zeros."""
    for row in range(len(rows)):
        for j in range(len(cells)):
            feature, value = _entry(cells[j, row], starts[j], indicates[j])
            rows[row, feature] = value


@compiled
def fill_sparse(cells: Floats, starts: Integers, indicates: Array, data: Array, indices: Array, ends: Array) -> None:
    """Add rows to a CSR matrix that has `ends[0]` entries so far."""
    at = np.uint64(ends[0])
    for row in range(len(ends) - 1):
        for j in range(len(cells)):
            feature, value = _entry(cells[j, row], starts[j], indicates[j])
            indices[at] = feature
            data[at] = value
            at += np.uint64(value != 0)  # The next entry takes a zero's place, which spares a branch.
        ends[row + 1] = at
