"""Each column's moments, and the one policy that turns them into a scaling: for every model, stream or table."""

import math
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.kernels.operations import (
    ColumnSums,
    RowScaling,
    add,
    add_to_sums,
    fetch,
    fetch_distance,
    scaled_square,
    weight_of,
)
from rosenblatt.kernels.outliers import ROW_LIMIT, is_outlier
from rosenblatt.kernels.simd.compile import compiled, inlined

CONSTANT_BELOW = 1e-29
"""A column whose variance is under this share of its squared mean differs only by rounding."""

MOSTLY_FILLED = 0.6
"""A column with a smaller share of entries that are not zero is mostly empty."""
_RARELY_FILLED = 0.1
"""A column with a smaller share is rare."""
_ROWS_A_RARE_COLUMN = 20
"""With fewer rows than this for each rare column, those columns can fit noise."""
_ODD_SQUARE = 100
"""Entries whose mean square is this many times larger or smaller than is usual are in other units."""
_FEW_ENTRIES = 5
"""Fewer entries than this may be small by chance."""


class Moments(NamedTuple):
    """The arrays of a `ColumnMoments`, as kernels take them."""

    mean: Floats
    variance: Floats
    filled: Floats


@inlined
def sums_in(room: Floats) -> ColumnSums:
    """The first five rows of an array, by name."""
    return ColumnSums(room[0], room[1], room[2], room[3], room[4])


@inlined
def moments_in(room: Floats) -> Moments:
    """The last three rows of an array, by name."""
    return Moments(room[-3], room[-2], room[-1])


@compiled
def measure_columns(rows: Any, row_weights: Floats, n_rows: int, pivot_row: int, room: Floats) -> float:
    """Fill in the moments in `room`, and give the rows' summed weight. Row `pivot_row`, if any, joins the pivot."""
    sums = sums_in(room)
    moments = moments_in(room)
    total = 0.0
    if pivot_row >= 0:
        add(rows, np.uint64(pivot_row), 1.0, sums.pivot)
    for i in range(n_rows):
        fetch(rows, np.uint64(min(i + fetch_distance(rows), n_rows - 1)))
        weight = weight_of(row_weights, i)
        if weight != 0:
            add_to_sums(rows, np.uint64(i), weight, sums)
            total += weight
    if total:
        for j in range(room.shape[1]):
            moments.mean[j], moments.variance[j], moments.filled[j] = column_from_sums(sums, j, total)
    return total


@compiled
def average_rows(rows: Any, row_weights: Floats, n_rows: int, means: Floats) -> None:
    """Add the rows' weighted mean to `means`."""
    total = 0.0
    for i in range(n_rows):
        total += weight_of(row_weights, i)
    for i in range(n_rows):
        if weight_of(row_weights, i):
            add(rows, np.uint64(i), weight_of(row_weights, i) / total, means)


@inlined
def column_from_sums(sums: ColumnSums, j: int, total: float) -> tuple[float, float, float]:
    """Column `j`'s mean, variance and filled share, with its zeros counted back in."""
    if sums.filled[j] == 0:
        return 0.0, 0.0, 0.0
    filled = min(1.0, sums.filled[j] / total)
    offset = sums.first[j] / sums.filled[j]
    variance = sums.second[j] / sums.filled[j] - offset * offset
    mean, variance = pooled(0.0, 0.0, sums.pivot[j] + offset, 0.0 if variance < 0 else variance, filled)
    return mean, variance, filled


@inlined
def pooled(mean: Any, variance: Any, other_mean: Any, other_variance: Any, share: float) -> tuple[Any, Any]:
    """The mean and variance of two groups together, of which the other has this `share` (Chan, Golub and LeVeque)."""
    gap = other_mean - mean
    return mean + share * gap, (1 - share) * (variance + share * gap * gap) + share * other_variance


@compiled
def set_clipping(moments: Moments, width: int, deviations: float, room: Floats) -> None:
    """Let the sums in `room` count no entry as further from its column's usual one than so many `deviations`."""
    sums = sums_in(room)
    for j in range(width):
        sums.pivot[j] = 0.0
        sums.radius[j] = np.inf
        if moments.filled[j]:
            mean = moments.mean[j] / moments.filled[j]
            variance = moments.variance[j] / moments.filled[j]
            # A column that has been constant so far is allowed its own size.
            deviation = math.sqrt(variance) if variance > 1e-24 * mean * mean else abs(mean)
            sums.pivot[j] = mean
            sums.radius[j] = deviations * deviation


