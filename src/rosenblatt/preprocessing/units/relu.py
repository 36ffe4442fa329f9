"""Random ReLU features: units that rise from zero on one side of a plane through a few columns.

They follow smooth curves (Rahimi and Recht, 2008).
"""

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.preprocessing.units.layer import Wiring
from rosenblatt.preprocessing.units.sample import Sample

_FAN_INS = 2, 4, 8, 16, 3, 24  # The units take these numbers of inputs in turn.
_MOST_CUT = 0.35  # The share of a column's knots that an input may leave out at each end.
_OFF_CENTRE = 0.7  # How far a plane typically lies from the mean, in standard deviations.


def draw_relu_features(sample: Sample, count: int, merit: Floats, rng: "np.random.Generator") -> Wiring:
    """`count` ReLU features, of whose inputs each column gets about its `merit`.

    A plane is placed by the mean and spread of its sum, never by one row. It faces away from the mean, since units
    that fired on most rows would be much alike, and the perceptron would be slow to tell them apart.
    """
    fan_ins = np.minimum(np.resize(_FAN_INS, count), len(merit) + 3)
    lottery = np.repeat(np.arange(len(merit)), np.ceil(merit * 1024).astype(np.intp))
    sources = lottery[rng.integers(len(lottery), size=fan_ins.sum())]
    weights = rng.standard_normal(len(sources), np.float32)
    # Half of the units see only the middle of each column, so that they do not spend themselves on a long tail.
    n_knots = sample.n_knots[sources]
    shares_cut = rng.uniform(-_MOST_CUT, _MOST_CUT, count).clip(0)
    cut = (np.repeat(shares_cut, fan_ins) * (n_knots - 1)).astype(np.intp)
    lows = sample.knots[sources, cut]
    highs = sample.knots[sources, n_knots - 1 - cut]
    planes = Wiring.of(fan_ins, sources, lows, highs, weights / (highs - lows), np.zeros(count))
    mean, spread = planes.moments(sample.signals, -np.inf)
    return planes.scaled(1 / spread, mean + _OFF_CENTRE * spread * np.abs(rng.standard_normal(count)))
