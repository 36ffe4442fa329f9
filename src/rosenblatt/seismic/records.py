"""Stretches with their picks, and the times at which nothing is known to arrive."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Integers
from rosenblatt.seismic.archive import Archive, Chunk
from rosenblatt.seismic.energies import BAND_EDGES_HZ, Stretch, stretches_of
from rosenblatt.seismic.picks import NO_TIMES, Pick, spelt_as, times_by_station, wave_times
from rosenblatt.seismic.selection import SECOND
from rosenblatt.system.progress import progress_bar
from rosenblatt.system.threads import streamed
from rosenblatt.wording import counted, listed

CODA = 60 * SECOND
_CLEAR_OF_P, _P_BEFORE_S = -9 * SECOND // 10, -15 * SECOND


def near(times: Integers, picks: Integers, earliest: int, latest: int) -> Any:
    """Which times lie from `earliest` to `latest` after some pick."""
    return np.searchsorted(picks, times - latest) < np.searchsorted(picks, times - earliest, side="right")


class StationPicks(NamedTuple):
    """One station's P and S times, and the times of any picks that have no P before them."""

    p: Integers = NO_TIMES
    s: Integers = NO_TIMES
    orphans: Integers = NO_TIMES

    def quiet(self, times: Integers) -> Array:
        """Which times lie in no earthquake and no coda."""
        return np.asarray(~(near(times, self.p, _CLEAR_OF_P, CODA) | near(times, self.orphans, _P_BEFORE_S, CODA)))

    def s_delays(self) -> Array:
        """For each P, the nanoseconds to its S. That is NaN unless an S comes before the next P."""
        following = np.append(self.s, np.iinfo(np.int64).max)[self.s.searchsorted(self.p, "right")]
        own = (following < np.append(self.p[1:], np.iinfo(np.int64).max)) & (following < self.p + CODA)
        return np.where(own, following - self.p, np.nan)


def picks_by_station(picks: list[Pick], archive: Archive) -> dict[str, StationPicks]:
    """Under the archive's own codes."""
    picks = spelt_as(picks, {instrument[:2] for instrument in archive.entries})
    p, s, by_station = wave_times(picks, "P"), wave_times(picks, "S"), {}
    for station, times in times_by_station(picks).items():
        own = p.get(station, NO_TIMES)
        by_station[station] = StationPicks(own, s.get(station, NO_TIMES), times[~near(times, own, 0, CODA)])
    return by_station


class Record(NamedTuple):
    """A stretch to learn from."""

    station: str
    stretch: Stretch
    picks: StationPicks

    def times(self) -> Integers:
        """Of its windows."""
        return np.asarray(self.stretch.time(np.arange(self.stretch.windows.start, self.stretch.windows.stop)))

    def covers(self, times: Integers) -> Array:
        start, stop = self.stretch.time(self.stretch.windows.start), self.stretch.time(self.stretch.windows.stop)
        return np.asarray((times >= start) & (times < stop))


def map_records(
    function: Any, archive: Archive, picks: dict[str, StationPicks] | None, n_jobs: int | None, verbose: bool
) -> Iterator[Any]:
    """`function(chunk, record)` for each record. With `picks`, stations that have none are passed over."""

    def station(chunk: Chunk) -> str:
        return ".".join(chunk.instrument[:2])

    def work(chunk: Chunk) -> list[Any]:
        traces, problems = chunk.traces()
        archive.problems |= problems
        own = StationPicks() if picks is None else picks[station(chunk)]
        return [function(chunk, Record(station(chunk), s, own)) for s in stretches_of(chunk, traces, BAND_EDGES_HZ)]

    chunks = archive.chunks()
    if picks is not None and (unpicked := {station(chunk) for chunk in chunks} - set(picks)):
        archive.notes.append(
            f"Passed over {counted(len(unpicked), 'station')} with no picks, whose records may hold earthquakes: "
            f"{listed(sorted(unpicked), 3)}."
        )
        chunks = [chunk for chunk in chunks if station(chunk) in picks]
    with progress_bar("Chunks", len(chunks), show=verbose) as advance:
        for results in streamed(work, chunks, n_jobs):
            yield from results
            advance(1)
