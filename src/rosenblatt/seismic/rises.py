"""What the neuron sees at each tick: how the energy around it compares with the background before it.

Every feature is a rise in log energy, in units of the background's own scatter, so neither gain nor a
station's spectrum matters. Each comes for the vertical and the horizontals, and as the mean over the bands and
the strongest three neighbouring bands, so that no region's frequencies are learnt by heart.
"""

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import numpy as np

from rosenblatt.arrays import Array

BACKGROUND_TICKS = 64
GAP_TICKS, _RECORD_TICKS, _LATER_TICKS = 2, 128, 32
_BEFORE, _AFTER = _RECORD_TICKS + 8, 48
_TICKS_IN_CACHE = 4096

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
_DIRECTIONS = "vertical", "horizontal"

NAMES = [
    *(f"{group}_{direction}_{bands}" for group in _GROUPS for bands in ("mean", "best") for direction in _DIRECTIONS),
    *(f"{name}_{direction}" for name in ("later_peak", "later_peak_if_held", "scatter") for direction in _DIRECTIONS),
]


def feature_blocks(energies: Array, ticks: range) -> Iterator[Array]:
    """The features of these ticks, as (feature, tick), some thousands of ticks at a time."""
    for start in range(ticks.start, ticks.stop, _TICKS_IN_CACHE):
        yield _features(energies, start, min(ticks.stop, start + _TICKS_IN_CACHE))


def window_features(energies: Array, ticks: range) -> Array:
    """The features of these ticks, as (tick, feature)."""
    return np.hstack(list(feature_blocks(energies, ticks))).T


def _features(energies: Array, start: int, stop: int) -> Array:
    count, absent = stop - start, max(0, _BEFORE - start)
    energy = energies[..., start - _BEFORE + absent : stop + _AFTER]
    if absent or stop + _AFTER > energies.shape[-1]:
        beyond = max(0, stop + _AFTER - energies.shape[-1])
        energy = np.concatenate([energy[..., :1].repeat(absent, -1), energy, energy[..., -1:].repeat(beyond, -1)], -1)

    def at(series: Array, offset: int, length: int = count) -> Array:
        return series[..., _BEFORE + offset : _BEFORE + offset + length]

    def background(series: Array) -> Array:
        """The mean over the ticks before the gap that exist."""
        series = at(series, -GAP_TICKS - BACKGROUND_TICKS, count + BACKGROUND_TICKS - 1).copy()
        series[..., : max(0, GAP_TICKS + BACKGROUND_TICKS - start)] = 0
        return np.asarray(rolling(np.add, series, BACKGROUND_TICKS) * share)

    known = np.minimum(np.arange(start, stop, dtype=np.float32) - GAP_TICKS, BACKGROUND_TICKS)
    share, logs = 1 / known, np.log(energy)
    usual = np.log(background(energy))
    variance = np.maximum(background(logs * logs) - background(logs) ** 2, 0) + 0.1
    # A short background says less, and must not make the start of a record look like an event.
    sharpness = np.sqrt(known / (known + 24) / variance)
    level, total = {}, energy
    for length in (2, 4, 8):
        total = total[..., : -length // 2] + total[..., length // 2 :]
        level[length] = np.log(total * (1 / length))

    def rise(later: Array, earlier: Array) -> Array:
        z = later - earlier
        z *= sharpness
        threes = z[:, 2:] + z[:, 1:-1]
        threes += z[:, :-2]
        return np.stack([z.sum(axis=1) / z.shape[1], threes.max(axis=1) / 3])

    rises = [rise(at(level[length], first), usual) for first, length in _WINDOWS.values()]
    held = np.array(list(accumulate(rises[2:], np.minimum))[1:])
    recent_peak = at(rolling(np.maximum, level[4], _RECORD_TICKS), -_RECORD_TICKS - 4)
    groups = [
        *(values * (0.3 * length**0.5) for values, (_, length) in zip(rises, _WINDOWS.values(), strict=True)),
        *(2 * held),
        2 * rise(at(level[4], 0), recent_peak),
        rise(at(level[2], 0), at(level[4], -4)),
    ]
    later_level = at(rolling(np.maximum, level[4].mean(axis=1), _LATER_TICKS), 6)
    later = (later_level - usual.mean(axis=1)) * sharpness.mean(axis=1)
    extras = later, np.minimum(later, 2 * np.maximum(held[0, 0], 0)), np.log(variance.mean(axis=1)) / 2
    features = np.concatenate([np.reshape(groups, (-1, count)), *extras])
    return np.asarray(features / (1 + np.abs(features) / 4))  # Bounded, so that no one feature can outshout the rest.


def rolling(combine: Callable[[Any, Any], Any], series: Array, length: int) -> Array:
    """`combine` over each `length` ticks in a row, by doubling. Unlike a running sum, it carries no rounding on.

    >>> rolling(np.add, np.arange(6), 4).tolist()
    [6, 10, 14]
    """
    for power in range(length.bit_length() - 1):
        series = combine(series[..., : -(2**power)], series[..., 2**power :])
    return series
