"""Each column's mean and spread, and the scaling that training takes from them. `kernels/columns.py` has the policy."""

import math
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, read_only
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels import columns as kernel
from rosenblatt.kernels.layout import aligned_zeros
from rosenblatt.kernels.operations import RowScaling, padded
from rosenblatt.kernels.rows import as_dense, as_matrix

_MOST_CENTRED_VALUES = 2**27
_SAMPLE_ROWS = 2048
_WINSORISED = 20  # One entry in this many, at each end.
_WILD_RATIO = 4  # Of the plain standard deviation to the winsorised one.


class ColumnMoments(NamedTuple):
    """Weighted moments. `filled` is the share of the weight on entries that are not zero."""

    weight: float
    n_rows: int
    mean: Floats
    variance: Floats
    filled: Floats

    def merge(self, other: "ColumnMoments") -> "ColumnMoments":
        """The moments of both sets of rows together."""
        if not (self.n_rows and other.n_rows):
            return self if self.n_rows else other
        share = other.weight / (self.weight + other.weight)
        mean, variance = kernel.pooled(self.mean, self.variance, other.mean, other.variance, share)
        filled = self.filled + share * (other.filled - self.filled)
        return ColumnMoments(self.weight + other.weight, self.n_rows + other.n_rows, mean, variance, filled)

    def for_kernels(self) -> kernel.Moments:
        return kernel.Moments(*map(np.array, self[2:]))


class Scaling(NamedTuple):
    """Training sees `(x - shift) * sqrt(gain)`. A gain of 0 leaves the column out."""

    for_kernels: RowScaling
    mean_square: float
    """The rows' mean squared length, as training sees them."""
    moments: ColumnMoments
    """What it rests on: the table's own moments, or winsorised ones where a column has wild values."""
    prescaled: Floats
    spare_rare: bool

    @property
    def shift(self) -> Floats:
        return self.for_kernels.shift[: len(self.prescaled)]

    @property
    def gain(self) -> Floats:
        return self.for_kernels.gain[: len(self.prescaled)]

    @property
    def variance(self) -> Floats:
        return np.divide(1, self.gain, out=np.zeros(len(self.prescaled)), where=self.gain > 0)


def choose_scaling(
    parts: Parts, *, centre: bool, policy: bool, prescaled: Array | None = None, moments: ColumnMoments | None = None
) -> tuple[Scaling, Parts]:
    """The scaling, and the parts to train on. Only a bias can undo a shift, so without one do not `centre`.

    Without the `policy`, it is plain standardising of all but the `prescaled` columns. With it, rare columns are
    spared, wild values do not set a column's scale, and the rows that hold them weigh less.
    """
    moments = moments or column_moments(parts)
    tamed = _without_wild_values(parts, moments, prescaled) if policy else moments
    # Each centred column slows every update from a sparse row.
    costly = parts.sparse and not policy and moments.n_rows * len(moments.mean) > _MOST_CENTRED_VALUES
    centre_from = math.inf if not centre else kernel.MOSTLY_FILLED if costly else 0.0
    scaling = _scaling(tamed, centre_from, prescaled, spare_rare=policy)
    if tamed is not moments:
        parts = parts.apply(partial(_shortened, scaling.for_kernels, scaling.mean_square))
    return scaling, parts


def empty_scaling(width: int) -> RowScaling:
    room = aligned_zeros(3, padded(width))
    return RowScaling(room[0], room[1], np.full(width + 1, width, np.uint32), room[2])


def _scaling(moments: ColumnMoments, centre_from: float, prescaled: Array | None, *, spare_rare: bool) -> Scaling:
    width = len(moments.mean)
    scaling = empty_scaling(width)
    marks = np.zeros(width) if prescaled is None else prescaled.astype(np.float64)
    mean_square = kernel.scale_columns(moments.for_kernels(), moments.n_rows, marks, centre_from, spare_rare, scaling)
    return Scaling(scaling, mean_square, moments, marks, spare_rare)


def column_moments(parts: Parts) -> ColumnMoments:
    """The moments of the rows whose weight is not zero. A constant column's variance is exactly 0."""
    with np.errstate(invalid="ignore", over="ignore"):
        moments = reduce(ColumnMoments.merge, parts.map(part_moments))
        square = moments.mean**2
        if not math.isfinite((moments.variance + square).sum()):
            parts.refuse()
    moments.variance[moments.variance <= kernel.CONSTANT_BELOW * square + 1e-300] = 0
    return moments


