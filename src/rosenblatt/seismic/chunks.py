"""The scan of one chunk, which is the work that threads and clusters share out."""

from typing import NamedTuple

from obspy import Trace

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.seismic import format_1, peaks
from rosenblatt.seismic.archive import TimeChunk
from rosenblatt.seismic.energies import Stretch, stretches_of
from rosenblatt.seismic.model import Detector
from rosenblatt.seismic.orientation import lacks_orientation, oriented
from rosenblatt.seismic.peaks import Peak
from rosenblatt.seismic.picture import Outline, outline_of
from rosenblatt.seismic.scales import SlowClock, signal_by_band


class ChunkScan(NamedTuple):
    peaks: list[Peak]
    outlines: list[Outline]
    signal: Floats
    """As `signal_by_band` gives it."""


def scan_chunk(
    detector: Detector, threshold: float, picking: bool, outline: bool, chunk: TimeChunk, traces: list[Trace]
) -> ChunkScan:
    """The arrivals in a chunk's traces, and with `outline`, enough to draw them."""
    if chunk.scale != 1:
        clock = SlowClock.of(chunk)
        slow = scan_chunk(detector, threshold, picking, outline, clock.chunk(chunk), list(map(clock.trace, traces)))
        return _in_real_time(slow, clock)
    settings = detector.settings
    found = []
    outlines = []
    for as_named in stretches_of(chunk, traces, settings.band_edges_hz, pulses_kept=settings.feature_set == 1):
        # Older models go on giving the picks that they gave.
        stretch = oriented(as_named, detector) if settings.feature_set > 2 and lacks_orientation(as_named) else as_named
        in_stretch, scores = _peaks_in(stretch, detector, threshold, picking)
        found += in_stretch
        if outline:
            outlines.append(outline_of(chunk, stretch, scores))
    return ChunkScan(found, outlines, signal_by_band(chunk, traces, settings.band_edges_hz))


def _peaks_in(stretch: Stretch, detector: Detector, threshold: float, picking: bool) -> tuple[list[Peak], Array]:
    if detector.settings.feature_set == 1:
        return format_1.peaks_in(stretch, detector, threshold)
    return peaks.peaks_in(stretch, detector, threshold, picking=picking)


def _in_real_time(slow: ChunkScan, clock: SlowClock) -> ChunkScan:
    def curve(times: Array, values: Array) -> tuple[Array, Array]:
        return clock.real_times(times), values

    found = [
        peak._replace(time=int(clock.real_times(peak.time)), end=int(clock.real_times(peak.end))) for peak in slow.peaks
    ]
    outlines = [
        Outline(codes, curve(*waveform), curve(*scores), lowest_hz * clock.scale)
        for codes, waveform, scores, lowest_hz in slow.outlines
    ]
    return ChunkScan(found, outlines, slow.signal)
