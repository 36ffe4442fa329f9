"""Held-out scores that are checked for leaks, and taken again where one is found."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rosenblatt.core.errors import DataError, DivergedError, SettingError
from rosenblatt.core.wording import listed, named, option, quoted
from rosenblatt.model_selection.fitting import hold_out
from rosenblatt.model_selection.leaks.giveaways import giveaway_columns
from rosenblatt.model_selection.leaks.glance import Glance
from rosenblatt.model_selection.leaks.pairs import Measure
from rosenblatt.model_selection.leaks.sample import Sample
from rosenblatt.model_selection.leaks.subjects import likeliest_subject
from rosenblatt.model_selection.leaks.times import closest_in_time, date_columns
from rosenblatt.model_selection.metrics import MEASURE_NAMES, ClassScores, Scores
from rosenblatt.model_selection.outcomes import HeldOut, predictions_of, values_of
from rosenblatt.model_selection.scoring import held_out_scores
from rosenblatt.model_selection.splits import Request
from rosenblatt.preprocessing import Encoded
from rosenblatt.preprocessing.identifiers import FEWEST_GROUPS
from rosenblatt.preprocessing.markers import find_markers, is_customary

_SHARED_ERRORS = 0.3
_SHARED_TARGETS = 0.5
"""The least correlation between neighbours in time that counts."""
_FALL = 0.1
"""A stricter split matters if it costs this share of the improvement, and more than a standard error."""
_MISCALIBRATED = 0.1
"""A mean probability that misses the rarer class's share by more than this part of it is remarked on."""
_NEARLY_PERFECT = 0.9
"""With a lower AUC, R² or balanced accuracy, the model owes its score to no giveaway."""


class CrossValidation(NamedTuple):
    """One cross-validation."""

    request: Request
    scores: Scores
    held_out: HeldOut


@dataclass(frozen=True)
class Checks:
    """A model and its rows, to be cross-validated as often as the checks call for."""

    model: Any
    X: Any
    y: Any
    weights: Any
    encoded: Encoded | None
    sample: Sample
    positive: Any = None

    def run(self, request: Request) -> CrossValidation:
        """The trial whose scores should lead, with their doubts."""
        trial = self._trial(request._replace(sample=self.sample))
        if self.sample.names and trial.scores.beats_baseline:  # Else nothing was flattered.
            if request.is_automatic:
                trial = self._forward(trial) or self._by_subject(trial) or trial
            trial = _with_doubts(trial, *self._giveaway_doubts(trial))
        return _with_doubts(trial, *marker_doubts(self.sample), *calibration_doubts(self.model, trial.scores))

    def unchecked(self, request: Request) -> Scores | None:
        """The scores of the split as it is asked for, or None if there are none."""
        trial = self._attempt(request._replace(sample=self.sample))
        return None if trial is None else trial.scores

    @cached_property
    def _glance(self) -> Glance:
        return Glance(self.sample)

    def _trial(self, request: Request) -> CrossValidation:
        held_out = hold_out(self.model, self.X, self.y, request, self.weights, self.encoded)
        scores, held_out = held_out_scores(self.model, held_out, self.positive)
        return CrossValidation(request, scores, held_out)

    def _attempt(self, request: Request) -> CrossValidation | None:
        """A trial that the user did not ask for, and so must not fail by."""
        try:
            return self._trial(request)
        except (DataError, DivergedError, SettingError):
            return None

    def _forward(self, first: CrossValidation) -> CrossValidation | None:
        """Rows predicted from earlier ones, if those that are close in time share their errors."""
        sample = self.sample
        if not date_columns(sample):
            return None
        fitted = first.held_out.models[0]
        name = closest_in_time(sample, self._errors(first.held_out), _SHARED_ERRORS)
        is_certain = name is not None
        if not (is_certain or getattr(fitted, "is_linear", False)):  # One that bends may leave no errors to share.
            name = closest_in_time(sample, sample.target, _SHARED_TARGETS)
        if name is None:
            return None
        time = {name: sample.whole_column(name)}
        trial = self._attempt(first.request._replace(groups=first.request.groups or {}, time=time))
        if trial is None or not (is_certain or _falls(first, trial)):
            return None
        doubt = f"Rows that are close in {quoted(name)} are alike, so the score is for later rows."
        return _in_place_of(first, trial, f"{doubt} Between known rows, {main_figure(first.scores)}.")

    def _errors(self, held_out: HeldOut) -> Measure:
        """The first fold's model's errors on the sample. One that lacks a class is taken to make none."""
        sample = self.sample
        fitted = held_out.models[0]
        classes = held_out.folds[0].classes
        rows = sample.rows.table
        if getattr(fitted, "encoding_", True) is None:  # It learned plain numbers, which it knows by their places.
            rows = sample.rows.numbers(sample.features)
        if classes is None:
            return Measure.of(sample.targets - values_of(fitted, rows), ordered=True)
        if len(fitted.classes_) < len(classes):
            return Measure.of(np.zeros(len(rows)), ordered=False)
        return Measure.of(classes.take(predictions_of(fitted, rows)[0]) != sample.labels, ordered=False)

    def _by_subject(self, first: CrossValidation) -> CrossValidation | None:
        """Each subject's rows in one fold, if they are near copies or the score depends on it."""
        if first.request.groups:
            return None
        subject = likeliest_subject(self.sample, self._glance.cleared_as_subjects())
        if subject is None:
            return None
        name = subject.name
        fixes = f"Each {quoted(name)} has nearly one {'label' if self.sample.classifies else 'target'}"
        if not (subject.has_near_copies or subject.could_be_learned):
            if subject.n_values <= max(FEWEST_GROUPS, 2 * len(getattr(first.scores, "classes", ()))):
                return None
            # It may be a cause, or a patient under another name. Only the user can tell.
            note = (
                f"{fixes}, which the model can learn by heart. To score it on new ones, pass {option('group', name)}."
            )
            return first._replace(scores=replace(first.scores, notes=(*first.scores.notes, note)))
        trial = self._attempt(first.request._replace(groups={name: self.sample.whole_column(name)}))
        if trial is None or not (subject.has_near_copies or _falls(first, trial)):
            return None
        doubt = f"{fixes}, so the score is for new ones. For more rows of known ones, {main_figure(first.scores)}."
        return _in_place_of(first, trial, doubt)

    def _giveaway_doubts(self, trial: CrossValidation) -> list[str]:
        scores = trial.scores
        if max(scores.auc or 0, scores.r2 or 0, scores.balanced_accuracy or 0) < _NEARLY_PERFECT:
            return []
        split_by = [*(trial.request.groups or ()), *(trial.request.time or ())]
        found = giveaway_columns(self.sample, self._glance.cleared_as_giveaways())
        names = [name for name in found if name not in split_by]
        if not names or len(names) == len(self.sample.features):  # Then the task is easy, and that is all.
            return []
        predicts = "alone predicts" if len(names) == 1 else "each predict"
        doubt = f"{listed(map(quoted, names), 5)} {predicts} the target almost perfectly, and may give it away."
        without = self._without(names, trial.request)
        if without is None:
            return [doubt]
        return [f"{doubt} Without {'it' if len(names) == 1 else 'them'}, {main_figure(without.scores)}."]

    def _without(self, names: list[str], request: Request) -> CrossValidation | None:
        """A trial without these columns. Another library's model may name its columns, and gets none."""
        if self.encoded is None:
            return None
        choices = self.encoded.encoding.settled()
        model = self.model.clone(features=msgspec.structs.replace(choices, ignore=(*choices.ignore, *names)))
        return replace(self, model=model, encoded=None)._attempt(request)


