"""From each fold's outcomes to the scores."""

from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.model_selection.metrics import Scores, scores_of
from rosenblatt.model_selection.outcomes import HeldOut
from rosenblatt.model_selection.positive import named_place
from rosenblatt.model_selection.protocol import is_ours
from rosenblatt.model_selection.threshold import (
    at_threshold_of_earlier,
    check_threshold,
    on_one_scale,
    with_own_thresholds,
)


def held_out_scores(model: Any, held_out: HeldOut, positive: Any = None) -> tuple[Scores, HeldOut]:
    """The scores, and the outcomes from which the model itself can take its threshold."""
    folds = held_out.folds
    classes = folds[0].classes
    threshold = model.threshold if is_ours(model) else None
    is_for_earlier = positive is not None and not named_place(None if classes is None else classes.tolist(), positive)
    if isinstance(threshold, str):
        check_threshold(model, len(classes))  # type: ignore[arg-type]
        held_out = on_one_scale(held_out)
        folds = with_own_thresholds(held_out.folds, threshold, positive)
    elif threshold is not None and is_for_earlier:
        folds = at_threshold_of_earlier(folds, model)
    scores = scores_of(folds, balanced=favours_a_class(model), loss=getattr(model, "deviance", None), positive=positive)
    if held_out.past_guess:
        guess = held_out.past_guess if folds[0].exposure is None else scores.baseline_guess
        scores = replace(scores, forward=True, baseline_guess=guess)
    elif groups := [fold.group for fold in folds if fold.group is not None]:
        sizes = np.bincount(np.concatenate(groups))
        n_groups = int(np.count_nonzero(sizes))
        scores = replace(scores, n_groups=n_groups, rows_per_group=float(sizes @ sizes / sizes.sum()))
    return replace(scores, folds=len(folds), notes=tuple(held_out.notes)), held_out


def favours_a_class(model: Any) -> bool:
    """Whether it has class weights or a threshold. Whoever sets those gives up plain accuracy on purpose."""
    return any(getattr(model, name, None) is not None for name in ("class_weight", "threshold"))
