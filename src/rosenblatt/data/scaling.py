"""The scaling that training takes from each column's moments. `kernels/columns.py` has the policy."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.moments import ColumnMoments, column_moments
from rosenblatt.data.outliers import downweight_outliers, robust_moments
from rosenblatt.data.parts import Parts
from rosenblatt.kernels import columns as kernel
from rosenblatt.kernels.layout import aligned_zeros
from rosenblatt.kernels.operations import RowScaling, padded

_MOST_CENTRED_VALUES = 2**27
"""Past this many rows times columns, a sparse table's mostly empty columns are not centred."""
_SAMPLE_ROWS = 2048


class Scaling(NamedTuple):
    """Training sees `(x - shift) * sqrt(gain)`. A gain of 0 leaves the column out."""

    for_kernels: RowScaling
    mean_square: float
    """The rows' mean squared length, as training sees them."""
    moments: ColumnMoments
    """What it rests on: the table's own moments, or winsorised ones where a column has outliers."""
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
    spared, outliers do not set a column's scale, and the rows that hold them weigh less.
    """
    moments = moments or column_moments(parts)
    robust = robust_moments(parts, moments, prescaled) if policy else moments
    # Each centred column slows every update from a sparse row.
    costly = parts.sparse and not policy and moments.n_rows * len(moments.mean) > _MOST_CENTRED_VALUES
    if not centre:
        centre_from = math.inf
    elif costly:
        centre_from = kernel.MOSTLY_FILLED
    else:
        centre_from = 0.0
    scaling = _scaling(robust, centre_from, prescaled, spare_rare=policy)
    if robust is not moments:
        parts = parts.apply(partial(downweight_outliers, scaling.for_kernels, scaling.mean_square))
    return scaling, parts


def pooled_variances(moments: ColumnMoments, prescaled: Array) -> Floats:
    """Each column's variance, but that the rare columns which the policy spares share theirs."""
    shared = _scaling(moments, 0.0, prescaled, spare_rare=True).variance
    is_spared = ~prescaled & (moments.variance > 0) & (shared > moments.variance * (1 + 1e-9))
    variances = moments.variance.copy()
    if is_spared.any():
        variances[is_spared] = shared[is_spared] * np.mean(variances[is_spared] / shared[is_spared])
    return variances


def empty_scaling(width: int) -> RowScaling:
    """Room for a scaling that a kernel will fill in."""
    room = aligned_zeros(3, padded(width))
    return RowScaling(room[0], room[1], np.full(width + 1, width, np.uint32), room[2])


def _scaling(moments: ColumnMoments, centre_from: float, prescaled: Array | None, *, spare_rare: bool) -> Scaling:
    width = len(moments.mean)
    scaling = empty_scaling(width)
    marks = np.zeros(width) if prescaled is None else prescaled.astype(np.float64)
    mean_square = kernel.scale_columns(
        moments.for_kernels(), moments.n_rows, marks, centre_from, spare_rare, scaling, 0
    )
    return Scaling(scaling, mean_square, moments, marks, spare_rare)


def sampled_means(parts: Parts) -> Floats:
    """Each column's mean, which on a long table is that of a sample."""
    rows, targets, weights = parts.sample(_SAMPLE_ROWS)
    means = np.zeros(padded(parts.shape[1]))
    kernel.average_rows(rows, weights, len(targets), means)
    return means[: parts.shape[1]]
