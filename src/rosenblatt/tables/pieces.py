"""What is done with one piece of a table: first a survey, and then its typed columns."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.arrays import Array, Integers
from rosenblatt.errors import DataError
from rosenblatt.tables.arrow import as_numpy, from_numpy, in_one_chunk, lengths, strings
from rosenblatt.tables.blocks import Block
from rosenblatt.tables.cells import ARROW_TYPES, ColumnType, first_cell, two_ways
from rosenblatt.tables.facts import Cell, Facts, Surveyor, is_numeric, plainly_typed, trimmed
from rosenblatt.tables.labels import MOST_CLASSES
from rosenblatt.tables.layout import Layout
from rosenblatt.tables.numbers import Notation, gaps
from rosenblatt.tables.totals import Sums, labelled_totals
from rosenblatt.wording import quoted


class Piece(NamedTuple):
    """`part` is the source's own token for it. A file's `last` piece may end in totals, and `unlabelled` ones too."""

    layout: Layout
    part: Any
    last: bool
    unlabelled: int = 0


class Surveyed(NamedTuple):
    """The piece is a bookmark. Its `cells` are in memory, in a scratch file, or left in the table's own file."""

    piece: Piece
    cells: list[Any] | Path | None
    n_rows: int
    lines: Integers
    where: str
    as_numbers: set[int]
    """The columns whose text was not kept, since in this piece they hold only numbers."""


class Findings(NamedTuple):
    facts: list[Facts]
    labels: dict[str, Cell]
    sums: Sums
    without_target: int
    totals: list[str]
    """The places of the rows of totals."""


class Survey(NamedTuple):
    """How to read the pieces. With a `target`, it is the last of the `names`. Some columns' `types` may be known."""

    names: Sequence[str]
    types: Mapping[int, ColumnType]
    missing: tuple[str, ...]
    target: bool
    classifies: bool

    def of(self, piece: Piece) -> tuple[Surveyed, Findings]:
        source, places = piece.layout
        block, others, totals = self._rows(piece)
        facts, cells, labels = [Facts() for _ in places], [], {}
        for index, place in enumerate(places):
            if index in self.types:
                cells.append(self._known(index, block, place, source.notation))
                facts[index].counts["missing"] = cells[-1].null_count
            else:
                found = Surveyor(block.columns[place], source.notation, self.missing, block.place)
                facts[index] = found.facts
                cells.append(found.cells)
        if self.classifies:
            encoded = cells[-1].dictionary_encode()  # Arrow numbers the texts in the order in which they first come.
            texts = encoded.dictionary[: MOST_CLASSES + 1].to_pylist()
            rows = np.searchsorted(np.maximum.accumulate(as_numpy(encoded.indices)), np.arange(len(texts)))
            labels = {text: Cell(block.place(row), text) for text, row in zip(texts, rows.tolist(), strict=True)}
        numbers = [as_numpy(c, np.nan) if c.type == pa.float64() else np.empty(0) for c in cells]
        if len(others.lines):  # Rows with no target count toward the totals all the same.
            more = (
                ColumnType("number", missing=self.missing).parse(others.columns[p], source.notation) for p in places
            )
            numbers = [
                np.append(as_numpy(m.cells, np.nan), n) if len(n) else n for m, n in zip(more, numbers, strict=True)
            ]
        as_numbers = {index for index, column in enumerate(cells) if column.type == pa.float64()}
        bookmark = piece._replace(part=source.bookmark(piece.part))
        return (
            Surveyed(bookmark, cells, len(block.lines), block.lines, block.where, as_numbers),
            Findings(facts, labels, Sums.of(numbers), len(others.lines), totals),
        )

    def of_a_bookmark(self, piece: Piece) -> tuple[Surveyed, Findings]:
        """For a cluster's worker, which sends back no cells."""
        surveyed, findings = self.of(piece)
        return spilled(surveyed, None), findings

    def typed(self, surveyed: Surveyed) -> dict[int, Any]:
        """The columns whose `types` are known."""
        (source, places), cells = surveyed.piece.layout, surveyed.cells
        if cells is None:
            columns = self._rows(surveyed.piece)[0].columns
            cells = [columns[place] for place in places]
        elif isinstance(cells, Path):
            with pa.OSFile(str(cells)) as file:
                cells = pa.ipc.open_file(file).get_batch(0).columns
        ready = surveyed.as_numbers if surveyed.cells else ()
        return {
            index: cells[index]
            if index in ready and kind.kind == "number"
            else kind.parse(cells[index], source.notation).cells
            for index, kind in self.types.items()
        }

    def _rows(self, piece: Piece) -> tuple[Block, Block, list[str]]:
        """The rows to learn from, those that have no target, and the places of the totals."""
        source, places = piece.layout
        block, totals = source.read(piece.part, places), []
        if piece.last and (cut := labelled_totals(block, places[-1] if self.target else None) + piece.unlabelled):
            block, totals = block.rows(slice(-cut)), [block.place(row) for row in range(-cut, 0)]
        if self.target:
            column = plainly_typed(block.columns[places[-1]])
            if is_numeric(column.type):
                empty = as_numpy(ColumnType("number", missing=self.missing).parse(column).cells.is_null())
                empty = empty & ~np.isinf(as_numpy(column.cast(pa.float64(), safe=False)))
            else:
                text = trimmed(column, self.missing)
                empty = lengths(text) == 0 if self.classifies else gaps(text)
            if empty.any():
                return block.rows(~empty), block.rows(empty), totals
        return block, Block([], block.lines[:0], block.where), totals

    def _known(self, index: int, block: Block, place: int, notation: Notation) -> Any:
        kind, name, column = self.types[index], self.names[index], block.columns[place]
        cells, broken, doubtful = kind.parse(column, notation)
        if cell := first_cell(column, doubtful, block.place):
            raise DataError(two_ways(cell, name))
        if cell := first_cell(column, broken, block.place):
            raise DataError(f"{cell.place}, column {quoted(name)}: {kind.fault(cell)}. Mend it, or leave it empty.")
        return cells


