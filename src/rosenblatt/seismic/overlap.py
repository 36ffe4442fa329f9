"""Whether picks are from the stations and times that were scanned. If not, a score of 0 says nothing of the model."""

from collections.abc import Mapping, Sequence

import numpy as np
from obspy import UTCDateTime

from rosenblatt.core.wording import counted, listed
from rosenblatt.seismic.picks import Pick, times_by_station
from rosenblatt.seismic.selection import SECOND

Spans = Mapping[str, Sequence[tuple[int, int]]]

# Without the records, a station is taken to have been scanned for this long around what was found there.
_AROUND = 3600 * SECOND


def notes_on_overlap(found: list[Pick], picks: list[Pick], scanned: Spans | None) -> tuple[str, ...]:
    """`scanned` has each station's times, if they are known."""
    covered = _extents(found) if scanned is None else scanned
    if not picks or not any(covered.values()):
        return ()
    margin = _AROUND if scanned is None else 0
    inside = sum(
        int(np.diff(times.searchsorted([start - margin, end + margin]))[0])
        for station, times in times_by_station(picks).items()
        for start, end in covered.get(station, ())
    )
    if not inside:
        other = "What was found is" if scanned is None else "The records are"
        return (f"Nothing overlaps. The picks are {_described(_extents(picks))}. {other} {_described(covered)}.",)
    if scanned is not None and inside < len(picks):
        return (f"The records do not cover {counted(len(picks) - inside, 'pick')}, which cannot be found.",)
    return ()


def _extents(picks: list[Pick]) -> Spans:
    return {station: [(int(times[0]), int(times[-1]))] for station, times in times_by_station(picks).items()}


def _described(spans: Spans) -> str:
    times = [time for at_station in spans.values() for span in at_station for time in span]
    first, last = (UTCDateTime(ns=time).strftime("%Y-%m-%d %H:%M") for time in (min(times), max(times)))
    return f"at {listed(sorted(spans), 3)}, from {first} to {last}"
