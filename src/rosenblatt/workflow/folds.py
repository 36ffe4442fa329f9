"""A run's scores on rows that were held out, and the notes on how far to trust them."""

from numbers import Real
from typing import Any

from rosenblatt.core.errors import DivergedError
from rosenblatt.core.wording import option
from rosenblatt.model_selection.checks import Checks, calibration_doubts, marker_doubts
from rosenblatt.model_selection.metrics import ClassScores
from rosenblatt.model_selection.positive import named_place
from rosenblatt.model_selection.splits import NothingHeldOutError, Request
from rosenblatt.model_selection.threshold import mirrored, threshold_from
from rosenblatt.workflow.run import Run

FEWEST_ROWS = 20
"""Fewer are not split unless that is asked for, since their score would say little."""


def score_held_out(run: Run, request: Request, folds: int | None, *, has_test_rows: bool, positive: Any) -> None:
    """Give a run its held-out scores and, if the model is to choose one, its threshold. `folds` is the user's count."""
    too_short = folds is None and run.table.n_rows < FEWEST_ROWS
    wants_scores = not too_short and folds != 0
    checks = run.data.checks(run.model.with_head_start(), positive)
    if wants_scores or isinstance(run.model.threshold, str):
        _cross_validate(run, checks, request, wants_scores=wants_scores)
    _settle_positive(run, positive)
    if run.held_out:
        run.doubts = list(run.held_out.doubts)
    else:
        run.doubts = marker_doubts(checks.sample)
        if getattr(run.model, "class_weight", None) is not None and run.training:
            run.doubts += calibration_doubts(run.model, run.training)
    if not (run.held_out or folds == 0 or has_test_rows):
        hint = f" {option('folds', 5)} holds some out." if too_short else ""
        run.notes.append(f"No rows were held out, so the scores may flatter the model.{hint}")


def _settle_positive(run: Run, positive: Any) -> None:
    """Have the model remember its positive class. Its own threshold is always the later class's, as exports expect."""
    model = run.model
    if positive is not None:
        place = named_place(model.classes_.tolist(), positive)
        positive = model.classes_.tolist()[place]
        if place == 0 and isinstance(model.threshold, Real):
            model.threshold = mirrored(model)
            model.threshold_ = model.threshold
        run.positive = positive
    elif isinstance(run.held_out, ClassScores) and len(model.classes_) == 2:
        positive = run.held_out.positive
    if positive is not None:
        model.context_["positive"] = str(positive)


def _cross_validate(run: Run, checks: Checks, request: Request, *, wants_scores: bool) -> None:
    model = run.model
    wants_threshold = isinstance(model.threshold, str)
    try:
        request, scores, held_out = checks.run(request)
    except (NothingHeldOutError, DivergedError) as error:
        if wants_threshold:
            raise
        run.notes.append(f"In the folds: {error}")
        return
    if wants_threshold:
        model.threshold_ = threshold_from(model, held_out.X, held_out, checks.positive)
    if not wants_scores:
        return
    run.held_out = scores
    run.groups = run.groups or list(request.groups or ())
    run.notes = [*run.notes, *scores.notes]
