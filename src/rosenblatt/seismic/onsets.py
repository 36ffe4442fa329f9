"""Measuring arrivals on the samples: when each begins, how large it is, and when its coda ends."""

from collections.abc import Sequence

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.seismic.energies import FEWEST_BEFORE, TICK, TICKS_A_SECOND, Component, Stretch, bands_at
from rosenblatt.seismic.power import Power
from rosenblatt.seismic.rises import BACKGROUND_TICKS, GAP_TICKS, rolling
from rosenblatt.seismic.segments import Segment, filtered

DECIBEL = np.log(10) / 10
"""In natural logarithms of energy."""
LONGEST_CODA = 120 * TICKS_A_SECOND
S_WAVE_TICKS = 15 * TICKS_A_SECOND

_SHORTEST_CODA = 5 * TICKS_A_SECOND
# A coda has ended once it is this near the background, or this far below its peak.
_QUIET = 2 * DECIBEL
_DECAYED = 30 * DECIBEL
# The seconds over which the noise before an arrival, its signal and its peak are measured.
_NOISE_S = 2
_SIGNAL_S = 1
_PEAK_S = 2
# A peak is the loudest span of this length.
_SWING_S = 0.2


def onset_times(
    segments: Sequence[Segment], times: Integers, gains: Array, edges: tuple[float, ...], search: tuple[int, int]
) -> Integers:
    """Where the samples near each time best split into quiet and loud (Maeda's AIC).

    `gains` is (time, band): only the bands that rose most are listened to. `search` is in ticks before and after.
    """
    rate = segments[0].rate_hz
    logs = np.log(gains)
    most = logs.max(axis=1, keepdims=True)
    risen = logs >= np.minimum(most / 2, most)
    lowest = risen.argmax(axis=1)
    highest = risen.shape[1] - 1 - risen[:, ::-1].argmax(axis=1)
    settling = round((FEWEST_BEFORE - search[0]) * rate / TICKS_A_SECOND)
    length = round(sum(search) * rate / TICKS_A_SECOND)
    firsts = [segment.places(times - search[0] * TICK) for segment in segments]
    windows = np.stack(
        [segment.windows(at - settling, settling + length) for segment, at in zip(segments, firsts, strict=True)]
    )
    bands = bands_at(rate, edges)
    squares = np.empty((len(times), length))
    for low, high in set(zip(lowest.tolist(), highest.tolist(), strict=True)):
        alike = (lowest == low) & (highest == high)
        power = filtered(windows[:, alike], rate, bands[low][0], bands[high][1])[..., settling:] ** 2
        squares[alike] = (power / (power.mean(axis=-1, keepdims=True) + 1e-300)).mean(axis=0)
    counts = np.arange(1, length)
    before = np.cumsum(squares, axis=1)[:, :-1] / counts
    after = np.cumsum(squares[:, ::-1], axis=1)[:, -2::-1] / counts[::-1]
    criterion = counts * np.log(before + 1e-12) + counts[::-1] * np.log(after + 1e-12)
    plausible = (after > before) & (counts > len(counts) / 5) & (counts < len(counts) * 0.9)
    places = firsts[0] + 1 + np.where(plausible, criterion, np.inf).argmin(axis=1)
    return np.where(plausible.any(axis=1), [segments[0].time(place) for place in places.tolist()], times)


def swelling_onset(segments: Sequence[Segment], time: int, start: int, stop: int, edges: tuple[float, ...]) -> int:
    """Where the samples from `start` begin to swell to their peak, which lies between `time` and `stop`."""
    rate = segments[0].rate_hz
    settling = round(_NOISE_S * rate)
    first, arrival, last = segments[0].places(np.array([start, time, stop])).tolist()
    windows = [segment.windows(segment.places(start) - settling, settling + last - first) for segment in segments]
    squares = filtered(np.stack(windows), rate, edges[0], bands_at(rate, edges)[-1][1])[:, settling:] ** 2
    power = Power((squares / (squares.mean(axis=1, keepdims=True) + 1e-300)).sum(axis=0, keepdims=True))
    zero = np.zeros((1, 1), np.int64)
    peak = power.peak(zero + arrival - first, last - arrival, round(_SWING_S * rate))
    onset = power.onset(zero, peak + round(_SWING_S * rate / 2), (arrival - first) // 3)
    return segments[0].time(first + onset.item())


def sizes(components: Sequence[Component], times: Integers, until: Integers) -> tuple[Floats, Floats]:
    """Each arrival's peak amplitude above 1 Hz, up to the time `until`, and its signal-to-noise ratio in dB."""
    rate = components[0].segment.rate_hz
    settling = round(rate)
    noise = round(rate * _NOISE_S)
    signal = round(rate * _SIGNAL_S)
    peak = round(rate * _PEAK_S)
    preamble = settling + noise
    windows = np.stack(
        [
            component.segment.windows(component.segment.places(times) - preamble, preamble + peak)
            for component in components
        ]
    )
    squares = filtered(windows, rate, 1)[..., settling:] ** 2
    before = squares[..., :noise]
    after = squares[..., noise:]
    ratios = after[..., :signal].mean(axis=(0, 2)) / (before.mean(axis=(0, 2)) + 1e-300)
    within = np.arange(peak) <= (until - times)[:, np.newaxis].clip(TICK) * (rate / (TICK * TICKS_A_SECOND))
    return np.sqrt((after.max(axis=0) * within).max(axis=1)), 10 * np.log10(ratios + 1e-300)


def over_background(stretch: Stretch, tick: int, first: int, stop: int) -> Array:
    """Some ticks' energies, over their mean in the 16 s before `tick`."""
    gap = tick - GAP_TICKS
    usual = stretch.energies[..., max(0, gap - BACKGROUND_TICKS) : gap].mean(axis=-1, keepdims=True)
    return np.asarray(stretch.energies[..., first:stop] / usual)


def levels(ratios: Array) -> Array:
    """The mean log energy of the second that starts at each tick."""
    return np.asarray(np.log(rolling(np.add, ratios, TICKS_A_SECOND) / TICKS_A_SECOND).mean(axis=(0, 1)))


def coda_ticks(level: Array) -> int:
    """How long an earthquake lasts, from its levels over the background."""
    decayed = level < np.maximum.accumulate(level) - _DECAYED
    decayed[:S_WAVE_TICKS] = False
    ended = rolling(np.logical_and, (level < _QUIET) | decayed, TICKS_A_SECOND)
    ended[:_SHORTEST_CODA] = False
    return int(ended.argmax()) if ended.any() else len(level) + TICKS_A_SECOND - 1
