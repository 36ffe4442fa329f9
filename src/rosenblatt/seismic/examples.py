"""A record's candidates with their labels: the rows that the neuron learns from, and is scored on."""

from typing import NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Integers
from rosenblatt.seismic.candidates import candidates_in
from rosenblatt.seismic.energies import TICK
from rosenblatt.seismic.model import NOISE, P, S
from rosenblatt.seismic.records import CODA, Record, near
from rosenblatt.seismic.selection import SECOND

UNKNOWN, MAYBE_S = -1, -2
"""Labels of candidates that are left out. The second kind follows a P whose S nobody picked, so it is at least no P."""
TOLERANCE_S = 0.5

_TOO_CLOSE_TO_TELL, _S_DUE = 7 * SECOND // 10, 15 * SECOND


class Examples(NamedTuple):
    """`times`, `features`, `labels` and `quiet` have a row a candidate. `picked` has the P times and the S times."""

    times: Integers
    features: Array
    labels: Integers
    quiet: Array
    picked: dict[int, Integers]
    hours: float
    quiet_hours: float


def examples_of(record: Record, *, all_picked: bool = False) -> Examples:
    """The candidate nearest to a pick takes its phase, and the rest are noise.

    A late coda may hold earthquakes that nobody picked, so it is left out unless they are `all_picked`.
    """
    (ticks, features), picks = candidates_in(record.stretch), record.picks
    times = record.stretch.time(ticks)
    quiet, labels = picks.quiet(times), np.full(len(times), NOISE)
    if not all_picked:
        labels[~quiet & (~near(times, picks.p, -SECOND, _S_DUE) | near(times, picks.orphans, -CODA, CODA))] = UNKNOWN
    labels[near(times, picks.p[np.isnan(picks.s_delays())], 0, _S_DUE)] = MAYBE_S
    picked = {phase: own[record.covers(own)] for phase, own in ((S, picks.s), (P, picks.p))}
    for own in picked.values():
        labels[near(times, own, -_TOO_CLOSE_TO_TELL, _TOO_CLOSE_TO_TELL)] = UNKNOWN
    for phase, own in picked.items() if len(times) else ():
        nearest = np.searchsorted(times[:-1] + np.diff(times) // 2, own)
        labels[nearest[np.abs(times[nearest] - own) < TOLERANCE_S * SECOND]] = phase
    windows, hour = record.times(), 3600 * SECOND / TICK
    return Examples(times, features, labels, quiet, picked, len(windows) / hour, picks.quiet(windows).sum() / hour)
