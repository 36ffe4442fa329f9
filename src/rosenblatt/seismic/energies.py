"""Waveforms as the energy in eight bands, four times a second. All else works on these."""

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import butter

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.kernels.waveforms import band_energies
from rosenblatt.seismic.archive import TimeChunk, covered
from rosenblatt.seismic.channels import vertical_among
from rosenblatt.seismic.runs import Segment, bridged, runs_of, spans_where
from rosenblatt.seismic.selection import SECOND

TICKS_A_SECOND = 4
TICK = SECOND // TICKS_A_SECOND
"""Tick n starts at the time n * TICK, so no chunk's edge can move it."""
BAND_EDGES_HZ = 1.0, 2.0, 3.3, 5.3, 8.3, 13.0, 20.0, 30.0, 45.0

FEWEST_BEFORE = 12
FEWEST_AFTER = 4
"""A window needs this many unbroken ticks on either side."""

_HIGHEST_SHARE_OF_RATE = 0.45
_LONGEST_BRIDGE = 3 * SECOND // 2
_RATIO_TICKS = 8


class Component(NamedTuple):
    """One channel's samples, and the ticks at which they are real and not a bridge over a gap."""

    channel: str
    run: Segment
    live: Array


class Stretch(NamedTuple):
    """Ticks with no break in all the components at once. `energies` is (vertical or horizontal, band, tick)."""

    first_tick: int
    energies: Array
    windows: range
    """The ticks, counted from the first, that have enough on either side and belong to this chunk."""
    components: tuple[Component, ...]
    """The vertical comes first, if there is one."""
    has_vertical: bool

    @property
    def channel(self) -> str:
        return self.components[0].channel

    @property
    def run(self) -> Segment:
        return self.components[0].run

    def time(self, tick: Any) -> Any:
        return (self.first_tick + tick) * TICK

    def both_directions(self, ticks: Integers) -> Array:
        """At which ticks the vertical and a horizontal are both live."""
        vertical, *others = (component.live[ticks] for component in self.components)
        return np.asarray(vertical & np.any(others, axis=0) & self.has_vertical)

    def heard_on(self, ticks: Integers, *, horizontal: bool) -> Array:
        """The components on which to measure an arrival, as (tick, component).

        They are the first live one, or else all the live horizontals.
        """
        live = np.stack([component.live[ticks] for component in self.components], axis=1)
        first = np.arange(live.shape[1]) == live.argmax(axis=1)[:, np.newaxis]
        live[:, 0] &= not self.has_vertical
        return np.where(horizontal & live.any(axis=1, keepdims=True), live, first)


def stretches_of(
    chunk: TimeChunk, traces: Sequence[Any], edges: tuple[float, ...], *, pulses_kept: bool = False
) -> Iterator[Stretch]:
    """A chunk's stretches in order, with their padding."""
    runs = {
        name: list(runs_of([t for t in traces if t.stats.channel == name], *chunk.padded, pulses_kept=pulses_kept))
        for name in sorted({trace.stats.channel for trace in traces})
    }
    for start, end in covered(((run.start, run.end) for own in runs.values() for run in own), _LONGEST_BRIDGE):
        inside = {name: [run for run in own if start <= run.start < end] for name, own in runs.items()}
        first = -(-start // TICK)
        stop = end // TICK
        lowest = -(-chunk.start // TICK) - first
        highest = -(-chunk.end // TICK) - first
        windows = range(max(FEWEST_BEFORE, lowest), min(stop - first - FEWEST_AFTER, highest))
        if windows and (stretch := measured(inside, first, stop, edges)):
            yield stretch._replace(windows=windows)


def measured(runs: dict[str, list[Segment]], first: int, stop: int, edges: tuple[float, ...]) -> Stretch | None:
    """The stretch that each channel's runs make from one tick to another, unless none of them has enough data."""
    vertical = vertical_among(runs)
    components = []
    for name in sorted(runs, key=lambda name: name != vertical):
        live = np.zeros(stop - first, bool)
        for run in runs[name]:
            live[max(0, -(-run.start // TICK) - first) : run.end // TICK - first] = True
        if np.count_nonzero(live) > FEWEST_BEFORE + FEWEST_AFTER:
            components.append(Component(name, bridged(runs[name], first * TICK, stop * TICK), live))
    if not components:
        return None
    energies = [_settled(tick_energies(own.run, first, stop, edges), own.live) for own in components]
    _fill_gaps(energies, [own.live for own in components])
    has_vertical = components[0].channel == vertical
    # Without a known vertical, all the channels stand for both directions. So does a vertical alone.
    groups = (energies[:1], energies[1:] or energies) if has_vertical else (energies, energies)
    windows = range(FEWEST_BEFORE, stop - first - FEWEST_AFTER)
    return Stretch(first, np.stack([_geometric_mean(g) for g in groups]), windows, tuple(components), has_vertical)


def tick_energies(run: Segment, first: int, stop: int, edges: tuple[float, ...]) -> Floats:
    """The energies, as (tick, band), of some ticks that the run covers."""
    energies = np.empty((stop - first, len(edges) - 1))
    places = run.places(np.arange(first, stop + 1) * TICK).clip(0, len(run.samples))
    band_energies(run.samples, places, _sections(run.rate_hz, edges), energies)
    return energies


def _settled(energies: Floats, live: Array) -> Array:
    """As (band, tick), in float32. A power of 2 rounds nothing, and brings counts and m/s alike into range."""
    # The filters start from rest, and a record may be tapered. Such a ramp is no part of the background's scatter.
    start = energies[live.argmax() :]
    np.maximum(start[:FEWEST_AFTER], start[FEWEST_AFTER:FEWEST_BEFORE].min(axis=0), out=start[:FEWEST_AFTER])
    ticks = np.flatnonzero(live)
    exponent = np.frexp(np.median(energies[ticks[:: 1 + len(ticks) // 100]].sum(axis=1)))[1]
    scaled = np.multiply(energies.T, np.ldexp(1.0, -exponent), out=np.empty(energies.T.shape, np.float32))
    return np.asarray(scaled.clip(1e-20, 1e30, out=scaled))


def _fill_gaps(energies: list[Array], lives: list[Array]) -> None:
    """In its gaps a component follows another one, at the ratio that the two have on either side.

    Where all are missing, it follows a constant, which is to say that it is interpolated.
    """
    guides = [*zip(energies, lives, strict=True)][::-1]
    for own, live in (pair for pair in guides if not pair[1].all()):
        missing = ~live
        for guide, guide_live in [*guides, (np.ones_like(own), np.ones_like(live))]:
            shared = np.flatnonzero(live & guide_live)
            for first, stop in spans_where(missing & guide_live) if len(shared) else ():
                place = int(shared.searchsorted(first))
                sides = shared[max(0, place - _RATIO_TICKS) : place], shared[place : place + _RATIO_TICKS]
                ratios = [np.log(own[:, side] / guide[:, side]).mean(axis=1) for side in sides if len(side)]
                between = np.linspace(ratios[0], ratios[-1], stop - first + 2, axis=1)[:, 1:-1]
                own[:, first:stop] = guide[:, first:stop] * np.exp(between)
                missing[first:stop] = False


def _geometric_mean(group: list[Array]) -> Array:
    """Under a geometric mean, no channel's own gain matters."""
    return reduce(np.multiply, (values ** (1 / len(group)) for values in group)) if group[1:] else group[0]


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