class Assembly(NamedTuple):
    """Makes the finished rows of a piece: those that have a value in each `needed` column."""

    survey: Survey
    needed: Sequence[int]
    labels: Mapping[str, Any] = {}

    def schema(self) -> Any:
        return pa.schema(
            {self.survey.names[index]: ARROW_TYPES[kind.kind] for index, kind in self.survey.types.items()}
        )

    def batch(self, surveyed: Surveyed) -> tuple[Any, Integers]:
        """The typed columns, and the rows' lines."""
        columns = self.survey.typed(surveyed)
        batch = pa.RecordBatch.from_arrays(list(columns.values()), schema=self.schema())
        if (complete := self._complete(columns)) is None:
            return batch, surveyed.lines
        return batch.filter(from_numpy(complete)), surveyed.lines[complete[: len(surveyed.lines)]]

    def tally(self, surveyed: Surveyed) -> tuple[int, list[int], set[str]]:
        """The count of complete rows, the needed columns' counts of empty cells, and the labels that remain."""
        columns = self.survey.typed(surveyed)
        last = columns[max(columns)]
        last = last if (complete := self._complete(columns)) is None else last.filter(from_numpy(complete))
        labels = set(last.unique().to_pylist()) if self.survey.classifies else set()
        return len(last), [columns[index].null_count for index in self.needed], labels

    def target(self, rows: Any) -> Array:
        column = in_one_chunk(rows[self.survey.names[-1]])
        if not self.survey.classifies:
            return as_numpy(column)
        labels = list(self.labels.values())
        places = as_numpy(pc.index_in(column, strings(list(self.labels))))
        return np.array(labels, object if isinstance(labels[0], str) else None).take(places)

    def _complete(self, columns: Mapping[int, Any]) -> Array | None:
        filled = [as_numpy(columns[index].is_valid()) for index in self.needed if columns[index].null_count]
        return np.logical_and.reduce(filled) if filled else None


def spilled(surveyed: Surveyed, path: Path | None) -> Surveyed:
    """With its cells out of memory: in the file at `path`, unless its own file is as quick to read."""
    cells, surveyed = surveyed.cells, surveyed._replace(cells=None, lines=np.empty(0, np.int64))
    if not (path and isinstance(cells, list)) or surveyed.piece.layout.source.quick_to_reread:
        return surveyed
    batch = pa.RecordBatch.from_arrays(cells, [str(index) for index in range(len(cells))])
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
        writer.write_batch(batch)
    return surveyed._replace(cells=path)
