"""Association units: their outputs, and the search for corners that are worth a unit.

`signals[j, i]` is row i's value in the units' column j, standardised. With the rows along the last axis, one input's
work on many rows runs on vector instructions.
"""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.kernels.operations import LANES
from rosenblatt.kernels.simd import tiles
from rosenblatt.kernels.simd.compile import compiled, compiled_as, inlined

RUN = 128
"""`LANES` units are computed for so many rows at a time, which fits the processor's nearest cache."""


@compiled
def fire(signals: Array, inputs: Any, floors: Array, room: Array, outputs: Array) -> None:
    """Fill the last columns of `outputs` with each unit's sum, or its floor if that is more.

    `room` has `RUN` columns, and a row for each of `LANES` units' sums and for each signal.
    """
    n_units = len(floors)
    n_rows = len(outputs)
    sums = room[:LANES]
    run = room[LANES:]
    for first_row in range(0, n_rows, RUN):
        length = min(RUN, n_rows - first_row)
        for j in range(len(run)):  # In `room` they are aligned, and so load faster.
            signal = signals[j, first_row:]
            for i in range(length):
                run[j, i] = signal[i]
        for first_unit in range(0, n_units, LANES):
            width = min(LANES, n_units - first_unit)
            column = outputs.shape[1] - n_units + first_unit
            for u in range(width):
                _fire_unit(run, length, inputs, first_unit + u, floors[first_unit + u], sums[u])
            in_squares = length - length % LANES if width == LANES else 0
            for i in range(0, in_squares, LANES):
                _transpose_square(sums, i, outputs, first_row + i, column)
            for i in range(in_squares, length):
                for u in range(width):
                    outputs[first_row + i, column + u] = sums[u, i]


@inlined
def _fire_unit(run: Array, count: int, inputs: Any, unit: int, floor: Any, sums: Array) -> None:
    """max(floor, bias + the sum over the unit's inputs of weight * clip(signal, low, high)), for a run of rows."""
    starts, sources, lows, highs, weights, biases = inputs
    bias = biases[unit]
    for i in range(RUN):
        sums[i] = bias
    for k in range(np.uint64(starts[unit]), np.uint64(starts[unit + 1])):
        _add_input(sums, run[np.uint64(sources[k])], count, lows[k], highs[k], weights[k])
    for i in range(RUN):
        sums[i] = sums[i] if sums[i] > floor else floor


@compiled_as(dense=tiles.add_input)
def _add_input(sums: Array, signal: Array, count: int, low: Any, high: Any, weight: Any) -> None:
    sums[:count] += weight * np.fmin(np.fmax(signal[:count], low), high)


@compiled_as(dense=tiles.transpose_square)
def _transpose_square(sums: Array, first: int, outputs: Array, row: int, column: int) -> None:
    outputs[row : row + LANES, column : column + LANES] = sums[:, first : first + LANES].T


@compiled
def find_corners(
    bins: Array,
    targets: Array,
    predictions: Array,
    limit: Any,
    rate: float,
    anchors: Array,
    columns: Array,
    n_tried: int,
    rows: Array,
    histograms: Array,
    cuts: Array,
    gains: Array,
) -> None:
    """Close in on one row after another by a few cuts, each the one that best explains what is not yet explained.

    This is gradient boosting on histograms, with one branch of each tree.
    `anchors[path]` is that row, and which row of `targets` and `predictions` to go by. `cuts[path, depth]` gets the
    column, the last bin below the cut, and whether the row lies above it. A cut is chosen among
    `columns[path, depth]`, on up to `n_tried` rows, and then moves each side's predictions by `rate` of the way.
    `bins` is (rows, columns), and only its first `len(rows)` rows are used.
    """
    n_rows = len(rows)
    for path in range(len(cuts)):
        anchor = anchors[path, 0]
        output = anchors[path, 1]
        target = targets[output]
        prediction = predictions[output]
        count = n_rows
        i = np.uint64(anchor)
        for place in range(n_rows):  # Each path starts elsewhere, and so tries other rows.
            rows[place] = i
            i = i + np.uint64(1) if i + np.uint64(1) < n_rows else np.uint64(0)
        for depth in range(cuts.shape[1]):
            tried = rows[: min(n_tried, max(count // 2, min(count, 8)))]
            column, last, gain, below, above = _best_cut(
                bins, target, prediction, limit, tried, columns[path, depth], histograms
            )
            if column < 0:
                break
            cut = cuts[path, depth]
            is_above = bins[anchor, column] > last
            cut[0] = column
            cut[1] = last
            cut[2] = is_above
            gains[column] += gain
            n_kept = np.uint64(0)
            column_bins = bins[:, column]
            base = np.float32(rate * below)
            rise = np.float32(rate * (above - below))
            for i in rows[:count]:  # Keep the rows on the anchor's side. A branch here could not be predicted.
                side = np.uint8(column_bins[i] > last)
                prediction[i] += base + np.float32(side) * rise
                rows[n_kept] = i
                n_kept += side ^ np.uint64(not is_above)
            count = int(np.int64(n_kept))


@inlined
def _best_cut(
    bins: Array, target: Array, prediction: Array, limit: Any, rows: Array, columns: Array, histograms: Array
) -> Any:
    """The column and bin whose two sides differ most in their mean residuals, the gain, and those two means.

    Each mean counts two imaginary rows with no residual, so that a side of few rows seldom wins by chance.
    """
    best_column: Any = -1
    best_bin = 0
    best_gain = 0.0
    best_below = 0.0
    best_above = 0.0
    total = 0.0
    for c in range(len(columns)):
        for b in range(histograms.shape[1]):
            histograms[c, b, 0] = histograms[c, b, 1] = 0
    for i in rows:
        # A prediction that is beyond the limit has nothing left to explain.
        residual = target[i] - min(max(prediction[i], -limit), limit)
        row = bins[i]
        total += residual
        for c in range(np.uint64(len(columns))):
            cell = histograms[c, row[columns[c]]]
            # Both are read before either is written, so the two additions become one vector instruction.
            residuals = cell[0] + residual
            n_in_bin = cell[1] + np.float32(1)
            cell[0] = residuals
            cell[1] = n_in_bin
    for c in range(len(columns)):
        left = 0.0
        count = 0.0
        for b in range(histograms.shape[1]):
            left = left + histograms[c, b, 0]
            count = count + histograms[c, b, 1]
            if count == len(rows):
                break
            if histograms[c, b, 1]:
                below = left / (count + 2)
                above = (total - left) / (len(rows) - count + 2)
                gain = left * below + (total - left) * above
                if gain >= best_gain:
                    best_column = np.int64(columns[c])
                    best_bin = b
                    best_gain = gain
                    best_below = below
                    best_above = above
    gain_without_a_cut = total**2 / (len(rows) + 2)
    return best_column, best_bin, max(0.0, best_gain - gain_without_a_cut), best_below, best_above
