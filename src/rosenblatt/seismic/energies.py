"""Waveforms as the energy in eight bands, four times a second. All else works on these."""

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import butter

from rosenblatt.arrays import Array, Floats
from rosenblatt.kernels.waveforms import band_energies
from rosenblatt.seismic.archive import SECOND, Chunk
from rosenblatt.seismic.runs import Run, runs_of

TICKS_A_SECOND = 4
TICK = SECOND // TICKS_A_SECOND
"""Tick n starts at the time n * TICK, so no chunk's edge can move it."""
BAND_EDGES_HZ = 1.0, 2.0, 3.3, 5.3, 8.3, 13.0, 20.0, 30.0, 45.0

FEWEST_BEFORE, FEWEST_AFTER = 12, 4
"""A window needs this many unbroken ticks on either side."""

_HIGHEST_SHARE_OF_RATE = 0.45


class Stretch(NamedTuple):
    """Ticks in which the same components are live. `energies` is (vertical or horizontal, band, tick)."""

    first_tick: int
    energies: Array
    windows: range
    """The ticks, counted from the first, that have enough on either side and belong to this chunk."""
    channel: str = ""
    run: Run | None = None
    """The channel's samples: the vertical's, if there is one."""

    def time(self, tick: Any) -> Any:
        return (self.first_tick + tick) * TICK


def stretches_of(chunk: Chunk, traces: Sequence[Any], edges: tuple[float, ...]) -> Iterator[Stretch]:
    """A chunk's stretches in order, with their padding."""
    channels = sorted({trace.stats.channel for trace in traces}, key=lambda name: (not name.endswith("Z"), name))
    runs = [list(runs_of([t for t in traces if t.stats.channel == name], *chunk.padded)) for name in channels]
    measured = [[found for run in own if (found := _measure(run, edges))] for own in runs]
    bounds = sorted({tick for own in measured for found in own for tick in (found.first, found.stop)})
    places = [0] * len(channels)
    for first, stop in pairwise(bounds):
        live = {}
        for index, own in enumerate(measured):
            while places[index] < len(own) and own[places[index]].stop <= first:
                places[index] += 1
            if places[index] < len(own) and own[places[index]].first <= first:
                live[channels[index]] = own[places[index]]
        lowest, highest = -(-chunk.start // TICK) - first, -(-chunk.end // TICK) - first
        windows = range(max(FEWEST_BEFORE, lowest), min(stop - first - FEWEST_AFTER, highest))
        if live and windows:
            energies = {name: found.energies[first - found.first : stop - found.first] for name, found in live.items()}
            channel = next(iter(live))
            yield Stretch(first, _by_direction(energies), windows, channel, live[channel].run)


class _Measured(NamedTuple):
    first: int
    stop: int
    energies: Floats
    run: Run


def _measure(run: Run, edges: tuple[float, ...]) -> _Measured | None:
    first, stop = -(-run.start // TICK), run.end // TICK
    if stop - first <= FEWEST_BEFORE + FEWEST_AFTER:
        return None
    energies = tick_energies(run, first, stop, edges)
    # The filters start from rest, and a record may be tapered. Such a ramp is no part of the background's scatter.
    np.maximum(energies[:FEWEST_AFTER], energies[FEWEST_AFTER:FEWEST_BEFORE].min(axis=0), out=energies[:FEWEST_AFTER])
    return _Measured(first, stop, energies, run)


def tick_energies(run: Run, first: int, stop: int, edges: tuple[float, ...]) -> Floats:
    """The energies, as (tick, band), of some ticks that the run covers."""
    energies = np.empty((stop - first, len(edges) - 1))
    places = run.places(np.arange(first, stop + 1) * TICK).clip(0, len(run.samples))
    band_energies(run.samples, places, _sections(run.rate_hz, edges), energies)
    return energies


def _by_direction(energies: dict[str, Floats]) -> Array:
    """Without a channel that ends in Z, nothing says which is the vertical, so all of them stand for both."""
    scaled = {name: _in_float32(values.T) for name, values in energies.items()}
    vertical = [values for name, values in scaled.items() if name.endswith("Z")]
    others = [values for name, values in scaled.items() if not name.endswith("Z")]
    # Under a geometric mean, no channel's own gain matters.
    return np.stack([_geometric_mean(vertical or others), _geometric_mean(others or vertical)])


def _geometric_mean(group: list[Array]) -> Array:
    return reduce(np.multiply, (values ** (1 / len(group)) for values in group)) if group[1:] else group[0]


def _in_float32(energies: Floats) -> Array:
    """A power of 2 rounds nothing, and brings counts and m/s alike into range."""
    exponent = np.frexp(np.median(energies[:, :: 1 + energies.shape[1] // 100].sum(axis=0)))[1]
    scaled = (energies * np.ldexp(1.0, -exponent)).astype(np.float32, order="C")
    return np.asarray(scaled.clip(1e-20, 1e30, out=scaled))


def bands_at(rate_hz: float, edges: tuple[float, ...]) -> list[tuple[float, float]]:
    """Each band's corners. The highest band that the rate can carry stands in for those above it."""
    bands: list[tuple[float, float]] = []
    for low, high in pairwise(edges):
        high = min(high, _HIGHEST_SHARE_OF_RATE * rate_hz)
        bands.append((low, high) if high > 1.15 * low else bands[-1])
    return bands


@cache
def _sections(rate_hz: float, edges: tuple[float, ...]) -> Floats:
    """Third-order Butterworth band-passes, as `band_energies` takes them."""
    filters = [butter(3, band, "bandpass", fs=rate_hz, output="sos") for band in bands_at(rate_hz, edges)]
    return np.array([[*-sos[:, 4:].ravel(), sos[:, 0].prod()] for sos in filters]).T.copy()
