"""Stretches with their picks, and their candidates with labels: the rows that the neuron learns from."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.core.wording import counted, listed
from rosenblatt.seismic.archive import Archive, TimeChunk
from rosenblatt.seismic.candidates import Candidates, candidates_in
from rosenblatt.seismic.energies import BAND_EDGES_HZ, TICK, Stretch, stretches_of
from rosenblatt.seismic.phases import NOISE, P, S
from rosenblatt.seismic.picks import NO_TIMES, Pick, spelt_as, times_by_station, wave_times
from rosenblatt.seismic.selection import SECOND

CODA = 60 * SECOND
_CLEAR_OF_P = -9 * SECOND // 10
_P_BEFORE_S = -15 * SECOND
UNKNOWN = -1
"""The label of a candidate that is left out of training."""
MAYBE_S = -2
"""The label of one that follows a P whose S nobody picked. It is left out too, but is at least no P."""
TOLERANCE_S = 0.5

_TOO_CLOSE_TO_TELL = 7 * SECOND // 10
_EXACT = SECOND // 5
_S_DUE = 15 * SECOND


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
        paired = (following < np.append(self.p[1:], np.iinfo(np.int64).max)) & (following < self.p + CODA)
        return np.where(paired, following - self.p, np.nan)


def picks_by_station(picks: list[Pick], archive: Archive) -> dict[str, StationPicks]:
    """Under the archive's p_times codes."""
    picks = spelt_as(picks, {instrument[:2] for instrument in archive.entries})
    p = wave_times(picks, "P")
    s = wave_times(picks, "S")
    by_station = {}
    for station, times in times_by_station(picks).items():
        p_times = p.get(station, NO_TIMES)
        by_station[station] = StationPicks(p_times, s.get(station, NO_TIMES), times[~near(times, p_times, 0, CODA)])
    return by_station


class LabelledWaveform(NamedTuple):
    """A stretch to learn from."""

    stretch: Stretch
    picks: StationPicks

    def times(self) -> Integers:
        """Of its windows."""
        return np.asarray(self.stretch.time(np.arange(self.stretch.windows.start, self.stretch.windows.stop)))

    def covers(self, times: Integers) -> Array:
        start = self.stretch.time(self.stretch.windows.start)
        stop = self.stretch.time(self.stretch.windows.stop)
        return np.asarray((times >= start) & (times < stop))


def map_records(
    function: Callable[[TimeChunk, LabelledWaveform], Any],
    archive: Archive,
    picks: dict[str, StationPicks] | None,
    n_jobs: int | None,
    verbose: bool,
) -> Iterator[Any]:
    """`function(chunk, record)` for each record. With `picks`, stations that have none are passed over."""

    def work(chunk: TimeChunk, traces: list[Any]) -> list[Any]:
        at_station = StationPicks() if picks is None else picks[chunk.instrument.site]
        return [
            function(chunk, LabelledWaveform(stretch, at_station))
            for stretch in stretches_of(chunk, traces, BAND_EDGES_HZ)
        ]

    unpicked = set() if picks is None else {instrument.site for instrument in archive.entries} - set(picks)
    if unpicked:
        archive.notes.append(
            f"Passed over {counted(len(unpicked), 'station')} with no picks, whose records may hold earthquakes: "
            f"{listed(sorted(unpicked), 3)}."
        )
    chunks = [chunk for chunk in archive.chunks() if chunk.instrument.site not in unpicked]
    return (result for _, results, _ in archive.map(work, chunks, n_jobs, verbose) for result in results)


class Examples(NamedTuple):
    """`labels` and `quiet` have a row a candidate. `picked` has the P times and the S times."""

    candidates: Candidates
    labels: Integers
    quiet: Array
    picked: dict[int, Integers]
    hours: float
    quiet_hours: float


def examples_of(record: LabelledWaveform) -> Examples:
    """A candidate at a pick takes its phase, and the rest are noise."""
    candidates = candidates_in(record.stretch, BAND_EDGES_HZ)
    picks = record.picks
    times = candidates.times
    quiet = picks.quiet(times)
    labels = np.full(len(times), NOISE)
    labels[near(times, picks.orphans, _P_BEFORE_S, _S_DUE)] = UNKNOWN
    labels[near(times, picks.p[np.isnan(picks.s_delays())], 0, _S_DUE)] = MAYBE_S
    picked = {phase: onsets[record.covers(onsets)] for phase, onsets in ((S, picks.s), (P, picks.p))}
    _label_arrivals(labels, candidates, picked)
    windows = record.times()
    hour = 3600 * SECOND / TICK
    return Examples(candidates, labels, quiet, picked, len(windows) / hour, picks.quiet(windows).sum() / hour)


def _label_arrivals(labels: Integers, candidates: Candidates, picked: dict[int, Integers]) -> None:
    """The step nearest to a pick takes its phase. A close S has an exact time, so it must lie nearer."""
    close = candidates.is_close_s
    steps = np.flatnonzero(~close)
    times = candidates.times[steps]
    for onsets in picked.values():
        labels[steps[near(times, onsets, -_TOO_CLOSE_TO_TELL, _TOO_CLOSE_TO_TELL)]] = UNKNOWN
    for phase, onsets in picked.items() if len(steps) else ():
        nearest = np.searchsorted(times[:-1] + np.diff(times) // 2, onsets)
        labels[steps[nearest[np.abs(times[nearest] - onsets) < TOLERANCE_S * SECOND]]] = phase
    labels[close & near(candidates.times, picked[S], -2 * _EXACT, 2 * _EXACT)] = UNKNOWN
    labels[close & near(candidates.times, picked[S], -_EXACT, _EXACT)] = S
