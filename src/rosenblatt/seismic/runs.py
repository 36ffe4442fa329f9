"""One channel's traces as unbroken runs of real ground motion."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats, Integers
from rosenblatt.kernels.waveforms import blank_dead_runs, mend_glitches
from rosenblatt.seismic.archive import SECOND


class Run(NamedTuple):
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


def runs_of(traces: Sequence[Any], start: int, end: int) -> Iterator[Run]:
    """The runs between two times. Gaps, masks, dead stretches and overlaps that disagree all end a run."""
    for run in _joined(sorted(traces, key=lambda trace: trace.stats.starttime.ns), start, end):
        blank_dead_runs(run.samples, run.rate_hz)
        for first, stop in spans_where(np.isfinite(run.samples)):
            if stop - first >= run.rate_hz:
                mend_glitches(run.samples[first:stop], run.rate_hz)
                yield Run(run.time(first), run.rate_hz, run.samples[first:stop])


def spans_where(mask: Array) -> list[list[int]]:
    """The start and stop of each run of True.

    >>> spans_where(np.array([True, False, True, True]))
    [[0, 1], [2, 4]]
    """
    if mask.all():
        return [[0, len(mask)]] if len(mask) else []
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()


def _joined(traces: Sequence[Any], start: int, end: int) -> Iterator[Run]:
    first, pieces, due = 0, list[Floats](), 0
    rate = 0.0
    for trace in traces:
        whole = Run(trace.stats.starttime.ns, trace.stats.sampling_rate, trace.data)
        low, high = whole.places(np.array([start, end])).clip(0, len(trace.data)).tolist()
        samples = np.ma.filled(trace.data[low:high].astype(np.float64), np.nan)
        overlap = round((due - whole.time(low)) * whole.rate_hz / SECOND) if pieces else -1
        if len(samples) <= max(overlap, 0):
            continue
        if overlap < 0:
            if pieces:
                yield Run(first, rate, _whole(pieces))
            first, rate, pieces = whole.time(low), whole.rate_hz, []
        elif overlap:
            shared = min(overlap, len(pieces[-1]))
            agree = np.array_equal(pieces[-1][-shared:], samples[overlap - shared : overlap])
            samples = samples[overlap:]
            samples[0] = samples[0] if agree else math.nan
        pieces.append(samples)
        due = whole.time(high)
    if pieces:
        yield Run(first, rate, _whole(pieces))


def _whole(pieces: list[Floats]) -> Floats:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
