"""Earthquakes and noise, cut out of picked records to be mixed anew."""

from typing import NamedTuple

import numpy as np
from scipy.signal import butter, sosfilt

from rosenblatt.arrays import Array
from rosenblatt.seismic.energies import FEWEST_AFTER, TICKS_A_SECOND
from rosenblatt.seismic.records import Record
from rosenblatt.seismic.runs import spans_where
from rosenblatt.seismic.selection import SECOND

LEAD_S, _TAIL_S = 3, 25
"""How much of an earthquake is kept before its P, and after its S."""

_SHORTEST_NOISE, _LONGEST_NOISE, _NOISES_A_RECORD = 6 * TICKS_A_SECOND, 60 * TICKS_A_SECOND, 3


class Clip(NamedTuple):
    """`samples` and `noise`, if its record has any, are (component, sample), in units of the vertical's noise."""

    rate_hz: float
    samples: Array
    noise: Array | None
    s_delay: float
    """In samples after P, and NaN if no S was picked."""


def clips_of(record: Record, share: float) -> tuple[list[Clip], list[Array]]:
    """That share of the record's earthquakes, each up to the next P at most, and a few spans of its noise."""
    stretch, picks, rate = record.stretch, record.picks, record.stretch.run.rate_hz
    live = stretch.components[0].live
    runs = [own.run for own in stretch.components[: 3 if stretch.has_vertical else 1] if (own.live >= live).all()]
    without_microseism = butter(2, 0.7, "highpass", fs=rate, output="sos")

    def cut(time: int, seconds: float) -> Array:
        places = np.arange(round(seconds * rate))
        samples = np.array([run.samples.take(run.places(time) + places, mode="clip") for run in runs])
        return np.asarray(sosfilt(without_microseism, samples - samples[:, :1]))

    quiet = picks.quiet(stretch.time(np.arange(len(live)))) & live
    spans = [(first, min(stop, first + _LONGEST_NOISE)) for first, stop in spans_where(quiet)]
    spans = [(first, stop) for first, stop in spans if stop - first >= _SHORTEST_NOISE + FEWEST_AFTER]
    starts = stretch.time(np.array([first for first, _ in spans], np.int64))

    def noise_in(place: int) -> Array:
        """The filter is given a second to settle."""
        return cut(starts[place], (spans[place][1] - spans[place][0]) / TICKS_A_SECOND)[:, round(rate) :]

    clips, ends = [], np.append(picks.p[1:] - SECOND // 2, np.iinfo(np.int64).max).clip(max=stretch.time(len(live)))
    chosen = np.diff(np.ceil(np.arange(len(picks.p) + 1) * share)) > 0
    delays = picks.s_delays() / SECOND
    for place in np.flatnonzero(record.covers(picks.p) & chosen):
        onset, s_wave = picks.p[place], np.nan_to_num(delays[place])
        seconds = min(s_wave + _TAIL_S, (ends[place] - onset) / SECOND)
        if seconds >= s_wave + LEAD_S:
            samples, lead = cut(onset - LEAD_S * SECOND, LEAD_S + seconds), round((LEAD_S - 0.5) * rate)
            noise = noise_in(int(np.abs(starts - onset).argmin())) if spans else None
            unit = (samples[0, lead // 2 : lead] if noise is None else noise[0]).std() + 1e-300
            fade = round((seconds - s_wave) * rate * 0.6)
            samples[:, :lead] *= np.linspace(0, 1, lead)
            samples[:, -fade:] *= np.linspace(1, 0, fade) ** 2
            own = None if noise is None else (noise / unit).astype(np.float32)
            clips.append(Clip(rate, (samples / unit).astype(np.float32), own, delays[place] * rate))
    noises = map(noise_in, range(0, len(spans), 1 + len(spans) // _NOISES_A_RECORD))
    return clips, [(noise / (noise[0].std() + 1e-300)).astype(np.float32) for noise in noises]
