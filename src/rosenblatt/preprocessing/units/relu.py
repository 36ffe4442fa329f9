"""Random ReLU features: units that rise from zero on one side of a plane through a few columns.

They follow smooth curves (Rahimi and Recht, 2008).
"""

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.preprocessing.units.layer import UnitInputs
from rosenblatt.preprocessing.units.sample import UnitSample

_FAN_IN = 8  # Inputs to a unit. They are drawn with replacement, so a narrow table needs fewer.
_OFF_CENTRE = 0.7  # How far a plane typically lies from the mean, in standard deviations.


def draw_relu_features(sample: UnitSample, count: int, merit: Floats, rng: "np.random.Generator") -> UnitInputs:
    """`count` ReLU features, of whose inputs each column gets about its `merit`.

    A plane is placed by the mean and spread of its sum, never by one row. It faces away from the mean, since units
    that fired on most rows would be much alike, and the perceptron would be slow to tell them apart.
    """
    fan_ins = np.full(count, min(_FAN_IN, len(merit) + 3))
    lottery = np.repeat(np.arange(len(merit)), np.ceil(merit * 1024).astype(np.intp))
    sources = lottery[rng.integers(len(lottery), size=fan_ins.sum())]
    weights = rng.standard_normal(len(sources), np.float32)
    lows = sample.knots[sources, 0]
    highs = sample.knots[sources, -1]
    planes = UnitInputs.of(fan_ins, sources, lows, highs, weights / (highs - lows), np.zeros(count))
    mean, spread = planes.moments(sample.signals, -np.inf)
    return planes.scaled(1 / spread, mean + _OFF_CENTRE * spread * np.abs(rng.standard_normal(count)))
