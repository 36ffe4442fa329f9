"""Formats that name or declare their columns: JSON lines and Weka's ARFF."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import arff

from rosenblatt.core.errors import DataError
from rosenblatt.io.blocks import NESTED, Block, ListedSource, Record, Source, block_of, notation_of, spelt
from rosenblatt.io.header import MOST_COLUMNS, ROWS_SEARCHED
from rosenblatt.io.options import Reading
from rosenblatt.io.streams import ByteStream, Chunk


class JsonSource(Source):
    """An object on each line, or an array of them. An absent key is an empty cell, and inner objects give a.b."""

    def __init__(self, stream: ByteStream, reading: Reading) -> None:
        self.stream = stream
        self.label = stream.label
        self.notes = []
        self._array = stream.start().lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
        keys = dict[str, Any]()
        lists = set[str]()
        first = list[tuple[int, dict[str, Any]]]()
        for line, row in (row for chunk in self.pieces() for row in self._objects(chunk)):
            keys |= row
            lists.update(key for key, value in row.items() if type(value) is list)
            if len(first) < ROWS_SEARCHED:
                first.append((line, row))
            if len(keys) > MOST_COLUMNS:
                raise DataError(f"{self.label} has over {MOST_COLUMNS:,} keys, which is the limit on columns.")
        if not keys:
            raise DataError(f"{self.label} is empty.")
        self._keys = list(keys)
        self.names = [key.strip() for key in keys]
        self.aside = {key.strip(): NESTED for key in lists}
        self.notation = notation_of([self._record(*row) for row in first], reading.decimal)

    def pieces(self, *, bookmarks: bool = False) -> Iterator[Chunk]:
        if self._array:  # It can only be parsed whole.
            return iter([Chunk(0, -1, 1, None)])
        return map(self.bookmark, self.stream.chunks()) if bookmarks else self.stream.chunks()

    def read(self, piece: Chunk, wanted: Sequence[int] | None = None) -> Block:
        where = f"{self.label}, {'row' if self._array else 'line'}"
        return block_of([self._record(*row) for row in self._objects(piece)], self.names, where)

    def _record(self, line: int, row: dict[str, Any]) -> Record:
        return line, [spelt(row.get(key), self.notation.mark) for key in self._keys]

    def _objects(self, chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
        content = self.stream.content(chunk)
        for line, text in enumerate([content] if self._array else content.splitlines(), chunk.line):
            if written := self.stream.decode(text, line).strip("\ufeff \t"):
                try:
                    yield from enumerate(map(_flat, json.loads(written if self._array else f"[{written}]")), line)
                except (ValueError, AttributeError, RecursionError):
                    raise DataError(
                        f"{self.label}, line {line} is not a whole JSON object, or an array of them. "
                        'Save the table as JSON lines, with a row such as {"x": 1, "y": "a"} on each line.'
                    ) from None


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """The row, with `{"a": {"b": 1}}` changed to `{"a.b": 1}`."""
    for key in [key for key, value in row.items() if type(value) is dict]:
        row |= {f"{key}.{inner}": value for inner, value in _flat(row.pop(key)).items()}
    return row


class ArffSource(ListedSource):
    """An ARFF file, read whole. The columns that it declares as nominal are categories."""

    def __init__(self, stream: ByteStream, reading: Reading) -> None:
        self.label = stream.label
        self.where = f"{stream.label}, line"
        self.notes = []
        self._line = 0
        try:
            content = arff.load(self._lines(stream), return_type=arff.DENSE_GEN)
            self.records = [(self._line, [spelt(cell, reading.decimal) for cell in row]) for row in content["data"]]
        except (arff.ArffException, OverflowError) as error:
            cause = re.sub(r",? (at|in) line -?\d+", "", str(error)).rstrip(".")
            raise DataError(f"{self.where} {self._line} cannot be read as ARFF: {cause}.") from None
        self.names = [name.strip() for name, _ in content["attributes"]]
        self.nominal = [name.strip() for name, kind in content["attributes"] if isinstance(kind, list)]
        self.notation = notation_of(self.records[:ROWS_SEARCHED], reading.decimal)

    def _lines(self, stream: ByteStream) -> Iterator[str]:
        """Weka allows tabs in a declaration, dates, and fractions among integers. Its reader here does not."""
        for chunk in stream.chunks():
            for self._line, content in enumerate(stream.content(chunk).splitlines(), chunk.line):
                line = stream.decode(content, self._line).strip("\ufeff \t")
                if line.startswith("@"):
                    declared = r"""(?i)^(@attribute +('.*?'|".*?"|\S+) +)(date\b.*|integer\b.*)$"""
                    line = re.sub(declared, r"\1string", line.replace("\t", " "))
                yield line
