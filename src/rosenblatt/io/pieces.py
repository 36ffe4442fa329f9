"""What is done with one piece of a file: first a survey, and then its typed columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.io.arrow import as_numpy, distinct, from_numpy, in_one_chunk, lengths, strings
from rosenblatt.io.blocks import Block
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.facts import Cell, Surveyor
from rosenblatt.io.findings import Findings
from rosenblatt.io.labels import MOST_CLASSES
from rosenblatt.io.layout import Layout
from rosenblatt.io.numbers import Notation, gaps
from rosenblatt.io.plain import is_numeric, plainly_typed, trimmed, typed_numbers
from rosenblatt.io.totals import Foot, labelled_totals


class Piece(NamedTuple):
    """Some rows of a file, which any thread or worker can read."""

    layout: Layout
    part: Any
    """The source's own token for the rows."""
    last: bool
    """Whether it ends its file, and so may end in rows of totals."""
    unlabelled: int = 0
    """How many of those rows only their sums gave away."""


class SurveyedPiece(NamedTuple):
    """A piece that has been read once. `piece` is now only a bookmark."""

    piece: Piece
    cells: pa.RecordBatch | Path | None
    """The cells, the file that holds them, or None if they must be read again."""
    n_rows: int
    lines: Integers
    where: str

    def spilled(self, path: Path | None) -> "SurveyedPiece":
        """The same with its cells out of memory: in the file at `path`, unless its own file is as quick to read."""
        cells: Any = self.cells
        if path and not self.piece.layout.source.quick_to_reread:
            with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, cells.schema) as writer:
                writer.write_batch(cells)
            return self._replace(cells=path, lines=np.empty(0, np.int64))
        return self._replace(cells=None, lines=np.empty(0, np.int64))

    @property
    def n_bytes(self) -> int:
        """The memory that its cells and lines take."""
        return int(getattr(self.cells, "nbytes", 0)) + self.lines.nbytes


class TypedPiece(NamedTuple):
    """A piece's kept rows, their lines, and the needed columns' counts of empty cells."""

    batch: pa.RecordBatch
    lines: Integers
    gaps: Counter[str]


