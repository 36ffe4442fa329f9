"""One channel's traces as unbroken segments of real ground motion."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from obspy import Trace
from scipy.signal import butter, sosfilt

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.kernels.waveforms import blank_dead_runs, curvature_energies, mend_glitches
from rosenblatt.seismic.rises import rolling
from rosenblatt.seismic.selection import SECOND

# A pulse is sought in blocks of samples, and must have died away within some blocks on either side.
_BLOCK = 16
_PULSE_BLOCKS = 4
# Ratios of energy: a pulse over what came before, what follows over that, and what follows over the pulse.
_STANDS_OUT = 20
_CALM_AGAIN = 6
_DIED_AWAY = 1e-4
# The share of a burst's energy that must lie within a third of a second.
_COMPACT_SHARE = 0.93
_WIDE_SHARE = 0.98
# Data loggers and wave servers write this for a sample that was lost, so even a lone one is no ground motion.
_LOST_SAMPLE = -(2**31)


class Segment(NamedTuple):
    """Evenly spaced samples from the time `start`."""

    start: int
    rate_hz: float
    samples: Floats

    @property
    def end(self) -> int:
        return self.time(len(self.samples))

    def time(self, place: int) -> int:
        return self.start + round(place * SECOND / self.rate_hz)

    def places(self, times: Any) -> Integers:
        """The first sample at or after each time."""
        return np.asarray(np.ceil((times - self.start) * (self.rate_hz / SECOND) - 1e-3), np.int64)

    def windows(self, firsts: Any, length: int) -> Floats:
        """So many samples from each of these places. Past the ends, the outermost ones stand in."""
        return np.asarray(self.samples.take(np.add.outer(firsts, np.arange(length)), mode="clip"))


def filtered(samples: Floats, rate_hz: float, *corners_hz: float, order: int = 2) -> Floats:
    """High-passed at one corner, or band-passed between two. It starts from zero, so that an offset does not ring."""
    return np.asarray(sosfilt(_butterworth(order, corners_hz, rate_hz), samples - samples[..., :1]))


def high_passed(segment: Segment) -> Floats:
    """The samples above 1 Hz, where the microseism no longer hides small earthquakes."""
    return filtered(segment.samples, segment.rate_hz, 1, order=4)


@cache
def _butterworth(order: int, corners_hz: tuple[float, ...], rate_hz: float) -> Any:
    kind = "bandpass" if len(corners_hz) == 2 else "highpass"
    return butter(order, np.squeeze(corners_hz), kind, fs=rate_hz, output="sos")


def segments_of(traces: Sequence[Trace], start: int, end: int, *, pulses_kept: bool) -> Iterator[Segment]:
    """The `unbroken_segments`, with their spikes and steps mended."""
    for segment in unbroken_segments(traces, start, end, pulses_kept=pulses_kept):
        mend_glitches(segment.samples, segment.rate_hz)
        yield segment


def unbroken_segments(traces: Sequence[Trace], start: int, end: int, *, pulses_kept: bool) -> Iterator[Segment]:
    """The segments between two times. Gaps, masks, dead stretches, pulses and overlaps that disagree all end one."""
    for segment in _joined(sorted(traces, key=lambda trace: trace.stats.starttime.ns), start, end):
        blank_dead_runs(segment.samples, segment.rate_hz)
        if not pulses_kept:
            # Blocks are counted from 1970, so that no chunk's edge can move them.
            skipped = -(segment.start // round(SECOND / segment.rate_hz)) % _BLOCK
            _blank_pulses(segment.samples[skipped:], segment.rate_hz)
        for first, stop in spans_where(np.isfinite(segment.samples)):
            if stop - first >= segment.rate_hz:
                yield Segment(segment.time(first), segment.rate_hz, segment.samples[first:stop])


def _blank_pulses(samples: Floats, rate_hz: float) -> None:
    """Write NaN over short bursts that have no coda, such as a spike with a digitiser's ringing.

    The ground goes on shaking after an arrival, but a pulse has nearly all of its energy within a third of a second.
    The neuron is taught to ignore the small ones. Teaching it the large ones too costs it some real earthquakes.
    """
    energies = np.empty(max(0, len(samples) - 2) // _BLOCK)
    reach = 2 * _PULSE_BLOCKS
    if len(energies) <= 2 * reach:
        return
    curvature_energies(samples, _BLOCK, energies)
    calm = rolling(np.add, energies, _PULSE_BLOCKS) / _PULSE_BLOCKS
    middle = energies[reach:-reach]
    before = calm[: len(energies) - 2 * reach]
    blocks = np.flatnonzero(middle > _STANDS_OUT * before)
    core = np.ones(int(np.clip(rate_hz / 3, 20, 3 * _BLOCK)))
    after = calm[blocks + reach + _PULSE_BLOCKS + 1]
    for block in blocks[after <= np.maximum(_CALM_AGAIN * before[blocks], _DIED_AWAY * middle[blocks])].tolist():
        around = samples[(block + _PULSE_BLOCKS) * _BLOCK : (block + reach + _PULSE_BLOCKS + 1) * _BLOCK + 2]
        excess = np.diff(around, 2) ** 2 - before[block]
        loud = np.flatnonzero(excess > 12 * before[block])
        # A sharp S in the coda of its P can hold most of the energy too, but loud samples lie far around it.
        compact = len(loud) and loud[-1] - loud[0] <= 2 * len(core)
        share = _COMPACT_SHARE if compact else _WIDE_SHARE
        if len(loud) and np.convolve(excess, core, "valid").max() >= share * excess.sum():
            around[loud[0] : loud[-1] + 3] = math.nan


def bridged(segments: Sequence[Segment], start: int, end: int) -> Segment:
    """One segment from `start` to `end`, with no step or bend at a gap to make the filters ring."""
    if len(segments) == 1 and segments[0].start <= start and segments[0].end >= end:
        return segments[0]
    whole = segments[0]._replace(start=segments[0].time(min(0, int(segments[0].places(start)) - 1)))
    rate = whole.rate_hz
    reach = int(whole.rate_hz / 4)
    samples = np.empty(whole.places(max(end, segments[-1].end)) + 1)
    done = 0
    level = segments[0].samples[0]
    slope = 0.0
    for segment in segments:
        first = max(done, round((segment.start - whole.start) * rate / SECOND))
        values = segment.samples
        ramp = level + np.linspace(slope, (values[reach] - values[0]) / reach, first - done + 1).cumsum()
        samples[done:first] = ramp[:-1]
        done = min(first + len(values), len(samples))
        samples[first:done] = values[: done - first] + (ramp[-1] - values[0])
        level = samples[done - 1]
        slope = (values[-1] - values[-1 - reach]) / reach
    samples[done:] = level
    return whole._replace(samples=samples)


def spans_where(mask: Array) -> list[list[int]]:
    """The start and stop of each run of True.

    >>> spans_where(np.array([True, False, True, True]))
    [[0, 1], [2, 4]]
    """
    if mask.all():
        return [[0, len(mask)]] if len(mask) else []
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()


def _joined(traces: Sequence[Trace], start: int, end: int) -> Iterator[Segment]:
    """Traces that follow one another, joined. Where an overlap disagrees, the joint is marked with NaN."""
    first = 0
    pieces = list[Floats]()
    due = 0
    rate = 0.0
    for trace in traces:
        whole = Segment(trace.stats.starttime.ns, trace.stats.sampling_rate, trace.data)
        low, high = whole.places(np.array([start, end])).clip(0, len(trace.data)).tolist()
        samples = np.ma.filled(trace.data[low:high].astype(np.float64), np.nan)
        samples[samples == _LOST_SAMPLE] = math.nan
        overlap = round((due - whole.time(low)) * whole.rate_hz / SECOND) if pieces else -1
        if len(samples) <= max(overlap, 0):
            continue
        if overlap < 0:
            if pieces:
                yield Segment(first, rate, _concatenated(pieces))
            first = whole.time(low)
            rate = whole.rate_hz
            pieces = []
        elif overlap:
            shared = min(overlap, len(pieces[-1]))
            agree = np.array_equal(pieces[-1][-shared:], samples[overlap - shared : overlap])
            samples = samples[overlap:]
            if not agree:
                samples[0] = math.nan
        pieces.append(samples)
        due = whole.time(high)
    if pieces:
        yield Segment(first, rate, _concatenated(pieces))


def _concatenated(pieces: list[Floats]) -> Floats:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
