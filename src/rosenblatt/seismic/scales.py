"""Records on other scales of time, such as icequakes, which are heard as if they were played slower."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from obspy import Trace, UTCDateTime

from rosenblatt.core.arrays import Floats
from rosenblatt.core.wording import listed, option
from rosenblatt.seismic.archive import Instrument, TimeChunk
from rosenblatt.seismic.energies import HIGHEST_SHARE_OF_RATE, TICK, tick_energies
from rosenblatt.seismic.segments import unbroken_segments
from rosenblatt.seismic.selection import SECOND

_DAY = 86_400 * SECOND
# So many bands span the model's range, and as many again span what lies above it.
_BANDS_A_SIDE = 4
# The ratio of frequencies above the model's range that a record must hold, to be looked at there.
_LEAST_ROOM = 1.8
# A tick holds signal if its energy is so many times the usual.
_STANDS_OUT = 8
# The middle of the signal in the earthquakes that the built-in model knows.
_TYPICAL_HZ = 10


class SlowClock(NamedTuple):
    """It counts `scale` seconds for each real one, and reads `slow` at the time `real`."""

    scale: float
    real: int
    slow: int

    @classmethod
    def of(cls, chunk: TimeChunk) -> "SlowClock":
        """Whole days are dropped, so that its times fit 64 bits while its ticks stay the same in every chunk."""
        return cls(chunk.scale, chunk.start, round(chunk.start * Fraction(chunk.scale)) % _DAY)

    def slow_time(self, real: int) -> int:
        return self.slow + round((real - self.real) * self.scale)

    def real_times(self, slow: Any) -> Any:
        return self.real + np.round((slow - self.slow) / self.scale).astype(np.int64)

    def chunk(self, chunk: TimeChunk) -> TimeChunk:
        return chunk._replace(start=self.slow, end=self.slow_time(chunk.end), scale=1)

    def trace(self, trace: Trace) -> Trace:
        stats = trace.stats
        start = UTCDateTime(ns=self.slow_time(stats.starttime.ns))
        header = {"channel": stats.channel, "starttime": start, "sampling_rate": stats.sampling_rate / self.scale}
        return Trace(trace.data, header)


def signal_by_band(chunk: TimeChunk, traces: Sequence[Trace], edges: tuple[float, ...]) -> Floats:
    """One channel's energy that stands out from the background, in bands within the model's range and then above it.

    It is all 0 if the sampling rate leaves no room above that range.
    """
    signal = np.zeros(2 * _BANDS_A_SIDE)
    if not traces or HIGHEST_SHARE_OF_RATE * traces[0].stats.sampling_rate < _LEAST_ROOM * edges[-1]:
        return signal
    of_channel = [trace for trace in traces if trace.stats.channel == traces[0].stats.channel]
    # At this scale, mending would take the peaks of a short signal for spikes.
    for segment in unbroken_segments(of_channel, chunk.start, chunk.end, pulses_kept=False):
        first = segment.start // TICK + 1
        energies = tick_energies(segment, first, segment.end // TICK, _wider_edges(edges, segment.rate_hz))
        sides = energies.reshape(-1, 2, _BANDS_A_SIDE).sum(axis=2)
        loud = (sides > _STANDS_OUT * np.median(sides, axis=0)).any(axis=1)
        signal += (energies[loud] - np.median(energies, axis=0)).sum(axis=0).clip(0)
    return signal


def notes_on_high_signal(signals: Mapping[Instrument, Floats], edges: tuple[float, ...], scale: float) -> list[str]:
    """A note on the instruments at which most of the signal lies above the bands, if there are any."""
    high = {
        instrument: signal
        for instrument, signal in signals.items()
        if signal[_BANDS_A_SIDE:].sum() > signal[:_BANDS_A_SIDE].sum()
    }
    if not high:
        return []
    middles = [_middle_hz(signal, _wider_edges(edges, each.rate_hz / scale)) for each, signal in high.items()]
    middle = scale * np.median(middles)
    return [
        f"Most of the signal at {listed(sorted({instrument.site for instrument in high}), 3)} lies above "
        f"{scale * edges[-1]:g} Hz, where the model does not listen. It centres on {middle:.0f} Hz, so try "
        f"{option('scale')} of about {middle / _TYPICAL_HZ:.0f}."
    ]


def _wider_edges(edges: tuple[float, ...], rate_hz: float) -> tuple[float, ...]:
    within = np.geomspace(edges[0], edges[-1], _BANDS_A_SIDE + 1)
    above = np.geomspace(edges[-1], HIGHEST_SHARE_OF_RATE * rate_hz, _BANDS_A_SIDE + 1)
    return *within.tolist(), *above[1:].tolist()


def _middle_hz(signal: Floats, edges: Sequence[float]) -> float:
    """The frequency that has half of the signal on either side."""
    below = np.append(0, signal.cumsum())
    return float(np.exp(np.interp(below[-1] / 2, below, np.log(edges))))
