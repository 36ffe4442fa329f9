"""The neuron's second look at a candidate, once it has heard the others around it.

An S follows a P and is the horizontals' loudest part, and a weak bump after a lone earthquake is seldom a new one.
These features say such things. In the first look, which finds the neighbours, they are all 0.
"""

from collections.abc import Iterator

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.seismic.candidates import Candidates
from rosenblatt.seismic.energies import TICKS_A_SECOND
from rosenblatt.seismic.phases import NOISE, P, S, margin_of, over_noise
from rosenblatt.seismic.rises import bounded
from rosenblatt.seismic.selection import SECOND

REACH_TICKS = 90 * TICKS_A_SECOND
"""The furthest that a neighbour lies."""

# A candidate that falls further short of noise gets no second look.
_HOPELESS = -0.6
# A score counts as evidence from this far below 0.
_DOUBT = 0.2
# Candidates that are closer than this are one arrival.
_APART_S = 0.2
_LATEST_S_WAVE_S = 20
# Evidence lies between 0 and 1, where the other features reach 4.
_WEIGHT = 2
# The lowest bands are too narrow to measure within a second.
_STEADY_BANDS = slice(2, None)


class _Neighbours:
    """Some candidates in order of time, with what the first look made of them."""

    def __init__(self, candidates: Candidates, class_scores: Floats, chosen: Array) -> None:
        times = candidates.times[chosen]
        self.seconds = (times - times[:1]) / SECOND
        self.ticks = candidates.ticks[chosen] - candidates.first_tick
        self.sizes = candidates.sizes[chosen]
        self.spectra = candidates.spectra[chosen]
        self.loudness = candidates.loudness
        self.class_scores = class_scores[chosen]
        self.p_score = margin_of(P, self.class_scores)
        self.s_score = margin_of(S, self.class_scores)
        self.p_evidence = (self.p_score + _DOUBT).clip(0, 1)
        self.s_evidence = (self.s_score + _DOUBT).clip(0, 1)
        self.is_p = (self.p_score > 0) & (self.p_score >= self.most(self.p_score, -1, 1))

    def place(self, offset_s: float | Floats) -> Integers:
        """The first candidate that lies so long after each one."""
        return np.asarray(self.seconds.searchsorted(self.seconds + offset_s))

    def most(self, values: Array, first_s: float, last_s: float, empty: float = 0) -> Array:
        """The greatest value among the candidates in that span around each one."""
        return _greatest(values, self.place(first_s), self.place(last_s), empty)

    def total(self, values: Array, first_s: float, last_s: float) -> Floats:
        """The sum over the candidates in that span around each one. `values` has a row for each."""
        running = np.zeros((len(values) + 1, *values.shape[1:]))
        np.cumsum(values, axis=0, dtype=np.float64, out=running[1:])
        return np.asarray(running[self.place(last_s)] - running[self.place(first_s)])

    def features(self) -> Iterator[tuple[str, Array]]:
        yield "second_look", np.ones(len(self.seconds))
        yield from self._evidence_nearby()
        yield from self._sequence()
        yield from self._since_the_last_p()
        yield from self._before_an_s()
        yield from self._likeness()

    def _evidence_nearby(self) -> Iterator[tuple[str, Array]]:
        spans = (-40, -15), (-15, -5), (-5, -1.5), (-1.5, -_APART_S), (_APART_S, 1.5), (1.5, 5), (5, 15)
        for phase, evidence in (("p", self.p_evidence), ("s", self.s_evidence)):
            yield f"first_look_{phase}", evidence
            for first, last in spans:
                yield f"{phase}_within_{first:g}_to_{last:g}s", self.most(evidence, first, last)
            for first, last in ((-15, -_APART_S), (-3, -_APART_S), (_APART_S, 3), (_APART_S, 15)):
                lead = self.most(evidence, first, last) - evidence
                yield f"surer_{phase}_within_{first:g}_to_{last:g}s", lead.clip(0)

    def _sequence(self) -> Iterator[tuple[str, Array]]:
        """Whether larger arrivals lie around, and whether this is a swarm."""
        sizes = np.where(np.maximum(self.p_score, self.s_score) > 0, self.sizes, -np.inf)
        for first, last in ((-90, -_APART_S), (-45, -_APART_S), (-15, -_APART_S), (_APART_S, 15)):
            lead = (self.most(sizes, first, last, -np.inf) - self.sizes).clip(0)
            yield f"larger_within_{first:g}_to_{last:g}s", lead.clip(max=1)
            yield f"far_larger_within_{first:g}_to_{last:g}s", bounded(lead) / 2
        for first, last in ((-90, -1), (1, 60)):
            total = self.total(self.is_p * self.p_evidence, first, last)
            yield f"any_p_within_{first:g}_to_{last:g}s", total.clip(max=1)
            yield f"many_p_within_{first:g}_to_{last:g}s", np.log(total.clip(1))

    def _since_the_last_p(self) -> Iterator[tuple[str, Array]]:
        """How well each candidate would do as the S of the P before it. All are 0 where there is none."""
        onsets = np.flatnonzero(self.is_p)
        n_before = self.seconds[onsets].searchsorted(self.seconds - _APART_S)
        p = np.append(0, onsets)[n_before]
        delay = self.seconds - self.seconds[p]
        has_p = (n_before > 0) & (delay < _LATEST_S_WAVE_S)
        delay = np.where(has_p, delay, 0)
        next_p = np.append(self.seconds[onsets], np.inf)[self.seconds[onsets].searchsorted(self.seconds + 0.5)]
        left = np.minimum(next_p - self.seconds - _APART_S, _LATEST_S_WAVE_S - delay)
        s_before = _greatest(self.s_evidence, self.place(-delay) + 1, self.place(-0.3))
        s_after = _greatest(self.s_evidence, self.place(0.3), self.place(left))
        like_s = (self.class_scores[:, S] - self.class_scores[:, NOISE] - _HOPELESS).clip(0, 1)
        features = {
            "any": np.ones(len(delay)),
            "sureness": self.p_evidence[p],
            **{f"delay_up_to_{limit:g}s": delay.clip(max=limit) / limit for limit in (0.7, 2, 5, 10)},
            "s_already": s_before,
            "s_still_due": self.p_evidence[p] * (1 - 2 * s_before).clip(0),
            "surer_s_before": (s_before - self.s_evidence).clip(0),
            "surer_s_after": (s_after - self.s_evidence).clip(0),
            "surest_s": like_s * (self.s_evidence >= np.maximum(s_before, s_after)),
            **self._loudness_since(delay, left),
        }
        for name, values in features.items():
            yield f"after_p_{name}", values * has_p

    def _before_an_s(self) -> Iterator[tuple[str, Array]]:
        """An S vouches for a faint P before it, if that is the likeliest one."""
        like_p = (self.p_score - _HOPELESS).clip(0, 1)
        for span in (3, 8):
            rivals = np.maximum(self.most(like_p, -span, -_APART_S), self.most(like_p, _APART_S, span / 2))
            s_wave = self.most(self.s_evidence, 0.4, span)
            yield f"likeliest_p_within_{span}s", (like_p - rivals).clip(0, 0.5) * 2
            yield f"likeliest_p_for_s_within_{span}s", (like_p > rivals) * np.minimum(s_wave, 2 * like_p)

    def _likeness(self) -> Iterator[tuple[str, Array]]:
        """In a swarm, a station's P waves sound alike, and so do its S waves. Which does each candidate resemble?"""
        is_s = self.s_score >= self.most(self.s_score, -1, 1)
        p_trust, from_p = self._departures(self.p_evidence * self.is_p)
        s_trust, from_s = self._departures(self.s_evidence * is_s)
        yield "unlike_p_known", p_trust
        yield "unlike_s_known", s_trust
        shapes = [(each - each.mean(axis=(1, 2), keepdims=True)).reshape(len(each), -1) for each in (from_p, from_s)]
        contrasts = [each[:, 1] - each[:, 0] for each in (from_p, from_s)]
        for name, departures in (("spectrum", shapes), ("contrast", contrasts)):
            unlike_p, unlike_s = (np.sqrt((each**2).mean(axis=1)) for each in departures)
            yield f"unlike_p_{name}", p_trust * bounded(unlike_p - 1)
            yield f"unlike_s_{name}", s_trust * bounded(unlike_s - 1)
            yield f"unlike_p_less_s_{name}", 2 * np.minimum(p_trust, s_trust) * bounded(unlike_p - unlike_s)
        for phase, trust, contrast in zip("ps", (p_trust, s_trust), contrasts, strict=True):
            yield f"unlike_{phase}_horizontal_less_vertical", trust * bounded(contrast[:, _STEADY_BANDS].mean(axis=1))

    def _departures(self, weights: Floats) -> tuple[Floats, Floats]:
        """How far the weighted mean spectrum of the others around can be trusted, and each spectrum less that mean."""

        def around(values: Array) -> Floats:
            return self.total(values, -90, -1) + self.total(values, 1, 90)

        total = around(weights)
        mean = around(weights.reshape(-1, 1, 1) * self.spectra) / (total.reshape(-1, 1, 1) + 1e-9)
        return total / (total + 1), self.spectra - mean

    def _loudness_since(self, delay_s: Floats, left_s: Floats) -> dict[str, Array]:
        """Beside a P that came `delay_s` before, in an earthquake that has `left_s` to run."""
        vertical, horizontal = self.loudness
        now = self.ticks
        onset = now - np.round(delay_s * TICKS_A_SECOND).astype(int)
        just_before = np.maximum(now - 1, onset + 1)
        end = now + (left_s * TICKS_A_SECOND).astype(int).clip(1)
        own_vertical, own_horizontal = (_greatest(curve, now, now + 3) for curve in self.loudness)
        p_vertical, p_horizontal = (
            _greatest(curve, onset, np.minimum(onset + 3, just_before)) for curve in self.loudness
        )
        # A later S swells for longer.
        peak = _greatest(horizontal, now, now + 3 + delay_s.astype(int))
        over_coda = peak - _greatest(horizontal, onset, just_before)
        gains = {
            "gain_vertical": own_vertical - p_vertical,
            "gain_horizontal": own_horizontal - p_horizontal,
            "gain_horizontal_less_vertical": own_horizontal - p_horizontal - (own_vertical - p_vertical),
            "over_coda_vertical": own_vertical - _greatest(vertical, onset, just_before),
            "over_coda_horizontal": over_coda,
            "louder_later": (_greatest(horizontal, now, end) - peak).clip(0),
        }
        return {name: bounded(gain) / 2 for name, gain in gains.items()} | {
            "passes_coda": over_coda.clip(0, 1),
            "is_loudest": peak >= _greatest(horizontal, onset, end) - 0.3,
        }


