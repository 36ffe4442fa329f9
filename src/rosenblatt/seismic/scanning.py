"""Scanning an archive for earthquakes, a chunk at a time."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import Any

from obspy import UTCDateTime

from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.settings import check_count, check_number
from rosenblatt.core.wording import counted
from rosenblatt.seismic import format_1, peaks
from rosenblatt.seismic.archive import Archive, Instrument, TimeChunk
from rosenblatt.seismic.detections import COINCIDENCE_S, Arrival, Detection, coinciding, one_a_station, one_a_wave
from rosenblatt.seismic.energies import stretches_of
from rosenblatt.seismic.journal import Journal
from rosenblatt.seismic.model import Detector
from rosenblatt.seismic.peaks import Peak
from rosenblatt.seismic.picture import Outline, draw_scan, outline_of
from rosenblatt.seismic.selection import StationSelection


@dataclass(frozen=True)
class Scan:
    """`problems` names the files that could not be read in full, and `notes` says what was passed over.

    With `min_stations`, `events` is the number of groups kept, and `chance_events` the number that stations which
    triggered as often, but independently, would make.
    """

    detections: list[Detection]
    threshold: float
    hours: float
    problems: list[str]
    notes: list[str]
    outlines: list[Outline]
    arrivals: list[Arrival]
    events: int | None = None
    chance_events: float | None = None

    def plot(self, figure: Any = None) -> Any:
        """Draw the waveforms, the scores and the detections of a scan that was made with `outline=True`."""
        if not self.outlines:
            raise SettingError("There is nothing to draw. Scan with outline=True, on records of 5 s or more.")
        return draw_scan(self.outlines, self.detections, self.arrivals, self.threshold, figure)


def detect(waveforms: Any, model: Any = None, **options: Any) -> list[Detection]:
    """One detection for each earthquake and station, in order of time. The options are those of `scan`."""
    return _whole(scan(waveforms, model, **options)).detections


def pick(waveforms: Any, model: Any = None, **options: Any) -> list[Arrival]:
    """Every P and S arrival, in order of time. The options are those of `scan`."""
    return _whole(scan(waveforms, model, picking=True, **options)).arrivals


def _whole(found: Scan) -> Scan:
    if found.problems:
        raise DataError(f"{found.problems[0]} seismic.scan goes on past such files.")
    return found


def scan(
    waveforms: Any,
    model: Any = None,
    *,
    sensitive: bool = False,
    picking: bool = False,
    threshold: float | None = None,
    min_stations: int = 1,
    coincidence_s: float = COINCIDENCE_S,
    start: Any = None,
    end: Any = None,
    stations: str | Sequence[str] = (),
    channels: str | Sequence[str] = (),
    journal: str | os.PathLike[str] | None = None,
    outline: bool = False,
    n_jobs: int | None = None,
    client: Any = None,
    verbose: bool = False,
) -> Scan:
    """Find earthquakes and their arrivals with a model from `train`, its file, or the built-in one.

    The model's default threshold is quiet enough to leave running, and its `sensitive` one finds weak events.
    `picking` takes the one between them, with which `pick` finds P and S best.
    `min_stations` keeps the detections that so many stations made within `coincidence_s`. `start` and `end` are UTC
    times, and `stations` and `channels` are codes or patterns such as "BW.UH*" and "HH?". `journal` is a file in
    which finished work is kept, so that a scan that is run again skips it. `client` is a Dask client to run on.
    """
    check_count("min_stations", min_stations)
    check_number("coincidence_s", coincidence_s)
    if threshold is not None and (sensitive or not math.isfinite(threshold)):
        raise SettingError("A threshold must be a finite number, and cannot go with the sensitive one.")
    detector = Detector.of(model)
    archive = Archive.of(waveforms, StationSelection.of(start, end, stations, channels))
    if threshold is None:
        threshold = detector.settings.threshold_for(sensitive=sensitive, picking=picking)
    described = detector.weights.tolist(), detector.biases.tolist(), detector.settings, float(threshold), picking
    noted = Journal(journal, described) if journal else None
    # A picture needs the waveforms, so nothing is skipped for one.
    by_instrument, waiting = _resume(archive, None if outline else noted)
    work = partial(_scan_chunk, detector, threshold, picking, outline)
    outlines = []
    for chunk, (own, drawn), whole in archive.map(work, waiting, n_jobs, verbose, client):
        by_instrument[chunk.instrument] += own
        outlines += drawn
        if noted and whole:
            noted.record(chunk, own)
    all_detections = list[Detection]()
    arrivals = []
    for instrument, found in by_instrument.items():
        found.sort(key=lambda peak: peak.time)
        single = format_1.one_an_earthquake(found) if detector.settings.feature_set == 1 else found
        own = [peak for peak in single if archive.selection.clip([(peak.time, peak.time + 1)])]
        all_detections += _detections(instrument, own)
        arrivals += [
            Arrival(*instrument[:3], p.channel, p.phase, UTCDateTime(ns=p.time), p.score, p.amplitude, p.snr_db)
            for p in own
        ]
    detections = one_a_station(all_detections)
    events = None
    by_chance = None
    if min_stations > 1:
        detections, events, by_chance = coinciding(detections, archive.spans(), min_stations, coincidence_s)
        archive.notes.append(
            f"{counted(events, 'event')} at {min_stations} stations or more. At these stations' rates, about "
            f"{by_chance:,.1f} would be expected by chance."
        )
    hours = sum(archive.hours().values())
    problems = archive.problem_messages()
    notes = archive.notes
    return Scan(detections, threshold, hours, problems, notes, outlines, one_a_wave(arrivals), events, by_chance)


def _detections(instrument: Instrument, own: list[Peak]) -> Iterator[Detection]:
    """Each P begins an earthquake, and ends the one before."""
    onsets = [peak for peak in own if peak.phase == "P"]
    for peak, following in zip_longest(onsets, onsets[1:]):
        end = min(peak.end, following.time) if following else peak.end
        yield Detection(*instrument[:3], peak.channel, UTCDateTime(ns=peak.time), UTCDateTime(ns=end), peak.score)


def _resume(archive: Archive, journal: Journal | None) -> tuple[dict[Instrument, list[Peak]], list[TimeChunk]]:
    """Each instrument's peaks from the chunks that were scanned before, and the chunks that are left."""
    chunks = archive.chunks()
    waiting = []
    by_instrument: dict[Instrument, list[Peak]] = {chunk.instrument: [] for chunk in chunks}
    for chunk in chunks:
        if journal and (own := journal.recall(chunk)) is not None:
            by_instrument[chunk.instrument] += own
        else:
            waiting.append(chunk)
    if skipped := len(chunks) - len(waiting):
        archive.notes.append(f"Resumed: {skipped:,} of {counted(len(chunks), 'chunk')} had been scanned before.")
    return by_instrument, waiting


def _scan_chunk(
    detector: Detector, threshold: float, picking: bool, outline: bool, chunk: TimeChunk, traces: list[Any]
) -> tuple[list[Peak], list[Outline]]:
    found = []
    outlines = []
    older = detector.settings.feature_set == 1
    peaks_in = format_1.peaks_in if older else partial(peaks.peaks_in, picking=picking)
    for stretch in stretches_of(chunk, traces, detector.settings.band_edges_hz, pulses_kept=older):
        own, scores = peaks_in(stretch, detector, threshold)
        found += own
        outlines += [outline_of(chunk, stretch, scores)] if outline else []
    return found, outlines
