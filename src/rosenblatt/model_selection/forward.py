"""The baseline for rows that are predicted from earlier ones. Like the model, it knows only the past."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.folds import FOLDS, time_folds
from rosenblatt.data.labels import encode_labels
from rosenblatt.model_selection.outcomes import Outcomes, joined, log_losses


class Past(NamedTuple):
    """The rows that one fold's model learned from. `targets` are values or labels."""

    targets: Array
    time: Floats
    weights: Floats


def with_past_baseline(folds: Sequence[Outcomes], pasts: Sequence[Past]) -> tuple[list[Outcomes], str]:
    """The outcomes with the baseline's guesses, and what those are: the past's usual value, or its last if better.

    Errors that are close in time go together, so each period also becomes one group of evidence.
    """
    by_usual = []
    by_last = []
    for number, (fold, past) in enumerate(zip(folds, pasts, strict=True)):
        assert fold.time is not None
        periods = np.zeros(len(fold.time), np.intp)
        if len(folds) == 1:  # A single split would be a single piece of evidence.
            periods += time_folds(fold.time, FOLDS)
        known = _numbered_as(fold, past)
        usual = _usual(fold, known.targets, known.weights)
        grouped = fold._replace(group=number + periods, guess_loss=_losses_by_shares(fold, known))
        by_usual.append(grouped._replace(guess=np.full(len(periods), usual)))
        by_last.append(grouped._replace(guess=_last_values(fold, known, periods)))
    classifies = folds[0].classes is not None
    if _error(by_last) < _error(by_usual):
        return by_last, "the last known class" if classifies else "the last known value"
    return by_usual, "the past's commonest class" if classifies else "the past mean"


def _numbered_as(fold: Outcomes, past: Past) -> Past:
    """The past, with its labels as the fold's class numbers."""
    if fold.classes is None:
        return past._replace(targets=past.targets.astype(np.float64))
    labels, codes = encode_labels(past.targets)
    numbers = {label: number for number, label in enumerate(fold.classes.tolist())}
    return past._replace(targets=np.array([numbers[label] for label in labels.tolist()]).take(codes))


def _usual(fold: Outcomes, targets: Array, weights: Floats) -> float:
    if fold.classes is None:
        return float(np.average(targets, weights=weights))
    return int(np.bincount(targets, weights).argmax())


def _last_values(fold: Outcomes, past: Past, periods: Array) -> Array:
    """For each row, the usual target at the last time before its period."""
    assert fold.time is not None
    weights = np.ones(len(periods)) if fold.weight is None else fold.weight
    lasts = []
    for period in range(periods.max() + 1):
        latest = past.time == past.time.max()
        lasts.append(_usual(fold, past.targets[latest], past.weights[latest]))
        rows = periods == period
        past = Past(fold.actual[rows], fold.time[rows], weights[rows])
    return np.array(lasts).take(periods)


def _losses_by_shares(fold: Outcomes, past: Past) -> Floats | None:
    """Each row's log loss if every class is given its share of the past."""
    if fold.classes is None or fold.loss is None:
        return None
    totals = np.bincount(past.targets, past.weights, len(fold.classes))
    return log_losses((totals / totals.sum()).take(fold.actual))


def _error(folds: Sequence[Outcomes]) -> float:
    whole = joined(folds)
    assert whole.guess is not None
    errors = (whole.guess - whole.actual) ** 2 if whole.classes is None else whole.guess != whole.actual
    return float(np.average(errors, weights=whole.weight))
