"""A fitted model's scores on a labelled table."""

import os
from collections import Counter
from typing import Any

from rosenblatt.core.arrays import is_dask
from rosenblatt.core.errors import DataError
from rosenblatt.core.keywords import passed_on
from rosenblatt.core.wording import counted, listed, quoted
from rosenblatt.io.options import DateOrder, DecimalMark, FileFormat, FilePath, OneOrMore
from rosenblatt.model_selection.evaluate import scores_on
from rosenblatt.model_selection.metrics import ClassScores, Scores
from rosenblatt.models.base import Model
from rosenblatt.persistence.modelfile import load
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.workflow.report import scores as words
from rosenblatt.workflow.report.content import ReportTable
from rosenblatt.workflow.results import Result
from rosenblatt.workflow.sources import TableInput


class Scored(Result):
    def __init__(self, scores: Scores, label: str, notes: list[str]) -> None:
        self.scores, self.label, self.notes, self.title = scores, label, notes, f"Scores on {label}"
        self.verdict = words.headline(scores, f"on {counted(scores.rows, 'row')} of {label}")

    def tables(self, *, whole: bool = False) -> list[ReportTable]:
        return [words.score_table({"the model": self.scores}), *words.class_tables(self.scores, self.label)]

    def as_json(self) -> dict[str, Any]:
        return self.scores.as_json() | {
            "classes": list(map(str, self.scores.classes)) if isinstance(self.scores, ClassScores) else None,
            "baseline": self.scores.baseline.as_json(),
            "beats_baseline": self.scores.beats_baseline,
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
    sheet, encoding, no_header, decimal, date_order, missing, format
        How to read the cells, as for `read_table`. By default, as the model's own table was read.

    Returns
    -------
    Scored
        It has the `.scores`, a `.verdict` in sentences, and `.notes` on the table.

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
    if isinstance(model, str | os.PathLike):
        model = load(model)
    with TableInput.of(data, options).opened() as source:
        return scored_on(source, model)


def scored_on(source: TableInput, model: Any) -> Scored:
    """`source` must be open. Its target is by default the column that the model was trained to predict."""
    table = source.labelled_for(model)
    scores = scores_on(model, table.X, table.y, table.n_rows)
    notes = list(table.notes)
    if scores.rows < table.n_rows:
        notes.append(f"The scores are for a random {scores.rows:,} of the {table.n_rows:,} rows.")
    if isinstance(scores, ClassScores):
        known = model.classes_.tolist()
        counts = zip(scores.classes.tolist(), scores.support.tolist(), strict=True)
        if new := {label: count for label, count in counts if label not in known}:
            labels = listed(quoted(str(label)) for label in new)
            if sum(new.values()) == scores.rows:
                own = listed(quoted(str(label)) for label in known)
                raise DataError(f"The labels in {table.label} are {labels}, but the model's classes are {own}.")
            notes.append(f"The model does not know {labels}, so that is {counted(sum(new.values()), 'row')} wrong.")
    if model.encoding_ and (unseen := _unseen_counts(model, table.X)):
        cells = listed(f"{unseen[name]:,} in {quoted(name)}" for name in model.encoding_.columns if unseen[name])
        notes.append(f"Some cells hold a value that was rare or absent in training: {cells}.")
    return Scored(scores, table.label, notes)


def _unseen_counts(model: Any, X: Any) -> Counter[str]:
    """For each column, how many cells hold a category that has no feature of its own."""
    encoding = model.encoding_
    if not any(isinstance(encoder, Categories) for encoder in encoding.encoders):
        return Counter()
    if is_dask(X):
        from dask.delayed import delayed

        from rosenblatt.data.dask.blocks import blocks_of
        from rosenblatt.data.dask.cluster import compute

        shared = delayed(encoding, traverse=False)
        parts = compute((shared.unseen(block) for block in blocks_of(X)), model.n_jobs)
    else:
        parts = [encoding.unseen(X)]
    counts = Counter[str]()
    for part in parts:
        counts.update({name: count for name, (count, _) in part.items()})
    return counts
