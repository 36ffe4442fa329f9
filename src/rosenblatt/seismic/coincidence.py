"""Detections that several stations make together, and how many such groups chance alone would make."""

import heapq
from collections.abc import Mapping, Sequence

import numpy as np

from rosenblatt.arrays import Integers
from rosenblatt.seismic.selection import SECOND

COINCIDENCE_S = 8.0
_MOST_SHUFFLES, _SHUFFLED_IN_ALL = 200, 50_000


def groups_of(times: Sequence[int], stations: Sequence[str], fewest: int, within_s: float) -> list[list[int]]:
    """The places of detections, given in order of time, that fall together: each in one group at most.

    A group has one detection from each of at least `fewest` stations. The largest and tightest groups form first, so
    that a stray detection cannot split an earthquake, and grouping what is kept gives the same groups again.
    """
    stops = np.searchsorted(times, np.array(times, np.int64) + round(within_s * SECOND), "right").tolist()
    free, groups = [True] * len(times), []

    def best_from(first: int) -> tuple[int, int, int, list[int]]:
        own = sorted({stations[p]: p for p in reversed(range(first, stops[first])) if free[p]}.values())
        return -len(own), times[own[-1]] - times[first], first, own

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
    """The mean number of groups once each station's detections are slid round its own record by a random time."""
    if not times:
        return 0.0
    random, stations = np.random.default_rng(0), np.repeat(list(times), [len(own) for own in times.values()])
    counts = []
    for _ in range(int(np.clip(_SHUFFLED_IN_ALL // len(stations), 1, _MOST_SHUFFLES))):
        slid = []
        for station, own in times.items():
            starts, ends = np.array(spans[station]).T
            span = (starts.searchsorted(own, "right") - 1).clip(0)
            slid.append(
                starts[span] + (own - starts[span] + random.integers(ends - starts)[span]) % (ends - starts)[span]
            )
        merged = np.concatenate(slid)
        order = merged.argsort()
        counts.append(len(groups_of(merged[order].tolist(), stations[order].tolist(), fewest, within_s)))
    return float(np.mean(counts))
