"""From the neuron's scores to arrivals."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.seismic import neighbours
from rosenblatt.seismic.candidates import Candidates, candidates_in, steps_in
from rosenblatt.seismic.energies import TICK, TICKS_A_SECOND, Stretch
from rosenblatt.seismic.model import Detector, Looks, Settings
from rosenblatt.seismic.onsets import (
    LONGEST_CODA,
    coda_ticks,
    levels,
    onset_times,
    over_background,
    sizes,
    swelling_onset,
)
from rosenblatt.seismic.phases import NOISE, PHASES, P, S, margin_of, over_noise
from rosenblatt.seismic.segments import Segment

# Of two candidates for one phase that lie within this many ticks, the surer is the arrival.
_RIVAL_TICKS = {P: 4, S: 6}
# The ticks before and after a candidate in which its onset is sought. Further back, an S would find its P.
_SEARCH = {P: (4, 3), S: (2, 3)}
_SWELLING_DELAYS = range(3 * TICKS_A_SECOND, 20 * TICKS_A_SECOND)
_REACH = 16
LULL_TICKS = 120
"""An arrival is the first of its earthquake if nothing was heard for this long before it."""
# How far before an S its P is sought, and the least margin over noise that such a P needs.
_S_DELAY_TICKS = 40
_FAINTEST_P = -0.3
# One earthquake makes another likelier, and a coda lowers its score.
_SEQUENCE_BONUS = 0.2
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


class _Chosen(NamedTuple):
    """A stretch's arrivals in order. `exact_times` has 0 for those that are yet to be timed on the samples."""

    ticks: Integers
    phases: Integers
    scores: Floats
    exact_times: Integers


def choose_arrivals(ticks: Integers, class_scores: Floats) -> tuple[Integers, Floats]:
    """Each candidate's likelier phase, and its score: that phase's margin over both of the other classes.

    A candidate that has a surer rival close by is noise.
    """
    phases = np.where(class_scores[:, P] >= class_scores[:, S], P, S)
    scores = np.maximum(margin_of(P, class_scores), margin_of(S, class_scores))
    reach = np.where(phases == P, _RIVAL_TICKS[P], _RIVAL_TICKS[S])
    beaten = np.zeros(len(ticks), bool)
    for apart in range(1, max(_RIVAL_TICKS.values())):
        rivals = (phases[apart:] == phases[:-apart]) & (ticks[apart:] - ticks[:-apart] <= reach[apart:])
        later_wins = scores[apart:] > scores[:-apart]
        beaten[:-apart] |= rivals & later_wins
        beaten[apart:] |= rivals & ~later_wins
    return np.where(beaten, NOISE, phases), scores


def choose_earthquakes(ticks: Integers, looks: Looks, threshold: float, default: float) -> tuple[Integers, Floats]:
    """As `choose_arrivals`, but the first arrival after a lull is an earthquake whichever phase it resembles.

    A faint P looks much like an S, and a faint earthquake may show little but its S. So the first arrival needs only
    `threshold` over noise, and if it looks like an S, the best P before it takes its place. Later arrivals may be
    bumps in a coda, so they need the `default` threshold too, though they get a bonus.
    """
    # The second look alone would doubt too many aftershocks.
    class_scores = (looks.alone + looks.among_neighbours) / 2
    # Having no neighbours must not count against a lone faint earthquake.
    margins = over_noise(looks.alone)
    like_p = class_scores[:, P] >= class_scores[:, S]
    heard = np.flatnonzero(margins >= threshold)
    class_scores[_any_between(ticks[heard], ticks - LULL_TICKS, ticks - _RIVAL_TICKS[P]), P] += _SEQUENCE_BONUS
    phases, scores = choose_arrivals(ticks, class_scores)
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


def _candidates_for(stretch: Stretch, detector: Detector) -> Candidates:
    """With all that the choices within the stretch's windows depend on."""
    if detector.settings.feature_set == 2:
        return steps_in(stretch, LULL_TICKS + _REACH)
    return candidates_in(stretch, detector.settings.band_edges_hz, LULL_TICKS + _REACH + neighbours.REACH_TICKS)


