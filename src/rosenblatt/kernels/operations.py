"""What a kernel can do with row `i` of dense or sparse rows. Loops built on these serve both.

Weights are contiguous float64, at least as long as a row. Every operation takes `i` unsigned.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from rosenblatt.arrays import Array, Floats
from rosenblatt.kernels.simd.compile import INLINE_OPTIONS, Function, inlined
from rosenblatt.kernels.simd.lanes import (
    LANES,
    broadcast,
    fma,
    load,
    load_first,
    prefetch,
    size,
    store,
    total,
    values_a_line,
)

NEAR_TIE = 1e-11
"""Sums that differ by less than this share of their size may differ by rounding alone."""

_NARROW = 6  # Up to this width, vectors cost more than they save.
_ONE, _TWO, _THREE, _FOUR, _STORED_AHEAD = map(np.uint64, (1, 2, 3, 4, 384))


class Csr(NamedTuple):
    """Sparse rows with sorted, distinct, unsigned indices. `indptr` need not start at 0."""

    data: Array
    indices: Array
    indptr: Array
    n_columns: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.indptr) - 1, self.n_columns

    def to_scipy(self) -> Any:
        """The same rows as a SciPy array that shares their memory."""
        from scipy.sparse import csr_array

        stored = slice(self.indptr[0], self.indptr[-1])
        indices, indptr = (a.view(f"i{a.itemsize}") for a in (self.indices[stored], self.indptr - stored.start))
        return csr_array((self.data[stored], indices, indptr), shape=self.shape)


Rows = Array | Csr


def or_if_sparse(sparse: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile the decorated function where the first argument is dense, and `sparse` where it is a Csr."""

    def define(dense: Function) -> Function:
        def choose(rows: Any, *_: Any) -> Any:
            return dense if isinstance(rows, types.Array) else sparse

        overload(dense, jit_options=INLINE_OPTIONS, strict=False)(choose)
        return dense

    return define


@inlined
def stored(rows: Csr, i: Any) -> range:
    """The places of row `i` in `data` and `indices`."""
    return range(np.uint64(rows.indptr[i]), np.uint64(rows.indptr[i + _ONE]))


def _sparse_dot_in_order(rows: Csr, i: Any, weights: Floats) -> float:
    result = 0.0
    for place in stored(rows, i):
        result += rows.data[place] * weights[rows.indices[place]]
    return result


@or_if_sparse(_sparse_dot_in_order)
def dot_in_order(rows: Any, i: Any, weights: Floats) -> float:
    """`rows[i] . weights`, summed from left to right, which rounds alike on every machine, dense or sparse."""
    result = 0.0
    for j in range(rows.shape[1]):
        result += rows[i, j] * weights[j]
    return result


def _sparse_dot(rows: Csr, i: Any, weights: Floats) -> tuple[float, float]:
    data, indices, places = rows.data, rows.indices, stored(rows, i)
    first = second = third = fourth = 0.0
    place, stop = np.uint64(places.start), np.uint64(places.stop)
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


@or_if_sparse(_sparse_dot)
def dot(rows: Any, i: Any, weights: Floats) -> tuple[float, float]:
    """`rows[i] . weights`, and the size of its partial sums, by which to judge how the order has rounded it."""
    if rows.shape[1] <= _NARROW:
        result = 0.0
        for j in range(_NARROW):  # A fixed length compiles to straight code.
            result += rows[i, j] * weights[j]
            if j + 1 == rows.shape[1]:
                break
        return result, 0.0
    x, whole, rest = rows[i], rows.shape[1] & -LANES, rows.shape[1] & (LANES - 1)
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
    return total(lanes), size(lanes)


def _sparse_four_dots(rows: Csr, i: Any, a: Floats, b: Floats, c: Floats, d: Floats) -> tuple[float, ...]:
    first = second = third = fourth = 0.0
    for place in stored(rows, i):
        x, j = rows.data[place], rows.indices[place]
        first, second, third, fourth = (first + x * a[j], second + x * b[j], third + x * c[j], fourth + x * d[j])
    return first, second, third, fourth


