"""Learning from a stream, whose scaling is not known in advance and whose answer may change.

All that happens here goes by the rows, never by the calls, so the size of the batches cannot matter.
"""

import math
from typing import Any

from rosenblatt.core.arrays import Floats
from rosenblatt.kernels.columns import (
    column_from_sums,
    moments_in,
    pooled,
    scale_columns,
    set_clipping,
    shortening,
    sums_in,
)
from rosenblatt.kernels.operations import add_to_sums, scaled_square
from rosenblatt.kernels.outliers import STREAM_LIMIT
from rosenblatt.kernels.records import record_fields
from rosenblatt.kernels.simd.compile import compiled, inlined
from rosenblatt.kernels.state import BIAS, State

PRESCALED = 5
COLUMN_ROWS = 9
"""A stream's `columns` hold the sums of the latest rows, which columns are prescaled, and the settled moments."""

_GROWTH = 4  # The scaling is refreshed each time that the rows have grown by a quarter.
_FAR_OFF = 10  # Times the usual length of a row.
_MOST_LAG = 30  # The average is forgotten once it has done worse than the running weights on this many more rows.
_A_WIN = 1.5  # A row on which it does better cancels this many.
_BEYOND_CACHE = 2**16  # From so many columns on, a refresh waits for memory, and so comes less often.
_YOUNG = 200  # Up to this many rows, the weights follow every change of scale.


@record_fields
class Stream:
    """How a stream measures its rows, and what it has seen."""

    measuring: bool = False
    spare_rare: bool = False
    auto_margin: bool = False
    forgetful: bool = False
    """Whether the average begins anew when it falls behind the running weights."""
    ready: bool = False
    """Whether the scaling has been derived from the moments."""
    n_unlisted: int = 0
    """The columns for which the state has no room, since no row has had them yet."""
    n_idle: int = 0
    """So many at the end of the room are not in use yet either, and are passed over."""
    rows_seen: int = 0
    settled_rows: int = 0
    next_refresh: float = 0.0
    settled_weight: float = 0.0
    latest_weight: float = 0.0
    mean_square: float = 0.0
    extra_curvature: float = 0.0
    """By how much a regression's loss has lately curved more than squared error does."""
    lag: float = 0.0
    label: int = 0
    """The latest row's class."""
    misses: float = 0.0
    """By how many rows the average has done worse than guessing, within runs of one label."""
    most_misses: float = 0.0


@inlined
def observe(rows: Any, i: Any, weight: float, state: State, stream: Stream, columns: Floats) -> tuple[float, float]:
    """Count row `i` in the moments. Give its scaled squared length, and its weight, which is less for an outlier."""
    stream.rows_seen += 1
    stream.latest_weight += weight
    add_to_sums(rows, i, weight, sums_in(columns))
    if stream.rows_seen >= stream.next_refresh:
        _refresh(state, stream, columns)
    square = scaled_square(rows, i, state.scaling)
    if square > _FAR_OFF**2 * (stream.mean_square + 1):  # A run of such rows means that the scale has changed.
        stream.next_refresh -= stream.rows_seen / _GROWTH / _MOST_LAG
    if state.rule.scaled:
        return square, weight * shortening(square, stream.mean_square)
    return square, weight


@inlined
def mean_weight(stream: Stream) -> float:
    return (stream.settled_weight + stream.latest_weight) / max(1, stream.rows_seen)


@inlined
def auto_margin(state: State, stream: Stream) -> float:
    """What one update adds to an average row's own margin."""
    return state.rule.rate * mean_weight(stream) * (stream.mean_square + state.rule.fit_intercept)


@inlined
def compare_with_average(shortfall: float, state: State, stream: Stream) -> None:
    """Note that the average did worse on a row (1) or better (-1), and forget it once it lags too far (CUSUM).

    A win counts for more than a loss, so that an average which is only as good is not forgotten by chance.
    """
    stream.lag = max(0.0, stream.lag + (shortfall if shortfall > 0 else _A_WIN * shortfall))
    if stream.lag > _MOST_LAG:
        _forget_average(state, stream)


@inlined
def compare_on_label(target: Any, latest_is_right: bool, average_is_right: bool, state: State, stream: Stream) -> None:
    """The same for classes. A run of one label is no change in the answer, though the running weights win on it.

    They have just been shown its label, so only a run's first row is a fair trial. On the others the average need
    only beat guessing. Each run counts for so much at most, so the average must lose more runs than there are classes.
    """
    n_classes = max(2, len(state.weights))
    if target != stream.label:
        stream.label = target
        stream.most_misses = stream.misses + _MOST_LAG
        compare_with_average(int(latest_is_right) - int(average_is_right), state, stream)
    elif average_is_right:
        stream.misses = max(0.0, stream.misses - _A_WIN * (n_classes - 1))
    elif latest_is_right:
        stream.misses = min(stream.misses + 1, stream.most_misses)
        if stream.misses > n_classes * _MOST_LAG:
            _forget_average(state, stream)


