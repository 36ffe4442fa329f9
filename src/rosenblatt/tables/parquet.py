"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from rosenblatt.errors import DataError
from rosenblatt.tables.blocks import Block
from rosenblatt.tables.options import Reading

_CELLS_A_PIECE = 2**22


class Span(NamedTuple):
    """`n_rows` rows, `skip` rows into these row groups. The first is the file's row `line`, counted from 1."""

    groups: range
    skip: int
    n_rows: int
    line: int


class ParquetSource:
    """A `Source`. Small row groups share a piece, and a large one is cut into several."""

    def __init__(self, path: Path, label: str, reading: Reading) -> None:
        self.path, self.label = path, label
        self.decimal: str = reading.decimal or "."
        with self._open() as file:
            fields = file.schema_arrow.names
            self._group_rows = [file.metadata.row_group(g).num_rows for g in range(file.num_row_groups)]
        # pandas writes its index in some parts of a table and not in others.
        self._fields = [name for name in fields if not name.startswith("__index_level_")]
        self.notes = [f"Left out the saved row index of {label}."] * (len(fields) > len(self._fields))
        if not self._fields or len(set(fields)) < len(fields):
            raise DataError(f"{label} has no columns, or repeats a column's name.")
        self.names = [name.strip() for name in self._fields]

    def pieces(self) -> Iterator[Span]:
        most, first, rows, line = max(1, _CELLS_A_PIECE // len(self.names)), 0, 0, 1
        for group, count in enumerate(self._group_rows):
            rows += count
            if group + 1 == len(self._group_rows) or rows + self._group_rows[group + 1] > most:
                step = -(-rows // max(1, round(rows / most))) or 1
                for skip in range(0, rows, step):
                    yield Span(range(first, group + 1), skip, min(step, rows - skip), line + skip)
                first, rows, line = group + 1, 0, line + rows

    def bookmark(self, piece: Span) -> Span:
        return piece

    def cell_count(self) -> float:
        return sum(self._group_rows) * len(self.names)

    def read(self, piece: Span, wanted: Sequence[int] | None = None) -> Block:
        places = range(len(self.names)) if wanted is None else sorted(set(wanted))
        fields = [self._fields[place] for place in places]
        batches, passed = [], 0
        with self._open() as file:
            for batch in file.iter_batches(piece.n_rows, piece.groups, fields, use_threads=False):
                if passed + len(batch) > piece.skip:
                    start = max(0, piece.skip - passed)
                    batches.append(batch.slice(start, piece.skip + piece.n_rows - passed - start))
                if (passed := passed + len(batch)) >= piece.skip + piece.n_rows:
                    break
        batch = batches[0] if len(batches) == 1 else pa.concat_batches(batches)
        columns: list[Any] = [None] * len(self.names)
        for place in places:
            column = batch.column(self._fields[place])
            columns[place] = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
        return Block(columns, np.arange(piece.n_rows) + piece.line, f"{self.label}, row")

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with pa.OSFile(str(self.path)) as file:
                yield pyarrow.parquet.ParquetFile(file, buffer_size=2**18, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{self.label} cannot be read as Parquet: {error}") from None
