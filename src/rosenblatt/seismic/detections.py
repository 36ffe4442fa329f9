"""What a scan gives: detections and arrivals, merged across a station's instruments, and grouped across stations."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from obspy import UTCDateTime

from rosenblatt.core.arrays import Integers
from rosenblatt.seismic.picks import times_by_station
from rosenblatt.seismic.selection import SECOND

_SAME_ONSET_S = 2
_SAME_ARRIVAL = SECOND
COINCIDENCE_S = 8.0
_MOST_SHUFFLES = 200
_SHUFFLED_IN_ALL = 50_000


class Detection(NamedTuple):
    """An earthquake at a station.

    Parameters
    ----------
    network, station, location, channel
        The codes of the channel on which it was timed.
    time, end
        Its P onset, and the end of its coda.
    score
        How sure the neuron is. A typical P scores 1 more than typical noise.

    Examples
    --------
    >>> import obspy
    >>> from rosenblatt import seismic
    >>> seismic.detect(obspy.read())[0].channel
    'EHZ'
    """

    network: str
    station: str
    location: str
    channel: str
    time: UTCDateTime
    end: UTCDateTime
    score: float


class Arrival(NamedTuple):
    """A P or S wave at a station.

    Parameters
    ----------
    network, station, location, channel
        The codes of the channel on which it was timed.
    phase, time
        "P" or "S", and its onset.
    score
        How sure the neuron is. A typical P scores 1 more than typical noise.
    amplitude, snr_db
        Its peak above 1 Hz in the record's own units, and its signal-to-noise ratio in decibels.

    Examples
    --------
    >>> import obspy
    >>> from rosenblatt import seismic
    >>> seismic.pick(obspy.read())[0].phase
    'P'
    """

    network: str
    station: str
    location: str
    channel: str
    phase: str
    time: UTCDateTime
    score: float
    amplitude: float
    snr_db: float


def _in_time(found: Detection | Arrival) -> tuple[int, Any]:
    return found.time.ns, found[:5]


def _sites(rows: Iterable[tuple[Any, ...]]) -> dict[tuple[str, str], str]:
    """One name for each row's network and station, however they are spelt. Some formats leave the network out."""
    plain = {(row[0], row[1]): (row[0].strip().upper(), row[1].strip().upper()) for row in rows}
    networks = {station: network for network, station in sorted(plain.values())}
    return {codes: f"{network or networks[station]}.{station}" for codes, (network, station) in plain.items()}


def one_a_station(detections: Sequence[Detection], scale: float) -> list[Detection]:
    """In order of time. Where a station's instruments see one onset, the highest score speaks for them."""
    kept = list[Detection]()
    site = _sites(detections)
    for detection in sorted(detections, key=lambda detection: (site[detection[:2]], detection.time.ns)):
        last = kept[-1] if kept and site[kept[-1][:2]] == site[detection[:2]] else None
        if last is None or detection.time.ns >= last.end.ns or last[:4] == detection[:4]:
            kept.append(detection)
        elif detection.time - last.time <= _SAME_ONSET_S / scale and detection.score > last.score:
            kept[-1] = detection._replace(end=max(detection.end, last.end))
    return sorted(kept, key=_in_time)


def one_a_wave(arrivals: Sequence[Arrival], scale: float) -> list[Arrival]:
    """In order of time. Of a station's arrivals of one phase within a second, the highest score is kept."""
    kept = list[Arrival]()
    site = _sites(arrivals)
    for arrival in sorted(arrivals, key=lambda arrival: (site[arrival[:2]], arrival.phase, arrival.time.ns)):
        last = kept[-1] if kept and (site[kept[-1][:2]], kept[-1].phase) == (site[arrival[:2]], arrival.phase) else None
        if last is None or arrival.time.ns - last.time.ns > _SAME_ARRIVAL / scale:
            kept.append(arrival)
        elif arrival.score > last.score:
            kept[-1] = arrival
    return sorted(kept, key=_in_time)


def seen_together(detections: Sequence[Detection], stations: int, within_s: float) -> list[list[Detection]]:
    """The groups in which this many stations, or more, each have one detection."""
    ordered = sorted(detections, key=_in_time)
    site = _sites(ordered)
    groups = groups_of([row.time.ns for row in ordered], [site[row[:2]] for row in ordered], stations, within_s)
    return [[ordered[place] for place in group] for group in groups]


def coinciding(
    detections: Sequence[Detection], spans: Mapping[str, Sequence[tuple[int, int]]], stations: int, within_s: float
) -> tuple[list[Detection], int, float]:
    """Those that are `seen_together`, the number of their groups, and the number that chance would make."""
    groups = seen_together(detections, stations, within_s)
    kept = sorted((detection for group in groups for detection in group), key=_in_time)
    return kept, len(groups), groups_by_chance(times_by_station(detections), spans, stations, within_s)


def groups_of(times: Sequence[int], stations: Sequence[str], fewest: int, within_s: float) -> list[list[int]]:
    """The places of detections, given in order of time, that fall together: each in one group at most.

    A group has one detection from each of at least `fewest` stations. The largest and tightest groups form first, so
    that a stray detection cannot split an earthquake, and grouping what is kept gives the same groups again.
    """
    stops = np.searchsorted(times, np.array(times, np.int64) + round(within_s * SECOND), "right").tolist()
    free = [True] * len(times)
    groups = []

    def best_from(first: int) -> tuple[int, int, int, list[int]]:
        group = sorted({stations[p]: p for p in reversed(range(first, stops[first])) if free[p]}.values())
        return -len(group), times[group[-1]] - times[first], first, group

    queue = sorted(best_from(first) for first, stop in enumerate(stops) if stop - first >= fewest)
    while queue and -queue[0][0] >= fewest:
        *_, first, group = heapq.heappop(queue)
        if all(free[place] for place in group):
            groups.append(group)
            for place in group:
                free[place] = False
        elif free[first]:
            heapq.heappush(queue, best_from(first))
    return sorted(groups)


def groups_by_chance(
    times: Mapping[str, Integers], spans: Mapping[str, Sequence[tuple[int, int]]], fewest: int, within_s: float
) -> float:
    """The mean number of groups once each station's detections are slid round its onsets record by a random time."""
    if not times:
        return 0.0
    random = np.random.default_rng(0)
    stations = np.repeat(list(times), [len(onsets) for onsets in times.values()])
    counts = []
    for _ in range(int(np.clip(_SHUFFLED_IN_ALL // len(stations), 1, _MOST_SHUFFLES))):
        slid = []
        for station, onsets in times.items():
            starts, ends = np.array(spans[station]).T
            span = (starts.searchsorted(onsets, "right") - 1).clip(0)
            moved = onsets - starts[span] + random.integers(ends - starts)[span]
            slid.append(starts[span] + moved % (ends - starts)[span])
        merged = np.concatenate(slid)
        order = merged.argsort()
        counts.append(len(groups_of(merged[order].tolist(), stations[order].tolist(), fewest, within_s)))
    return float(np.mean(counts))
