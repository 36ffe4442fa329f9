"""Where a two-class model draws the line between its classes, if not at a score of 0."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, Literal

import numpy as np

from rosenblatt.core.arrays import Array, Floats, is_dask
from rosenblatt.core.errors import SettingError
from rosenblatt.core.neuron import sigmoid
from rosenblatt.core.wording import option
from rosenblatt.data.folds import random_folds
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.model_selection.fitting import HeldOut, Request, hold_out
from rosenblatt.model_selection.outcomes import Outcomes, counts_above, joined
from rosenblatt.model_selection.splits import FOLDS, NothingHeldOutError, take_rows

Threshold = float | Literal["f1", "balanced"] | None

_SAMPLE = 2000


def check_threshold(model: Any, n_classes: int = 2) -> None:
    """Raise unless the model's setting makes sense, for so many classes."""
    if (threshold := model.threshold) is None:
        return
    low, high = (0, 1) if model.gives_probabilities else (-math.inf, math.inf)
    number = isinstance(threshold, Real) and not isinstance(threshold, bool) and low < float(threshold) < high
    if not (number or (isinstance(threshold, str) and threshold in ("f1", "balanced"))):
        what = "a probability between 0 and 1" if model.gives_probabilities else "a score"
        raise SettingError(f"{option('threshold')} must be {what}, 'f1' or 'balanced', not {threshold!r}.")
    if n_classes != 2:
        raise SettingError(f"{option('threshold', threshold)} parts two classes, but there are {n_classes:,}.")


def plan_threshold(
    model: Any, X: Any, y: Any, sample_weight: Any, classes: Array, *, stream: bool
) -> Callable[[Any], float]:
    """A function from the fitted model to its threshold. All that can fail is done now, before training."""
    check_threshold(model, len(classes))
    if not isinstance(model.threshold, str):
        return lambda _: float(model.threshold)
    if not stream:
        held_out = on_one_scale(hold_out(model, X, y, Request(), sample_weight))
        return lambda fitted: threshold_from(fitted, X, held_out)
    if (chosen := model.threshold_) is None:
        raise SettingError(
            f"{option('threshold', model.threshold)} needs all the rows at once. Give a stream a number."
        )
    return lambda _: float(chosen)


def threshold_from(model: Any, X: Any, held_out: HeldOut) -> float:
    """The best threshold for a model fitted on `X`, from its twins' outcomes once those are `on_one_scale`."""
    cut = best_cut(joined(held_out.folds), model.threshold)
    return float(sigmoid(np.clip(cut, -700, 36))) if model.gives_probabilities else cut * _scale(model, X)


def on_one_scale(held_out: HeldOut) -> HeldOut:
    """A perceptron's scores grow with its updates, so each twin's are measured against their usual size."""
    if not np.ptp(np.concatenate([fold.actual for fold in held_out.folds])):
        raise NothingHeldOutError(
            "No row of one class could be held out, so no threshold can be chosen. Give a number."
        )
    folds = [
        fold._replace(score=np.asarray(fold.score) / _scale(model, held_out.X))
        for fold, model in zip(held_out.folds, held_out.models, strict=True)
    ]
    return held_out._replace(folds=folds)


def with_own_thresholds(folds: list[Outcomes], measure: str) -> list[Outcomes]:
    """Each row's class by a threshold that other rows chose, so that the choice cannot flatter the scores."""
    whole = joined(folds)
    sizes = [len(fold.actual) for fold in folds]
    turns = np.repeat(np.arange(len(folds)), sizes) if len(folds) > 1 else whole.group
    turns = random_folds(sizes[0], FOLDS) if turns is None else turns % FOLDS
    predicted = whole.predicted.copy()
    for turn in np.unique(turns):
        own = turns == turn
        others = Outcomes(whole.classes, *(None if column is None else column[~own] for column in whole[1:]))  # type: ignore[arg-type]
        predicted[own] = whole.score[own] > best_cut(others, measure)  # type: ignore[index]
    return [
        fold._replace(predicted=some)
        for fold, some in zip(folds, np.split(predicted, np.cumsum(sizes)[:-1]), strict=True)
    ]


def sought_class(classes: Any, counts: Any) -> int:
    """Whose F1 to raise: the later of two numbers, as 1 is beside 0, and the rarer of two words."""
    return int(classes.dtype.kind in "biuf" or counts[1] <= counts[0])


def best_cut(found: Outcomes, measure: str) -> float:
    """The score that parts these rows best. It lies midway between two of theirs."""
    later = found.actual == 1
    if later.all() or not later.any():
        return 0.0
    scores, false, true = counts_above(found.score, later, found.weight)  # type: ignore[arg-type]
    errors = false + true[-1] - true
    if measure == "balanced":
        gains = true * false[-1] - false * true[-1]
    else:
        right = true if sought_class(found.classes, [false[-1], true[-1]]) else false[-1] - false
        gains = right / np.maximum(2 * right + errors, np.finfo(float).tiny)
    best = int(gains.argmax())
    below: Floats = np.append(scores[1:], scores[-1] - 1)
    return float(scores[best] + below[best]) / 2


def _scale(model: Any, X: Any) -> float:
    if model.gives_probabilities:
        return 1
    if is_dask(X):
        from rosenblatt.data.dask.sampling import sample_of

        (rows,) = sample_of(X, count=_SAMPLE, n_jobs=model.n_jobs)
    else:
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        rows = take_rows(X, sampled_rows(n_rows, _SAMPLE))
    return float(np.abs(model.scores(rows)).mean()) or 1
