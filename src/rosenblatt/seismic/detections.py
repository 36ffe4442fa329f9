"""What a scan gives: detections and arrivals, merged across a station's instruments."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from rosenblatt.seismic.coincidence import groups_of
from rosenblatt.seismic.selection import SECOND

_SAME_ONSET_S, _SAME_ARRIVAL = 2, SECOND


class Detection(NamedTuple):
    """An earthquake at a station. `time` is its P onset and `end` the end of its coda, both as `UTCDateTime`."""

    network: str
    station: str
    location: str
    channel: str
    time: Any
    end: Any
    score: float


class Arrival(NamedTuple):
    """A P or S wave at a station. `time` is a `UTCDateTime`, and `amplitude` is in the record's own units."""

    network: str
    station: str
    location: str
    channel: str
    phase: str
    time: Any
    score: float
    amplitude: float
    snr_db: float


def _sites(rows: Iterable[tuple[Any, ...]]) -> dict[tuple[str, str], str]:
    """One name for each row's network and station, however they are spelt. Some formats leave the network out."""
    plain = {(row[0], row[1]): (row[0].strip().upper(), row[1].strip().upper()) for row in rows}
    networks = {station: network for network, station in sorted(plain.values())}
    return {codes: f"{network or networks[station]}.{station}" for codes, (network, station) in plain.items()}


def one_a_station(detections: Sequence[Detection]) -> list[Detection]:
    """In order of time. Where a station's instruments see one onset, the highest score speaks for them."""
    kept, site = list[Detection](), _sites(detections)
    for found in sorted(detections, key=lambda found: (site[found[:2]], found.time.ns)):
        last = kept[-1] if kept and site[kept[-1][:2]] == site[found[:2]] else None
        if last is None or found.time.ns >= last.end.ns or last[:4] == found[:4]:
            kept.append(found)
        elif found.time - last.time <= _SAME_ONSET_S and found.score > last.score:
            kept[-1] = found._replace(end=max(found.end, last.end))
    return sorted(kept, key=lambda found: (found.time.ns, found[:4]))


def one_a_wave(arrivals: Sequence[Arrival]) -> list[Arrival]:
    """In order of time. Of a station's arrivals of one phase within a second, the highest score is kept."""
    kept, site = list[Arrival](), _sites(arrivals)
    for found in sorted(arrivals, key=lambda found: (site[found[:2]], found.phase, found.time.ns)):
        last = kept[-1] if kept and (site[kept[-1][:2]], kept[-1].phase) == (site[found[:2]], found.phase) else None
        if last is None or found.time.ns - last.time.ns > _SAME_ARRIVAL:
            kept.append(found)
        elif found.score > last.score:
            kept[-1] = found
    return sorted(kept, key=lambda found: (found.time.ns, found[:5]))


def seen_together(detections: Sequence[Detection], stations: int, within_s: float) -> list[list[Detection]]:
    """The groups in which this many stations, or more, each have one detection."""
    ordered = sorted(detections, key=lambda found: (found.time.ns, found[:4]))
    site = _sites(ordered)
    groups = groups_of([own.time.ns for own in ordered], [site[own[:2]] for own in ordered], stations, within_s)
    return [[ordered[place] for place in group] for group in groups]