def marker_doubts(sample: Sample) -> list[str]:
    """A sentence on values of the target that seem to stand for empty cells, if it has any."""
    found = () if sample.classifies else find_markers(sample.targets)
    values = [marker for marker in found if marker]  # A target of 0 is as a rule a true one.
    if not values:
        return []
    if not all(marker < 0 or is_customary(marker) for marker in values):  # It may be one person's income, copied.
        return [
            "The target holds a repeated value far from its others, a likely missing-value marker. "
            f"To leave those rows out, give that value to {option('missing')}."
        ]
    markers = [f"{marker:.15g}" for marker in values]
    return [
        f"The target holds {listed(markers)}, a likely missing-value marker, far from its other values. "
        f"To leave those rows out, pass {option('missing', markers)}."
    ]


def calibration_doubts(model: Any, scores: Scores) -> list[str]:
    """A sentence on probabilities that cannot be taken at their word, if these cannot."""
    if not isinstance(scores, ClassScores) or scores.calibration is None or scores.log_loss is None:
        return []
    if getattr(model, "class_weight", None) is None:
        if scores.judged_by != "accuracy" or not scores.beats_baseline or scores.log_loss <= scores.baseline.log_loss:
            return []
        figures = f"log loss is {scores.log_loss:.4f}, against {scores.baseline.log_loss:.4f} for the baseline"
        return [f"The probabilities are too near 0 and 1 to be trusted: {figures}."]
    doubt = "With class weights, the probabilities are no longer calibrated"
    if scores.positive is None:
        return [f"{doubt}: they overstate the classes that weigh more."]
    predicted, observed, _ = (float(values[0]) for values in scores.calibration.bins(1))
    if abs(predicted - observed) <= _MISCALIBRATED * min(observed, 1 - observed):
        return []
    return [
        f"{doubt}: they average {predicted:.1%} for {named(scores.positive)}, which has {observed:.1%} of the rows. "
        f"{option('threshold', 'balanced')} in their place keeps them true."
    ]


def _falls(first: CrossValidation, stricter: CrossValidation) -> bool:
    fall = first.scores.improvement - stricter.scores.improvement
    return fall > max(_FALL * first.scores.improvement, stricter.scores.improvement_error)


def _in_place_of(first: CrossValidation, stricter: CrossValidation, doubt: str) -> CrossValidation:
    return _with_doubts(stricter._replace(scores=replace(stricter.scores, random_split=first.scores)), doubt)


def _with_doubts(trial: CrossValidation, *doubts: str) -> CrossValidation:
    if not doubts:
        return trial
    return trial._replace(scores=replace(trial.scores, doubts=(*trial.scores.doubts, *doubts)))


def main_figure(scores: Scores) -> str:
    if scores.judged_by == "log_loss":
        return f"accuracy is {scores.accuracy:.4f} and log loss {scores.log_loss:.4f}"
    return f"{MEASURE_NAMES[scores.judged_by]} is {getattr(scores, scores.judged_by):.4f}"
