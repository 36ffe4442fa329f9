"""Scanning an archive for earthquakes, a chunk at a time."""

import math
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from typing import Any

from obspy import UTCDateTime

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.settings import check_count, check_number
from rosenblatt.core.wording import counted
from rosenblatt.seismic import format_1
from rosenblatt.seismic.archive import Archive, Instrument, TimeChunk
from rosenblatt.seismic.chunks import scan_chunk
from rosenblatt.seismic.detections import COINCIDENCE_S, Arrival, Detection, coinciding, one_a_station, one_a_wave
from rosenblatt.seismic.journal import Journal
from rosenblatt.seismic.model import Detector
from rosenblatt.seismic.peaks import Peak
from rosenblatt.seismic.picture import Outline, draw_scan
from rosenblatt.seismic.scales import notes_on_high_signal
from rosenblatt.seismic.selection import StationSelection


@dataclass(frozen=True)
class Scan:
    """What `scan` found.

    Parameters
    ----------
    detections, arrivals
        The earthquakes at each station, and their P and S waves.
    threshold, hours
        The threshold that was used, and the station-hours that were scanned.
    problems, notes
        The files that could not be read in full, and what was passed over.
    outlines
        What `plot` draws.
    events, chance_events
        With `min_stations`, the number of groups kept, and the number that stations which triggered as often, but
        independently, would make.
    warnings
        Those of the notes that put the result in doubt. `detect` and `pick` issue them as warnings.

    Examples
    --------
    >>> import obspy
    >>> round(scan(obspy.read()).hours * 3600)
    30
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
    warnings: list[str] = field(default_factory=list)

    def plot(self, figure: Any = None) -> Any:
        """Draw the waveforms, the scores and the detections of a scan that was made with `outline=True`."""
        if not self.outlines:
            raise SettingError("There is nothing to draw. Scan with outline=True, on records of 5 s or more.")
        return draw_scan(self.outlines, self.detections, self.arrivals, self.threshold, figure)


def detect(
    waveforms: Any,
    model: Any = None,
    *,
    sensitive: bool = False,
    threshold: float | None = None,
    scale: float = 1,
    min_stations: int = 1,
    coincidence_s: float = COINCIDENCE_S,
    start: Any = None,
    end: Any = None,
    stations: str | Sequence[str] = (),
    channels: str | Sequence[str] = (),
    journal: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    verbose: bool = False,
    picking: bool = False,
    outline: bool = False,
) -> list[Detection]:
    """Find earthquakes. A file that cannot be read in full is an error.

    Parameters
    ----------
    waveforms
        An ObsPy `Stream` or `Trace`, or files, folders and globs.
    model
        A model from `train`, or its file. By default, the built-in one.
    sensitive, threshold, scale, min_stations, coincidence_s, start, end, stations, channels
        As for `scan`.
    journal, n_jobs, client, verbose, picking, outline
        As for `scan`.

    Returns
    -------
    list of Detection
        One for each earthquake and station, in order of time.

    Examples
    --------
    >>> import obspy
    >>> [(row.station, str(row.time)[:21]) for row in detect(obspy.read())]
    [('RJOB', '2009-08-24T00:20:07.7')]
    """
    result = scan(
        waveforms,
        model,
        picking=picking,
        outline=outline,
        sensitive=sensitive,
        threshold=threshold,
        scale=scale,
        min_stations=min_stations,
        coincidence_s=coincidence_s,
        start=start,
        end=end,
        stations=stations,
        channels=channels,
        journal=journal,
        n_jobs=n_jobs,
        client=client,
        verbose=verbose,
    )
    return _checked(result).detections


def pick(
    waveforms: Any,
    model: Any = None,
    *,
    sensitive: bool = False,
    threshold: float | None = None,
    scale: float = 1,
    min_stations: int = 1,
    coincidence_s: float = COINCIDENCE_S,
    start: Any = None,
    end: Any = None,
    stations: str | Sequence[str] = (),
    channels: str | Sequence[str] = (),
    journal: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    verbose: bool = False,
    outline: bool = False,
) -> list[Arrival]:
    """Time P and S waves. A file that cannot be read in full is an error.

    Parameters
    ----------
    waveforms
        An ObsPy `Stream` or `Trace`, or files, folders and globs.
    model
        A model from `train`, or its file. By default, the built-in one.
    sensitive, threshold, scale, min_stations, coincidence_s, start, end, stations, channels
        As for `scan`.
    journal, n_jobs, client, verbose, outline
        As for `scan`.

    Returns
    -------
    list of Arrival
        Every arrival, in order of time.

    Examples
    --------
    >>> import obspy
    >>> [arrival.phase for arrival in pick(obspy.read())]
    ['P', 'S']
    """
    result = scan(
        waveforms,
        model,
        picking=True,
        outline=outline,
        sensitive=sensitive,
        threshold=threshold,
        scale=scale,
        min_stations=min_stations,
        coincidence_s=coincidence_s,
        start=start,
        end=end,
        stations=stations,
        channels=channels,
        journal=journal,
        n_jobs=n_jobs,
        client=client,
        verbose=verbose,
    )
    return _checked(result).arrivals


def _checked(result: Scan) -> Scan:
    if result.problems:
        raise DataError(f"{result.problems[0]} seismic.scan goes on past such files.")
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=3)
    return result


def scan(
    waveforms: Any,
    model: Any = None,
    *,
    sensitive: bool = False,
    picking: bool = False,
    threshold: float | None = None,
    scale: float = 1,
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
    """Find earthquakes and their arrivals, and go on past files that cannot be read.

    Parameters
    ----------
    waveforms
        An ObsPy `Stream` or `Trace`, or files, folders and globs.
    model
        A model from `train`, or its file. By default, the built-in one.
    sensitive
        Use the model's low threshold, which finds weak events. Its default one is quiet enough to leave running.
    picking
        Use the threshold between those two, with which P and S are found best.
    threshold
        A threshold of your own.
    scale
        Multiply the model's frequencies by this, and divide its times. At 10 it listens from 10 to 450 Hz.
    min_stations, coincidence_s
        Keep the detections that so many stations made within so many seconds.
    start, end
        The UTC times between which to scan.
    stations, channels
        Codes, or patterns such as "BW.UH*" and "HH?".
    journal
        A file in which finished work is kept, so that a scan that is run again skips it.
    outline
        Keep enough of the waveforms for `Scan.plot`.
    n_jobs, client
        The number of threads, or a Dask client to run on.
    verbose
        Show progress.

    Returns
    -------
    Scan
        The detections and arrivals, with notes and problems.

    Examples
    --------
    >>> import obspy
    >>> result = scan(obspy.read())
    >>> len(result.detections), result.problems
    (1, [])
    """
    check_count("min_stations", min_stations)
    check_number("coincidence_s", coincidence_s)
    if threshold is not None and (sensitive or not math.isfinite(threshold)):
        raise SettingError("A threshold must be a finite number, and cannot go with the sensitive one.")
    detector = Detector.of(model)
    archive = Archive.of(waveforms, StationSelection.of(start, end, stations, channels), scale)
    if threshold is None:
        threshold = detector.settings.threshold_for(sensitive=sensitive, picking=picking)
    options = float(threshold), picking, float(archive.scale)
    fingerprint = detector.weights.tolist(), detector.biases.tolist(), detector.settings, *options
    open_journal = Journal(journal, fingerprint) if journal else None
    # A picture needs the waveforms, so nothing is skipped for one.
    by_instrument, waiting = _resume(archive, None if outline else open_journal)
    work = partial(scan_chunk, detector, threshold, picking, outline)
    outlines = []
    signals: dict[Instrument, Floats] = {}
    for chunk, (found, drawn, signal), read_in_full in archive.map(work, waiting, n_jobs, verbose, client):
        by_instrument[chunk.instrument] += found
        outlines += drawn
        signals[chunk.instrument] = signal + signals.get(chunk.instrument, 0)
        if open_journal and read_in_full:
            open_journal.record(chunk, found)
    unheard = notes_on_high_signal(signals, detector.settings.band_edges_hz, archive.scale)
    archive.notes += unheard
    detections, arrivals = _rows_of(by_instrument, detector, archive)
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
    return Scan(detections, threshold, hours, problems, notes, outlines, arrivals, events, by_chance, unheard)


def _rows_of(
    by_instrument: dict[Instrument, list[Peak]], detector: Detector, archive: Archive
) -> tuple[list[Detection], list[Arrival]]:
    """The peaks within the selected times, merged across each station's instruments."""
    detections: list[Detection] = []
    arrivals = []
    for instrument, found in by_instrument.items():
        found.sort(key=lambda peak: peak.time)
        if detector.settings.feature_set == 1:
            found = list(format_1.one_an_earthquake(found))
        selected = [peak for peak in found if archive.selection.clip([(peak.time, peak.time + 1)])]
        detections += _detections(instrument, selected)
        arrivals += [_arrival(instrument, peak) for peak in selected]
    return one_a_station(detections, archive.scale), one_a_wave(arrivals, archive.scale)


