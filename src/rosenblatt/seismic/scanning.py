"""Scanning an archive for earthquakes, a chunk at a time."""

import math
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from obspy import UTCDateTime

from rosenblatt.errors import DataError, SettingError
from rosenblatt.seismic.archive import Archive, Chunk, Instrument
from rosenblatt.seismic.detections import COINCIDENCE_S, Detection, one_a_station, seen_together
from rosenblatt.seismic.energies import stretches_of
from rosenblatt.seismic.model import Detector
from rosenblatt.seismic.picture import Outline, draw_scan, outline_of
from rosenblatt.seismic.trigger import Peak, one_an_earthquake, peaks_of, scores_of
from rosenblatt.settings import check_count, check_number
from rosenblatt.system.progress import progress_bar
from rosenblatt.system.threads import streamed


@dataclass(frozen=True)
class Scan:
    """`problems` names the files that could not be read in full, and `notes` says what was passed over."""

    detections: list[Detection]
    threshold: float
    hours: float
    problems: list[str]
    notes: list[str]
    outlines: list[Outline]

    def plot(self, figure: Any = None) -> Any:
        """Draw the waveforms, the scores and the detections of a scan that was made with `outline=True`."""
        if not self.outlines:
            raise SettingError("There is nothing to draw. Scan with outline=True, on records of 5 s or more.")
        return draw_scan(self.outlines, self.detections, self.threshold, figure)


def detect(waveforms: Any, model: Any = None, **options: Any) -> list[Detection]:
    """The detections of `scan`, in order of time. A file that cannot be read is an error."""
    found = scan(waveforms, model, **options)
    if found.problems:
        raise DataError(f"{found.problems[0]} seismic.scan goes on past such files.")
    return found.detections


def scan(
    waveforms: Any,
    model: Any = None,
    *,
    sensitive: bool = False,
    threshold: float | None = None,
    min_stations: int = 1,
    coincidence_s: float = COINCIDENCE_S,
    outline: bool = False,
    n_jobs: int | None = None,
    client: Any = None,
    verbose: bool = False,
) -> Scan:
    """Find earthquakes with a model from `train`, its file, or the built-in one.

    The model's default threshold is quiet enough to leave running, and its `sensitive` one finds weak events.
    `min_stations` keeps what that many stations saw within `coincidence_s`. `client` is a Dask client to run on.
    """
    check_count("min_stations", min_stations)
    check_number("coincidence_s", coincidence_s)
    if threshold is not None and (sensitive or not math.isfinite(threshold)):
        raise SettingError("A threshold must be a finite number, and cannot go with the sensitive one.")
    detector, archive = Detector.of(model), Archive.of(waveforms)
    if threshold is None:
        threshold = detector.settings.sensitive_threshold if sensitive else detector.settings.threshold
    chunks, outlines = archive.chunks(), []
    peaks: list[tuple[Instrument, str, Peak]] = []
    with progress_bar("Chunks", len(chunks), show=verbose) as advance:
        for chunk, found in zip(
            chunks, streamed(_Scanner(detector, threshold, outline).scan, chunks, n_jobs, client), strict=True
        ):
            peaks += [(chunk.instrument, channel, peak) for channel, peak in found.peaks]
            outlines += found.outlines
            archive.problems |= found.problems
            advance(1)
    detections = []
    for instrument, own in groupby(peaks, key=lambda entry: entry[0]):
        channels = {peak.time: (channel, peak) for _, channel, peak in own}
        for peak in one_an_earthquake(peak for _, peak in channels.values()):
            times = UTCDateTime(ns=peak.time), UTCDateTime(ns=peak.end)
            detections.append(Detection._make([*instrument[:3], channels[peak.time][0], *times, peak.score]))
    detections = seen_together(one_a_station(detections), min_stations, coincidence_s)
    return Scan(
        detections, threshold, sum(archive.hours().values()), archive.problem_messages(), archive.notes, outlines
    )


class _Found(NamedTuple):
    peaks: list[tuple[str, Peak]]
    outlines: list[Outline]
    problems: dict[Path, str]


class _Scanner(NamedTuple):
    detector: Detector
    threshold: float
    outline: bool

    def scan(self, chunk: Chunk) -> _Found:
        (traces, problems), edges = chunk.traces(), self.detector.settings.band_edges_hz
        found = _Found([], [], problems)
        for stretch in stretches_of(chunk, traces, edges):
            scores = scores_of(stretch, self.detector.weights, self.detector.bias)
            found.peaks.extend((stretch.channel, peak) for peak in peaks_of(stretch, scores, self.threshold, edges))
            if self.outline:
                found.outlines.append(outline_of(chunk, stretch, scores))
        return found
