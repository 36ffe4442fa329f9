"""A run's scores on rows that were held out, and the notes on how far to trust them."""

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import DivergedError
from rosenblatt.core.wording import option, quoted
from rosenblatt.data.labels import encode_labels
from rosenblatt.model_selection.splits import NothingHeldOutError, Request
from rosenblatt.model_selection.threshold import threshold_from
from rosenblatt.preprocessing.identifiers import FEWEST_GROUPS
from rosenblatt.workflow.prepared import Prepared
from rosenblatt.workflow.run import Run

FEWEST_ROWS = 20
"""Fewer are not split unless that is asked for, since their score would say little."""
_FIRST_ROWS = 1000
"""These many rows mostly show that a category does not fix the label, which spares a look at the rest."""


def score_held_out(run: Run, request: Request, folds: int | None, *, has_test_rows: bool) -> None:
    """Give a run its held-out scores and, if the model is to choose one, its threshold. `folds` is the user's count."""
    too_short = folds is None and run.table.n_rows < FEWEST_ROWS
    wants_scores = not too_short and folds != 0
    if wants_scores or isinstance(run.model.threshold, str):
        _cross_validate(run, request, wants_scores=wants_scores)
    if not (run.held_out or folds == 0 or has_test_rows):
        hint = f" {option('folds', 5)} holds some out." if too_short else ""
        run.notes.append(f"No rows were held out, so the scores may flatter the model.{hint}")


def _cross_validate(run: Run, request: Request, *, wants_scores: bool) -> None:
    model = run.model
    wants_threshold = isinstance(model.threshold, str)
    try:
        scores, held_out = run.data.held_out(model, request)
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
    run.notes = [*run.notes, *scores.notes]
    if request.groups is None and model.classifies and scores.beats_baseline:
        run.notes += _possible_group_notes(run.data, len(model.classes_))


def _possible_group_notes(data: Prepared, n_classes: int) -> list[str]:
    """A category that fixes the label may be a cause, or a patient under another name. Only the user can tell."""
    if data.encoding is None or not data.table.in_memory:
        return []
    y = data.table.y
    for name in data.encoding.categorical:
        codes, values = data.rows[name].distinct
        many = max(FEWEST_GROUPS, 2 * n_classes) < len(values) < len(codes) / 3
        if many and _fixes_the_label(codes[:_FIRST_ROWS], y[:_FIRST_ROWS]) and _fixes_the_label(codes, y):
            return [
                f"Each value of {quoted(name)} has only one label, so the model can learn those by heart. "
                f"To score it on new values, pass {option('group', name)}."
            ]
    return []


def _fixes_the_label(codes: Array, y: Array) -> bool:
    """Whether the rows that share a code all share a label."""
    _, labels = encode_labels(y)
    label_of = np.zeros(codes.max() + 1, np.intp)
    label_of[codes] = labels
    return bool((label_of.take(codes) == labels).all())
