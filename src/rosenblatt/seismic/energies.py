"""Waveforms as the energy in eight bands, four times a second. All else works on these."""

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from obspy import Trace
from scipy.signal import butter

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.kernels.waveforms import band_energies
from rosenblatt.seismic.archive import TimeChunk, covered
from rosenblatt.seismic.channels import vertical_among
from rosenblatt.seismic.segments import Segment, bridged, segments_of, spans_where
from rosenblatt.seismic.selection import SECOND

TICKS_A_SECOND = 4
TICK = SECOND // TICKS_A_SECOND
"""Tick n starts at the time n * TICK, so no chunk's edge can move it."""
BAND_EDGES_HZ = 1.0, 2.0, 3.3, 5.3, 8.3, 13.0, 20.0, 30.0, 45.0

# A window needs this many unbroken ticks on either side.
FEWEST_BEFORE = 12
FEWEST_AFTER = 4

HIGHEST_SHARE_OF_RATE = 0.45
_LONGEST_BRIDGE = 3 * SECOND // 2
_RATIO_TICKS = 8


class Component(NamedTuple):
    """One channel's samples, and the ticks at which they are real and not a bridge over a gap, and its energies."""

    channel: str
    segment: Segment
    live: Array
    energies: Array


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
    def segment(self) -> Segment:
        return self.components[0].segment

    def time(self, tick: Any) -> Any:
        return (self.first_tick + tick) * TICK

    def with_vertical(self, place: int) -> "Stretch":
        """The same, but with that component taken for the vertical."""
        components = self.components[place], *self.components[:place], *self.components[place + 1 :]
        energies = _by_direction(components, has_vertical=True)
        return self._replace(energies=energies, components=components, has_vertical=True)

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
    chunk: TimeChunk, traces: Sequence[Trace], edges: tuple[float, ...], *, pulses_kept: bool = False
) -> Iterator[Stretch]:
    """A chunk's stretches in order, with their padding."""
    by_channel = {}
    for channel in sorted({trace.stats.channel for trace in traces}):
        of_channel = [trace for trace in traces if trace.stats.channel == channel]
        by_channel[channel] = list(segments_of(of_channel, *chunk.padded, pulses_kept=pulses_kept))
    spans = [(segment.start, segment.end) for segment in chain(*by_channel.values())]
    for start, end in covered(spans, _LONGEST_BRIDGE):
        inside = {channel: _starting_within(segments, start, end) for channel, segments in by_channel.items()}
        first = _tick_from(start)
        stop = end // TICK
        lowest = _tick_from(chunk.start) - first
        highest = _tick_from(chunk.end) - first
        windows = range(max(FEWEST_BEFORE, lowest), min(stop - first - FEWEST_AFTER, highest))
        if windows and (stretch := measured(inside, first, stop, edges)):
            yield stretch._replace(windows=windows)


def _starting_within(segments: list[Segment], start: int, end: int) -> list[Segment]:
    return [segment for segment in segments if start <= segment.start < end]


def _tick_from(time: int) -> int:
    """The first tick at or after the time."""
    return -(-time // TICK)


def measured(segments: dict[str, list[Segment]], first: int, stop: int, edges: tuple[float, ...]) -> Stretch | None:
    """The stretch that each channel's segments make from one tick to another, unless none of them has enough data."""
    vertical = vertical_among(segments)
    components = []
    for name in sorted(segments, key=lambda name: name != vertical):
        live = np.zeros(stop - first, bool)
        for segment in segments[name]:
            live[max(0, _tick_from(segment.start) - first) : segment.end // TICK - first] = True
        if np.count_nonzero(live) > FEWEST_BEFORE + FEWEST_AFTER:
            segment = bridged(segments[name], first * TICK, stop * TICK)
            components.append(
                Component(name, segment, live, _settled(tick_energies(segment, first, stop, edges), live))
            )
    if not components:
        return None
    _fill_gaps([component.energies for component in components], [component.live for component in components])
    has_vertical = components[0].channel == vertical
    windows = range(FEWEST_BEFORE, stop - first - FEWEST_AFTER)
    return Stretch(
        first, _by_direction(components, has_vertical=has_vertical), windows, tuple(components), has_vertical
    )


def _by_direction(components: Sequence[Component], *, has_vertical: bool) -> Array:
    """Without a known vertical, all the channels stand for both directions. So does a vertical alone."""
    energies = [component.energies for component in components]
    groups = (energies[:1], energies[1:] or energies) if has_vertical else (energies, energies)
    return np.stack([_geometric_mean(group) for group in groups])


def tick_energies(segment: Segment, first: int, stop: int, edges: tuple[float, ...]) -> Floats:
    """The energies, as (tick, band), of some ticks that the segment covers."""
    energies = np.empty((stop - first, len(edges) - 1))
    places = segment.places(np.arange(first, stop + 1) * TICK).clip(0, len(segment.samples))
    band_energies(segment.samples, places, _sections(segment.rate_hz, edges), energies)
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
    for filled, live in (pair for pair in guides if not pair[1].all()):
        missing = ~live
        for guide, guide_live in [*guides, (np.ones_like(filled), np.ones_like(live))]:
            shared = np.flatnonzero(live & guide_live)
            for first, stop in spans_where(missing & guide_live) if len(shared) else ():
                place = int(shared.searchsorted(first))
                sides = shared[max(0, place - _RATIO_TICKS) : place], shared[place : place + _RATIO_TICKS]
                ratios = [np.log(filled[:, side] / guide[:, side]).mean(axis=1) for side in sides if len(side)]
                between = np.linspace(ratios[0], ratios[-1], stop - first + 2, axis=1)[:, 1:-1]
                filled[:, first:stop] = guide[:, first:stop] * np.exp(between)
                missing[first:stop] = False


def _geometric_mean(group: list[Array]) -> Array:
    """Under a geometric mean, no channel's own gain matters."""
    if len(group) == 1:
        return group[0]
    return reduce(np.multiply, (values ** (1 / len(group)) for values in group))


def bands_at(rate_hz: float, edges: tuple[float, ...]) -> list[tuple[float, float]]:
    """Each band's corners. The highest band that the rate can carry stands in for those above it."""
    bands: list[tuple[float, float]] = []
    for low, high in pairwise(edges):
        high = min(high, HIGHEST_SHARE_OF_RATE * rate_hz)
        bands.append((low, high) if high > 1.15 * low else bands[-1])
    return bands


@cache
def _sections(rate_hz: float, edges: tuple[float, ...]) -> Floats:
    """Third-order Butterworth band-passes, as `band_energies` takes them."""
    filters = [butter(3, band, "bandpass", fs=rate_hz, output="sos") for band in bands_at(rate_hz, edges)]
    return np.array([[*-sos[:, 4:].ravel(), sos[:, 0].prod()] for sos in filters]).T.copy()
