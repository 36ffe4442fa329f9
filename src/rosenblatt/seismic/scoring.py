"""Detections against picks."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rosenblatt.arrays import Integers
from rosenblatt.errors import DataError
from rosenblatt.seismic.archive import SECOND, Archive
from rosenblatt.seismic.picks import first_arrivals, read_picks, times_by_station

EARLIEST, LATEST, CODA = -SECOND, 2 * SECOND, 60 * SECOND
"""A hit's limits, and how long after a pick other detections are ignored."""

NO_TIMES: Integers = np.empty(0, np.int64)


@dataclass(frozen=True)
class Score:
    """A ratio with nothing to count is NaN."""

    hits: int = 0
    misses: int = 0
    false_alarms: int = 0
    ignored: int = 0
    hours: float = 0.0
    by_station: dict[str, "Score"] = field(default_factory=dict, repr=False)

    def __add__(self, other: "Score") -> "Score":
        names = "hits", "misses", "false_alarms", "ignored", "hours"
        return Score(*(getattr(self, name) + getattr(other, name) for name in names))

    @property
    def precision(self) -> float:
        return _ratio(self.hits, self.hits + self.false_alarms)

    @property
    def recall(self) -> float:
        return _ratio(self.hits, self.hits + self.misses)

    @property
    def f1(self) -> float:
        return _ratio(2 * self.hits, 2 * self.hits + self.false_alarms + self.misses)

    @property
    def false_per_hour(self) -> float:
        return _ratio(self.false_alarms, self.hours)

    def as_json(self) -> dict[str, Any]:
        names = ("precision", "recall", "f1", "hits", "misses", "false_alarms", "ignored", "hours", "false_per_hour")
        stations = {station: own.as_json() for station, own in self.by_station.items()}
        return {name: getattr(self, name) for name in names} | ({"by_station": stations} if stations else {})


def score(detections: Any, picks: Any, waveforms: Any = None) -> Score:
    """A hit lies from 1 s before a P pick at its station to 2 s after.

    Other detections up to 60 s after a pick are ignored, and the rest are false. The waveforms give the hours.
    """
    found, picked = times_by_station(read_picks(detections, phases=False)), first_arrivals(read_picks(picks))
    hours = {}
    if waveforms is not None:
        archive = Archive.of(waveforms)
        if archive.problems:
            raise DataError(f"The hours cannot be counted. {archive.problem_messages()[0]}")
        hours = archive.hours()
    stations = {
        station: match(found.get(station, NO_TIMES), picked.get(station, NO_TIMES)) + Score(hours=hours.get(station, 0))
        for station in sorted({*found, *picked, *hours})
    }
    total = sum(stations.values(), Score())
    total.by_station.update(stations)
    return total


def match(detections: Integers, picks: Integers) -> Score:
    """One station's times, each in order. A detection can hit only one pick."""
    hits, free = [], 0
    for pick, first in zip(picks.tolist(), np.searchsorted(detections, picks + EARLIEST).tolist(), strict=True):
        place = max(free, first)
        if place < len(detections) and detections[place] <= pick + LATEST:
            hits.append(place)
            free = place + 1
    others = np.delete(detections, hits)
    ignored = int(np.count_nonzero(near(others, picks, EARLIEST, CODA)))
    return Score(len(hits), len(picks) - len(hits), len(others) - ignored, ignored)


def near(times: Integers, picks: Integers, earliest: int, latest: int) -> Any:
    """Which times lie from `earliest` to `latest` after some pick."""
    return np.searchsorted(picks, times - latest) < np.searchsorted(picks, times - earliest, side="right")


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
