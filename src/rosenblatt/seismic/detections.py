"""Detections: merging them across instruments and stations, and writing them."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from obspy import UTCDateTime

from rosenblatt.system.atomic import atomic_write

COINCIDENCE_S = 8.0
_SAME_ONSET_S = 2


class Detection(NamedTuple):
    """`time` is the onset, and `end` is where the coda has died down. Both are `UTCDateTime`."""

    network: str
    station: str
    location: str
    channel: str
    time: Any
    end: Any
    score: float


def one_a_station(detections: Iterable[Detection]) -> list[Detection]:
    """In order of time. Where a station's instruments see one onset, the highest score speaks for them."""
    kept: list[Detection] = []
    for found in sorted(detections, key=lambda found: (found[:2], found.time.ns)):
        last = kept[-1] if kept and kept[-1][:2] == found[:2] else None
        if last is None or found.time >= last.end or last[2:4] == found[2:4]:
            kept.append(found)
        elif found.time - last.time <= _SAME_ONSET_S and found.score > last.score:
            kept[-1] = found._replace(end=max(found.end, last.end))
    return sorted(kept, key=lambda found: (found.time.ns, found[:4]))


def seen_together(detections: Sequence[Detection], stations: int, within_s: float) -> list[Detection]:
    """Of detections in order of time, those in some span of `within_s` in which enough stations have one."""
    times, kept = [found.time.ns for found in detections], set[int]()
    for first, time in enumerate(times):
        span = range(first, bisect_right(times, time + round(within_s * 1e9)))
        if len({detections[place][:2] for place in span}) >= stations:
            kept.update(span)
    return [detections[place] for place in sorted(kept)]


def to_catalog(detections: Iterable[Detection], within_s: float = COINCIDENCE_S) -> Any:
    """An ObsPy `Catalog` of automatic P picks. Picks that follow the first of them closely share an event."""
    from obspy.core import event as quakeml

    events: list[Any] = []
    for found in sorted(detections, key=lambda found: found.time.ns):
        if not events or found.time - events[-1].picks[0].time > within_s:
            events.append(quakeml.Event())
        events[-1].picks.append(
            quakeml.Pick(
                time=found.time,
                waveform_id=quakeml.WaveformStreamID(*found[:4]),
                phase_hint="P",
                evaluation_mode="automatic",
                comments=[quakeml.Comment(text=f"score={found.score:.4f} end={found.end}")],
            )
        )
    return quakeml.Catalog(events)


def write_detections(detections: Sequence[Detection], path: Path | None, within_s: float = COINCIDENCE_S) -> None:
    """QuakeML if the name ends in .xml, .qml or .quakeml, and otherwise CSV. None is standard output."""
    if path and path.suffix.lower() in (".xml", ".qml", ".quakeml"):
        with atomic_write(path) as file:
            to_catalog(detections, within_s).write(file, format="QUAKEML")
        return
    import pyarrow as pa

    from rosenblatt.tables.writing import csv_header, csv_output, csv_rows, separator_for

    rows = [(*found[:4], iso(found.time.ns), iso(found.end.ns), f"{found.score:.4f}") for found in detections]
    separator = separator_for(path)
    with csv_output(path) as output:
        output.write(csv_header(Detection._fields, separator))
        if rows:
            output.write(csv_rows([pa.array(column) for column in zip(*rows, strict=True)], separator))


def iso(time: int) -> str:
    return str(UTCDateTime(ns=time))
