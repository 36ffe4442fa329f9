"""How the energy around a tick compares with the background before it.

Every feature is a rise in log energy, in units of the background's own scatter, so neither gain nor a
station's spectrum matters. Each comes for the vertical and the horizontals, and as the mean over the bands and
the strongest three neighbouring bands, so that no region's frequencies are learnt by heart.
"""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Integers

BACKGROUND_TICKS = 64
GAP_TICKS = 2
_RECORD_TICKS = 128
_LATER_TICKS = 32
_BEFORE = _RECORD_TICKS + 8
_AFTER = 48
TICKS_IN_CACHE = 8192

# The first tick and the length of each window, counted from the onset.
_WINDOWS = {
    "before_1.5s": (-6, 4),
    "before_0.5s": (-2, 2),
    "0_0.5s": (0, 2),
    "0.5_1s": (2, 2),
    "1_2s": (4, 4),
    "2_4s": (8, 8),
}
_GROUPS = [*(f"rise_{name}" for name in _WINDOWS), "held_1s", "held_2s", "held_4s", "over_recent_peak", "jump"]
DIRECTIONS = "vertical", "horizontal"

NAMES = [
    *(f"{group}_{direction}_{bands}" for group in _GROUPS for bands in ("mean", "best") for direction in DIRECTIONS),
    *(f"{name}_{direction}" for name in ("later_peak", "later_peak_if_held", "scatter") for direction in DIRECTIONS),
]


def rise_features(energies: Array, ticks: Integers) -> Array:
    """The features of these ticks, as (tick, feature). They are worked out some thousands of ticks at a time."""
    blocks = np.split(ticks, np.flatnonzero(np.diff(ticks // TICKS_IN_CACHE)) + 1) if len(ticks) else ()
    return np.hstack([np.empty((len(NAMES), 0), np.float32), *(_features(energies, block) for block in blocks)]).T


def bounded(features: Array) -> Array:
    """Squeezed to between -4 and 4, so that no one feature can outshout the rest."""
    return np.asarray(features / (1 + np.abs(features) / 4))


def _features(energies: Array, ticks: Integers) -> Array:
    start = int(ticks[0])
    stop = int(ticks[-1]) + 1
    count = len(ticks)
    absent = max(0, _BEFORE - start)
    energy = energies[..., start - _BEFORE + absent : stop + _AFTER]
    if absent or stop + _AFTER > energies.shape[-1]:
        beyond = max(0, stop + _AFTER - energies.shape[-1])
        energy = np.concatenate([energy[..., :1].repeat(absent, -1), energy, energy[..., -1:].repeat(beyond, -1)], -1)

    def at(series: Array, offset: int) -> Array:
        first = _BEFORE + offset
        return series[..., first : first + count] if count == stop - start else series.take(ticks - start + first, -1)

    def background(series: Array) -> Array:
        """The mean over the ticks before the gap that exist."""
        if absent:
            series = series.copy()
            series[..., :absent] = 0
        return np.asarray(at(rolling(np.add, series, BACKGROUND_TICKS), -GAP_TICKS - BACKGROUND_TICKS) * share)

    known = np.minimum(ticks - GAP_TICKS, BACKGROUND_TICKS).astype(np.float32)
    share = 1 / known
    logs = np.log(energy)
    usual = np.log(background(energy))
    variance = np.maximum(background(logs * logs) - background(logs) ** 2, 0) + 0.1
    # A short background says less, and must not make the start of a record look like an event.
    sharpness = np.sqrt(known / (known + 24) / variance)
    level = window_means(energy, 8)

    def rise(later: Array, earlier: Array) -> Array:
        z = later - earlier
        z *= sharpness
        threes = z[:, 2:] + z[:, 1:-1]
        threes += z[:, :-2]
        return np.stack([z.sum(axis=1) / z.shape[1], threes.max(axis=1) / 3])

    rises = [rise(np.log(at(level[length], first)), usual) for first, length in _WINDOWS.values()]
    held = np.array(list(accumulate(rises[2:], np.minimum))[1:])
    seconds = np.log(level[4])
    recent_peak = at(rolling(np.maximum, seconds, _RECORD_TICKS), -_RECORD_TICKS - 4)
    groups = [
        *(values * (0.3 * length**0.5) for values, (_, length) in zip(rises, _WINDOWS.values(), strict=True)),
        *(2 * held),
        2 * rise(at(seconds, 0), recent_peak),
        rise(np.log(at(level[2], 0)), at(seconds, -4)),
    ]
    later_level = at(rolling(np.maximum, seconds.mean(axis=1), _LATER_TICKS), 6)
    later = (later_level - usual.mean(axis=1)) * sharpness.mean(axis=1)
    extras = later, np.minimum(later, 2 * np.maximum(held[0, 0], 0)), np.log(variance.mean(axis=1)) / 2
    return bounded(np.concatenate([np.reshape(groups, (-1, count)), *extras]))


def window_means(series: Array, longest: int) -> dict[int, Array]:
    """The means over 2, 4, 8 and more ticks from each one on."""
    means = {}
    for length in (2**power for power in range(1, longest.bit_length())):
        series = means[length] = (series[..., : -length // 2] + series[..., length // 2 :]) * 0.5
    return means


def rolling(combine: Callable[[Any, Any], Any], series: Array, length: int) -> Array:
    """`combine` over each `length` ticks in a row, by doubling. Unlike a running sum, it carries no rounding on.

    >>> rolling(np.add, np.arange(6), 4).tolist()
    [6, 10, 14]
    """
    for power in range(length.bit_length() - 1):
        series = combine(series[..., : -(2**power)], series[..., 2**power :])
    return series
