"""What waveforms there are, from their headers alone, and how to cut them into chunks."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from obspy import Stream, Trace, UTCDateTime

from rosenblatt.core.errors import DataError
from rosenblatt.core.paths import as_path, expand, is_hidden
from rosenblatt.core.progress import progress_bar
from rosenblatt.core.settings import check_number
from rosenblatt.core.threads import streamed
from rosenblatt.core.wording import counted, listed
from rosenblatt.seismic.channels import is_ground_motion, parts_of
from rosenblatt.seismic.files import SUFFIXES, read_file
from rosenblatt.seismic.selection import EVERYTHING, SECOND, StationSelection

LOWEST_RATE_HZ = 19.9
SAMPLES_A_CHUNK = 2**21

# An arrival depends on its neighbours and on their backgrounds, which lie within these times of its chunk.
_BEFORE_S = 200
_AFTER_S = 130
_APPLE_SIDECAR = "._"


class Instrument(NamedTuple):
    """The components that are scanned together. `prefix` is a channel's name without its direction."""

    network: str
    station: str
    location: str
    prefix: str
    rate_hz: float

    @classmethod
    def of(cls, stats: Any) -> "Instrument":
        rate = float(f"{stats.sampling_rate:.4g}")
        return cls(stats.network, stats.station, stats.location, parts_of(stats.channel)[0], rate)

    @property
    def site(self) -> str:
        return f"{self.network}.{self.station}"


class Entry(NamedTuple):
    """A trace's span, and the trace itself or its file."""

    start: int
    end: int
    origin: Trace | Path


class TimeChunk(NamedTuple):
    """The time from `start` to `end`, with the traces or files that cover it and its `padded` span."""

    instrument: Instrument
    start: int
    end: int
    origins: tuple[Trace | Path, ...]
    selection: StationSelection = EVERYTHING
    scale: float = 1

    @property
    def padded(self) -> tuple[int, int]:
        return self.start - round(_BEFORE_S * SECOND / self.scale), self.end + round(_AFTER_S * SECOND / self.scale)

    def traces(self) -> tuple[list[Trace], dict[Path, str]]:
        """The traces, and what went wrong with any file."""
        traces = [origin for origin in self.origins if not isinstance(origin, Path)]
        problems = {}
        start, end = (UTCDateTime(ns=time) for time in self.padded)
        # libmseed matches a pattern against the codes as they are stored, with any blanks. This is never too strict.
        name = "*".join(["", *re.findall("[A-Za-z0-9]", self.instrument.station), ""])
        for path in (origin for origin in self.origins if isinstance(origin, Path)):
            stream, damage = read_file(path, starttime=start, endtime=end, sourcename=name)
            traces += [t for t in stream if Instrument.of(t.stats) == self.instrument and self._wants(t.stats)]
            if damage:
                problems[path] = damage
        return traces, problems

    def _wants(self, stats: Any) -> bool:
        return is_ground_motion(stats.channel) and self.selection.has(stats.network, stats.station, stats.channel)


Work = Callable[[TimeChunk, list[Trace]], Any]


def _read_for(function: Work, chunk: TimeChunk) -> tuple[Any, dict[Path, str]]:
    traces, problems = chunk.traces()
    return function(chunk, traces), problems