def peaks_in(stretch: Stretch, detector: Detector, threshold: float, *, picking: bool) -> tuple[list[Peak], Array]:
    """The arrivals in the stretch's windows, and a score for each tick to draw."""
    candidates = _candidates_for(stretch, detector)
    looks = detector.judge(candidates)
    ticks = candidates.ticks
    if picking:
        phases, scores = choose_arrivals(ticks, looks.among_neighbours)
    else:
        phases, scores = choose_earthquakes(ticks, looks, threshold, detector.settings.threshold)
    curve = np.full(stretch.energies.shape[-1], _LOWEST_DRAWN)
    np.maximum.at(curve, ticks, scores)
    kept = (phases != NOISE) & (scores >= threshold)
    chosen = _Chosen(
        ticks[kept], phases[kept], scores[kept], np.where(candidates.is_close_s, candidates.times, 0)[kept]
    )
    return sorted(_measured(stretch, chosen, detector.settings), key=lambda peak: peak.time), curve


def _measured(stretch: Stretch, chosen: _Chosen, settings: Settings) -> Iterator[Peak]:
    """Arrivals of one phase on the same components are measured together."""
    ticks = chosen.ticks
    in_windows = (ticks >= stretch.windows.start) & (ticks < stretch.windows.stop)
    following = np.append(ticks[1:], stretch.energies.shape[-1])
    for phase in (P, S):
        heard_on = stretch.heard_on(ticks, horizontal=phase == S)
        of_phase = in_windows & (chosen.phases == phase)
        for choice in np.unique(heard_on[of_phase], axis=0):
            alike = np.flatnonzero(of_phase & (heard_on == choice).all(axis=1))
            components = [stretch.components[place] for place in np.flatnonzero(choice)]
            segments = [component.segment for component in components]
            times = _onsets(stretch, ticks[alike], phase, segments, settings.band_edges_hz)
            if phase == S and settings.feature_set > 2:
                rough = zip(alike.tolist(), times.tolist(), strict=True)
                times = np.array([_s_onset(stretch, chosen, *each, segments, settings) for each in rough])
            ends = _ends(stretch, ticks[alike], ticks[chosen.phases == P]) if phase == P else times
            until = stretch.time(following[alike]) - TICK
            columns = times, ends, chosen.scores[alike], *sizes(components, times, until)
            for row in zip(*(column.tolist() for column in columns), strict=True):
                yield Peak(components[0].channel, PHASES[phase], *row)


def _onsets(
    stretch: Stretch, ticks: Integers, phase: int, segments: list[Segment], edges: tuple[float, ...]
) -> Integers:
    """The times of these arrivals, on the samples."""
    energies = stretch.energies[int(phase == S)][:, ticks[:, np.newaxis] + np.arange(-5, 4)]
    gains = (energies[..., 5:].mean(axis=-1) / energies[..., :4].mean(axis=-1)).T
    return onset_times(segments, stretch.time(ticks), gains, edges, _SEARCH[phase])


def _s_onset(
    stretch: Stretch, chosen: _Chosen, place: int, time: int, segments: list[Segment], settings: Settings
) -> int:
    """The later an S comes, the more slowly it swells. So its onset is sought within half of its delay."""
    tick = chosen.ticks[place]
    delay = tick - chosen.ticks[place - 1] if place and chosen.phases[place - 1] == P else 0
    if int(delay) not in _SWELLING_DELAYS:
        return int(chosen.exact_times[place]) or time
    following = chosen.ticks[place + 1 : place + 2].min(initial=stretch.energies.shape[-1])
    reach = int(delay) * TICK // 2
    stop = max(time + TICK, min(time + reach, stretch.time(int(following) - 2)))
    return swelling_onset(segments, time, time - reach, stop, settings.band_edges_hz)


def _ends(stretch: Stretch, ticks: Integers, p_ticks: Integers) -> Integers:
    """A coda is followed only a little past the next P, since that will end it anyway."""
    following = np.append(p_ticks, p_ticks[-1] + LONGEST_CODA)[p_ticks.searchsorted(ticks, "right")]
    spans = zip(ticks.tolist(), np.minimum(following + _REACH, ticks + LONGEST_CODA).tolist(), strict=True)
    lengths = [coda_ticks(levels(over_background(stretch, tick, tick, stop))) for tick, stop in spans]
    return np.asarray(stretch.time(ticks + lengths))
