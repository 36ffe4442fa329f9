"""The passes over a frame. Its cells stay as they are, and the encoders read them by the types that are chosen here."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import msgspec
import numpy as np

from rosenblatt.core.arrays import Integers
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import quoted
from rosenblatt.io.batches import Batches
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.facts import Facts
from rosenblatt.io.findings import Findings, type_and_notes, type_notes
from rosenblatt.io.frame_batch import BatchReader
from rosenblatt.io.inference import target_type
from rosenblatt.io.labels import check_labels, in_one_form
from rosenblatt.io.layout import ColumnSelection
from rosenblatt.io.options import Reading
from rosenblatt.io.reader import LoadedRows, TableReader
from rosenblatt.io.table import Origin


class FrameReader(TableReader):
    """Numbers the rows by position, from 0. Given what a model was `trained_on`, it looks at the target alone."""

    label = "the frame"
    subject = "The frame"

    def __init__(
        self,
        batches: Batches,
        selection: ColumnSelection,
        reading: Reading,
        *,
        classifies: bool,
        trained_on: Origin | None,
        classes: Sequence[Any],
        drop_missing: bool,
        n_jobs: int | None,
    ) -> None:
        target = str(selection.target)
        training = trained_on is None
        self.reading = reading
        self.notes = []
        self.selection = selection
        self._batches = batches.narrowed(list(dict.fromkeys([*selection.features, *selection.kept.values(), target])))
        self._training = training
        self._classes = classes
        self._n_jobs = n_jobs
        self._n_rows_read = 0

        # Numbers need no look, unless some of them stand for empty cells or an empty column would cost every row.
        every_column = drop_missing or reading != Reading()
        schema = self._batches.schema
        names = selection.features if training else []
        if not every_column:
            names = [name for name in names if name not in schema.number_kinds]
        declared = set(selection.declared.as_text)
        texts = [name for name in names if name in declared or schema[name].is_categorical]
        self.known_types = dict.fromkeys(texts, ColumnType("text", missing=reading.missing))
        self.untyped = [name for name in names if name not in self.known_types]
        self._surveyed = names if every_column else self.untyped
        quantity = ColumnType("number", reading.decimal, reading.missing)
        if trained_on:
            quantity = msgspec.structs.replace(quantity, unit=trained_on.unit, duration=trained_on.duration)
        self._batch_reader = BatchReader(target, classifies, reading, self.known_types, quantity)
        if not classifies:
            self._settle_target(target)

    def _settle_target(self, target: str) -> None:
        """Find the unit of a quantity that is not held as numbers. Reading it will name any broken cell."""
        reader = self._batch_reader
        is_settled = reader.quantity.unit is not None or reader.quantity.duration is not None
        if is_settled or target in self._batches.schema.number_kinds:
            return
        by_batch = self._batches.map(partial(reader.survey_column, name=target), self._n_jobs)
        facts = Findings.merged(by_batch).facts[target]
        if facts.counts["quantity"] or facts.counts["duration"] or facts.counts["declared duration"]:
            quantity = target_type(facts, target, self.reading.missing)
            self._batch_reader = reader._replace(quantity=quantity)
            self.notes = type_notes(facts, target, quantity, self.reading)

    def survey(self) -> Findings:
        survey = partial(self._batch_reader.survey, names=self._surveyed)
        findings = Findings.merged(self._batches.map(survey, self._n_jobs))
        self._n_rows_read = findings.n_rows + findings.without_target
        return findings

    def no_rows_error(self, findings: Findings, notes: list[str]) -> DataError:
        return DataError(" ".join(["The frame has no rows to learn from.", *notes]))

    def column_type(self, name: str, facts: Facts) -> tuple[ColumnType | None, list[str]]:
        """A column that gets none is left to the encoders, which go by the frame's own type."""
        if facts.is_empty:
            if self._batches.schema[name].holds_text or facts.counts["missing"]:  # Nothing but words for an empty cell.
                return ColumnType("number", missing=self.reading.missing), []
            return None, []
        if facts.counts["list"]:
            facts.counts["beside points"] = self._batches.schema.has_floats
        try:
            column_type, notes = type_and_notes(facts, name, self.reading)
        except DataError:
            return None, []  # The encoders name the broken cell, unless the model ignores its column.
        if column_type.kind == "number":
            column_type = msgspec.structs.replace(column_type, decimal=column_type.decimal or self.reading.decimal)
        return column_type, notes

    def use_types(self, types: Mapping[str, ColumnType], findings: Findings) -> list[str]:
        self._batch_reader = self._batch_reader._replace(types=types)
        return []

    def keep_complete_rows(self, needed: Sequence[str]) -> Findings:
        self._batch_reader = self._batch_reader._replace(needed=needed)
        return Findings.merged(self._batches.map(self._batch_reader.count_complete, self._n_jobs))

    def kept_rows(self, findings: Findings) -> LoadedRows:
        target = self._batch_reader.target
        if self._training and len(findings.labels) > 1:
            check_labels(f"The column {quoted(target)}", findings.labels, findings.n_rows)
        respelt = in_one_form(findings.labels, self._classes)
        self._batch_reader = self._batch_reader._replace(respelt=respelt)
        keeps_all = findings.n_rows == self._n_rows_read
        columns = self._batches if keeps_all else self._batches.filter(self._batch_reader.is_kept)
        y, row_numbers = self._targets(columns, keeps_all=keeps_all)
        quantity = self._batch_reader.quantity
        origin = Origin(
            target,
            decimal=self.reading.decimal,
            unit=quantity.unit,
            duration=quantity.duration,
            missing=self.reading.missing,
        )
        return LoadedRows(columns, y, None, origin, row_numbers, [(0, "row")])

    def _targets(self, kept: Batches, *, keeps_all: bool) -> tuple[Any, Integers]:
        """The kept rows' targets, and their positions in the frame, which only rows in memory have."""
        reader = self._batch_reader
        frame = self._batches.local
        if frame is not None:
            y = reader.targets(frame)
            if keeps_all:
                return y, np.arange(len(y))
            rows = np.flatnonzero(reader.is_kept(frame))
            return y[rows], rows
        if (reader.classifies and not reader.respelt) or reader.target in kept.schema.number_kinds:
            return kept.column(reader.target), np.empty(0, np.int64)
        return kept.select([reader.target]).to_column(reader.targets, reader.target), np.empty(0, np.int64)
