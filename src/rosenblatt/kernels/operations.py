"""What a kernel can do with row `i` of dense or sparse rows. Loops built on these serve both.

Weights are contiguous float64, at least as long as a row. Every operation takes `i` unsigned.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numba import types
from numba.extending import overload

from rosenblatt.arrays import Array, Floats
from rosenblatt.kernels.compile import INLINE_OPTIONS, Function, inlined
from rosenblatt.kernels.lanes import LANES, fma, load, load_first, prefetch, size, spread, store, total

_CACHE_LINE = 64
_ONE = np.uint64(1)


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
        indices, indptr = (
            a.view(f"i{a.itemsize}") for a in (self.indices[stored], self.indptr - stored.start)
        )
        return csr_array((self.data[stored], indices, indptr), shape=self.shape)


Rows = Array | Csr


def or_if_sparse(sparse: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile the decorated function where the first argument is dense, and `sparse` where it is a Csr."""

    def define(dense: Function) -> Function:
        def choose(rows: Any, *_: Any) -> Any:
            return dense if isinstance(rows, types.Array) else sparse

        overload(dense, jit_options=INLINE_OPTIONS, strict=False)(choose)
        return cast(Function, dense)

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
    return dot_in_order(rows, i, weights), 0.0


@or_if_sparse(_sparse_dot)
def dot(rows: Any, i: Any, weights: Floats) -> tuple[float, float]:
    """`rows[i] . weights`, and the size of its partial sums, by which to judge how the order has rounded it."""
    x, whole, rest = rows[i], rows.shape[1] & -LANES, rows.shape[1] & (LANES - 1)
    lanes = load_first(x, whole, rest) * load_first(weights, whole, rest)
    for j in range(0, whole, LANES):
        lanes = fma(load(x, j), load(weights, j), lanes)
    return total(lanes), size(lanes)


@inlined
def score(rows: Any, i: Any, weights: Floats, bias: float) -> float:
    """`rows[i] . weights + bias`. Near zero it is summed in order, so that rounding settles a tie in one way."""
    product, scale = dot(rows, i, weights)
    if abs(product + bias) < 1e-11 * scale:
        product = dot_in_order(rows, i, weights)
    return product + bias


def _sparse_add(rows: Csr, i: Any, factor: float, weights: Floats) -> None:
    for place in stored(rows, i):
        weights[rows.indices[place]] += factor * rows.data[place]


@or_if_sparse(_sparse_add)
def add(rows: Any, i: Any, factor: float, weights: Floats) -> None:
    """`weights += factor * rows[i]`, rounded as NumPy would. The weights must be `padded` long."""
    x, whole, rest, factors = rows[i], rows.shape[1] & -LANES, rows.shape[1] & (LANES - 1), spread(factor)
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
    _fetch_span(rows, first, first + rows.shape[1])


def _sparse_fetch_distance(rows: Csr) -> int:
    return 6


@or_if_sparse(_sparse_fetch_distance)
def fetch_distance(rows: Any) -> int:
    """How many rows ahead to fetch, so that a row has arrived by its turn."""
    return int(min(32, 2 + 4096 // (rows.shape[1] * rows.itemsize)))


@inlined
def _fetch_span(values: Array, first: Any, last: Any) -> None:
    while first < last:
        prefetch(values, first)
        first += _CACHE_LINE // values.itemsize
    prefetch(values, last - 1)
