"""Detections or arrivals against picks."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Integers
from rosenblatt.core.errors import DataError
from rosenblatt.core.settings import check_number
from rosenblatt.seismic.archive import Archive
from rosenblatt.seismic.overlap import notes_on_overlap
from rosenblatt.seismic.picks import NO_TIMES, Pick, read_picks, spelt_as, times_by_station, wave_times
from rosenblatt.seismic.selection import SECOND

_WINDOW_S = 1.0, 2.0


@dataclass(frozen=True)
class Score:
    """How well detections or arrivals agree with picks. A ratio with nothing to count is NaN.

    Parameters
    ----------
    hits, misses, false_alarms
        The picks that were found, the picks that were not, and what was found where there is no pick.
    hours
        The station-hours that were scanned.
    by_station, by_phase
        The same figures for each station, and for each phase.
    notes
        A warning if the picks are from other stations or times than those that were scanned.

    Examples
    --------
    >>> Score(hits=8, misses=2, false_alarms=2).f1
    0.8
    """

    hits: int = 0
    misses: int = 0
    false_alarms: int = 0
    hours: float = 0.0
    by_station: dict[str, "Score"] = field(default_factory=dict, repr=False)
    by_phase: dict[str, "Score"] = field(default_factory=dict, repr=False)
    notes: tuple[str, ...] = ()

    def __add__(self, other: "Score") -> "Score":
        names = "hits", "misses", "false_alarms", "hours"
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
        """With None for NaN."""
        names = "precision", "recall", "f1", "hits", "misses", "false_alarms", "hours", "false_per_hour"
        parts = {"by_phase": self.by_phase, "by_station": self.by_station}
        figures = {name: None if math.isnan(value := getattr(self, name)) else value for name in names}
        notes = {"notes": list(self.notes)} if self.notes else {}
        return (
            figures
            | notes
            | {key: {name: each.as_json() for name, each in part.items()} for key, part in parts.items() if part}
        )


def score(
    detections: Any, picks: Any, waveforms: Any = None, *, window_s: float | tuple[float, float] | None = None
) -> Score:
    """Match detections or arrivals to picks, one to one, by station and by phase. Whatever is left over is false.

    Parameters
    ----------
    detections, picks
        In any form that `read_picks` takes. Detections count as P, and S picks count only if some S was found.
    waveforms
        The records that were scanned, which give the hours.
    window_s
        How far a hit may lie from its pick: one number, or the seconds before and after, by default 1 and 2.

    Returns
    -------
    Score
        The counts and ratios over all, by station and by phase.

    Examples
    --------
    >>> found = [("BW", "RJOB", "P", "2009-08-24T00:20:07.8")]
    >>> score(found, [("BW", "RJOB", "P", "2009-08-24T00:20:07.7")]).recall
    1.0
    """
    window_s = _WINDOW_S if window_s is None else window_s
    before, after = window_s if isinstance(window_s, tuple | list) else (window_s, window_s)
    for side in (before, after):
        check_number("window_s", side, zero=True)
    found = read_picks(detections, phases=False)
    hours = {}
    scanned = set()
    spans = None
    if waveforms is not None:
        archive = Archive.of(waveforms)
        if archive.problems:
            raise DataError(f"The hours cannot be counted. {archive.problem_messages()[0]}")
        hours = archive.hours()
        spans = archive.spans()
        scanned = {instrument[:2] for instrument in archive.entries}
        found = spelt_as(found, scanned)
    picked = spelt_as(read_picks(picks), scanned | {row[:2] for row in found})
    matches = _match_all(found, picked, hours.keys(), before, after)
    by_phase: dict[str, Score] = {}
    by_station: dict[str, Score] = {}
    for (wave, station), part in sorted(matches.items()):
        by_phase[wave] = by_phase.get(wave, Score(hours=sum(hours.values()))) + part
        by_station[station] = by_station.get(station, Score(hours=hours.get(station, 0))) + part
    total = sum(by_station.values(), Score())
    notes = notes_on_overlap(found, picked, spans)
    return replace(total, by_station=dict(sorted(by_station.items())), by_phase=by_phase, notes=notes)


def _match_all(
    found: list[Pick], picked: list[Pick], scanned: Collection[str], before_s: float, after_s: float
) -> dict[tuple[str, str], Score]:
    """A score for each phase and station."""
    matches = {}
    for wave in sorted({"P"} | {row.wave for row in found if row.wave}):
        found_times = times_by_station([row for row in found if row.wave == wave])
        picked_times = wave_times(picked, wave)
        for station in {*found_times, *picked_times, *scanned}:
            times = found_times.get(station, NO_TIMES)
            matches[wave, station] = match(times, picked_times.get(station, NO_TIMES), before_s, after_s)
    return matches


def match(found: Integers, picks: Integers, before_s: float, after_s: float) -> Score:
    """One station's times of one phase, each in order. Giving each pick the earliest free time makes the most hits."""
    hits = 0
    free = 0
    times = found.tolist()
    latest = round(after_s * SECOND)
    firsts = np.searchsorted(found, picks - round(before_s * SECOND))
    for pick, first in zip(picks.tolist(), firsts.tolist(), strict=True):
        place = max(free, first)
        if place < len(times) and times[place] <= pick + latest:
            hits += 1
            free = place + 1
    return Score(hits, len(picks) - hits, len(found) - hits)


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
