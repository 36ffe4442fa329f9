"""The passes over a table in files. Its cells are typed as they are read, since nobody has typed them yet."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Integers
from rosenblatt.core.errors import DataError
from rosenblatt.core.threads import streamed
from rosenblatt.core.wording import quoted
from rosenblatt.io.batches import Batches, LocalBatches
from rosenblatt.io.blocks import Source
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.facts import Facts
from rosenblatt.io.files import Files
from rosenblatt.io.findings import Findings, type_and_notes, type_notes
from rosenblatt.io.inference import target_type
from rosenblatt.io.labels import labels_for
from rosenblatt.io.layout import ColumnSelection, locate
from rosenblatt.io.pieces import PieceReader, SurveyedPiece
from rosenblatt.io.reader import LoadedRows, TableReader
from rosenblatt.io.surveying import IN_MEMORY, Budget, survey_all
from rosenblatt.io.table import Origin, file_runs


class FileReader(TableReader):
    """Reads the selected columns in this order: the features, the other kept ones, and the target.

    For scoring, the model gives its columns' `types`, and its `classes`, whose type the labels take.
    In the column that `measures` something, as a target may, times of day are durations.
    """

    def __init__(
        self,
        files: Files,
        sources: Sequence[Source],
        selection: ColumnSelection,
        *,
        classifies: bool = False,
        types: Mapping[str, ColumnType] | None = None,
        classes: list[Any] | None = None,
        measures: str | None = None,
        budget: Budget = IN_MEMORY,
        n_jobs: int | None = None,
        show_progress: bool = False,
    ) -> None:
        self.label = files.label
        self.subject = files.label
        self.reading = files.reading
        self.selection = selection
        self.notes = files.notes_with(sources)
        self._files = files
        self._classes = classes
        self._measures = measures
        self._budget = budget
        self._n_jobs = n_jobs
        self._show_progress = show_progress
        self._target = selection.target or ""
        self._features = set(selection.features)

        others = dict.fromkeys([*selection.features, *selection.kept.values()])
        names = [name for name in others if name != selection.target]
        as_text = list(selection.declared.as_text)
        if self._target:
            names.append(self._target)
        if classifies:
            as_text.append(self._target)
        self.known_types = dict.fromkeys(as_text, ColumnType("text", missing=self.reading.missing)) | dict(types or {})
        self.untyped = [name for name in names if name not in self.known_types]

        self._layouts = [locate(source, names) for source in sources]
        self._piece_reader = PieceReader(names, self.known_types, self.reading.missing, bool(self._target), classifies)
        self._pieces: list[SurveyedPiece] = []
        self._in_memory = True

    def survey(self) -> Findings:
        self._pieces = []  # An earlier survey's cells must not be held beside the new ones.
        self._pieces, findings, self._in_memory = survey_all(
            self._files,
            self._layouts,
            self._piece_reader,
            self._budget,
            self._n_jobs,
            show_progress=self._show_progress,
        )
        return findings

    def no_rows_error(self, findings: Findings, notes: list[str]) -> DataError:
        if findings.without_target:
            return DataError(f"{self.label} has only empty cells in the column {quoted(self._target)}.")
        return DataError(f"{self.label} has a header, but no rows.")

    def column_type(self, name: str, facts: Facts) -> tuple[ColumnType | None, list[str]]:
        """An empty column gets none. A broken cell is an error only in a feature or the target."""
        are_clock_times = facts.counts["duration"] == facts.counts["mdy"] == facts.counts["text"] > 0
        if name == self.selection.target or (name == self._measures and are_clock_times):
            kind = target_type(facts, name, self.reading.missing)
            return kind, type_notes(facts, name, kind, self.reading)
        if facts.is_empty and name not in self.selection.kept.values():
            return None, []
        try:
            return type_and_notes(facts, name, self.reading)
        except DataError:
            if name in self._features:
                raise
            return ColumnType("text", missing=self.reading.missing), []

    def use_types(self, types: Mapping[str, ColumnType], findings: Findings) -> list[str]:
        self._piece_reader = self._piece_reader._replace(types=types)
        texts = [name for name, column_type in types.items() if column_type.kind == "text"]
        if any(findings.facts[name].counts["converted"] for name in texts):
            self.survey()  # Some pieces took for numbers a column that has since turned out to be text.
        return [name for name in self.untyped if name not in types]

    def keep_complete_rows(self, needed: Sequence[str]) -> Findings:
        self._piece_reader = self._piece_reader._replace(needed=needed)
        by_piece = streamed(self._piece_reader.count_complete, self._pieces, self._n_jobs, self._budget.client)
        return Findings.merged(by_piece)

    def kept_rows(self, findings: Findings) -> LoadedRows:
        classes = None
        if self._piece_reader.classifies:
            column = f"{self.label}, column {quoted(self._target)},"
            labels = labels_for(findings.labels, self._classes, column, findings.n_rows)
            self._piece_reader = self._piece_reader._replace(labels=labels)
            classes = sorted(set(labels.values()))
        pieces = [piece for piece in self._pieces if piece.n_rows]
        columns, y, lines = self._joined(pieces) if self._in_memory else self._left_on_disk(pieces)
        runs = file_runs([piece.where for piece in self._pieces], findings.lengths)
        return LoadedRows(columns, y, classes, self._origin() if self._target else None, lines, runs)

    def _joined(self, pieces: list[SurveyedPiece]) -> tuple[Batches, Any, Integers]:
        """All the typed columns in memory, the target, and the rows' lines."""
        pa.default_memory_pool().release_unused()  # What parsing took, which NumPy could not use again.
        typed = list(streamed(self._piece_reader.typed, pieces, self._n_jobs))
        batches = [piece.batch for piece in typed]
        y = np.concatenate(list(map(self._piece_reader.targets, batches))) if self._target else None
        return LocalBatches(pa.Table.from_batches(batches)), y, np.concatenate([piece.lines for piece in typed])

    def _left_on_disk(self, pieces: list[SurveyedPiece]) -> tuple[Batches, Any, Integers]:
        """The same, read again for each pass, and with no lines."""
        from rosenblatt.io.lazy import lazy_batches

        columns = lazy_batches(self._piece_reader, pieces)
        return columns, columns.column(self._target), np.empty(0, np.int64)

    def _origin(self) -> Origin:
        reading = self.reading
        labels = self._piece_reader.labels
        first_source = self._layouts[0].source
        spellings = {label: text for text, label in reversed(list(labels.items()))}
        spelt_as_python = all(text == str(label) for label, text in spellings.items())
        kind = self._piece_reader.types[self._target]
        return Origin(
            target=self._target,
            labels=() if spelt_as_python else tuple(spellings[label] for label in sorted(spellings)),
            decimal=reading.decimal or kind.decimal,
            unit=kind.unit,
            duration=kind.duration,
            missing=reading.missing,
            encoding=reading.encoding,
            numbered=len(first_source.names) if reading.no_header else 0,
            skip_rows=reading.skip_rows,
            skipped=first_source.skipped,
            sheet=getattr(first_source, "sheet", None) if reading.sheet else None,
        )
