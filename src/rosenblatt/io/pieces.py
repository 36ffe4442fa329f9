"""What is done with one piece of a table: first a survey, and then its typed columns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.io.arrow import as_numpy, distinct, from_numpy, in_one_chunk, lengths, strings
from rosenblatt.io.blocks import Block
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.facts import Cell, Facts, Surveyor
from rosenblatt.io.labels import MOST_CLASSES
from rosenblatt.io.layout import Layout
from rosenblatt.io.numbers import gaps
from rosenblatt.io.plain import is_numeric, plainly_typed, trimmed, typed_numbers
from rosenblatt.io.totals import Foot, labelled_totals


class Piece(NamedTuple):
    """`part` is the source's own token for it. A file's `last` piece may end in totals, and `unlabelled` ones too."""

    layout: Layout
    part: Any
    last: bool
    unlabelled: int = 0


class Surveyed(NamedTuple):
    """The piece is a bookmark. Its `cells` are an Arrow batch, or the path of one, or None if they were not kept."""

    piece: Piece
    cells: Any
    n_rows: int
    lines: Integers
    where: str

    def spilled(self, path: Path | None) -> "Surveyed":
        """With its cells out of memory: in the file at `path`, unless its own file is as quick to read."""
        if path and not self.piece.layout.source.quick_to_reread:
            with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, self.cells.schema) as writer:
                writer.write_batch(self.cells)
            return self._replace(cells=path, lines=np.empty(0, np.int64))
        return self._replace(cells=None, lines=np.empty(0, np.int64))


@dataclass
class Findings:
    facts: defaultdict[str, Facts] = field(default_factory=lambda: defaultdict(Facts))
    labels: dict[str, Cell] = field(default_factory=dict)
    without_target: int = 0
    totals: list[str] = field(default_factory=list)
    """The places of the rows of totals."""

    def add(self, later: "Findings") -> None:
        for name, facts in later.facts.items():
            self.facts[name].add(facts)
        if len(self.labels) <= MOST_CLASSES:
            self.labels |= {text: cell for text, cell in later.labels.items() if text not in self.labels}
        self.without_target += later.without_target
        self.totals += later.totals


class Survey(NamedTuple):
    """How to read the pieces. With a `target`, it is the last of the `names`. Some columns' `types` may be known."""

    names: Sequence[str]
    types: Mapping[str, ColumnType]
    missing: tuple[str, ...]
    target: bool
    classifies: bool
    needed: Sequence[str] = ()
    """The columns in which a finished row must have a value."""
    labels: Mapping[str, Any] = {}

    def of(self, piece: Piece) -> tuple[Surveyed, Findings, Foot]:
        source = piece.layout.source
        (block, others, totals) = self._rows(piece)
        found = Findings(without_target=len(others.lines), totals=totals)
        cells = []
        summed = []
        for name, column, other in zip(self.names, block.columns, others.columns, strict=True):
            if name in self.types:
                column = self.types[name].read(column, name, source.notation, block.place)
                found.facts[name].counts["missing"] = column.null_count
            else:
                surveyor = Surveyor(column, source.notation, self.missing, block.place)
                found.facts[name] = surveyor.facts
                column = surveyor.cells
            cells.append(column)
            found.facts[name].counts["converted"] = converted = column.type == pa.float64()
            summed.append(as_numpy(column, np.nan) if converted else np.empty(0))
            if converted and other:  # Rows with no target count toward the totals all the same.
                other = ColumnType("number", missing=self.missing).parse(other, source.notation).cells
                summed[-1] = np.append(as_numpy(other, np.nan), summed[-1])
        if self.classifies:
            texts, places = distinct(cells[-1])  # They are in the order in which they first come.
            texts = texts[: MOST_CLASSES + 1].to_pylist()
            rows = np.searchsorted(np.maximum.accumulate(places), np.arange(len(texts)))
            found.labels = {text: Cell(block.place(row), text) for text, row in zip(texts, rows.tolist(), strict=True)}
        bookmark = piece._replace(part=source.bookmark(piece.part))
        batch = pa.RecordBatch.from_arrays(cells, self.names)
        return Surveyed(bookmark, batch, len(block.lines), block.lines, block.where), found, Foot.of(summed)

    def of_a_bookmark(self, piece: Piece) -> tuple[Surveyed, Findings, Foot]:
        """For a cluster's worker, which sends back no cells."""
        surveyed, found, foot = self.of(piece)
        return surveyed.spilled(None), found, foot

    def finished(self, surveyed: Surveyed) -> tuple[Any, Integers, list[int]]:
        """A batch of the columns whose `types` are known, its lines, and the needed columns' counts of empty cells."""
        batch = surveyed.cells
        notation = surveyed.piece.layout.source.notation
        if isinstance(batch, Path):
            with pa.OSFile(str(batch)) as file:
                batch = pa.ipc.open_file(file).get_batch(0)
        cells = dict(zip(self.names, (self._rows(surveyed.piece)[0] if batch is None else batch).columns, strict=True))
        for name, kind in self.types.items():
            if batch is None or not cells[name].type == kind.stored_as == pa.float64():
                cells[name] = kind.stored(cells[name], notation)
        batch = pa.RecordBatch.from_arrays([cells[name] for name in self.types], schema=self.schema())
        if not any(n_empty := [cells[name].null_count for name in self.needed]):
            return batch, surveyed.lines, n_empty
        complete = np.logical_and.reduce([as_numpy(cells[name].is_valid()) for name in self.needed])
        return batch.filter(from_numpy(complete)), surveyed.lines[complete[: len(surveyed.lines)]], n_empty

    def tally(self, surveyed: Surveyed) -> tuple[int, list[int], set[str]]:
        """The count of finished rows, those counts of empty cells, and the labels that remain."""
        batch, _, n_empty = self.finished(surveyed)
        return len(batch), n_empty, set(batch[self.names[-1]].unique().to_pylist() if self.classifies else ())

    def targets(self, finished: Any) -> Array:
        column = in_one_chunk(finished[self.names[-1]])
        labels = list(self.labels.values())
        if not self.classifies:
            return as_numpy(column)
        places = as_numpy(pc.index_in(column, strings(list(self.labels))))
        return np.array(labels, object if isinstance(labels[0], str) else None).take(places)

    def schema(self) -> Any:
        return pa.schema({name: kind.stored_as for name, kind in self.types.items()})

    def _rows(self, piece: Piece) -> tuple[Block, Block, list[str]]:
        """The rows to learn from, those that have no target, and the places of the totals."""
        source, places = piece.layout
        block = source.read(piece.part, places)
        totals = []
        if piece.last and (cut := labelled_totals(block, places[-1] if self.target else None) + piece.unlabelled):
            block, totals = block.rows(slice(-cut)), [block.place(row) for row in range(-cut, 0)]
        block = block._replace(columns=[block.columns[place] for place in places])
        if self.target:
            if is_numeric((column := plainly_typed(block.columns[-1])).type):
                empty = np.isnan(typed_numbers(column, self.missing))
            else:
                text = trimmed(column, self.missing)
                empty = lengths(text) == 0 if self.classifies else gaps(text)
            if empty.any():
                return block.rows(~empty), block.rows(empty), totals
        return block, Block([None] * len(places), block.lines[:0], block.where), totals
