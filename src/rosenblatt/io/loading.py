"""Files to a table: survey every piece, choose each column's type, and put the typed pieces together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.threads import streamed
from rosenblatt.core.wording import option, quoted
from rosenblatt.io.blocks import spelt
from rosenblatt.io.cells import ColumnType, number_type
from rosenblatt.io.facts import Cell, Facts
from rosenblatt.io.files import Files
from rosenblatt.io.findings import dropped_row_notes, empty_column_notes, row_notes, type_and_notes
from rosenblatt.io.header import NameIndex
from rosenblatt.io.labels import labels_for
from rosenblatt.io.layout import ColumnSelection, locate, select
from rosenblatt.io.libsvm import indices_from, sparse_blocks
from rosenblatt.io.options import Columns
from rosenblatt.io.pieces import Findings, Survey, Surveyed
from rosenblatt.io.surveying import IN_MEMORY, Budget, survey_all
from rosenblatt.io.table import Origin, Table


def load_table(
    files: Files,
    columns: Columns,
    *,
    regression: bool | None,
    keep: Sequence[str] = (),
    budget: Budget = IN_MEMORY,
    n_jobs: int | None = None,
    show_progress: bool = False,
) -> Table:
    """Read the files for training. Rows that exceed the `budget` stay on disk, behind a Dask frame.

    With no word on `regression`, the target is read as numbers if it can be. The columns to `keep` are read too,
    whether they are features or not.
    """
    if regression is None:
        try:
            return load_table(files, columns, regression=True, keep=keep, budget=budget, n_jobs=n_jobs)
        except DataError:
            regression = False
    if files.sparse:
        if replace(columns, target=None, drop_missing=False) != Columns() or keep:
            raise SettingError("A LIBSVM file has no column names, so no setting can name a column.")
        return load_sparse(files, regression=regression)
    sources = files.sources([*filter(None, [columns.target]), *columns.features, *columns.ignore])
    if not columns.target:
        known = NameIndex(sources[0].names, sources[0].label).columns()
        raise SettingError(f"Name the column to predict, with {option('target')}. {known}")
    loader = Loader(files, sources, select(sources, columns, keep), not regression, budget, n_jobs)
    return loader.load({}, drop_missing=columns.drop_missing, show_progress=show_progress)


class Loader:
    """The selected columns are read in this order: the features, other kept ones, and the target."""

    def __init__(
        self,
        files: Files,
        sources: Any,
        selected: ColumnSelection,
        classifies: bool,
        budget: Budget,
        n_jobs: int | None,
    ) -> None:
        self.files = files
        self.sources = sources
        self.selected = selected
        self.classifies = classifies
        self.budget = budget
        self.n_jobs = n_jobs
        self.notes = [*files.notes_with(sources), *selected.notes]
        others = (name for name in (*selected.features, *selected.kept.values()) if name != selected.target)
        self.names = [*dict.fromkeys(others), *filter(None, [selected.target])]

    def load(
        self,
        known: Mapping[str, ColumnType],
        classes: list[Any] | None = None,
        *,
        drop_missing: bool = False,
        show_progress: bool = False,
    ) -> Table:
        """Some columns' types may be `known`, and the type of the labels from a model's `classes`."""
        selected = self.selected
        missing = self.files.reading.missing
        target = self.selected.target or ""
        as_text = [*selected.categorical, *selected.text, *[target] * self.classifies]
        types = dict.fromkeys(as_text, ColumnType("text", missing=missing)) | dict(known)
        layouts = [locate(source, self.names) for source in self.sources]
        run = partial(
            survey_all, self.files, layouts, budget=self.budget, n_jobs=self.n_jobs, show_progress=show_progress
        )
        pieces, found, in_memory = run(survey := Survey(self.names, types, missing, bool(target), self.classifies))
        self._note_rows(pieces, found, remembered=bool(known))
        survey = survey._replace(types=(types := self._types(types, found)))
        if not (used := [name for name in selected.features if name in types]):
            raise DataError(" ".join([f"{self.files.label} has no column to learn from.", *self.notes]))
        if any(kind.kind == "text" and found.facts[name].counts["converted"] for name, kind in types.items()):
            pieces.clear()  # Some took for numbers a column that has since turned out to be text.
            pieces, _, in_memory = run(survey)
        survey = survey._replace(needed=used * drop_missing)
        counts = self._counts(survey, pieces, found) if drop_missing else [piece.n_rows for piece in pieces]
        if self.classifies:
            labels = labels_for(found.labels, classes, f"{self.files.label}, column {quoted(target)},", sum(counts))
            survey = survey._replace(labels=labels)
        columns, y, lines = self._assembled(survey, [piece for piece in pieces if piece.n_rows], in_memory=in_memory)
        return Table(
            columns.select(used) if in_memory else columns[used],
            y,
            sorted(set(survey.labels.values())) if self.classifies else None,
            self.files.label,
            self.notes,
            self._origin(types[target], survey.labels) if target else {},
            {name: types[name] for name in used},
            selected.categorical,
            selected.text,
            selected.chosen,
            kept={given: columns[name] for given, name in selected.kept.items()},
            names=selected.kept,
            lines=lines,
            files=_runs(pieces, counts),
            n_rows=sum(counts),
        )

    def _note_rows(self, pieces: list[Surveyed], found: Findings, *, remembered: bool) -> None:
        target = self.selected.target or ""
        if not any(piece.n_rows for piece in pieces):
            if found.without_target:
                raise DataError(f"{self.files.label} has only empty cells in the column {quoted(target)}.")
            raise DataError(f"{self.files.label} has a header, but no rows.")
        self.notes += row_notes(found, target, () if remembered else self.files.reading.missing)

    def _types(self, known: Mapping[str, ColumnType], found: Findings) -> dict[str, ColumnType]:
        """An empty column gets none, and so is left out."""
        types = dict(known)
        features = set(self.selected.features)
        for name in (name for name in self.names if name not in known):
            facts = found.facts[name]
            if name == self.selected.target:
                types[name] = self._target_type(facts, name)
            elif facts.counts["number"] or facts.counts["text"] or name in self.selected.kept.values():
                types[name] = self._type(facts, name, strict=name in features)
        self.notes += empty_column_notes(name for name in self.names if name not in types)
        return types

    def _type(self, facts: Facts, name: str, *, strict: bool) -> ColumnType:
        reading = self.files.reading
        try:
            kind, notes = type_and_notes(facts, name, reading)
        except DataError:
            if strict:
                raise
            return ColumnType("text", missing=reading.missing)
        self.notes += notes
        return kind

    def _target_type(self, facts: Facts, name: str) -> ColumnType:
        if facts.counts["text"] > facts.counts["number"]:
            cell = facts.first["text"]
            raise DataError(
                f"{cell.place}, column {quoted(name)}: {quoted(cell.text)} is not a number, and a linear model "
                f"predicts numbers. To predict classes, pass {option('model', 'logistic')}."
            )
        return number_type(facts, name, self.files.reading.missing)

    def _counts(self, survey: Survey, pieces: list[Surveyed], found: Findings) -> list[int]:
        """How many complete rows each piece has. A label that has none is forgotten."""
        counts, gaps, labels = zip(*streamed(survey.tally, pieces, self.n_jobs, self.budget.client), strict=True)
        by_column = dict(zip(survey.needed, np.sum(gaps, axis=0).tolist(), strict=True))
        n_rows = sum(piece.n_rows for piece in pieces)
        self.notes += dropped_row_notes(self.files.label, by_column, n_rows, sum(counts))
        present = set().union(*labels)
        found.labels = {text: cell for text, cell in found.labels.items() if text in present}
        return list(counts)

    def _assembled(self, survey: Survey, pieces: list[Surveyed], *, in_memory: bool) -> tuple[Any, Any, Any]:
        """All the typed columns, the target, and the rows' lines."""
        target = self.selected.target
        if not in_memory:
            from rosenblatt.io.lazy import lazy_frame

            frame = lazy_frame(survey, pieces)
            return frame, frame[target], np.empty(0, np.int64)
        pa.default_memory_pool().release_unused()  # What parsing took, which NumPy could not use again.
        batches, lines, _ = zip(*streamed(survey.finished, pieces, self.n_jobs), strict=True)
        y = np.concatenate([survey.targets(batch) for batch in batches]) if target else None
        return pa.Table.from_batches(batches), y, np.concatenate(lines)

    def _origin(self, target: ColumnType, labels: Mapping[str, Any]) -> dict[str, Any]:
        reading = self.files.reading
        texts = tuple(sorted(labels, key=labels.__getitem__))
        origin = Origin(
            self.selected.target,
            texts if any(text != str(label) for text, label in labels.items()) else (),
            reading.decimal or target.decimal,
            reading.missing,
            reading.encoding,
            len(self.sources[0].names) * reading.no_header,
            reading.sheet and getattr(self.sources[0], "sheet", None),
        )
        return dict(msgspec.to_builtins(origin))


