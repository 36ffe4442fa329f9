"""What a kernel can do with row `i` of dense or sparse rows. A loop that is built on these serves both.

Each operation is a plain loop here, which is what a debugger steps through. Where `compiled_as` names a vectorised
variant from `simd/fast.py`, compiled code uses that.
Weights are contiguous float64, `padded` long, and `i` is unsigned.
"""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.csr import Csr, Rows, stored
from rosenblatt.kernels.simd import fast
from rosenblatt.kernels.simd.compile import compiled_as, inlined, or_if_sparse

__all__ = ["Csr", "Rows", "or_if_sparse", "stored"]

LANES = fast.LANES
"""The values in a vector."""

NEAR_TIE = 1e-11
"""Sums that differ by less than this share of their size may differ by rounding alone."""


def padded(width: int) -> int:
    """The next whole number of vectors above `width`."""
    return (width | (LANES - 1)) + 1


@or_if_sparse(stored)
def places(rows: Any, i: Any) -> range:
    """A place for each entry of row `i`. A sparse row has none for most of its zeros."""
    return range(np.uint64(0), np.uint64(rows.shape[1]))


@or_if_sparse(lambda rows, i, place: (rows.indices[place], np.float64(rows.data[place])))
def entry(rows: Any, i: Any, place: Any) -> tuple[Any, Any]:
    """The column and the value at one of those places."""
    return place, np.float64(rows[i, place])


@inlined
def weight_of(row_weights: Floats, i: Any) -> float:
    """Row `i`'s weight. Rows that were given none weigh 1."""
    return np.float64(row_weights[i]) if len(row_weights) else 1.0


@inlined
def dot_in_order(rows: Any, i: Any, weights: Floats) -> float:
    """`rows[i] . weights`, summed from left to right, which rounds alike on every machine, dense or sparse."""
    result = 0.0
    for place in places(rows, i):
        j, x = entry(rows, i, place)
        result += x * weights[j]
    return result


@compiled_as(dense=fast.dense_dot, sparse=fast.sparse_dot)
def dot(rows: Any, i: Any, weights: Floats) -> tuple[float, float]:
    """`rows[i] . weights` in any order, and the size of the partial sums, by which another order could differ."""
    return dot_in_order(rows, i, weights), 0.0


@compiled_as(dense=fast.dense_four_dots)
def four_dots(rows: Any, i: Any, a: Floats, b: Floats, c: Floats, d: Floats) -> tuple[float, ...]:
    """Row `i`, read once, times four sets of weights."""
    first = 0.0
    second = 0.0
    third = 0.0
    fourth = 0.0
    for place in places(rows, i):
        j, x = entry(rows, i, place)
        first = first + x * a[j]
        second = second + x * b[j]
        third = third + x * c[j]
        fourth = fourth + x * d[j]
    return first, second, third, fourth


@inlined
def weighted_sum(rows: Any, i: Any, weights: Floats, bias: float) -> float:
    """`rows[i] . weights + bias`. Near zero it is summed in order, so that rounding settles a tie in one way."""
    product, size = dot(rows, i, weights)
    if abs(product + bias) < NEAR_TIE * size:
        product = dot_in_order(rows, i, weights)
    return product + bias


@compiled_as(dense=fast.dense_add)
def add(rows: Any, i: Any, factor: float, weights: Floats) -> None:
    """`weights += factor * rows[i]`, rounded as NumPy would."""
    for place in places(rows, i):
        j, x = entry(rows, i, place)
        weights[j] += factor * x


class RowScaling(NamedTuple):
    """Training sees a row as `(x - shift) * sqrt(gain)`, though no such copy is ever made."""

    shift: Floats
    gain: Floats
    centred: Array
    """The columns that have a shift, which a sparse row must touch beyond its own. The width ends the list."""
    scratch: Floats
    """Zeros, which an operation may borrow."""


@compiled_as(dense=fast.dense_add_scaled, sparse=fast.sparse_add_scaled)
def add_scaled(rows: Any, i: Any, factor: float, weights: Floats, scaling: RowScaling) -> float:
    """`weights += factor * change`, where `change = gain * (rows[i] - shift)`. It gives `shift . change`."""
    moved = 0.0
    for j, x in enumerate(_dense_row(rows, i)):
        change = scaling.gain[j] * (x - scaling.shift[j])
        weights[j] += factor * change
        moved += change * scaling.shift[j]
    return moved


