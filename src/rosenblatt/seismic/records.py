"""Stretches with their picks: which windows are events, and which are noise."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Integers
from rosenblatt.seismic.archive import SECOND, Archive, Chunk
from rosenblatt.seismic.energies import BAND_EDGES_HZ, TICK, Stretch, stretches_of
from rosenblatt.seismic.picks import Pick, first_arrivals, times_by_station
from rosenblatt.seismic.scoring import CODA, NO_TIMES, near
from rosenblatt.system.progress import progress_bar
from rosenblatt.system.threads import streamed
from rosenblatt.wording import counted, listed

EVENT, NOISE, NEITHER = 1, 0, -1
_CLEAR_OF_P = -9 * SECOND // 10
_P_BEFORE_S = -15 * SECOND


class Arrivals(NamedTuple):
    """One station's P times, and the times of other phases that have no P before them."""

    p: Integers = NO_TIMES
    orphans: Integers = NO_TIMES

    def labels(self, times: Integers) -> Array:
        """A window is an event if it starts within a tick of P. The coda is neither event nor noise."""
        busy = near(times, self.p, _CLEAR_OF_P, CODA) | near(times, self.orphans, _P_BEFORE_S, CODA)
        return np.where(near(times, self.p, -TICK, TICK - 1), EVENT, np.where(busy, NEITHER, NOISE))


def arrivals_by_station(picks: list[Pick]) -> dict[str, Arrivals]:
    p, others = first_arrivals(picks), times_by_station([pick for pick in picks if not pick.is_p])
    arrivals = {station: Arrivals(times) for station, times in p.items()}
    for station, times in others.items():
        known = p.get(station, NO_TIMES)
        arrivals[station] = Arrivals(known, times[~near(times, known, 0, CODA)])
    return arrivals


class Record(NamedTuple):
    """A stretch to learn from."""

    station: str
    stretch: Stretch
    arrivals: Arrivals

    def times(self) -> Integers:
        return np.asarray(self.stretch.time(np.array(self.stretch.windows)))

    def labels(self) -> Array:
        return self.arrivals.labels(self.times())

    def onsets(self) -> Integers:
        """The P times that its windows cover."""
        start, stop = (self.stretch.time(self.stretch.windows.start), self.stretch.time(self.stretch.windows.stop))
        return np.asarray(self.arrivals.p[(self.arrivals.p >= start) & (self.arrivals.p < stop)])


def map_records(
    function: Any, archive: Archive, arrivals: dict[str, Arrivals] | None, n_jobs: int | None, verbose: bool
) -> Iterator[Any]:
    """`function(chunk, record)` for each record. With `arrivals`, stations that have none are passed over."""

    def station(chunk: Chunk) -> str:
        return ".".join(chunk.instrument[:2])

    def work(chunk: Chunk) -> list[Any]:
        traces, problems = chunk.traces()
        archive.problems |= problems
        own = Arrivals() if arrivals is None else arrivals[station(chunk)]
        return [function(chunk, Record(station(chunk), s, own)) for s in stretches_of(chunk, traces, BAND_EDGES_HZ)]

    chunks = archive.chunks()
    if arrivals is not None and (unpicked := {station(chunk) for chunk in chunks} - set(arrivals)):
        archive.notes.append(
            f"Passed over {counted(len(unpicked), 'station')} with no picks, whose records may hold earthquakes: "
            f"{listed(sorted(unpicked), 3)}."
        )
        chunks = [chunk for chunk in chunks if station(chunk) in arrivals]
    with progress_bar("Chunks", len(chunks), show=verbose) as advance:
        for results in streamed(work, chunks, n_jobs):
            yield from results
            advance(1)