class PieceReader(NamedTuple):
    """How to read the pieces. It holds no rows, so it travels to a cluster's workers."""

    names: Sequence[str]
    types: Mapping[str, ColumnType]
    """The types that are known so far."""
    missing: tuple[str, ...]
    has_target: bool
    """Whether the last of the names is a target."""
    classifies: bool
    needed: Sequence[str] = ()
    """The columns in which a kept row must have a value."""
    labels: Mapping[str, Any] = {}
    """The label that each text of the target stands for."""

    def survey(self, piece: Piece) -> tuple[SurveyedPiece, Findings, Foot]:
        """Read a piece, and note what its columns hold and what they add up to."""
        source = piece.layout.source
        block, without_target, totals = self._rows(piece)
        findings = Findings([len(block.lines)], without_target=len(without_target.lines), totals=totals)
        cells = []
        to_sum = []
        for name, column, left_out in zip(self.names, block.columns, without_target.columns, strict=True):
            if name in self.types:
                column = self.types[name].read(column, name, source.notation, block.place)
                findings.facts[name].counts["missing"] = column.null_count
            else:
                surveyor = Surveyor(column, source.notation, self.missing, block.place)
                findings.facts[name] = surveyor.facts
                column = surveyor.cells
            is_numbers = column.type == pa.float64()
            findings.facts[name].counts["converted"] = is_numbers
            cells.append(column)
            to_sum.append(self._all_numbers(column, left_out, source.notation) if is_numbers else np.empty(0))
        self._note_what_the_file_says(piece, block, findings)
        if self.classifies:
            findings.labels = _first_cells(cells[-1], block)
        bookmark = piece._replace(part=source.bookmark(piece.part))
        batch = pa.RecordBatch.from_arrays(cells, self.names)
        return SurveyedPiece(bookmark, batch, len(block.lines), block.lines, block.where), findings, Foot.of(to_sum)

    def _note_what_the_file_says(self, piece: Piece, block: Block, findings: Findings) -> None:
        """Note the kinds that it declares, and whether its decimal mark is a point."""
        source, places = piece.layout
        has_points = source.notation.mark == "." or (
            not source.notation.mark and any(pa.types.is_floating(column.type) for column in block.columns)
        )
        for name, place in zip(self.names, places, strict=True):
            counts = findings.facts[name].counts
            if counts["list"]:
                counts["beside points"] = has_points
            if declared := source.declares.get(source.names[place]):
                counts[f"declared {declared}"] = 1

    def survey_on_worker(self, piece: Piece) -> tuple[SurveyedPiece, Findings, Foot]:
        """The same for a cluster's worker, which sends back no cells."""
        surveyed, findings, foot = self.survey(piece)
        return surveyed.spilled(None), findings, foot

    def typed(self, surveyed: SurveyedPiece) -> TypedPiece:
        """The columns that have types, read by them, in the rows that are complete."""
        cells = dict(zip(self.names, self._cells(surveyed), strict=True))
        notation = surveyed.piece.layout.source.notation
        for name, column_type in self.types.items():
            converted_by_survey = surveyed.cells is not None and cells[name].type == pa.float64()
            if not (converted_by_survey and column_type.stored_as == pa.float64()):
                cells[name] = column_type.stored(cells[name], notation)
        batch = pa.RecordBatch.from_arrays([cells[name] for name in self.types], schema=self.schema())
        n_empty = Counter({name: cells[name].null_count for name in self.needed})
        if not n_empty.total():
            return TypedPiece(batch, surveyed.lines, n_empty)
        complete = np.logical_and.reduce([as_numpy(cells[name].is_valid()) for name in self.needed])
        lines = surveyed.lines[complete[: len(surveyed.lines)]]  # A piece that was spilled has no lines.
        return TypedPiece(batch.filter(from_numpy(complete)), lines, n_empty)

    def count_complete(self, surveyed: SurveyedPiece) -> Findings:
        """Count a piece's complete rows and its empty cells, and list the labels that remain."""
        typed = self.typed(surveyed)
        texts = typed.batch[self.names[-1]].unique().to_pylist() if self.classifies else []
        labels = {text: Cell(surveyed.piece.layout.source.label, text) for text in texts}
        return Findings([len(typed.batch)], labels=labels, gaps=typed.gaps)

    def targets(self, typed: pa.RecordBatch | pa.Table) -> Array:
        """The values or labels of typed rows."""
        column = in_one_chunk(typed[self.names[-1]])
        if not self.classifies:
            return as_numpy(column)
        labels = list(self.labels.values())
        places = as_numpy(pc.index_in(column, strings(list(self.labels))))
        return np.array(labels, object if isinstance(labels[0], str) else None).take(places)

    def schema(self) -> pa.Schema:
        return pa.schema({name: column_type.stored_as for name, column_type in self.types.items()})

    def _cells(self, surveyed: SurveyedPiece) -> list[Any]:
        """A surveyed piece's columns, from wherever they were left."""
        if surveyed.cells is None:
            return self._rows(surveyed.piece)[0].columns
        if isinstance(surveyed.cells, Path):
            with pa.OSFile(str(surveyed.cells)) as file:
                return list(pa.ipc.open_file(file).get_batch(0).columns)
        return list(surveyed.cells.columns)

    def _all_numbers(self, column: pa.Array, left_out: pa.Array | None, notation: Notation) -> Floats:
        """A column's numbers. Rows that were left out for want of a target count toward its total all the same."""
        numbers = as_numpy(column, np.nan)
        if not left_out:
            return numbers
        others = ColumnType("number", missing=self.missing).parse(left_out, notation).cells
        return np.append(as_numpy(others, np.nan), numbers)

    def _rows(self, piece: Piece) -> tuple[Block, Block, list[str]]:
        """The rows to learn from, those that have no target, and the places of the totals."""
        source, places = piece.layout
        block = source.read(piece.part, places)
        totals = []
        if piece.last:
            n_totals = labelled_totals(block, places[-1] if self.has_target else None) + piece.unlabelled
            if n_totals:
                totals = [block.place(row) for row in range(-n_totals, 0)]
                block = block.rows(slice(-n_totals))
        block = block._replace(columns=[block.columns[place] for place in places])
        if self.has_target:
            empty = self._is_empty_target(block.columns[-1])
            if empty.any():
                return block.rows(~empty), block.rows(empty), totals
        return block, Block([None] * len(places), block.lines[:0], block.where), totals

    def _is_empty_target(self, column: pa.Array) -> Array:
        column = plainly_typed(column)
        if is_numeric(column.type):
            return np.asarray(np.isnan(typed_numbers(column, self.missing)))
        text = trimmed(column, self.missing)
        if self.classifies:  # A word such as "NA" may be a class.
            return np.asarray(lengths(text) == 0)
        return gaps(text)


def _first_cells(labels: pa.Array, block: Block) -> dict[str, Cell]:
    """Each label, with the cell in which it first comes."""
    texts, places = distinct(labels)  # They are in the order in which they first come.
    texts = texts[: MOST_CLASSES + 1].to_pylist()
    rows = np.searchsorted(np.maximum.accumulate(places), np.arange(len(texts)))
    return {text: Cell(block.place(row), text) for text, row in zip(texts, rows.tolist(), strict=True)}
