"""Drawing units of two kinds, to suit a sample of the rows.

A corner fires where a few columns are all past a threshold, like a leaf of a tree but with sloping edges. A hinge
rises from zero on one side of a random plane through a few columns. Corners find sharp rules among idle columns,
and hinges follow smooth curves.
"""

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.kernels.units import find_corners, measure
from rosenblatt.units.layer import Units, Wiring
from rosenblatt.units.sample import N_KNOTS, Sample

_DEPTH = 5
_ROWS_TRIED, _COLUMNS_TRIED = 256, 12
_RATE = 0.5
_SLOPE = 0.5  # The share of a column's knots that an edge may reach over, each way.
_FAN_INS = 2, 4, 8, 16, 3, 32
_OUTWEIGH = 4


def draw_corners(sample: Sample, count: int, rng: np.random.Generator) -> tuple[Wiring, Floats]:
    """Up to `count` corners, and how much each column deserves a wire, going by what its cuts explained."""
    (n_columns, n_rows), knots, depth = sample.signals.shape, sample.knots, _DEPTH
    n_paths = max(16, -(-count // (depth - 1)))
    bins = np.zeros((n_columns, n_rows), np.uint8)
    for middle in np.where(knots[:, 1:] > knots[:, :-1], (knots[:, 1:] + knots[:, :-1]) / 2, np.inf).T:
        bins += sample.signals > middle[:, np.newaxis]
    width = min(n_columns, max(_COLUMNS_TRIED, n_columns // 4))
    decks = rng.permuted(np.tile(np.arange(n_columns, dtype=np.uint32), (8, 1)), axis=1).ravel()
    columns = decks.take(np.arange(n_paths * depth * width), mode="wrap").reshape(n_paths, depth, width)
    cuts, gains = np.full((n_paths, depth, 3), -1), np.zeros(n_columns)
    anchors = rng.integers(n_rows, size=n_paths)
    guesses = np.repeat(sample.targets.mean(axis=1, keepdims=True), n_rows, axis=1)
    find_corners(
        np.ascontiguousarray(bins.T),
        sample.targets,
        guesses,
        np.float32(1 if sample.classifies else np.inf),
        _RATE,
        np.column_stack([anchors, sample.targets[:, anchors].argmax(axis=0)]),
        columns,
        max(_ROWS_TRIED, n_rows // 8),
        np.empty(n_rows, np.uint32),
        np.empty((width, N_KNOTS, 2), np.float32),
        cuts,
        gains,
    )
    merit = np.sqrt(gains / (gains.sum() or 1) + 0.02 / n_columns)
    return _corners_along(sample, cuts, count, rng), merit / merit.sum()


def _corners_along(sample: Sample, cuts: Array, count: int, rng: np.random.Generator) -> Wiring:
    """Each path gives a corner of its first cut, one of its first two cuts, and so on."""
    useful = cuts[..., 0] >= 0
    useful[:, 0] &= sample.n_knots[cuts[:, 0, 0]] > 2  # One cut of a two-valued column is that column again.
    paths, lasts = (places[:count] for places in np.nonzero(useful))
    owners, depths = np.nonzero(np.arange(cuts.shape[1]) <= lasts[:, np.newaxis])
    sources, below, above = cuts[paths[owners], depths].T
    n_knots = sample.n_knots[sources]
    # Each edge slopes over a random number of knots, so that corners on the same cut still differ.
    reach = (rng.random((2, len(sources))) * _SLOPE * n_knots).astype(np.intp)
    lows = sample.knots[sources, np.maximum(below - reach[0], 0)]
    highs = sample.knots[sources, np.minimum(below + 1 + reach[1], n_knots - 1)]
    weights = (2 * above - 1) / (highs - lows)
    biases = 1 - np.bincount(owners, weights * np.where(above, highs, lows), len(paths))
    return Wiring.of(lasts + 1, sources, lows, highs, weights, biases)


def draw_hinges(sample: Sample, count: int, merit: Floats, rng: np.random.Generator) -> Wiring:
    """Each is placed by the mean and spread of its sum, never by one row, and fires on the smaller side."""
    fan_ins = np.minimum(np.resize(_FAN_INS, count), 2 * len(merit))
    deck = np.repeat(np.arange(len(merit)), np.ceil(merit * 1024).astype(np.intp))
    sources = deck[rng.integers(len(deck), size=fan_ins.sum())]
    weights = rng.standard_normal(len(sources), np.float32)
    lows, highs = sample.knots[sources, 0], sample.knots[sources, -1]
    planes = Wiring.of(fan_ins, sources, lows, highs, weights, np.zeros(count))
    mean, spread = _moments(sample, planes, -np.inf)
    return planes.scaled(1 / spread, mean + 0.7 * spread * np.abs(rng.standard_normal(count)))


def finish(sample: Sample, wiring: Wiring, n_features: int, prescaled: Array | None) -> Units:
    """Centre the units and scale them, so that together they outweigh their columns by the same factor always."""
    mean, spread = _moments(sample, wiring, 0)
    gains = np.where(spread > 1e-4, spread, np.inf) ** -0.5
    variances = np.ones(len(sample.columns))
    if prescaled is not None:
        variances = np.where(prescaled[sample.columns], sample.scales**2, 1)
    gains *= np.sqrt(_OUTWEIGH * variances.sum() / (np.sum((gains * spread) ** 2) or 1))
    wiring = wiring.scaled(gains, mean)
    return Units(n_features, sample.columns, sample.centres, sample.scales, wiring, -mean * gains, sample.needs_float64)


def _moments(sample: Sample, wiring: Wiring, floor: float) -> tuple[Floats, Floats]:
    moments = np.empty((2, len(wiring.biases)))
    sums = np.empty(min(1024, len(sample.y)), np.float32)
    measure(sample.signals, tuple(wiring), np.float32(floor), sums, moments)
    return moments[0], np.sqrt(moments[1]) + 1e-6