@inlined
def _forget_average(state: State, stream: Stream) -> None:
    stream.lag = 0.0
    stream.misses = 0.0
    stream.most_misses = 0.0
    state.tally.visits = 0
    state.sums[:] = 0


@inlined
def _n_in_use(state: State, stream: Stream) -> int:
    return len(state.scaling.centred) - 1 - stream.n_idle


@compiled
def _refresh(state: State, stream: Stream, columns: Floats) -> None:
    """Settle the latest rows into the moments, and scale by those."""
    sums = sums_in(columns)
    moments = moments_in(columns)
    share = stream.latest_weight / (stream.settled_weight + stream.latest_weight)
    width = _n_in_use(state, stream)
    entries_a_row = 0.0
    for j in range(width):
        if not (moments.filled[j] or sums.filled[j]):
            continue
        mean, variance, filled = column_from_sums(sums, j, stream.latest_weight)
        column_share = share
        if sums.filled[j] > 5 * mean_weight(stream):  # Enough entries to overrule all that came before.
            if 2 * sums.second[j] > sums.filled[j] * sums.radius[j] ** 2:  # Most were clipped: the scale has grown.
                column_share = 1.0
                variance = variance + filled * sums.radius[j] ** 2
            elif 0 < 1000 * variance < moments.variance[j]:  # It has shrunk, or one of the first rows was an outlier.
                column_share = 1.0
        old_mean = moments.mean[j]
        old_variance = moments.variance[j]
        moments.mean[j], moments.variance[j] = pooled(old_mean, old_variance, mean, variance, column_share)
        moments.filled[j] += column_share * (filled - moments.filled[j])
        entries_a_row += moments.filled[j]
        # The sums are spent, so they have room for the old scaling.
        sums.filled[j] = 0.0
        sums.first[j] = state.scaling.shift[j]
        sums.second[j] = state.scaling.gain[j]
    stream.settled_weight = stream.settled_weight + stream.latest_weight
    stream.latest_weight = 0.0
    # A refresh visits every column, so mostly empty rows wait until they have brought as many entries, within limits.
    n_columns = width + stream.n_unlisted + stream.n_idle
    entries_a_column = 2 if n_columns < _BEYOND_CACHE else 16
    wait = min(entries_a_column * (n_columns / max(entries_a_row, 1.0) - 1), (_GROWTH - 1.0) * stream.rows_seen)
    stream.settled_rows = stream.rows_seen
    stream.next_refresh = stream.rows_seen + max(stream.rows_seen / _GROWTH, wait)
    rescale(state, stream, columns)
    for j in range(width):
        if sums.second[j] and state.rule.scaled:
            _keep_standardised(state, j, sums.first[j], sums.second[j], stream.rows_seen <= _YOUNG)
        sums.first[j] = sums.second[j] = 0


@inlined
def _keep_standardised(state: State, j: int, old_shift: float, old_gain: float, young: bool) -> None:
    """A weight that was learned on too small a scale would swamp the others, so it shrinks as the scale grows."""
    factor = min(1.0, math.sqrt(state.scaling.gain[j] / old_gain))
    if factor > 0.5 and not young:  # There are rows enough to learn a slow change.
        return
    for weights in (state.weights, state.sums):
        for k in range(len(weights)):
            weights[k, BIAS] += (1 - factor) * weights[k, j] * old_shift
            weights[k, j] *= factor


@compiled
def rescale(state: State, stream: Stream, columns: Floats) -> None:
    """Derive the scaling from the settled moments, and the bounds within which the next rows are counted."""
    width = _n_in_use(state, stream)
    moments = moments_in(columns)
    centre_from = 0.0 if state.rule.fit_intercept else math.inf
    prescaled = columns[PRESCALED, :width]
    stream.mean_square = scale_columns(
        moments,
        stream.settled_rows,
        prescaled,
        centre_from,
        stream.spare_rare,
        state.scaling,
        stream.n_unlisted + stream.n_idle,
    )
    set_clipping(moments, width, STREAM_LIMIT, columns)
    if not state.rule.scaled:
        stream.mean_square = 0.0
        for j in range(width):
            stream.mean_square += moments.variance[j] + moments.mean[j] ** 2
