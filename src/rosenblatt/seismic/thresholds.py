"""A model's thresholds, from its arrivals on records that it was not trained on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.core.wording import counted
from rosenblatt.seismic.energies import TICK
from rosenblatt.seismic.model import Detector, Looks, Settings
from rosenblatt.seismic.peaks import LULL_TICKS, choose_arrivals, choose_earthquakes
from rosenblatt.seismic.phases import NOISE, PHASES, P, S, over_noise
from rosenblatt.seismic.records import MAYBE_S, TOLERANCE_S, Examples
from rosenblatt.seismic.scoring import Score, match

_TRIED = np.arange(-0.2, 0.61, 0.02).round(2)
_AS_GOOD = 0.01
_QUIET_MARGIN = 0.24
_QUIET_PER_HOUR = 3
_FEWEST_ALARMS_COUNTED = 3
# Made-up noise is far more restless than a station's, with four bursts and a pulse in every 150 s.
_RESTLESS_PER_HOUR = 18


class Trial(NamedTuple):
    """What a model makes of some records, laid end to end. The arrays have a row a candidate."""

    times: Integers
    phases: Integers
    scores: Floats
    alone: Floats
    among_neighbours: Floats
    quiet: Array
    picked: dict[int, Integers]
    hours: float
    quiet_hours: float

    @classmethod
    def of(cls, cases: Sequence[tuple[Examples, Detector]]) -> "Trial":
        rows = []
        picked = {P: list[Integers](), S: list[Integers]()}
        offset = 0
        for examples, detector in cases:
            looks = detector.judge(examples.candidates)
            phases, scores = choose_arrivals(examples.candidates.times // TICK, looks.among_neighbours)
            scores[(phases == S) & (examples.labels == MAYBE_S)] = -np.inf  # There is no pick to judge it by.
            every = np.concatenate([examples.candidates.times, *examples.picked.values()])
            shift = offset - (every.min() if len(every) else 0)
            rows.append((examples.candidates.times + shift, phases, scores, *looks, examples.quiet))
            for phase, times in examples.picked.items():
                picked[phase].append(times + shift)
            offset = every.max(initial=offset - shift) + shift + 2 * LULL_TICKS * TICK
        columns = map(np.concatenate, zip(*rows, strict=True))
        hours = sum(examples.hours for examples, _ in cases), float(sum(examples.quiet_hours for examples, _ in cases))
        return cls._make([*columns, {key: np.concatenate(times) for key, times in picked.items()}, *hours])

    def at_first_look(self) -> "Trial":
        phases, scores = choose_arrivals(self.times // TICK, self.alone)
        return self._replace(phases=phases, scores=scores)

    def score(self, phase: int, threshold: float) -> Score:
        return self.matched((self.phases == phase) & (self.scores >= threshold), phase)

    def detected(self, threshold: float, default: float) -> Array:
        looks = Looks(self.alone, self.among_neighbours)
        return np.asarray(choose_earthquakes(self.times // TICK, looks, threshold, default)[0] == P)

    def matched(self, found: Array, phase: int) -> Score:
        return match(self.times[found], self.picked[phase], TOLERANCE_S, TOLERANCE_S) + Score(hours=self.hours)

    def quiet_at(self, per_hour: float) -> float:
        """A threshold at which the noise gives no more arrivals than that, and no more detections."""
        margins = over_noise(self.alone[self.quiet & (self.phases != NOISE)])
        allowed = int(per_hour * self.quiet_hours)
        threshold = round(float(np.sort(margins)[::-1][allowed:].max(initial=_TRIED[0])) + 0.001, 3)
        while np.count_nonzero(self.quiet & self.detected(threshold, threshold)) > allowed:
            threshold = round(threshold + 0.01, 3)
        return threshold


def choose_thresholds(
    real: Trial, slowed: Trial, swarms: Trial, restless: Trial, false_per_hour: float | None, *, trusted_noise: bool
) -> tuple[Settings, dict[str, dict[str, Any]], list[str]]:
    """Settings with the three thresholds, their scores, and notes.

    The sensitive one has the best F1 for P on the made-up swarms. The one for picking has the best mean F1 over
    the phases, on the records as they are, on those slowed, and on the swarms. The default lies above that, and high
    enough to be quiet on noise that is made to swell and fade. Noise before picks holds events that nobody picked, so
    only noise that is vouched for can raise it further.
    """
    phases = [phase for phase in (P, S) if len(real.picked[phase])]
    # F1 is flat near its top, so the middle of the good thresholds is steadier than the very best one.
    pick = round(
        float(_nearly_best([(trial, phase) for trial in (real, slowed, swarms) for phase in phases]).mean()), 3
    )
    default = max(pick + _QUIET_MARGIN, restless.quiet_at(_RESTLESS_PER_HOUR))
    notes = []
    if false_per_hour is None:
        if trusted_noise:
            default = max(default, real.quiet_at(_QUIET_PER_HOUR))
    elif false_per_hour * real.quiet_hours >= _FEWEST_ALARMS_COUNTED:
        default = real.quiet_at(false_per_hour)
    else:
        default = max(default, real.quiet_at(0))
        needed = np.ceil(_FEWEST_ALARMS_COUNTED / false_per_hour)
        notes.append(
            f"There is too little noise to know the threshold for {false_per_hour:g} false alarms an hour: that takes "
            f"{counted(needed, 'hour')}, and there are {real.quiet_hours:.2f}. "
            "The threshold was set above all the noise seen."
        )
    default = round(default, 3)
    sensitive = min(round(float(_nearly_best([(swarms.at_first_look(), P)]).mean()), 3), pick, default)
    scores = {}
    for kind, trial in (("as recorded", real), ("faded", swarms)):
        for name, threshold in (("default", default), ("sensitive", sensitive)):
            scores[f"{name}, {kind}"] = trial.matched(trial.detected(threshold, default), P).as_json()
        for phase in phases:
            scores[f"pick {PHASES[phase]}, {kind}"] = trial.score(phase, pick).as_json()
    return Settings.current(default, sensitive, pick), scores, notes


def _nearly_best(tests: Sequence[tuple[Trial, int]]) -> Floats:
    """The thresholds whose mean F1 is nearly the best."""
    f1 = np.nan_to_num([[trial.score(phase, tried).f1 for tried in _TRIED] for trial, phase in tests]).mean(axis=0)
    return np.asarray(_TRIED[f1 >= f1.max() - _AS_GOOD])
