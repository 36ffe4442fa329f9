"""A P and an S so close together that ticks cannot part them, as at a few kilometres. The samples can.

Each clear step is taken for a P, and the sharpest rise before the horizontals' next peak for its S. The neuron judges
whether they are.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.seismic import motion
from rosenblatt.seismic.energies import Stretch, bands_at
from rosenblatt.seismic.power import Power
from rosenblatt.seismic.rises import bounded
from rosenblatt.seismic.segments import filtered
from rosenblatt.seismic.selection import SECOND

# The seconds of samples that are looked at around a step.
_BEFORE_S = 2.5
_AFTER_S = 3.0
# The seconds after P within which the horizontals' peak is sought.
_PEAK_S = 0.25, 1.5

NAMES = [
    *(
        f"{name}_{direction}"
        for name in ("p_gain", "p_jump", "s_gain", "s_jump", "s_lasts", "s_pitch_change")
        for direction in ("vertical", "horizontal")
    ),
    "s_delay",
    "s_rise_time",
    "p_offset",
    "found",
]


class CloseWaves(NamedTuple):
    """For each step, the likeliest times of a P and of an S just after it, and a row of features (`NAMES`)."""

    p_times: Integers
    s_times: Integers
    features: Array
    motion: Array
    """A row (`motion.NAMES`) on the step itself, whichever phase it is."""


def close_waves(stretch: Stretch, ticks: Integers, edges: tuple[float, ...]) -> CloseWaves:
    """What the samples show around each of these steps."""
    if not len(ticks):
        return CloseWaves(ticks, ticks, np.empty((0, len(NAMES))), np.empty((0, len(motion.NAMES))))
    rate = stretch.segment.rate_hz

    def samples(seconds: float) -> int:
        return max(1, round(seconds * rate))

    waves = _waves(stretch, ticks, edges)
    powers = _by_direction(stretch, ticks, waves**2)
    changes = np.diff(waves, prepend=0)
    slopes = _by_direction(stretch, ticks, changes**2)
    vertical, horizontal = powers
    step = np.full((len(ticks), 1), samples(_BEFORE_S))
    p = vertical.onset(step - samples(1), vertical.peak(step, samples(0.6), samples(0.1)), samples(0.25))
    peak = horizontal.peak(p + samples(_PEAK_S[0]), samples(_PEAK_S[1] - _PEAK_S[0]), samples(0.1))
    s = horizontal.onset(p + samples(0.05), peak, samples(0.1))

    def gains(onsets: Integers, after_s: float, since: Integers) -> list[Floats]:
        return [power.level(onsets, onsets + samples(after_s)) - power.level(since, onsets) for power in powers]

    def pitch(direction: int, starts: Integers, stops: Integers) -> Floats:
        return slopes[direction].level(starts, stops) - powers[direction].level(starts, stops)

    columns = [
        *gains(p, 0.2, p - samples(1)),
        *gains(p, 0.1, p - samples(0.2)),
        *gains(s, 0.25, p),
        *gains(s, 0.12, s - samples(0.15)),
        *gains(s, 0.75, p),
        *(2 * (pitch(direction, s, s + samples(0.3)) - pitch(direction, p, s)) for direction in (0, 1)),
        2 * np.log((s - p) / samples(0.5)),
        4 * (peak - s) / rate,
        4 * np.abs(p - step) / rate,
        np.ones_like(p),
    ]
    p_times, s_times = (
        stretch.time(ticks) + ((onsets - step)[:, 0] * (SECOND / rate)).astype(int) for onsets in (p, s)
    )
    # Differences whiten the samples, so that the lowest band does not hide the rest.
    of_step = motion.onset_features(slopes, samples(_BEFORE_S), rate), _polarisation(stretch, ticks, changes)
    return CloseWaves(p_times, s_times, *(bounded(np.hstack(parts)).astype(np.float32) for parts in (columns, of_step)))


def _polarisation(stretch: Stretch, ticks: Integers, waves: Floats) -> Floats:
    """It is 0 without a live vertical and two live horizontals."""
    features = np.zeros((len(ticks), len(motion.POLARISATION_NAMES)))
    if stretch.has_vertical and len(waves) >= 3:
        rate = stretch.segment.rate_hz
        live = np.all([component.live[ticks] for component in stretch.components[:3]], axis=0)
        features[live] = motion.polarisation_features(waves[:3, live], round(_BEFORE_S * rate), rate)
    return features


def _waves(stretch: Stretch, ticks: Integers, edges: tuple[float, ...]) -> Floats:
    """The samples in all the bands but the lowest, as (component, step, sample)."""
    rate = stretch.segment.rate_hz
    before = round(_BEFORE_S * rate)
    length = before + round(_AFTER_S * rate)
    segments = [component.segment for component in stretch.components]
    windows = [segment.windows(segment.places(stretch.time(ticks)) - before, length) for segment in segments]
    return filtered(np.stack(windows), rate, edges[1], bands_at(rate, edges)[-1][1])


def _by_direction(stretch: Stretch, ticks: Integers, squares: Floats) -> list[Power]:
    """The vertical's and the horizontals'. Each component counts alike, whatever its gain."""
    shares = squares / (squares.mean(axis=-1, keepdims=True) + 1e-300)
    heard_on = (stretch.heard_on(ticks, horizontal=horizontal) for horizontal in (False, True))
    return [Power(np.einsum("sc,csn->sn", heard, shares)) for heard in heard_on]
