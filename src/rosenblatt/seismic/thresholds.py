"""A model's two thresholds, from its peaks on records that it was not trained on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.seismic.energies import BAND_EDGES_HZ, TICKS_A_SECOND
from rosenblatt.seismic.records import NOISE, Record
from rosenblatt.seismic.scoring import EARLIEST, LATEST, Score, match, near
from rosenblatt.seismic.trigger import Peak, one_an_earthquake, peaks_of, scores_of
from rosenblatt.wording import counted

_TRIED = np.arange(-0.2, 0.61, 0.02).round(2)
_SHARE_KEPT, _QUIET_MARGIN, _QUIET_PER_HOUR = 0.97, 0.3, 3
_AS_GOOD, _FEWEST_ALARMS_COUNTED = 0.003, 3


class Trial(NamedTuple):
    """A record's peaks, down to the lowest threshold worth trying."""

    record: Record
    peaks: list[Peak]
    noise_hours: float

    def detections(self, threshold: float) -> list[Peak]:
        return list(one_an_earthquake(peak for peak in self.peaks if peak.score >= threshold))

    def score(self, threshold: float) -> Score:
        times, onsets = (np.array([peak.time for peak in self.detections(threshold)], np.int64), self.record.onsets())
        # The coda of a pick that lies before this record is no noise either.
        counted_in = (self.record.arrivals.labels(times) == NOISE) | near(times, onsets, EARLIEST, LATEST)
        return match(times[counted_in], onsets) + Score(hours=self.noise_hours)


class Thresholds(NamedTuple):
    default: float
    sensitive: float
    noise_hours: float
    scores: dict[str, dict[str, Any]]
    notes: list[str]


def trial_of(record: Record, model: Any) -> Trial:
    scores = scores_of(record.stretch, model.coef_[0], model.intercept_[0])
    hours = np.count_nonzero(record.labels() == NOISE) / TICKS_A_SECOND / 3600
    return Trial(record, peaks_of(record.stretch, scores, _TRIED[0], BAND_EDGES_HZ), float(hours))


def choose_thresholds(
    clean: Sequence[Trial], weak: Sequence[Trial], false_per_hour: float | None, *, trusted_noise: bool
) -> Thresholds:
    """The sensitive one has the best F1, with the faded events counting three times as much as the real ones.

    The default lies well above it, as high as keeps nearly all of the real events. Noise before picks holds
    events that nobody picked, so only noise that is vouched for can raise it further.
    """
    some = weak[:: 1 + len(weak) // 1200]
    f1 = np.nan_to_num([_total(clean, tried).f1 + 3 * _total(some, tried).f1 for tried in _TRIED])
    smooth = np.convolve(np.pad(f1 / 4, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    # F1 is flat near its top, and the quiet end of that stretch travels best to other regions.
    sensitive = float(_TRIED[smooth >= smooth.max() - _AS_GOOD][-1])
    events = [
        max((peak.score for peak in trial.peaks if EARLIEST <= peak.time - onset <= LATEST), default=_TRIED[0])
        for trial in clean
        for onset in trial.record.onsets()
    ]
    # The strongest events score so high that a threshold just under them would fit only their like.
    default = float(np.clip(np.quantile(events, 1 - _SHARE_KEPT), sensitive + _QUIET_MARGIN, sensitive + 0.35))
    hours, notes = sum(trial.noise_hours for trial in clean), []
    if false_per_hour is None:
        default = max(default, _quiet_at(clean, _QUIET_PER_HOUR * hours)) if trusted_noise else default
    elif false_per_hour * hours >= _FEWEST_ALARMS_COUNTED:
        default = _quiet_at(clean, false_per_hour * hours)
    else:
        default = max(default, _quiet_at(clean, 0))
        notes.append(
            f"There is too little noise to know the threshold for {false_per_hour:g} false alarms an hour: that "
            f"takes {counted(np.ceil(_FEWEST_ALARMS_COUNTED / false_per_hour), 'hour')}, and there are {hours:.2f}. "
            "The threshold was set above all the noise seen."
        )
    default = round(default, 3)
    sensitive = min(sensitive, default)
    scores = {
        f"{name}, {kind}": {
            key: None if value != value else value for key, value in _total(trials, at).as_json().items()
        }
        for name, at in (("default", default), ("sensitive", sensitive))
        for kind, trials in (("as recorded", clean), ("faded", some))
    }
    return Thresholds(default, sensitive, hours, scores, notes)


def _total(trials: Sequence[Trial], threshold: float) -> Score:
    return sum((trial.score(threshold) for trial in trials), Score())


def _quiet_at(trials: Sequence[Trial], allowed: float) -> float:
    """The lowest threshold that leaves no more than `allowed` peaks in the noise."""
    alarms = [
        peak.score
        for trial in trials
        for peak, label in zip(
            trial.peaks, trial.record.arrivals.labels(np.array([p.time for p in trial.peaks], np.int64)), strict=True
        )
        if label == NOISE
    ]
    ranked = sorted(alarms, reverse=True)[int(allowed) :]
    return round(ranked[0] + 0.001, 3) if ranked else float(_TRIED[0])
