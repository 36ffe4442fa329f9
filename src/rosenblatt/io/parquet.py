"""Parquet files."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from rosenblatt.core.errors import DataError
from rosenblatt.io.blocks import NESTED, SAVED_INDEX, Block, Source
from rosenblatt.io.dtypes import commonly_typed, holds_lists, register_pandas_types
from rosenblatt.io.numbers import Notation
from rosenblatt.io.options import Reading

_CELLS_A_PIECE = 2**20


class RowGroupSlice(NamedTuple):
    """`n_rows` rows, `skip` rows into these row groups. They start at row `line`, and may be in `content`."""

    groups: range
    skip: int
    n_rows: int
    step: int
    line: int
    content: Any


class SchemaSource(Source):
    """A file whose columns an Arrow schema describes."""

    def _describe(self, schema: Any) -> None:
        # pandas and Dask write an unnamed index in some parts of a table and not in others.
        self._fields = [name for name in schema.names if not name.startswith(("__index_level_", "__null_dask_index"))]
        self.notes = []
        if len(schema) > len(self._fields):
            self.notes.append(f"Left out the saved row index of {self.label}.")
        if not self._fields or len(set(schema.names)) < len(schema):
            raise DataError(f"{self.label} has no columns, or repeats a column's name.")
        self.names = [name.strip() for name in self._fields]
        index = (schema.pandas_metadata or {}).get("index_columns", ())
        self.aside = {name.strip(): SAVED_INDEX for name in self._fields if name in index}
        self.aside |= {field.name.strip(): NESTED for field in schema if holds_lists(field.type)}


class ParquetSource(SchemaSource):
    """A Parquet file in pieces. Small row groups share a piece, and a large one is cut into several."""

    def __init__(self, path: Path, label: str, reading: Reading) -> None:
        self.path = path
        self.label = label
        self.notation = Notation(reading.decimal, bool(reading.decimal))
        with self._open() as file:
            self._describe(file.schema_arrow)
            self._group_rows = [file.metadata.row_group(g).num_rows for g in range(file.num_row_groups)]
        self.n_rows = sum(self._group_rows)
        self._most_rows = max(1, _CELLS_A_PIECE // len(self.names))
        self.quick_to_reread = max(self._group_rows, default=0) <= 4 * self._most_rows

    def pieces(self, *, bookmarks: bool = False) -> Iterator[RowGroupSlice]:
        most = self._most_rows
        first = 0
        rows = 0
        line = 1
        for group, count in enumerate(self._group_rows):
            rows += count
            if group + 1 < len(self._group_rows) and rows + self._group_rows[group + 1] <= most:
                continue
            groups = range(first, group + 1)
            n_pieces = max(1, round(rows / most))
            step = max(1, math.ceil(rows / n_pieces))
            # Rows inside a group are reached only through those before them, so a long group is read in one go.
            batches = repeat(None) if bookmarks or step >= rows else self._batches(groups, step, self._fields)
            for skip, batch in zip(range(0, rows, step), batches, strict=False):
                yield RowGroupSlice(groups, skip, min(step, rows - skip), step, line + skip, batch)
            first = group + 1
            line += rows
            rows = 0

    def read(self, piece: RowGroupSlice, wanted: Sequence[int] | None = None) -> Block:
        fields = self._fields if wanted is None else [self._fields[place] for place in sorted(set(wanted))]
        batch = piece.content
        if batch is None:
            batch = next(islice(self._batches(piece.groups, piece.step, fields), piece.skip // piece.step, None))
        columns = {name: commonly_typed(batch.column(name)) for name in fields}
        return Block(list(map(columns.get, self._fields)), np.arange(piece.n_rows) + piece.line, f"{self.label}, row")

    def _batches(self, groups: range, step: int, fields: list[str]) -> Iterator[Any]:
        """`step` rows at a time. Arrow may give fewer, as where a dictionary changes."""
        with self._open() as file:
            waiting: list[Any] = []
            for batch in file.iter_batches(step, groups, fields, use_threads=False):
                waiting.append(batch)
                if sum(map(len, waiting)) >= step:
                    batch = pa.concat_batches(waiting) if len(waiting) > 1 else batch
                    waiting = [batch[step:]] if len(batch) > step else []
                    yield batch[:step]
            if waiting:
                yield pa.concat_batches(waiting)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with pa.OSFile(str(self.path)) as file:
                opened = partial(pyarrow.parquet.ParquetFile, file, buffer_size=2**18, pre_buffer=False)
                parquet = opened()
                yield opened() if register_pandas_types(parquet.schema_arrow) else parquet
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{self.label} cannot be read as Parquet: {error}") from None
