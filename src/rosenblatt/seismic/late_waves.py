"""An S that swells too slowly to make a step, as at tens of kilometres.

Each clear step is taken for a P, and the onset of the horizontals' peak in the next 20 s for its S. The neuron judges
whether they are.
"""

import numpy as np

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.seismic.energies import TICKS_A_SECOND, Stretch
from rosenblatt.seismic.power import Power
from rosenblatt.seismic.rises import bounded

NAMES = ["late_s_here", "late_s_gain", "late_s_nearby"]

_SOONEST = TICKS_A_SECOND
_LATEST = 20 * TICKS_A_SECOND
_LEAST_GAIN = 0.7
# Within so many ticks, a candidate is at the onset, or near it.
_HERE = 1
_NEARBY = 8


def late_waves(stretch: Stretch, ticks: Integers) -> tuple[Integers, Array]:
    """The ticks of the onsets that follow these steps, in order, and how far the log energy rises at each."""
    windows = stretch.energies[1].take(ticks[:, np.newaxis] + np.arange(_LATEST), axis=-1, mode="clip")
    energies = windows.sum(axis=0, dtype=np.float64)
    power = Power(energies / energies.mean(axis=1, keepdims=True))
    start = np.ones((len(ticks), 1), np.int64)
    peak = power.peak(start + 1, _LATEST - 1, 2)
    onset = power.onset(start, peak + 1, _SOONEST - 1)
    gains = (power.level(onset, peak + 1) - power.level(start, onset))[:, 0]
    found = (gains > _LEAST_GAIN) & (peak > onset)[:, 0]
    onsets, first = np.unique((ticks + onset[:, 0])[found], return_index=True)
    return onsets, gains[found][first]


def distances(ticks: Integers, others: Integers) -> tuple[Array, Integers]:
    """How far each tick lies from the nearest of some others, which are in order, and which one that is."""
    nearest = np.searchsorted((others[:-1] + others[1:]) / 2, ticks)
    return np.abs(np.append(others, np.inf)[nearest] - ticks), nearest


def late_features(ticks: Integers, onsets: Integers, gains: Array) -> Array:
    """A row of features (`NAMES`) for each candidate's tick."""
    apart, nearest = distances(ticks, onsets)
    here = apart <= _HERE
    gain = bounded(np.append(gains, 0)[nearest])
    return np.column_stack([2 * here, gain * here, 2 * (~here & (apart <= _NEARBY))]).astype(np.float32)
