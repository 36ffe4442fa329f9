"""Association units: their outputs, and the search for corners that are worth a unit.

`signals[j, i]` is row i's value in wired column j, standardised. With the rows along the last axis, one wire's
work on many rows runs on vector instructions.
"""

from typing import Any

import numpy as np

from rosenblatt.arrays import Array
from rosenblatt.kernels.simd.compile import compiled, inlined

TILE = 16, 256
"""So many units are computed for so many rows at a time, which fits the processor's nearest cache."""


@compiled
def fire(signals: Array, wiring: Any, floors: Array, tile: Array, outputs: Array) -> None:
    """Fill the last columns of `outputs` with each unit's sum, or its floor if that is more."""
    n_units, n_rows = len(floors), len(outputs)
    first_column = outputs.shape[1] - n_units
    for first_row in range(0, n_rows, TILE[1]):
        length = min(TILE[1], n_rows - first_row)
        for first_unit in range(0, n_units, TILE[0]):
            width = min(TILE[0], n_units - first_unit)
            for u in range(width):
                sums, floor = tile[u, :length], floors[first_unit + u]
                _sum_wires(signals, first_row, wiring, first_unit + u, sums)
                for i in range(length):
                    sums[i] = sums[i] if sums[i] > floor else floor
            for i in range(length):
                row = outputs[first_row + i, first_column + first_unit :]
                # A loop of a known length is unrolled.
                if width == TILE[0]:
                    for u in range(TILE[0]):
                        row[u] = tile[u, i]
                else:
                    for u in range(width):
                        row[u] = tile[u, i]


@inlined
def _sum_wires(signals: Array, first_row: int, wiring: Any, unit: int, sums: Array) -> None:
    """bias + the sum over the unit's wires of weight * clip(signal, low, high), for a run of rows."""
    starts, sources, lows, highs, weights, biases = wiring
    bias = biases[unit]
    for i in range(len(sums)):
        sums[i] = bias
    for wire in range(starts[unit], starts[unit + 1]):
        signal, low, high, weight = signals[sources[wire], first_row:], lows[wire], highs[wire], weights[wire]
        for i in range(len(sums)):
            value = signal[i] if signal[i] > low else low
            sums[i] += weight * (value if value < high else high)


@compiled(reassociate=True)
def measure(signals: Array, wiring: Any, floor: Any, sums: Array, moments: Array) -> None:
    """Each unit's mean and variance over the rows, with its sum held above `floor`."""
    for unit in range(moments.shape[1]):
        _sum_wires(signals, 0, wiring, unit, sums)
        total = squares = np.float32(0)
        pivot = sums[0] if sums[0] > floor else floor
        for i in range(len(sums)):
            value = (sums[i] if sums[i] > floor else floor) - pivot
            total += value
            squares += value * value
        moments[0, unit] = pivot + total / len(sums)
        moments[1, unit] = max(0.0, squares / len(sums) - (total / len(sums)) ** 2)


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
        anchor, output = anchors[path, 0], anchors[path, 1]
        target, guess = targets[output], guesses[output]
        count, i = n_rows, np.uint64(anchor)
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
            cut, is_above = cuts[path, depth], bins[anchor, column] > last
            cut[0], cut[1], cut[2] = column, last, is_above
            gains[column] += gain
            kept, column_bins = np.uint64(0), bins[:, column]
            base, rise = np.float32(rate * below), np.float32(rate * (above - below))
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
        residual, row = target[i] - min(max(guess[i], -limit), limit), bins[i]
        total += residual
        for c in range(np.uint64(len(columns))):
            cell = histograms[c, row[columns[c]]]
            cell[0], cell[1] = cell[0] + residual, cell[1] + np.float32(1)
    for c in range(len(columns)):
        left = count = 0.0
        for b in range(histograms.shape[1]):
            left, count = left + histograms[c, b, 0], count + histograms[c, b, 1]
            if count == len(rows):
                break
            if histograms[c, b, 1]:
                below, above = left / (count + 2), (total - left) / (len(rows) - count + 2)
                gain = left * below + (total - left) * above
                if gain >= best[2]:
                    best = np.int64(columns[c]), b, gain, below, above
    return best[0], best[1], max(0.0, best[2] - total**2 / (len(rows) + 2)), best[3], best[4]
