"""Association units: their outputs, and the search for corners that are worth a unit.

`signals[j, i]` is row i's value in wired column j, standardised. With the rows along the last axis, one wire's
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
def fire(signals: Array, wiring: Any, floors: Array, room: Array, outputs: Array) -> None:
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
                _fire_unit(run, length, wiring, first_unit + u, floors[first_unit + u], sums[u])
            in_squares = length - length % LANES if width == LANES else 0
            for i in range(0, in_squares, LANES):
                _turn_square(sums, i, outputs, first_row + i, column)
            for i in range(in_squares, length):
                for u in range(width):
                    outputs[first_row + i, column + u] = sums[u, i]


@inlined
def _fire_unit(run: Array, count: int, wiring: Any, unit: int, floor: Any, sums: Array) -> None:
    """max(floor, bias + the sum over the unit's wires of weight * clip(signal, low, high)), for a run of rows."""
    starts, sources, lows, highs, weights, biases = wiring
    bias = biases[unit]
    for i in range(RUN):
        sums[i] = bias
    for wire in range(np.uint64(starts[unit]), np.uint64(starts[unit + 1])):
        _add_wire(sums, run[np.uint64(sources[wire])], count, lows[wire], highs[wire], weights[wire])
    for i in range(RUN):
        sums[i] = sums[i] if sums[i] > floor else floor


@compiled_as(dense=tiles.add_wire)
def _add_wire(sums: Array, signal: Array, count: int, low: Any, high: Any, weight: Any) -> None:
    sums[:count] += weight * np.fmin(np.fmax(signal[:count], low), high)


@compiled_as(dense=tiles.turn_square)
def _turn_square(sums: Array, first: int, outputs: Array, row: int, column: int) -> None:
    outputs[row : row + LANES, column : column + LANES] = sums[:, first : first + LANES].T


@compiled
def find_corners(
    bins: Array,
    targets: Array,
    guesses: Array,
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

    `anchors[path]` is that row, and which row of `targets` and `guesses` to go by. `cuts[path, depth]` gets the
    column, the last bin below the cut, and whether the row lies above it. A cut is chosen among
    `columns[path, depth]`, on up to `n_tried` rows, and then moves the guesses on its two sides by `rate` of the way.
    `bins` is (rows, columns), and only its first `len(rows)` rows are used.
    """
    n_rows = len(rows)
    for path in range(len(cuts)):
        anchor = anchors[path, 0]
        output = anchors[path, 1]
        target = targets[output]
        guess = guesses[output]
        count = n_rows
        i = np.uint64(anchor)
        for place in range(n_rows):  # Each path starts elsewhere, and so tries other rows.
            rows[place] = i
            i = i + np.uint64(1) if i + np.uint64(1) < n_rows else np.uint64(0)
        for depth in range(cuts.shape[1]):
            tried = rows[: min(n_tried, max(count // 2, min(count, 8)))]
            column, last, gain, below, above = _best_cut(
                bins, target, guess, limit, tried, columns[path, depth], histograms
            )
            if column < 0:
                break
            cut = cuts[path, depth]
            is_above = bins[anchor, column] > last
            cut[0] = column
            cut[1] = last
            cut[2] = is_above
            gains[column] += gain
            kept = np.uint64(0)
            column_bins = bins[:, column]
            base = np.float32(rate * below)
            rise = np.float32(rate * (above - below))
            for i in rows[:count]:
                side = np.uint8(column_bins[i] > last)
                guess[i] += base + np.float32(side) * rise
                rows[kept] = i
                kept += side ^ np.uint64(not is_above)
            count = int(np.int64(kept))


@inlined
def _best_cut(
    bins: Array, target: Array, guess: Array, limit: Any, rows: Array, columns: Array, histograms: Array
) -> Any:
    """The column and bin whose two sides differ most in their mean residuals, the gain, and those two means.

    Each mean counts two imaginary rows with no residual, so that a side of few rows seldom wins by chance.
    """
    best: Any = -1, 0, 0.0, 0.0, 0.0
    total = 0.0
    for c in range(len(columns)):
        for b in range(histograms.shape[1]):
            histograms[c, b, 0] = histograms[c, b, 1] = 0
    for i in rows:
        # A guess that is beyond the limit has nothing left to explain.
        residual = target[i] - min(max(guess[i], -limit), limit)
        row = bins[i]
        total += residual
        for c in range(np.uint64(len(columns))):
            cell = histograms[c, row[columns[c]]]
            cell[0], cell[1] = cell[0] + residual, cell[1] + np.float32(1)
    for c in range(len(columns)):
        left = count = 0.0
        for b in range(histograms.shape[1]):
            left = left + histograms[c, b, 0]
            count = count + histograms[c, b, 1]
            if count == len(rows):
                break
            if histograms[c, b, 1]:
                below = left / (count + 2)
                above = (total - left) / (len(rows) - count + 2)
                gain = left * below + (total - left) * above
                if gain >= best[2]:
                    best = np.int64(columns[c]), b, gain, below, above
    return best[0], best[1], max(0.0, best[2] - total**2 / (len(rows) + 2)), best[3], best[4]