@compiled
def scale_columns(
    moments: Moments,
    n_rows: int,
    prescaled: Floats,
    centre_from: float,
    spare_rare: bool,
    scaling: RowScaling,
    n_unlisted: int,
) -> float:
    """Give each column a mean square of 1, and give the rows' mean squared length after that.

    Columns are centred if they are filled from `centre_from` up. A constant column gets no gain, so it is left out.
    Standardising a rare word or category lets it drown the rest. So with `spare_rare`, in a table that has many
    such columns, those that are mostly empty share one scale, bar any whose entries are of quite another size.
    The table has `n_unlisted` further columns, which are empty.
    """
    width = len(prescaled)
    usual = _usual_entry_square(moments, n_rows, prescaled, n_unlisted) if spare_rare else 0.0
    mean_square = 0.0
    n_centred = 0
    for j in range(width):
        mean = moments.mean[j]
        variance = moments.variance[j]
        filled = moments.filled[j]
        if not variance > CONSTANT_BELOW * mean * mean + 1e-300:
            variance = 0.0
        spared = usual > 0 and filled < MOSTLY_FILLED
        shift = mean if filled >= centre_from and not (spared or prescaled[j]) else 0.0
        square = variance + (mean - shift) ** 2
        if prescaled[j]:
            scale = 1.0
        elif spared:
            scale = _shared_scale(square, filled, n_rows, usual)
        else:
            scale = square
        scaling.shift[j] = shift
        scaling.gain[j] = 1 / scale if scale else 0.0
        mean_square += square * scaling.gain[j]
        if shift != 0:
            scaling.centred[n_centred] = j
            n_centred += 1
    scaling.centred[n_centred] = len(scaling.centred) - 1
    return mean_square


@inlined
def _shared_scale(square: float, filled: float, n_rows: int, usual: float) -> float:
    """A mostly empty column's squared scale: the `usual` one, or its entries' own if they are of quite another size."""
    small = filled * n_rows >= _FEW_ENTRIES and square * _ODD_SQUARE < usual * filled
    large = square > usual * _ODD_SQUARE * filled
    return square / filled if square > 0 and (small or large) else usual


@inlined
def _usual_entry_square(moments: Moments, n_rows: int, prescaled: Floats, n_unlisted: int) -> float:
    """The geometric mean over the mostly empty columns, or 0 if the rare ones are too few to fit noise."""
    n_rare = n_unlisted
    n_spared = 0
    logs = 0.0
    product = 1.0
    for j in range(len(prescaled)):
        filled = moments.filled[j]
        square = moments.variance[j] + moments.mean[j] ** 2
        if filled < MOSTLY_FILLED and not prescaled[j]:
            if filled < _RARELY_FILLED:
                n_rare += 1
            if filled > 0 and square > 1e-300:
                n_spared += 1
                product *= square / filled
                if not 1e-15 < product < 1e15:  # A logarithm for each column would be half of a refresh's work.
                    logs += math.log(product)
                    product = 1.0
    if 2 * n_rare <= len(prescaled) + n_unlisted and n_rare * _ROWS_A_RARE_COLUMN <= n_rows:
        return 0.0
    return math.exp((logs + math.log(product)) / n_spared) if n_spared else 1.0


@inlined
def shortening(square: float, mean_square: float) -> float:
    """What a row's weight is multiplied by, so that an outlier pulls no harder than a long ordinary one."""
    usual = mean_square + 1  # The bias has an input of 1.
    if is_outlier(square, usual, ROW_LIMIT**2):
        return math.sqrt(ROW_LIMIT**2 * usual / square)
    return 1.0


@compiled
def shorten_rows(rows: Any, scaling: RowScaling, mean_square: float, row_weights: Floats) -> None:
    """Multiply each row's weight by its `shortening`."""
    for i in range(len(row_weights)):
        if row_weights[i]:  # However long the row, it keeps some weight, and so still counts as a row.
            row_weights[i] *= max(1e-150, shortening(scaled_square(rows, np.uint64(i), scaling), mean_square))
