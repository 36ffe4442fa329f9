"""The means and covariances of a table's columns and its target, from one pass over the rows."""

import operator
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, appended
from rosenblatt.data.parts import UNWEIGHTED, Part
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.kernels.gram import add_sparse_products, centre_rows
from rosenblatt.kernels.rows import Csr, stored_values

# A block of rows fits the cache, unless BLAS needs more rows than that to reach its speed.
_VALUES_IN_CACHE = 2**15
_FEWEST_ROWS = 2048

# A product of two stored entries costs about this many of BLAS's products.
_SPARSE_PRODUCT_COST = 25


class Covariance(NamedTuple):
    """The rows' summed weight, and the mean and covariance `matrix` of [x, y].

    The mean is held as a `pivot` near it and an `offset`, so that merging rounds nothing away far from the origin.
    """

    weight: float
    pivot: Floats
    offset: Floats
    matrix: Floats

    @property
    def mean(self) -> Floats:
        return self.pivot + self.offset

    def squared_error(self, parameters: Floats) -> float:
        """The mean squared error of (1, features + 1) parameters on these rows."""
        weights = appended(parameters[0, :-1], -1)
        return float(max(weights @ self.matrix @ weights, 0) + (self.mean @ weights + parameters[0, -1]) ** 2)


def merged(covariances: Iterable[Covariance | None]) -> Covariance:
    """The covariance of all the rows together. None stands for no rows, and there must be some."""
    present = [each for each in covariances if each]
    if len(present) == 1:
        return present[0]
    weight = sum(each.weight for each in present)
    shares = np.array([each.weight / weight for each in present])
    offsets = np.array([each.pivot - present[0].pivot + each.offset for each in present])
    gaps = offsets - shares @ offsets
    matrix = np.dot(gaps.T * shares, gaps)
    for share, each in zip(shares, present, strict=True):
        matrix += share * each.matrix
    return Covariance(weight, present[0].pivot, shares @ offsets, matrix)


def part_covariance(part: Part, chosen: Array | None = None, pivot: Floats | None = None) -> Covariance | None:
    """The covariance of the chosen rows, whose weights must not be zero, or else of all. None if there are none."""
    chosen = part.used_rows() if chosen is None else chosen
    if not len(chosen):
        return None
    pivot = pivot_of(part, chosen) if pivot is None else pivot
    with np.errstate(invalid="ignore", over="ignore"):
        if isinstance(part.X, Csr) and products_a_row(part) < part.X.n_columns**2:
            gram = np.zeros((len(pivot) + 1, len(pivot) + 1))
            room = (np.empty(len(pivot) + 1, np.uint32), np.empty(len(pivot) + 1))
            add_sparse_products(part.X, part.y, part.weight, chosen, appended(pivot, 0), room, gram)
            gram = gram + gram.T
        else:
            # Unlike @, dot lets other threads run even when its result is small.
            gram = reduce(operator.iadd, (np.dot(block.T, block) for block in centred_blocks(part, chosen, pivot)))
        weight = float(gram[-1, -1])
        gram /= weight
        offset = gram[-1, :-1].copy()
        return Covariance(weight, pivot, offset, gram[:-1, :-1] - offset[:, np.newaxis] * offset)


def products_a_row(part: Part) -> float:
    """What a row adds to the cost of a covariance, in BLAS's products."""
    n_rows, width = part.X.shape
    return float(min(width**2, _SPARSE_PRODUCT_COST * (len(stored_values(part.X)) / n_rows) ** 2))


def centred_blocks(part: Part, chosen: Array, pivot: Floats) -> Iterator[Floats]:
    """sqrt(weight) * [x - pivot, y - pivot, 1] for the chosen rows, some at a time. Each block overwrites the last."""
    pivot = appended(pivot, 0)
    size = min(_FEWEST_ROWS, 8 * len(pivot)) + _VALUES_IN_CACHE // len(pivot)
    room = np.empty((min(len(chosen), size), len(pivot)))
    for start in range(0, len(chosen), size):
        some = chosen[start : start + size]
        centre_rows(*part, some, pivot, room)
        yield room[: len(some)]


def pivot_of(part: Part, chosen: Array) -> Floats:
    """Each column's median over a few of these rows: near the mean, and exactly a constant column's value."""
    some = chosen[sampled_rows(len(chosen), 5)]
    rows = np.empty((len(some), part.X.shape[1] + 2))
    centre_rows(part.X, part.y, UNWEIGHTED, some, np.zeros(rows.shape[1]), rows)
    rows.sort(axis=0)
    return np.asarray(rows[len(rows) // 2, :-1])
