"""A fitted model's scores on a labelled table."""

import os
from collections import Counter
from functools import partial, reduce
from typing import Any

from rosenblatt.core.errors import DataError
from rosenblatt.core.keywords import passed_on
from rosenblatt.core.wording import counted, labels_spelt, listed, quoted, spelt
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.frame import Frame
from rosenblatt.io.options import DateOrder, DecimalMark, FileFormat, FilePath, OneOrMore
from rosenblatt.io.predicting import extreme_cell_notes
from rosenblatt.io.table import Origin
from rosenblatt.io.unlike import Oddities
from rosenblatt.model_selection.evaluate import scores_on
from rosenblatt.model_selection.metrics import ClassScores, Scores
from rosenblatt.models.base import Model
from rosenblatt.persistence.modelfile import load
from rosenblatt.workflow.prepared import weights_of
from rosenblatt.workflow.report import scores as words
from rosenblatt.workflow.report.calls import written_call
from rosenblatt.workflow.report.content import ReportTable
from rosenblatt.workflow.results import Result, as_the_table_spells
from rosenblatt.workflow.sources import TableInput


class Scored(Result):
    """A model's `scores` on a labelled table, as `score` returns them. `label` names the table."""

    def __init__(
        self, scores: Scores, label: str, notes: list[str], doubts: list[str], spellings: dict[Any, str]
    ) -> None:
        self.spellings = spellings
        self.scores = scores
        self.label = label
        self.notes = notes
        self.doubts = doubts
        self.title = f"Scores on {label}"
        self.verdict = [" ".join(words.headline(scores, f"on {counted(scores.rows, 'row')} of {label}")), *doubts]

    @as_the_table_spells
    def tables(self, *, whole: bool = False) -> list[ReportTable]:
        return [
            words.score_table({"the model": self.scores}),
            *words.class_tables(self.scores, self.label, whole=whole),
        ]

    @as_the_table_spells
    def as_json(self) -> dict[str, Any]:
        return self.scores.as_json() | {
            "classes": list(map(spelt, self.scores.classes)) if isinstance(self.scores, ClassScores) else None,
            "baseline": self.scores.baseline.as_json(),
            "beats_baseline": self.scores.beats_baseline,
            "doubts": self.doubts,
            **super().as_json(),
        }


def score(
    model: Model | FilePath,
    data: Any,
    target: str | int | None = None,
    *,
    memory_limit: float | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    skip_rows: int = 0,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
    missing: OneOrMore = (),
    format: FileFormat | None = None,
) -> Scored:
    """Score a fitted model on a labelled table, as `rosenblatt score` does.

    Parameters
    ----------
    model
        A fitted estimator, or a model file.
    data
        A frame, or a path, a folder, a glob or a list of them.
    target
        The column with the true answers. By default, the one that `train` was given.
    memory_limit
        Leave files on disk if their cells take more than this many megabytes.
    sheet, encoding, no_header, skip_rows, decimal, date_order, missing, format
        How to read the cells, as for `read_table`. By default, as the model's own table was read.

    Returns
    -------
    Scored
        It has the `.scores`, a `.verdict` in sentences, the `.doubts` among them, and `.notes` on the table.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.detector()
    >>> table = X.assign(event=y)
    >>> model = rb.train(table[::2], "event", model="logistic").model
    >>> rb.score(model, table[1::2]).scores.beats_baseline
    True
    """
    options = passed_on(locals(), but=["model", "data"])
    command = written_call(score, {"model": model, "data": data} | options, fitted=True)
    if isinstance(model, str | os.PathLike):
        model = load(model)
    with TableInput.of(data, options).opened() as source:
        scored = scored_on(source, model)
    scored.command = command
    return scored


def scored_on(source: TableInput, model: Any, weight: str | None = None) -> Scored:
    """Score a model on an open source, whose target is by default the column that the model learned to predict."""
    table = source.labelled_for(model, [weight] if weight else [])
    weights = weights_of(table, weight)
    spellings = _spellings_of(model)
    with labels_spelt(spellings):
        scores = scores_on(model, table.X, table.y, table.n_rows, weights)
    notes = list(table.notes)
    if weight and weights is None:
        notes.append(f"There is no column {quoted(weight)}, so every row counts the same.")
    if scores.rows < table.n_rows and weights is None:
        notes.append(f"The scores are for a random {scores.rows:,} of the {table.n_rows:,} rows.")
    if isinstance(scores, ClassScores):
        notes += _unknown_label_notes(scores, model.classes_.tolist(), table.label)
    if model.encoding_:
        notes += _unseen_value_notes(model, table.X)
    if model.encoding_ and not model.encoding_.is_plain:
        counts = batches_of(table.X).map(model.encoding_.extremes, model.n_jobs)
        notes += extreme_cell_notes(sum(counts, Counter()))
    oddities = batches_of(table.X).map(partial(_oddities, model), model.n_jobs) if model.encoding_ else []
    return Scored(scores, table.label, notes, reduce(Oddities.merge, oddities, Oddities.none()).sentences(), spellings)


def _spellings_of(model: Any) -> dict[Any, str]:
    """The model's classes as its training file spelt them, if that was not as Python does."""
    labels = Origin.of(model).labels
    classes = model.classes_.tolist() if model.classifies else []
    return dict(zip(classes, labels, strict=True)) if len(labels) == len(classes) else {}


def _oddities(model: Model, batch: Frame) -> Oddities:
    return model.oddities(batch.table)


def _unknown_label_notes(scores: ClassScores, classes: list[Any], table_label: str) -> list[str]:
    """The note on labels that are none of the model's classes. Raises if that goes for every row."""
    counts = zip(scores.classes.tolist(), scores.support.tolist(), strict=True)
    unknown = {label: count for label, count in counts if label not in classes}
    if not unknown:
        return []
    labels = listed(quoted(str(label)) for label in unknown)
    n_rows = sum(unknown.values())
    if n_rows == scores.rows:
        known = listed(quoted(str(label)) for label in classes)
        raise DataError(f"The labels in {table_label} are {labels}, but the model's classes are {known}.")
    return [f"The model does not know {labels}, so that is {counted(n_rows, 'row')} wrong."]


def _unseen_value_notes(model: Any, X: Any) -> list[str]:
    """The note on cells that hold a category with no feature of its own."""
    encoding = model.encoding_
    if not encoding.categorical:
        return []
    counts = Counter[str]()
    for unseen in batches_of(X).map(encoding.unseen, model.n_jobs):
        counts.update({name: count for name, (count, _) in unseen.items()})
    if not counts:
        return []
    cells = listed(f"{counts[name]:,} in {quoted(name)}" for name in encoding.columns if counts[name])
    return [f"Some cells hold a value that was rare or absent in training: {cells}."]
