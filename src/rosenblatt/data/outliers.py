"""Keeping a table's outliers from setting its scale. `kernels/outliers.py` says what an outlier is."""

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers, read_only
from rosenblatt.data.moments import ColumnMoments, part_moments
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels.columns import shorten_rows
from rosenblatt.kernels.operations import RowScaling
from rosenblatt.kernels.outliers import COLUMN_LIMIT, FILL_LIMIT, SLIP_LIMIT, is_outlier
from rosenblatt.kernels.rows import as_dense, as_matrix

_SAMPLE_ROWS = 2048
"""How many rows tell a column's winsorised moments."""
_WINSORISED = 20
"""One entry in this many is drawn in, at each end."""
_OUTSIDE_RANGE = 16
"""One entry in this many lies outside a column's usual range, at each end."""
_NEARLY_FULL = 0.85
"""In a column with a larger share of entries that are not zero, the zeros may be the outliers."""


def robust_moments(parts: Parts, moments: ColumnMoments, prescaled: Array | None) -> ColumnMoments:
    """The moments, with winsorised ones for each column that has outliers. If none has, it is `moments` itself."""
    candidates = moments.filled * min(moments.n_rows, _SAMPLE_ROWS) >= min(_WINSORISED, moments.n_rows / 2)
    if prescaled is not None:
        candidates &= ~prescaled
    if not candidates.any():
        return moments
    sample = parts.sample(_SAMPLE_ROWS)
    suspects = _suspects(sample, moments, candidates)
    if not len(suspects):
        return moments
    values = as_dense(as_matrix(sample.X)[:, suspects])
    mean, variance = _winsorised(values[sample.weight > 0] if sample.weighted else values)
    varies = variance > 1e-20 * mean**2
    has_outliers = varies & is_outlier(moments.variance[suspects], variance, COLUMN_LIMIT**2)
    if not has_outliers.any():
        return moments
    robust = moments._replace(mean=moments.mean.copy(), variance=moments.variance.copy())
    robust.mean[suspects[has_outliers]] = mean[has_outliers]
    robust.variance[suspects[has_outliers]] = variance[has_outliers]
    return robust


def downweight_outliers(scaling: RowScaling, mean_square: float, part: Part) -> Part:
    """The part, with less weight on its outlying rows.

    The factor is squared, so that the further out a row is, the less it pulls. Many such rows would add up otherwise.
    """
    factors = np.ones(len(part.y))
    shorten_rows(part.X, RowScaling(*map(np.array, scaling)), mean_square, factors)
    factors = np.maximum(factors**2, 1e-150)
    return part._replace(weight=read_only(factors * part.weight if part.weighted else factors))


def without_slips(mean: Floats, variance: Floats, part: Part) -> Part:
    """The part, with no weight on rows that are enormously far out, by these robust moments of the columns."""
    gain = np.divide(1, variance, out=np.zeros(len(variance)), where=variance > 0)
    matrix = as_matrix(part.X)
    if isinstance(matrix, np.ndarray):
        squares = (matrix - mean) ** 2 @ gain
    else:
        squares = matrix.multiply(matrix) @ gain - 2 * (matrix @ (mean * gain)) + mean**2 @ gain
    return part._replace(weight=read_only(np.where(is_outlier(squares, 1, SLIP_LIMIT**2), 0, part.every_weight())))


def usual_range(ordered: Floats, counts: Integers) -> tuple[Floats, Floats]:
    """Bounds for a mean that no outlier has dragged away: the range of most of a sample, widened on each side.

    Each row of `ordered` is a sample of one column, and begins with so many numbers as `counts` says, in order.
    """
    outside = counts // _OUTSIDE_RANGE
    columns = np.arange(len(ordered))
    low = ordered[columns, outside]
    high = ordered[columns, counts - 1 - outside]
    with np.errstate(all="ignore"):
        room = FILL_LIMIT * np.where(high > low, high - low, 1)
    return low - room, high + room


def _suspects(sample: Part, moments: ColumnMoments, candidates: Array) -> Integers:
    """The columns that lose over three quarters of their variance to plain clipping. To sort them all would be slow."""
    clipped = part_moments(sample, moments).variance
    # Clipping leaves zeros alone, though a few of those are outliers in a column that lies far from 0.
    from_zeros = (1 - moments.filled) / np.maximum(moments.filled, 0.5) * moments.mean**2
    without_zeros = np.where(moments.filled > _NEARLY_FULL, moments.variance - from_zeros, np.inf)
    return np.flatnonzero(candidates & (4 * np.minimum(clipped, without_zeros) < moments.variance))


def _winsorised(values: Array) -> tuple[Floats, Floats]:
    """Each column's mean and variance once its extremes are drawn in.

    Entries at the median do not count toward the share that is drawn in. So in a column that mostly holds one
    value, such as 0, the others are rare and not outliers. A repeated extreme, such as -999 for a missing value, is
    always drawn in whole.
    """
    if not len(values):
        return np.zeros(values.shape[1]), np.zeros(values.shape[1])
    entries = np.sort(values, axis=0)
    columns = np.arange(values.shape[1])
    cut = np.count_nonzero(entries != entries[len(entries) // 2], axis=0) // _WINSORISED
    n_low = np.maximum(cut, _repeats(entries, 0))
    n_high = np.maximum(cut, _repeats(entries, -1))
    drawn_in = np.clip(entries, entries[n_low, columns], entries[-1 - n_high, columns])
    return drawn_in.mean(axis=0, dtype=np.float64), drawn_in.var(axis=0, dtype=np.float64)


def _repeats(entries: Array, end: int) -> Array:
    """How often each sorted column holds the value at one end, or 0 if that is its median too."""
    counts = np.count_nonzero(entries == entries[end], axis=0)
    return np.where(entries[end] == entries[len(entries) // 2], 0, counts)
