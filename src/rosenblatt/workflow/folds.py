"""A run's scores on rows that were held out, and the notes on how far to trust them."""

from rosenblatt.core.errors import DivergedError
from rosenblatt.core.wording import option
from rosenblatt.model_selection.checks import Checks, marker_doubts
from rosenblatt.model_selection.splits import NothingHeldOutError, Request
from rosenblatt.model_selection.threshold import threshold_from
from rosenblatt.workflow.run import Run

FEWEST_ROWS = 20
"""Fewer are not split unless that is asked for, since their score would say little."""


def score_held_out(run: Run, request: Request, folds: int | None, *, has_test_rows: bool) -> None:
    """Give a run its held-out scores and, if the model is to choose one, its threshold. `folds` is the user's count."""
    too_short = folds is None and run.table.n_rows < FEWEST_ROWS
    wants_scores = not too_short and folds != 0
    checks = run.data.checks(run.model)
    if wants_scores or isinstance(run.model.threshold, str):
        _cross_validate(run, checks, request, wants_scores=wants_scores)
    run.doubts = list(run.held_out.doubts) if run.held_out else marker_doubts(checks.sample)
    if not (run.held_out or folds == 0 or has_test_rows):
        hint = f" {option('folds', 5)} holds some out." if too_short else ""
        run.notes.append(f"No rows were held out, so the scores may flatter the model.{hint}")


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
        model.threshold_ = threshold_from(model, held_out.X, held_out)
    if not wants_scores:
        return
    run.held_out = scores
    run.groups = run.groups or list(request.groups or ())
    run.notes = [*run.notes, *scores.notes]
