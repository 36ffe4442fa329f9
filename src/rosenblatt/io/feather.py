"""Feather files, which are Arrow's own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.core.errors import DataError
from rosenblatt.io.blocks import Block
from rosenblatt.io.dtypes import commonly_typed, register_pandas_types
from rosenblatt.io.numbers import Notation
from rosenblatt.io.options import Reading
from rosenblatt.io.parquet import SchemaSource


class StoredBatch(NamedTuple):
    """The file's batch of this `number`. It starts at row `line`, and may be in `content`."""

    number: int
    line: int
    content: Any


class FeatherSource(SchemaSource):
    """A Feather file, in the batches in which it was written."""

    def __init__(self, path: Path, label: str, reading: Reading) -> None:
        self.path = path
        self.label = label
        self.notation = Notation(reading.decimal, bool(reading.decimal))
        with self._open() as file:
            self._describe(file.schema)

    def pieces(self, *, bookmarks: bool = False) -> Iterator[StoredBatch]:
        line = 1
        with self._open() as file:
            for number in range(file.num_record_batches):
                batch = file.get_batch(number)
                if len(batch):
                    yield StoredBatch(number, line, None if bookmarks else batch)
                line += len(batch)

    def read(self, piece: StoredBatch, wanted: Sequence[int] | None = None) -> Block:
        batch = piece.content
        if batch is None:
            with self._open() as file:
                batch = file.get_batch(piece.number)
        try:
            batch.validate(full=True)  # Arrow trusts the file's offsets, so a damaged one would crash it.
        except pa.ArrowException as error:
            raise DataError(f"{self.label} cannot be read as Feather: {error}") from None
        columns = [commonly_typed(batch.column(name)) for name in self._fields]
        return Block(columns, np.arange(len(batch)) + piece.line, f"{self.label}, row")

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with pa.OSFile(str(self.path)) as file:
                reader = pa.ipc.open_file(file)
                yield pa.ipc.open_file(file) if register_pandas_types(reader.schema) else reader
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{self.label} cannot be read as Feather, version 2: {error}") from None