@compiled_as(dense=fast.dense_scaled_square, sparse=fast.sparse_scaled_square)
def scaled_square(rows: Any, i: Any, scaling: RowScaling) -> float:
    """The squared length of row `i` as training sees it."""
    return float(sum(scaling.gain[j] * (x - scaling.shift[j]) ** 2 for j, x in enumerate(_dense_row(rows, i))))


def _dense_row(rows: Any, i: Any) -> Floats:
    row = np.zeros(rows.shape[1])
    add(rows, i, 1.0, row)
    return row


class ColumnSums(NamedTuple):
    """Weighted sums over each column's entries that are not zero."""

    pivot: Floats
    """The sums are of offsets from this, so that a large mean costs no accuracy."""
    radius: Floats
    """A larger offset counts as this much."""
    filled: Floats
    first: Floats
    second: Floats


@compiled_as(dense=fast.dense_add_to_sums)
def add_to_sums(rows: Any, i: Any, weight: float, sums: ColumnSums) -> None:
    """Count row `i` in each column's weight, sum and sum of squares."""
    for place in places(rows, i):
        fetch_column(rows, place, sums.pivot)
        j, x = entry(rows, i, place)
        if x != 0:
            offset = x - sums.pivot[j]
            radius = sums.radius[j]
            if offset > radius:
                offset = radius
            elif offset < -radius:
                offset = -radius
            sums.filled[j] += weight
            sums.first[j] += weight * offset
            sums.second[j] += weight * offset * offset


# Hints to the processor. They change no result.


@compiled_as(dense=fast.rarely, sparse=fast.rarely)
def rarely(condition: bool) -> bool:
    """The condition, which is expected to be false."""
    return condition


@compiled_as(dense=fast.dense_fetch, sparse=fast.sparse_fetch)
def fetch(rows: Any, i: Any) -> None:
    """Start to bring row `i` into the cache."""


@compiled_as(sparse=fast.sparse_fetch_column)
def fetch_column(rows: Any, place: Any, values: Floats) -> None:
    """Where a column's numbers lie side by side, start to bring those around `values` in for an entry soon to come."""


@compiled_as(dense=fast.dense_fetch_distance)
def fetch_distance(rows: Any) -> int:
    """How many rows ahead to fetch, so that a row has arrived by its turn."""
    return 6


@compiled_as(dense=fast.dense_prefetched_by_hardware)
def _prefetched_by_hardware(rows: Any) -> bool:
    """Whether rows that are taken in order need no `fetch`. Short ones do not, and a sparse `dot` does its own."""
    return True


class Order(NamedTuple):
    """Turns `start` to `stop` take the rows that `picks` lists or, if they are not `listed`, the rows as they lie."""

    listed: bool
    picks: Array
    start: int
    stop: int

    @classmethod
    def of(cls, picks: Array) -> "Order":
        return cls(True, picks, 0, len(picks))

    @classmethod
    def between(cls, start: int, stop: int) -> "Order":
        return cls(False, _NO_PICKS, start, stop)

    def pieces(self, length: int) -> list["Order"]:
        """The same turns, at most `length` at a time."""
        if 0 < self.stop - self.start <= length:
            return [self]
        starts = range(self.start, self.stop, length)
        return [self._replace(start=start, stop=min(self.stop, start + length)) for start in starts]


_NO_PICKS = np.zeros(0, np.uint32)


@inlined
def row_at(rows: Any, order: Order, turn: int) -> Any:
    """The row whose turn it is. One whose turn comes soon is fetched meanwhile."""
    i = np.uint64(turn)
    coming = np.uint64(min(turn + fetch_distance(rows), order.stop - 1))
    if order.listed:
        i = np.uint64(order.picks[i])
        coming = np.uint64(order.picks[coming])
    if order.listed or not _prefetched_by_hardware(rows):
        fetch(rows, coming)
    return i


@inlined
def row_in_order(rows: Any, place: int, n_rows: int) -> Any:
    """`row_at`, for rows as they lie."""
    if not _prefetched_by_hardware(rows):
        fetch(rows, np.uint64(min(place + fetch_distance(rows), n_rows - 1)))
    return np.uint64(place)
