"""Corners: units that fire where a few columns are all past a threshold, like a tree's leaf with sloping edges.

They find sharp rules among idle columns. Each path starts from a random row and closes in on it by a few cuts, which
are chosen as in gradient boosting (Friedman, 2001).
"""

import math

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.units import find_corners
from rosenblatt.preprocessing.units.layer import UnitInputs
from rosenblatt.preprocessing.units.sample import UnitSample

_FEWEST_CUTS = 4  # Along a path.
_ROWS_IN_A_CORNER = 256  # Each cut about halves the rows, so a larger sample allows more cuts.
_ROWS_TRIED_PER_KNOT = 16  # The fewest rows that a cut is chosen on.
_COLUMNS_TRIED = 24  # The fewest columns that a cut is chosen among, if there are so many.
_RATE = 0.3  # Boosting's learning rate.
_SLOPE = 0.8  # The most of a column's knots that an edge may reach over, each way.
_LEAST_GAIN = 0.02  # The share of the gain that is spread evenly, so that no column is left out for good.


class CornerSearch:
    """Draws corners. Later ones turn to what the earlier left unexplained, and to the columns that explained most."""

    def __init__(self, sample: UnitSample, rng: "np.random.Generator") -> None:
        self._sample = sample
        self._rng = rng
        knots = sample.knots
        bins = np.zeros(sample.signals.shape, np.uint8)
        middles = np.where(knots[:, 1:] > knots[:, :-1], (knots[:, 1:] + knots[:, :-1]) / 2, np.inf)
        for middle in middles.T:
            bins += (sample.signals > middle[:, np.newaxis]).view(np.uint8)
        self._bins = np.ascontiguousarray(bins.T)
        self._predictions = np.repeat(sample.targets.mean(axis=1, keepdims=True), len(sample.y), axis=1)
        self._gains = np.zeros(len(knots))
        # A rare word or category seldom leaves its mean's bin, and many of those would crowd out the other columns.
        bin_of_mean = (middles < 0).sum(axis=1, keepdims=True, dtype=np.uint8)
        unusual = np.mean(bins != bin_of_mean, axis=1)
        self._variety = np.clip(4 * unusual, 0.01, 1)

    def forget(self) -> None:
        """Go on as if the corners so far had explained nothing, but keep the columns' merit."""
        self._predictions[:] = self._sample.targets.mean(axis=1, keepdims=True)

    @property
    def merit(self) -> Floats:
        """Each column's share of the inputs, going by what its cuts have explained."""
        shares = self._gains / (self._gains.sum() or 1)
        merit = np.sqrt(self._variety * (shares + _LEAST_GAIN / len(shares)))
        return np.asarray(merit / merit.sum())

    def draw(self, count: int, n_rows: int | None = None) -> UnitInputs:
        """Up to `count` more corners, which go by the first `n_rows` of the sample, or by all."""
        sample = self._sample
        rng = self._rng
        n_columns, all_rows = sample.signals.shape
        n_knots = sample.knots.shape[1]
        depth = max(_FEWEST_CUTS, int(np.log2(all_rows / _ROWS_IN_A_CORNER)))
        n_rows = n_rows or all_rows
        n_paths = math.ceil(count / (depth - 1))
        width = min(n_columns, max(_COLUMNS_TRIED, n_columns // 4))
        # The columns with the least of these are a sample weighted by merit (Efraimidis and Spirakis, 2006).
        keys = rng.standard_exponential((n_paths, depth, n_columns)) / self.merit
        anchors = rng.integers(n_rows, size=n_paths)
        cuts = np.full((n_paths, depth, 3), -1)
        outputs = sample.targets[:, anchors].argmax(axis=0)  # A path explains its anchor's class.
        rows_tried = max(_ROWS_TRIED_PER_KNOT * (n_knots - 1), all_rows // 16)
        find_corners(
            self._bins,
            sample.targets,
            self._predictions,
            np.float32(1 if sample.classifies else np.inf),
            _RATE,
            np.column_stack([anchors, outputs]),
            np.argsort(keys)[..., :width].astype(np.uint32),
            rows_tried,
            np.empty(n_rows, np.uint32),
            np.empty((width, n_knots, 2), np.float32),
            cuts,
            self._gains,
        )
        return self._corners_along(cuts, count)

    def _corners_along(self, cuts: Array, count: int) -> UnitInputs:
        """Each path gives a corner of its first cut, one of its first two cuts, and so on."""
        knots = self._sample.knots
        useful = cuts[..., 0] >= 0
        useful[:, 0] &= self._sample.n_knots[cuts[:, 0, 0]] > 2  # One cut of two values is that column again.
        paths, lasts = np.argwhere(useful)[:count].T
        units, depths = np.nonzero(np.arange(cuts.shape[1]) <= lasts[:, np.newaxis])
        sources, below, above = cuts[paths[units], depths].T
        n_knots = self._sample.n_knots[sources]
        # Most corners are sharp, and some slope over many knots, so that those on the same cut still differ.
        soft = _SLOPE * self._rng.random(len(paths))[units] ** 2
        reach = (self._rng.random((2, len(sources))) * soft * n_knots).astype(np.intp)
        lows = knots[sources, np.maximum(below - reach[0], 0)]
        highs = knots[sources, np.minimum(below + 1 + reach[1], n_knots - 1)]
        # A corner gives 1 where every input is at its far end, and falls by 1 across each edge.
        weights = (2 * above - 1) / (highs - lows)
        biases = 1 - np.bincount(units, weights * np.where(above, highs, lows), len(paths))
        return UnitInputs.of(lasts + 1, sources, lows, highs, weights, biases)
