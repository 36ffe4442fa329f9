"""The summary of a table's columns that scaling, solvers and streams all start from."""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels import columns as kernel
from rosenblatt.kernels.layout import aligned_zeros
from rosenblatt.kernels.operations import Csr, padded


class ColumnMoments(NamedTuple):
    """Each column's weighted mean and variance. Those of two sets of rows merge without the rows."""

    weight: float
    """The rows' summed weight."""
    n_rows: int
    """How many rows have a weight that is not zero."""
    mean: Floats
    variance: Floats
    filled: Floats
    """The share of the weight that is on entries that are not zero."""

    def merge(self, other: "ColumnMoments") -> "ColumnMoments":
        """The moments of both sets of rows together."""
        if not (self.n_rows and other.n_rows):
            return self if self.n_rows else other
        share = other.weight / (self.weight + other.weight)
        mean, variance = kernel.pooled(self.mean, self.variance, other.mean, other.variance, share)
        filled = self.filled + share * (other.filled - self.filled)
        return ColumnMoments(self.weight + other.weight, self.n_rows + other.n_rows, mean, variance, filled)

    def select(self, columns: Array | slice) -> "ColumnMoments":
        """The moments of some of the columns."""
        return self._replace(mean=self.mean[columns], variance=self.variance[columns], filled=self.filled[columns])

    def beside(self, other: "ColumnMoments") -> "ColumnMoments":
        """These columns and then the other's, as one table of these rows."""
        return self._replace(
            mean=np.append(self.mean, other.mean),
            variance=np.append(self.variance, other.variance),
            filled=np.append(self.filled, other.filled),
        )

    def for_kernels(self) -> kernel.Moments:
        """Copies that are contiguous and writable, so that one compiled kernel serves all."""
        return kernel.Moments(np.array(self.mean), np.array(self.variance), np.array(self.filled))


def column_moments(parts: Parts) -> ColumnMoments:
    """The moments of the rows whose weight is not zero. A constant column's variance is exactly 0."""
    with np.errstate(invalid="ignore", over="ignore"):
        moments = reduce(ColumnMoments.merge, parts.map(part_moments))
        square = moments.mean**2
        if not math.isfinite((moments.variance + square).sum()):
            parts.refuse()
    moments.variance[moments.variance <= kernel.CONSTANT_BELOW * square + 1e-300] = 0
    return moments


def part_moments(part: Part, clipped_by: ColumnMoments | None = None) -> ColumnMoments:
    """One part's moments. They can be of its entries as clipped to one standard deviation of some other moments."""
    n_rows, width = part.X.shape
    # Five rows of sums, and three of moments. A sparse row's entry finds all of its column's in one line of the cache.
    size = padded(width)
    room = aligned_zeros(8 * size).reshape(size, 8).T if isinstance(part.X, Csr) else aligned_zeros(8, size)
    room[1] = np.inf  # The sums' radius: nothing is clipped.
    if clipped_by:
        kernel.set_clipping(clipped_by.for_kernels(), width, 1.0, room)
        pivot_row = -1  # The clipping has set a pivot.
    else:
        pivot_row = int(part.weight.argmax()) if part.weighted else 0
    weight = kernel.measure_columns(part.X, part.weight, n_rows, pivot_row, room)
    mean, variance, filled = room[-3:, :width].copy()
    return ColumnMoments(weight, part.n_used(), mean, variance, filled)
