"""Where a two-class model draws the line between its classes, if not at a score of 0."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.core.neuron import sigmoid
from rosenblatt.core.wording import option
from rosenblatt.data.folds import FOLDS, Splitter
from rosenblatt.io.any_frame import some_rows
from rosenblatt.model_selection.fitting import hold_out
from rosenblatt.model_selection.outcomes import HeldOut, Outcomes, counts_above, joined
from rosenblatt.model_selection.positive import positive_place
from rosenblatt.model_selection.protocol import OurModel
from rosenblatt.model_selection.splits import NothingHeldOutError, Request

_SAMPLE = 2000
"""How many rows tell the usual size of a model's scores."""
_LOGIT_RANGE = (-700, 36)
"""Beyond these scores, the sigmoid would round to 0 or 1."""


def check_threshold(model: OurModel, n_classes: int = 2) -> None:
    """Raise unless the model's setting makes sense, for so many classes."""
    threshold = model.threshold
    if threshold is None:
        return
    low = 0 if model.gives_probabilities else -math.inf
    high = 1 if model.gives_probabilities else math.inf
    number = isinstance(threshold, Real) and not isinstance(threshold, bool) and low < float(threshold) < high
    if not (number or (isinstance(threshold, str) and threshold in ("f1", "balanced"))):
        what = "a probability between 0 and 1" if model.gives_probabilities else "a score"
        raise SettingError(f"{option('threshold')} must be {what}, 'f1' or 'balanced', not {threshold!r}.")
    if n_classes != 2:
        raise SettingError(f"{option('threshold', threshold)} parts two classes, but there are {n_classes:,}.")


def plan_threshold(
    model: OurModel, X: Any, y: Any, sample_weight: Any, classes: Array, *, stream: bool
) -> Callable[[OurModel], float]:
    """A function from the fitted model to its threshold. All that can fail is done now, before training."""
    check_threshold(model, len(classes))
    threshold = model.threshold
    if isinstance(threshold, Real):
        return lambda _: float(threshold)
    if not stream:
        held_out = on_one_scale(hold_out(model, X, y, Request(), sample_weight))
        return lambda fitted: threshold_from(fitted, X, held_out)
    chosen = model.threshold_
    if chosen is None:
        raise SettingError(
            f"{option('threshold', model.threshold)} needs all the rows at once. Give a stream a number."
        )
    return lambda _: float(chosen)


def threshold_from(model: OurModel, X: Any, held_out: HeldOut, positive: Any = None) -> float:
    """The best threshold for a model fitted on `X`, from its clones' outcomes once those are `on_one_scale`."""
    cut = best_cut(joined(held_out.folds), str(model.threshold), positive)
    if model.gives_probabilities:
        return float(sigmoid(np.clip(cut, *_LOGIT_RANGE)))
    return cut * _scale(model, X)


def on_one_scale(held_out: HeldOut) -> HeldOut:
    """The outcomes, with each clone's scores divided by their usual size. A perceptron's grow with its updates."""
    if not np.ptp(np.concatenate([fold.actual for fold in held_out.folds])):
        raise NothingHeldOutError(
            "No row of one class could be held out, so no threshold can be chosen. Give a number."
        )
    folds = [
        fold._replace(score=np.asarray(fold.score) / _scale(model, held_out.X))
        for fold, model in zip(held_out.folds, held_out.models, strict=True)
    ]
    return held_out._replace(folds=folds)


def with_own_thresholds(folds: list[Outcomes], measure: str, positive: Any = None) -> list[Outcomes]:
    """Each row's class by a threshold that other rows chose, so that the choice cannot flatter the scores."""
    whole = joined(folds)
    sizes = [len(fold.actual) for fold in folds]
    if len(folds) > 1:
        fold_of_row = np.repeat(np.arange(len(folds)), sizes)
    elif whole.group is not None:
        fold_of_row = whole.group
    else:
        fold_of_row = Splitter().folds(whole.actual)
    fold_of_row = fold_of_row % FOLDS
    assert whole.score is not None
    predicted = whole.predicted.copy()
    for number in np.unique(fold_of_row):
        in_fold = fold_of_row == number
        predicted[in_fold] = whole.score[in_fold] > best_cut(whole.take(~in_fold), measure, positive)
    by_fold = np.split(predicted, np.cumsum(sizes)[:-1])
    return [fold._replace(predicted=classes) for fold, classes in zip(folds, by_fold, strict=True)]


def mirrored(model: OurModel) -> float:
    """The threshold for the later class that parts the rows as the model's own number would for the earlier."""
    threshold = float(model.threshold or 0)
    return 1 - threshold if model.gives_probabilities else -threshold


def at_threshold_of_earlier(folds: list[Outcomes], model: OurModel) -> list[Outcomes]:
    """Each row's class if the model's threshold, a number, is taken to be the earlier class's."""
    threshold = mirrored(model)
    cut = math.log(threshold / (1 - threshold)) if model.gives_probabilities else threshold
    return [
        fold if fold.score is None else fold._replace(predicted=(fold.score >= cut).astype(fold.predicted.dtype))
        for fold in folds
    ]


def best_cut(outcomes: Outcomes, measure: str, positive: Any = None) -> float:
    """The score that parts these rows best. It lies midway between two of theirs."""
    later = outcomes.actual == 1
    if later.all() or not later.any():
        return 0.0
    assert outcomes.score is not None
    assert outcomes.classes is not None
    scores, false, true = counts_above(outcomes.score, later, outcomes.weight)
    errors = false + true[-1] - true
    if measure == "balanced":  # Youden's J, times the two classes' sizes.
        gains = true * false[-1] - false * true[-1]
    else:  # Half of F1.
        right = true if positive_place(outcomes.classes, [false[-1], true[-1]], positive) else false[-1] - false
        gains = right / np.maximum(2 * right + errors, np.finfo(float).tiny)
    best = int(gains.argmax())
    below: Floats = np.append(scores[1:], scores[-1] - 1)
    return float(scores[best] + below[best]) / 2


def _scale(model: OurModel, X: Any) -> float:
    """The mean size of the model's scores. Log-odds are on one scale already."""
    if model.gives_probabilities:
        return 1
    rows = some_rows(X, _SAMPLE, model.n_jobs)
    return float(np.abs(model.scores(rows)).mean()) or 1
