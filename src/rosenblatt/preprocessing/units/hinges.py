"""Hinges: units that rise from zero on one side of a random plane through a few columns. They follow smooth curves."""

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.preprocessing.units.layer import Wiring
from rosenblatt.preprocessing.units.sample import Sample

_FAN_INS = 2, 4, 8, 16, 3, 24
_MOST_CUT = 0.35  # The share of a column's knots that a wire may leave out at each end.
_OFF_CENTRE = 0.7  # How far a plane typically lies from the mean, in standard deviations.


def draw_hinges(sample: Sample, count: int, merit: Floats, rng: "np.random.Generator") -> Wiring:
    """Each column gets about its `merit` of the wires.

    A hinge is placed by the mean and spread of its sum, never by one row. It faces away from the mean, since hinges
    that fired on most rows would be much alike, and the perceptron would be slow to tell them apart.
    """
    fan_ins = np.minimum(np.resize(_FAN_INS, count), len(merit) + 3)
    deck = np.repeat(np.arange(len(merit)), np.ceil(merit * 1024).astype(np.intp))
    sources = deck[rng.integers(len(deck), size=fan_ins.sum())]
    weights = rng.standard_normal(len(sources), np.float32)
    # Half of the hinges see only the middle of each column, so that they do not spend themselves on a long tail.
    n_knots = sample.n_knots[sources]
    cut = (np.repeat(rng.uniform(-_MOST_CUT, _MOST_CUT, count).clip(0), fan_ins) * (n_knots - 1)).astype(np.intp)
    lows = sample.knots[sources, cut]
    highs = sample.knots[sources, n_knots - 1 - cut]
    planes = Wiring.of(fan_ins, sources, lows, highs, weights / (highs - lows), np.zeros(count))
    mean, spread = planes.moments(sample.signals, -np.inf)
    return planes.scaled(1 / spread, mean + _OFF_CENTRE * spread * np.abs(rng.standard_normal(count)))