def sampled_means(parts: Parts) -> Floats:
    """Each column's mean, which on a long table is that of a sample."""
    (rows, targets, weights) = parts.sample(_SAMPLE_ROWS)
    means = np.zeros(padded(parts.shape[1]))
    kernel.average_rows(rows, weights, len(targets), means)
    return means[: parts.shape[1]]


def part_moments(part: Part, clipped_by: ColumnMoments | None = None) -> ColumnMoments:
    """One part's moments. They can be of its entries as clipped to one standard deviation of some other moments."""
    (n_rows, width) = part.X.shape
    pivot_row = int(part.weight.argmax()) if part.weighted else 0
    room = aligned_zeros(8, padded(width))
    room[1] = np.inf
    if clipped_by:
        kernel.set_clipping(clipped_by.for_kernels(), width, 1.0, room)
    weight = kernel.measure_columns(part.X, part.weight, n_rows, -1 if clipped_by else pivot_row, room)
    return ColumnMoments(weight, part.n_used(), *room[-3:, :width].copy())


def _without_wild_values(parts: Parts, moments: ColumnMoments, prescaled: Array | None) -> ColumnMoments:
    """The same moments, unless a few values make up nearly all of some column's variance."""
    candidates = moments.filled * min(moments.n_rows, _SAMPLE_ROWS) >= min(_WINSORISED, moments.n_rows / 2)
    if prescaled is not None:
        candidates &= ~prescaled
    if not candidates.any():
        return moments
    sample = parts.sample(_SAMPLE_ROWS)
    # Sorting every column would be slow. A wild one loses over three quarters of its variance to plain clipping.
    # Clipping leaves zeros alone, though a few of those are wild in a column that lies far from 0.
    from_zeros = (1 - moments.filled) / np.maximum(moments.filled, 0.5) * moments.mean**2
    left = np.where(moments.filled > 0.85, moments.variance - from_zeros, np.inf)
    suspects = np.flatnonzero(
        candidates & (4 * np.minimum(part_moments(sample, moments).variance, left) < moments.variance)
    )
    if not len(suspects):
        return moments
    values = as_dense(as_matrix(sample.X)[:, suspects])
    mean, variance = _winsorised(values[sample.weight > 0] if sample.weighted else values)
    wild = (variance > 1e-20 * mean**2) & (_WILD_RATIO**2 * variance < moments.variance[suspects])
    if not wild.any():
        return moments
    tamed = moments._replace(mean=moments.mean.copy(), variance=moments.variance.copy())
    tamed.mean[suspects[wild]] = mean[wild]
    tamed.variance[suspects[wild]] = variance[wild]
    return tamed


def _winsorised(values: Array) -> tuple[Floats, Floats]:
    """Each column's mean and variance once its extremes are drawn in.

    Entries at the median do not count toward the share that is drawn in. So in a column that mostly holds one
    value, such as 0, the others are rare and not wild. A repeated extreme, such as -999 for a missing value, is
    always drawn in whole.
    """
    if not len(values):
        return np.zeros(values.shape[1]), np.zeros(values.shape[1])
    entries = np.sort(values, axis=0)
    columns = np.arange(values.shape[1])
    cut = np.count_nonzero(entries != entries[len(entries) // 2], axis=0) // _WINSORISED
    low, high = (np.maximum(cut, _repeats(entries, end)) for end in (0, -1))
    drawn_in = np.clip(entries, entries[low, columns], entries[-1 - high, columns])
    return drawn_in.mean(axis=0, dtype=np.float64), drawn_in.var(axis=0, dtype=np.float64)


def _repeats(entries: Array, end: int) -> Array:
    """How often each sorted column holds the value at one end, or 0 if that is its median too."""
    counts = np.count_nonzero(entries == entries[end], axis=0)
    return np.where(entries[end] == entries[len(entries) // 2], 0, counts)


def _shortened(scaling: RowScaling, mean_square: float, part: Part) -> Part:
    """The factor is squared, so that the wilder a row is, the less it pulls. Many such rows would add up otherwise."""
    factors = np.ones(len(part.y))
    kernel.shorten_rows(part.X, RowScaling(*map(np.array, scaling)), mean_square, factors)
    factors = np.maximum(factors**2, 1e-150)
    return part._replace(weight=read_only(factors * part.weight if part.weighted else factors))