@or_if_sparse(_sparse_four_dots)
def four_dots(rows: Any, i: Any, a: Floats, b: Floats, c: Floats, d: Floats) -> tuple[float, ...]:
    """Row `i`, read once, times four `padded` sets of weights."""
    x, whole, rest = rows[i], rows.shape[1] & -LANES, rows.shape[1] & (LANES - 1)
    values = load_first(x, whole, rest)
    first, second = values * load(a, whole), values * load(b, whole)
    third, fourth = values * load(c, whole), values * load(d, whole)
    for j in range(0, whole, LANES):
        values = load(x, j)
        first, second = fma(values, load(a, j), first), fma(values, load(b, j), second)
        third, fourth = fma(values, load(c, j), third), fma(values, load(d, j), fourth)
    return total(first), total(second), total(third), total(fourth)


@inlined
def score(rows: Any, i: Any, weights: Floats, bias: float) -> float:
    """`rows[i] . weights + bias`. Near zero it is summed in order, so that rounding settles a tie in one way."""
    product, scale = dot(rows, i, weights)
    if abs(product + bias) < NEAR_TIE * scale:
        product = dot_in_order(rows, i, weights)
    return product + bias


def _sparse_add(rows: Csr, i: Any, factor: float, weights: Floats) -> None:
    for place in stored(rows, i):
        weights[rows.indices[place]] += factor * rows.data[place]


@or_if_sparse(_sparse_add)
def add(rows: Any, i: Any, factor: float, weights: Floats) -> None:
    """`weights += factor * rows[i]`, rounded as NumPy would. The weights must be `padded` long."""
    if rows.shape[1] <= _NARROW:
        for j in range(_NARROW):
            weights[j] += factor * rows[i, j]
            if j + 1 == rows.shape[1]:
                break
        return
    x, whole, rest, factors = rows[i], rows.shape[1] & -LANES, rows.shape[1] & (LANES - 1), broadcast(factor)
    for j in range(0, whole, LANES):
        store(weights, j, load(weights, j) + factors * load(x, j))
    store(weights, whole, load(weights, whole) + factors * load_first(x, whole, rest))


def padded(width: int) -> int:
    """The next multiple of LANES above `width`."""
    return (width | (LANES - 1)) + 1


def _sparse_squared_norm(rows: Csr, i: Any) -> float:
    result = 0.0
    for place in stored(rows, i):
        result += np.float64(rows.data[place]) ** 2
    return result


@or_if_sparse(_sparse_squared_norm)
def squared_norm(rows: Any, i: Any) -> float:
    """`rows[i] . rows[i]`."""
    return dot(rows, i, rows[i])[0]


def _sparse_fetch(rows: Csr, i: Any) -> None:
    first, last = np.int64(rows.indptr[i]), np.int64(rows.indptr[i + _ONE])
    _fetch_span(rows.data, first, last)
    _fetch_span(rows.indices, first, last)


@or_if_sparse(_sparse_fetch)
def fetch(rows: Any, i: Any) -> None:
    """Start to bring row `i` into the cache."""
    first = np.int64(i) * rows.shape[1]
    _fetch_span(rows, first, first + (rows.shape[1] | (LANES - 1)) + 1)


def _sparse_dot_keeps_up(rows: Csr) -> bool:
    return True


@or_if_sparse(_sparse_dot_keeps_up)
def dot_keeps_up(rows: Any) -> bool:
    """Whether `dot`, on rows in order, has them in time with no `fetch`."""
    return bool(rows.shape[1] < LANES)


def _sparse_fetch_distance(rows: Csr) -> int:
    return 6


@or_if_sparse(_sparse_fetch_distance)
def fetch_distance(rows: Any) -> int:
    """How many rows ahead to fetch, so that a row has arrived by its turn."""
    return int(min(32, 2 + 64 * values_a_line(rows) // rows.shape[1]))


@inlined
def _fetch_span(values: Array, first: Any, last: Any) -> None:
    while first < last:
        prefetch(values, first)
        first += values_a_line(values)
    prefetch(values, last - 1)