@dataclass
class Archive:
    """`problems` names the files that could not be read in full, and `notes` says what was passed over."""

    entries: dict[Instrument, list[Entry]] = field(default_factory=dict)
    paths: list[Path] = field(default_factory=list)
    problems: dict[Path, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    selection: StationSelection = EVERYTHING
    scale: float = 1
    """How many times higher in frequency, and shorter in time, the signals are than a local earthquake's."""

    @classmethod
    def of(cls, waveforms: Any, selection: StationSelection = EVERYTHING, scale: float = 1) -> "Archive":
        """From a Stream, a Trace, or one or more files, folders and globs."""
        if isinstance(waveforms, Archive):
            return waveforms
        check_number("scale", scale)
        traces, patterns = _traces_and_patterns(waveforms)
        archive = cls(selection=selection, scale=scale)
        in_memory = [(trace, trace) for trace in traces]
        codes, unselected = archive._add([*in_memory, *archive._headers(patterns)])
        if not any(archive.spans().values()):
            problem = f"There is no waveform to scan in {listed(patterns, 3) or 'the stream'}."
            reasons = [*selection.described(), *archive._held(unselected), *archive.notes, *archive.problem_messages()]
            raise DataError(" ".join([problem, *reasons]))
        archive.notes += selection.unmatched(codes)
        return archive

    def _add(self, traces: Iterable[tuple[Trace, Trace | Path]]) -> tuple[set[tuple[str, str, str]], set[str]]:
        """Enter each trace with its origin. Give the codes of those entered, and the ids of those not selected."""
        codes = set()
        unselected = set()
        unusable = set()
        for trace, origin in traces:
            stats = trace.stats
            if not self.selection.has(stats.network, stats.station, stats.channel):
                unselected.add(trace.id)
            elif not is_ground_motion(stats.channel) or stats.sampling_rate < LOWEST_RATE_HZ * self.scale:
                unusable.add(trace.id)
            elif stats.npts:
                entry = Entry(stats.starttime.ns, (stats.endtime + stats.delta).ns, origin)
                self.entries.setdefault(Instrument.of(stats), []).append(entry)
                codes.add((stats.network, stats.station, stats.channel))
        if unusable:
            channels = f"{counted(len(unusable), 'channel')} below {20 * self.scale:g} Hz or not of ground motion"
            self.notes.append(f"Passed over {channels}: {listed(sorted(unusable), 3)}.")
        return codes, unselected

    def _held(self, unselected: set[str]) -> list[str]:
        """A sentence on what could have been selected."""
        if spans := covered((entry for entries in self.entries.values() for entry in entries), 0):
            return [f"The records read run from {UTCDateTime(ns=spans[0][0])} to {UTCDateTime(ns=spans[-1][1])}."]
        return [f"The records read are of {listed(sorted(unselected), 3)}."] if unselected else []

    def problem_messages(self) -> list[str]:
        return [f"{path} could not be read in full: {why.rstrip('.')}." for path, why in self.problems.items()]

    def chunks(self) -> list[TimeChunk]:
        """By instrument, and then by time."""
        chunks = []
        second = round(SECOND / self.scale)
        for instrument, entries in sorted(self.entries.items()):
            step = max(1, int(SAMPLES_A_CHUNK / instrument.rate_hz)) * SECOND
            # An onset may lie a little before or after the tick at which it is found.
            for first, last in self.selection.clip(covered(entries, _BEFORE_S * second), 2 * second):
                for start in range(first - second, last, step):
                    chunk = TimeChunk(instrument, start, min(last, start + step), (), self.selection, self.scale)
                    low, high = chunk.padded
                    origins = (entry.origin for entry in entries if entry.start < high and entry.end > low)
                    unique = {origin if isinstance(origin, Path) else id(origin): origin for origin in origins}
                    chunks.append(chunk._replace(origins=tuple(unique.values())))
        return chunks

    def map(
        self, function: Work, chunks: list[TimeChunk], n_jobs: int | None, verbose: bool, client: Any = None
    ) -> Iterator[tuple[TimeChunk, Any, bool]]:
        """Each chunk in order, with `function(chunk, traces)` and whether all of its files were read in full."""
        results = streamed(partial(_read_for, function), chunks, n_jobs, client)
        with progress_bar("Chunks", len(chunks), show=verbose) as advance:
            for chunk, (result, problems) in zip(chunks, results, strict=True):
                self.problems |= problems
                yield chunk, result, not problems
                advance(1)

    def spans(self) -> dict[str, list[tuple[int, int]]]:
        """The selected times that each station covers."""
        by_station: dict[str, list[Entry]] = {}
        for instrument, entries in self.entries.items():
            by_station.setdefault(instrument.site, []).extend(entries)
        return {station: self.selection.clip(covered(entries, 0)) for station, entries in by_station.items()}

    def hours(self) -> dict[str, float]:
        return {name: sum(end - start for start, end in spans) / SECOND / 3600 for name, spans in self.spans().items()}

    def _headers(self, patterns: list[str]) -> Iterator[tuple[Any, Path]]:
        others = []
        named = {as_path(pattern) for pattern in patterns}
        # ObsPy's `trace.id` starts with a dot if there is no network, so a hidden file may well hold waveforms.
        for path in expand(patterns, hidden_files=True):
            self.paths.append(path)
            if self.selection.rules_out(path.name):
                continue
            stream, damage = read_file(path, headonly=True)
            absolute = path.absolute()
            is_waveform_name = path.suffix.lower() in SUFFIXES and not path.name.startswith(_APPLE_SIDECAR)
            if not stream and (damage or path in named or is_waveform_name):
                self.problems[absolute] = damage or "it is in no waveform format that is read"
            elif not stream:
                self.paths.pop()
                others += [] if is_hidden(path) else [path.name]
            yield from ((trace, absolute) for trace in stream)
        if others:
            self.notes.append(f"Passed over {counted(len(others), 'file')} with no waveforms: {listed(others, 3)}.")


def _traces_and_patterns(waveforms: Any) -> tuple[list[Trace], list[str]]:
    """The traces that are in memory, and the names of the files, folders and globs."""
    items = [waveforms] if isinstance(waveforms, str | os.PathLike | Trace) else waveforms
    traces: list[Trace] = []
    patterns = []
    for item in items:
        if isinstance(item, Stream | Trace):
            traces += Stream() + item
        else:
            patterns.append(os.fspath(item))
    return traces, patterns


def covered(entries: Iterable[tuple[Any, ...]], bridged: int) -> list[tuple[int, int]]:
    """The spans covered by entries that begin with a start and an end, with gaps up to `bridged` closed."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted(entry[:2] for entry in entries):
        if spans and start <= spans[-1][1] + bridged:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans
