"""Vectorised variants of the plain loops in `kernels/operations.py`, which says what each one does."""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.csr import Csr, stored
from rosenblatt.kernels.simd.compile import inlined
from rosenblatt.kernels.simd.lanes import (
    LANES,
    broadcast,
    clip,
    fma,
    load,
    load_first,
    prefetch,
    seldom,
    store,
    total,
    total_size,
    unless_zero,
    values_a_line,
)

__all__ = ["LANES"]

_NARROW = 6  # Up to this width, vectors cost more than they save.
_ONE, _TWO, _THREE, _FOUR, _COLUMNS_AHEAD, _STORED_AHEAD = map(np.uint64, (1, 2, 3, 4, 32, 384))


def rarely(condition: bool) -> Any:
    return seldom(condition)


def dense_dot(rows: Array, i: Any, weights: Floats) -> tuple[float, float]:
    if rows.shape[1] <= _NARROW:
        result = 0.0
        for j in range(_NARROW):  # A fixed length compiles to straight code.
            result += rows[i, j] * weights[j]
            if j + 1 == rows.shape[1]:
                break
        return result, 0.0
    x = rows[i]
    whole = rows.shape[1] & -LANES
    rest = rows.shape[1] & (LANES - 1)
    lanes = load_first(x, whole, rest) * load_first(weights, whole, rest)
    fours = whole & -(4 * LANES)
    if fours:  # Four sums at once, since each step of one must wait for the last.
        second = third = fourth = broadcast(0.0)
        for j in range(0, fours, 4 * LANES):
            lanes = fma(load(x, j), load(weights, j), lanes)
            second = fma(load(x, j + LANES), load(weights, j + LANES), second)
            third = fma(load(x, j + 2 * LANES), load(weights, j + 2 * LANES), third)
            fourth = fma(load(x, j + 3 * LANES), load(weights, j + 3 * LANES), fourth)
        lanes = (lanes + second) + (third + fourth)
    for j in range(fours, whole, LANES):
        lanes = fma(load(x, j), load(weights, j), lanes)
    return total(lanes), total_size(lanes)


def sparse_dot(rows: Csr, i: Any, weights: Floats) -> tuple[float, float]:
    data = rows.data
    indices = rows.indices
    places = stored(rows, i)
    first = second = third = fourth = 0.0
    place = np.uint64(places.start)
    stop = np.uint64(places.stop)
    while place + _FOUR <= stop:
        # Fetching as it goes overlaps the wait with the sums, which a whole row's fetch at once does not.
        prefetch(data, place + _STORED_AHEAD)
        prefetch(indices, place + _STORED_AHEAD)
        first += data[place] * weights[indices[place]]
        second += data[place + _ONE] * weights[indices[place + _ONE]]
        third += data[place + _TWO] * weights[indices[place + _TWO]]
        fourth += data[place + _THREE] * weights[indices[place + _THREE]]
        place += _FOUR
    for last in range(place, stop):
        first += data[last] * weights[indices[last]]
    return (first + second) + (third + fourth), (abs(first) + abs(second)) + (abs(third) + abs(fourth))


def dense_four_dots(rows: Array, i: Any, a: Floats, b: Floats, c: Floats, d: Floats) -> tuple[float, ...]:
    x = rows[i]
    whole = rows.shape[1] & -LANES
    rest = rows.shape[1] & (LANES - 1)
    values = load_first(x, whole, rest)
    first = values * load(a, whole)
    second = values * load(b, whole)
    third = values * load(c, whole)
    fourth = values * load(d, whole)
    for j in range(0, whole, LANES):
        values = load(x, j)
        first = fma(values, load(a, j), first)
        second = fma(values, load(b, j), second)
        third = fma(values, load(c, j), third)
        fourth = fma(values, load(d, j), fourth)
    return total(first), total(second), total(third), total(fourth)


def dense_add(rows: Array, i: Any, factor: float, weights: Floats) -> None:
    if rows.shape[1] <= _NARROW:
        for j in range(_NARROW):
            weights[j] += factor * rows[i, j]
            if j + 1 == rows.shape[1]:
                break
        return
    x = rows[i]
    whole = rows.shape[1] & -LANES
    rest = rows.shape[1] & (LANES - 1)
    factors = broadcast(factor)
    for j in range(0, whole, LANES):
        store(weights, j, load(weights, j) + factors * load(x, j))
    store(weights, whole, load(weights, whole) + factors * load_first(x, whole, rest))


def dense_add_scaled(rows: Array, i: Any, factor: float, weights: Floats, scaling: Any) -> float:
    moved = broadcast(0.0)
    for j in range(0, rows.shape[1], LANES):
        shift = load(scaling.shift, j)
        change = load(scaling.gain, j) * (_load_row(rows, i, j) - shift)
        store(weights, j, fma(broadcast(factor), change, load(weights, j)))
        moved = fma(change, shift, moved)
    return float(total(moved))


def sparse_add_scaled(rows: Csr, i: Any, factor: float, weights: Floats, scaling: Any) -> float:
    n_centred, end = _centred(rows, scaling)
    for place in stored(rows, i):
        j = rows.indices[place]
        weights[j] += factor * (scaling.gain[j] * _unless_centred(j, rows.data[place], end, scaling))
    moved = 0.0
    for j in scaling.centred[:n_centred]:
        change = scaling.gain[j] * _taken_back(j, scaling)
        weights[j] += factor * change
        moved += change * scaling.shift[j]
    return moved


def dense_scaled_square(rows: Array, i: Any, scaling: Any) -> float:
    square = broadcast(0.0)
    for j in range(0, rows.shape[1], LANES):
        offset = _load_row(rows, i, j) - load(scaling.shift, j)
        square = fma(load(scaling.gain, j) * offset, offset, square)
    return float(total(square))


def sparse_scaled_square(rows: Csr, i: Any, scaling: Any) -> float:
    square = 0.0
    n_centred, end = _centred(rows, scaling)
    for place in stored(rows, i):
        j = rows.indices[place]
        square += scaling.gain[j] * _unless_centred(j, rows.data[place], end, scaling) ** 2
    for j in scaling.centred[:n_centred]:
        square += scaling.gain[j] * _taken_back(j, scaling) ** 2
    return square


def dense_add_to_sums(rows: Array, i: Any, weight: float, sums: Any) -> None:
    for j in range(0, rows.shape[1], LANES):
        values = _load_row(rows, i, j)
        offset = clip(values - load(sums.pivot, j), load(sums.radius, j))
        share = unless_zero(values, broadcast(weight))
        store(sums.filled, j, load(sums.filled, j) + share)
        store(sums.first, j, load(sums.first, j) + share * offset)
        store(sums.second, j, fma(share * offset, offset, load(sums.second, j)))


def dense_fetch(rows: Array, i: Any) -> None:
    first = np.int64(i) * rows.shape[1]
    _fetch_span(rows, first, first + (rows.shape[1] | (LANES - 1)) + 1)


def sparse_fetch(rows: Csr, i: Any) -> None:
    first = np.int64(rows.indptr[i])
    last = np.int64(rows.indptr[i + _ONE])
    _fetch_span(rows.data, first, last)
    _fetch_span(rows.indices, first, last)


def sparse_fetch_column(rows: Csr, place: Any, values: Floats) -> None:
    step = values.strides[0] // values.itemsize
    coming = np.uint64(place) + _COLUMNS_AHEAD
    if step > 1 and coming < np.uint64(len(rows.indices)):
        middle = np.int64(rows.indices[coming]) * step
        prefetch(values, middle - LANES // 2 + 1)
        prefetch(values, middle + LANES // 2)


def dense_fetch_distance(rows: Array) -> int:
    return int(min(32, 2 + 64 * values_a_line(rows) // rows.shape[1]))


def dense_prefetched_by_hardware(rows: Array) -> bool:
    return bool(rows.shape[1] < LANES)


@inlined
def _load_row(rows: Array, i: Any, j: int) -> Any:
    """The lanes of row `i` from column `j` on, with zeros past its end."""
    return load(rows[i], j) if j + LANES <= rows.shape[1] else load_first(rows[i], j, rows.shape[1] - j)


@inlined
def _centred(rows: Csr, scaling: Any) -> tuple[int, Any]:
    """How many columns are centred, and the column after the last of them."""
    count = 0
    end = np.uint64(0)
    while scaling.centred[count] < rows.n_columns:
        end = scaling.centred[count] + _ONE
        count += 1
    return count, end


@inlined
def _unless_centred(j: Any, value: Any, end: Any, scaling: Any) -> Any:
    """An entry's value, or 0 if its column is centred. Those count in every row, so theirs wait in the scratch space.

    A branch on the column would often be guessed wrong. Columns past the `end` share one place, which has no shift.
    """
    if not end:
        return np.float64(value)
    place = min(np.uint64(j), end)
    aside = np.float64(value) * (scaling.shift[place] != 0)
    scaling.scratch[place] = aside
    return value - aside


@inlined
def _taken_back(j: Any, scaling: Any) -> Any:
    """A centred column's value less its shift. The scratch space is left as zeros."""
    offset = scaling.scratch[j] - scaling.shift[j]
    scaling.scratch[j] = 0
    return offset


@inlined
def _fetch_span(values: Array, first: Any, last: Any) -> None:
    while first < last:
        prefetch(values, first)
        first += values_a_line(values)
    prefetch(values, last - 1)
