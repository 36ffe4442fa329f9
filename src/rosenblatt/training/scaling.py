"""Each column's mean and spread, from one pass over the data."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.kernels.columns import FILLED, FIRST, PIVOT, SECOND, sum_columns
from rosenblatt.kernels.operations import Csr, padded
from rosenblatt.training.parts import Part, Parts

CONSTANT_BELOW = 1e-29
"""A column whose variance is under this share of its squared mean differs only by rounding."""


class ColumnMoments(NamedTuple):
    """Weighted moments. `filled` is the share of the weight on non-zero entries, and 1 for dense input."""

    weight: float
    count: int
    mean: Floats
    variance: Floats
    filled: Floats

    def merge(self, other: "ColumnMoments") -> "ColumnMoments":
        """The moments of both sets of rows together (Chan, Golub and LeVeque)."""
        if not (self.count and other.count):
            return self if self.count else other
        share = other.weight / (self.weight + other.weight)
        gap = other.mean - self.mean
        return ColumnMoments(
            self.weight + other.weight,
            self.count + other.count,
            self.mean + share * gap,
            (1 - share) * (self.variance + share * gap**2) + share * other.variance,
            self.filled + share * (other.filled - self.filled),
        )


def column_moments(parts: Parts) -> ColumnMoments:
    """The moments of the rows whose weight is not zero. A constant column's variance is exactly 0."""
    with np.errstate(invalid="ignore", over="ignore"):
        moments = reduce(ColumnMoments.merge, parts.map(_part_moments))
        square = moments.mean**2
        if not np.isfinite((moments.variance + square).sum()):
            parts.refuse()
    moments.variance[moments.variance <= CONSTANT_BELOW * square + 1e-300] = 0
    return moments


def _part_moments(part: Part) -> ColumnMoments:
    rows, (n_rows, width) = part.X, part.X.shape
    sums = np.zeros((4, padded(width)))
    heaviest = int(part.weight.argmax()) if len(part.weight) else 0
    if isinstance(rows, Csr):
        places = slice(rows.indptr[heaviest], rows.indptr[heaviest + 1])
        sums[PIVOT, rows.indices[places]] = rows.data[places]
    else:
        sums[PIVOT, :width] = rows[heaviest]
    weight = sum_columns(rows, part.weight, n_rows, sums)
    pivot, count = sums[PIVOT, :width], np.count_nonzero(part.weight) if len(part.weight) else n_rows
    first, second, filled = sums[[FIRST, SECOND, FILLED], :width] / (weight or 1)
    with np.errstate(invalid="ignore", over="ignore"):
        if isinstance(rows, Csr):
            first -= (1 - filled) * pivot
            second += (1 - filled) * pivot**2
        else:
            filled[:] = 1
        return ColumnMoments(weight, int(count), pivot + first, np.maximum(second - first**2, 0), filled)