def _arrival(instrument: Instrument, peak: Peak) -> Arrival:
    time = UTCDateTime(ns=peak.time)
    return Arrival(*instrument[:3], peak.channel, peak.phase, time, peak.score, peak.amplitude, peak.snr_db)


def _detections(instrument: Instrument, found: list[Peak]) -> Iterator[Detection]:
    """Each P begins an earthquake, and ends the one before."""
    onsets = [peak for peak in found if peak.phase == "P"]
    for peak, following in zip_longest(onsets, onsets[1:]):
        end = min(peak.end, following.time) if following else peak.end
        yield Detection(*instrument[:3], peak.channel, UTCDateTime(ns=peak.time), UTCDateTime(ns=end), peak.score)


def _resume(archive: Archive, journal: Journal | None) -> tuple[dict[Instrument, list[Peak]], list[TimeChunk]]:
    """Each instrument's peaks from the chunks that were scanned before, and the chunks that are left."""
    chunks = archive.chunks()
    waiting = []
    by_instrument: dict[Instrument, list[Peak]] = {chunk.instrument: [] for chunk in chunks}
    for chunk in chunks:
        if journal and (recalled := journal.recall(chunk)) is not None:
            by_instrument[chunk.instrument] += recalled
        else:
            waiting.append(chunk)
    if skipped := len(chunks) - len(waiting):
        archive.notes.append(f"Resumed: {skipped:,} of {counted(len(chunks), 'chunk')} had been scanned before.")
    return by_instrument, waiting