def load_sparse(
    files: Files, *, regression: bool, shape: tuple[int, int] | None = None, classes: list[Any] | None = None
) -> Table:
    """Indices count from 1, unless some row has the index 0. A model's `shape` is its first index and its width."""
    from scipy.sparse import vstack

    blocks = [block for stream in files.streams for block in sparse_blocks(stream)]
    matrices, targets = ([block.columns[place] for block in blocks] for place in (0, 1))
    if not any(X.nnz for X in matrices):
        raise DataError(f"{files.label} has no index:value pairs.")
    first = int(all(X.indices.all() for X in matrices))
    y = np.concatenate(targets)
    first, width = shape or (first, max(X.shape[1] for X in matrices) - first)
    if not regression:
        values, codes = np.unique(y + 0.0, return_inverse=True)
        texts = {text: Cell(files.label, text) for text in (spelt(value, ".") for value in values.tolist())}
        labels = list(labels_for(texts, classes, f"The label of {files.label}", len(y)).values())
        y = np.array(labels).take(codes)
        classes = sorted(labels)
    return Table(
        vstack([indices_from(X, first, width) for X in matrices], format="csr"),
        y,
        classes,
        files.label,
        files.notes,
        {"first_index": first},
        lines=np.concatenate([block.lines for block in blocks]),
        files=_runs(blocks, list(map(len, targets))),
    )


def _runs(pieces: Sequence[Any], counts: list[int]) -> list[tuple[int, str]]:
    return [(start, piece.where) for start, piece in zip(accumulate([0, *counts]), pieces, strict=False)]
