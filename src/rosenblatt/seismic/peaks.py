"""From the neuron's scores to arrivals."""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.seismic.candidates import candidates_in
from rosenblatt.seismic.energies import TICK, Stretch
from rosenblatt.seismic.model import NOISE, PHASES, Detector, P, S
from rosenblatt.seismic.onsets import LONGEST_CODA, coda_ticks, levels, onset_times, over_background, sizes

# Of two candidates for one phase that lie within this many ticks, the surer is the arrival.
_RIVAL_TICKS = {P: 4, S: 6}
# The ticks before and after a candidate in which its onset is sought. Further back, an S would find its P.
_SEARCH = {P: (4, 3), S: (2, 3)}
_REACH = 16
LULL_TICKS = 120
"""An arrival is the first of its earthquake if nothing was heard for this long before it."""
# How far before an S its P is sought, and the least margin over noise that such a P needs.
_S_DELAY_TICKS = 40
_FAINTEST_P = -0.3
# One earthquake makes another likelier, and a coda lowers its score.
_SEQUENCE_BONUS = 0.1
_LOWEST_DRAWN = -1.0


class Peak(NamedTuple):
    """An arrival at one instrument. `end` is where the coda dies down, and `leap` serves format 1 alone."""

    channel: str
    phase: str
    time: int
    end: int
    score: float
    amplitude: float
    snr_db: float
    leap: float = 0.0


def choose_arrivals(ticks: Integers, class_scores: Floats) -> tuple[Integers, Floats]:
    """Each candidate's likelier phase, and its score: that phase's margin over both of the other classes.

    A candidate that has a surer rival close by is noise.
    """
    phases = np.where(class_scores[:, P] >= class_scores[:, S], P, S)
    worse, better = np.sort(class_scores[:, [P, S]], axis=1).T
    scores = better - np.maximum(class_scores[:, NOISE], worse)
    reach = np.where(phases == P, _RIVAL_TICKS[P], _RIVAL_TICKS[S])
    beaten = np.zeros(len(ticks), bool)
    for apart in range(1, max(_RIVAL_TICKS.values())):
        rivals = (phases[apart:] == phases[:-apart]) & (ticks[apart:] - ticks[:-apart] <= reach[apart:])
        later_wins = scores[apart:] > scores[:-apart]
        beaten[:-apart] |= rivals & later_wins
        beaten[apart:] |= rivals & ~later_wins
    return np.where(beaten, NOISE, phases), scores


def over_noise(class_scores: Floats) -> Floats:
    """How sure the neuron is that each candidate is an arrival, of either phase."""
    return np.asarray(class_scores[:, [P, S]].max(axis=1) - class_scores[:, NOISE])


def choose_earthquakes(
    ticks: Integers, class_scores: Floats, threshold: float, default: float
) -> tuple[Integers, Floats]:
    """As `choose_arrivals`, but the first arrival after a lull is an earthquake whichever phase it resembles.

    A faint P looks much like an S, and a faint earthquake may show little but its S. So the first arrival needs only
    `threshold` over noise, and if it looks like an S, the best P before it takes its place. Later arrivals may be
    bumps in a coda, so they need the `default` threshold too, though they get a bonus.
    """
    phases, scores = choose_arrivals(ticks, class_scores)
    margins = over_noise(class_scores)
    like_p = class_scores[:, P] >= class_scores[:, S]
    heard = np.flatnonzero(margins >= threshold)
    scores[_any_between(ticks[heard], ticks - LULL_TICKS, ticks - _RIVAL_TICKS[P])] += _SEQUENCE_BONUS
    phases[scores < max(threshold, default)] = NOISE
    firsts = heard[np.diff(ticks[heard], prepend=-np.inf) > LULL_TICKS]
    has_p = _any_between(ticks[phases == P], ticks[firsts], ticks[firsts] + _RIVAL_TICKS[P] + 1)
    for first in firsts[~has_p]:
        before = np.arange(ticks.searchsorted(ticks[first] - _S_DELAY_TICKS), first)
        before = before[like_p[before] & (margins[before] > _FAINTEST_P)]
        onset = first
        if len(before) and not like_p[first]:
            onset = before[margins[before].argmax()]
        phases[onset] = P
        scores[onset] = margins[first]
    return phases, scores


def _any_between(ticks: Integers, starts: Integers, stops: Integers) -> Array:
    return np.asarray(ticks.searchsorted(stops) > ticks.searchsorted(starts))


def peaks_in(stretch: Stretch, detector: Detector, threshold: float, *, picking: bool) -> tuple[list[Peak], Array]:
    """The arrivals in the stretch's alike windows, and a score for each tick to draw."""
    ticks, features = candidates_in(stretch, LULL_TICKS + _REACH)
    class_scores = detector.class_scores(features)
    if picking:
        phases, scores = choose_arrivals(ticks, class_scores)
    else:
        phases, scores = choose_earthquakes(ticks, class_scores, threshold, detector.settings.threshold)
    curve = np.full(stretch.energies.shape[-1], _LOWEST_DRAWN)
    curve[ticks] = scores.clip(_LOWEST_DRAWN)
    kept = (phases != NOISE) & (scores >= threshold)
    ticks = ticks[kept]
    phases = phases[kept]
    scores = scores[kept]
    following = np.append(ticks[1:], len(curve))
    in_windows = (ticks >= stretch.windows.start) & (ticks < stretch.windows.stop)
    peaks = []
    for phase in (P, S):
        heard_on = stretch.heard_on(ticks, horizontal=phase == S)
        for choice in np.unique(heard_on[in_windows & (phases == phase)], axis=0):
            alike = in_windows & (phases == phase) & (heard_on == choice).all(axis=1)
            components = [stretch.components[place] for place in np.flatnonzero(choice)]
            energies = stretch.energies[int(phase == S)][:, ticks[alike, np.newaxis] + np.arange(-5, 4)]
            gains = (energies[..., 5:].mean(axis=-1) / energies[..., :4].mean(axis=-1)).T
            segments = [component.segment for component in components]
            edges = detector.settings.band_edges_hz
            times = onset_times(segments, stretch.time(ticks[alike]), gains, edges, _SEARCH[phase])
            ends = _ends(stretch, ticks[alike], ticks[phases == P]) if phase == P else times
            columns = times, ends, scores[alike], *sizes(components, times, stretch.time(following[alike]) - TICK)
            rows = zip(*(column.tolist() for column in columns), strict=True)
            peaks += [Peak(components[0].channel, PHASES[phase], *row) for row in rows]
    return sorted(peaks, key=lambda peak: peak.time), curve


def _ends(stretch: Stretch, ticks: Integers, p_ticks: Integers) -> Integers:
    """A coda is followed only a little past the next P, since that will end it anyway."""
    following = np.append(p_ticks, p_ticks[-1] + LONGEST_CODA)[p_ticks.searchsorted(ticks, "right")]
    spans = zip(ticks.tolist(), np.minimum(following + _REACH, ticks + LONGEST_CODA).tolist(), strict=True)
    lengths = [coda_ticks(levels(over_background(stretch, tick, tick, stop))) for tick, stop in spans]
    return np.asarray(stretch.time(ticks + lengths))