def _greatest(values: Array, starts: Integers, stops: Integers, empty: float = 0) -> Array:
    """The greatest of the values from each start to its stop.

    >>> _greatest(np.array([3, 1, 2]), np.array([0, 1, 2]), np.array([2, 3, 2])).tolist()
    [3, 2, 0]
    """
    bounds = np.column_stack([starts, stops]).clip(0, len(values))
    greatest = np.maximum.reduceat(np.append(values, empty), bounds.ravel())[::2]
    return np.where(bounds[:, 1] > bounds[:, 0], greatest, empty)


def neighbour_features(candidates: Candidates, class_scores: Floats) -> tuple[Array, Array]:
    """Which candidates deserve a second look, and a row of features (`NAMES`) for each of those."""
    chosen = over_noise(class_scores) > _HOPELESS
    if not chosen.any():
        return chosen, np.empty((0, len(NAMES)), np.float32)
    columns = [values for _, values in _Neighbours(candidates, class_scores, chosen).features()]
    return chosen, _WEIGHT * np.array(columns, np.float32).T


_ONE = np.zeros(1, np.int64)
_ANY_CANDIDATE = Candidates(_ONE, _ONE, _ONE, _ONE, _ONE, np.zeros((1, 2, 8)), 0, np.zeros((2, 1)))
NAMES = [name for name, _ in _Neighbours(_ANY_CANDIDATE, np.zeros((1, 3)), _ONE == 0).features()]
