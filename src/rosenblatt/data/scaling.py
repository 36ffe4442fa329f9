"""Each column's mean and spread, from one pass over the data."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels.columns import CONSTANT_BELOW, FILLED, FIRST, PIVOT, SECOND, sum_columns
from rosenblatt.kernels.operations import Csr, padded

_MOSTLY_FILLED = 0.6
_MOST_CENTRED_VALUES = 2**27


class ColumnMoments(NamedTuple):
    """Weighted moments. `filled` is the share of the weight on non-zero entries, and 1 for dense input."""

    weight: float
    n_rows: int
    mean: Floats
    variance: Floats
    filled: Floats

    def merge(self, other: "ColumnMoments") -> "ColumnMoments":
        """The moments of both sets of rows together (Chan, Golub and LeVeque)."""
        if not (self.n_rows and other.n_rows):
            return self if self.n_rows else other
        share = other.weight / (self.weight + other.weight)
        gap = other.mean - self.mean
        return ColumnMoments(
            self.weight + other.weight,
            self.n_rows + other.n_rows,
            self.mean + share * gap,
            (1 - share) * (self.variance + share * gap**2) + share * other.variance,
            self.filled + share * (other.filled - self.filled),
        )


class Scaling(NamedTuple):
    """Training sees `(x - shift) / sqrt(variance)`. A variance of 0 leaves the column out."""

    shift: Floats
    variance: Floats

    @property
    def gain(self) -> Floats:
        return np.divide(1, self.variance, out=np.zeros(len(self.variance)), where=self.variance > 0)


def standard_scaling(moments: ColumnMoments, centred: Array | bool) -> Scaling:
    """A mean square of 1 for every column. Only a bias can undo a shift, so without one nothing is centred."""
    shift = moments.mean * centred
    return Scaling(shift, moments.variance + (moments.mean - shift) ** 2)


def sparse_scaling(moments: ColumnMoments, *, centre: bool, gently: bool) -> Scaling:
    """Standard scaling for the perceptron on sparse rows, where each centred column slows every update.

    Standardising a rare word would let it drown the rest. So `gently`, the columns that are mostly empty share
    one scale, bar those whose entries are ten times larger or smaller than is usual among them.
    """
    full = moments.filled >= _MOSTLY_FILLED
    affordable = not gently and moments.n_rows * len(full) <= _MOST_CENTRED_VALUES
    scaling = standard_scaling(moments, (full | affordable) & centre)
    rare = np.flatnonzero(~full & (scaling.variance > 0))
    if gently and len(rare):
        entry_square = scaling.variance[rare] / moments.filled[rare]
        usual = np.median(entry_square)
        odd = (entry_square > 100 * usual) | (entry_square < usual / 100)
        scaling.variance[rare] = np.where(odd, entry_square, usual)
    return scaling


def column_moments(parts: Parts) -> ColumnMoments:
    """The moments of the rows whose weight is not zero. A constant column's variance is exactly 0."""
    with np.errstate(invalid="ignore", over="ignore"):
        moments = reduce(ColumnMoments.merge, parts.map(part_moments))
        square = moments.mean**2
        if not np.isfinite((moments.variance + square).sum()):
            parts.refuse()
    moments.variance[moments.variance <= CONSTANT_BELOW * square + 1e-300] = 0
    return moments


def part_moments(part: Part) -> ColumnMoments:
    rows, (n_rows, width) = part.X, part.X.shape
    sums = np.zeros((4, padded(width)))
    heaviest = int(part.weight.argmax()) if len(part.weight) else 0
    if isinstance(rows, Csr):
        places = slice(rows.indptr[heaviest], rows.indptr[heaviest + 1])
        sums[PIVOT, rows.indices[places]] = rows.data[places]
    else:
        sums[PIVOT, :width] = rows[heaviest]
    weight = sum_columns(rows, part.weight, n_rows, sums)
    pivot = sums[PIVOT, :width]
    first, second, filled = sums[[FIRST, SECOND, FILLED], :width] / (weight or 1)
    with np.errstate(invalid="ignore", over="ignore"):
        if isinstance(rows, Csr):
            first -= (1 - filled) * pivot
            second += (1 - filled) * pivot**2
        else:
            filled[:] = 1
        return ColumnMoments(weight, part.used_rows(), pivot + first, np.maximum(second - first**2, 0), filled)
