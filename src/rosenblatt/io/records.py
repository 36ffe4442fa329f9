"""JSON: a record on each line, or one document that holds a table."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from rosenblatt.core.errors import DataError
from rosenblatt.io.blocks import NESTED, Block, Record, Source, block_of, notation_of, spelt
from rosenblatt.io.dates import are_epoch_times
from rosenblatt.io.header import MOST_COLUMNS, ROWS_SEARCHED
from rosenblatt.io.options import Reading
from rosenblatt.io.streams import ByteStream, Chunk

_ENVELOPES = "data", "results", "records", "rows"
"""The keys under which a web service puts its table, beside a count or the like."""


class JsonSource(Source):
    """An object on each line, or one table. An absent key is an empty cell, and inner objects give a.b."""

    def __init__(self, stream: ByteStream, reading: Reading) -> None:
        self.stream = stream
        self.label = stream.label
        self.notes = []
        self._is_document = _is_one_document(stream)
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
        self.declares = {
            key.strip(): "epoch"
            for key in keys
            if are_epoch_times(key, [row[key] for _, row in first if row.get(key) is not None])
        }
        self.notation = notation_of([self._record(*row) for row in first], reading.decimal)

    def pieces(self, *, bookmarks: bool = False) -> Iterator[Chunk]:
        if self._is_document:  # It can only be parsed whole.
            return iter([Chunk(0, -1, 1, None)])
        return map(self.bookmark, self.stream.chunks()) if bookmarks else self.stream.chunks()

    def read(self, piece: Chunk, wanted: Sequence[int] | None = None) -> Block:
        where = f"{self.label}, {'row' if self._is_document else 'line'}"
        return block_of([self._record(*row) for row in self._objects(piece)], self.names, where)

    def _record(self, line: int, row: dict[str, Any]) -> Record:
        return line, [spelt(row.get(key), self.notation.mark) for key in self._keys]

    def _objects(self, chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
        content = self.stream.content(chunk)
        for line, text in enumerate([content] if self._is_document else content.splitlines(), chunk.line):
            if written := self.stream.decode(text, line).strip("\ufeff \t"):
                try:
                    rows = _rows_of(json.loads(written)) if self._is_document else json.loads(f"[{written}]")
                    yield from enumerate(map(_flat, rows), line)
                except (ValueError, TypeError, AttributeError, RecursionError):
                    raise DataError(
                        f"{self.label}, line {line} is not a whole JSON object, or an array of them. "
                        'Save the table as JSON lines, with a row such as {"x": 1, "y": "a"} on each line.'
                    ) from None


def _is_one_document(stream: ByteStream) -> bool:
    """Whether the file is anything but several lines, of which the first is a whole object."""
    first_chunk = next(stream.chunks(), Chunk(0, 0, 1, b""))
    content = bytes(stream.content(first_chunk)).lstrip(b"\xef\xbb\xbf \t\r\n")
    first_line, *rest = re.split(rb"[\r\n]", content, maxsplit=1)
    has_more = any(map(bytes.strip, rest)) or any(islice(stream.chunks(), 1, 2))
    if content.startswith(b"{") and has_more:
        with suppress(ValueError, RecursionError):
            return not json.loads(f"[{first_line.decode(errors='replace')}]")
    return True


def _rows_of(document: Any) -> Any:
    """The records of a table in any of the layouts that pandas writes. Any other object is one record."""
    if not isinstance(document, dict):
        return document
    if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:
        return [dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]]
    if document.keys() == {"schema", "data"}:
        index = {"index"} & set(document["schema"].get("primaryKey", ()))
        return [{key: value for key, value in row.items() if key not in index} for row in document["data"]]
    for key in _ENVELOPES:
        if isinstance(rows := document.get(key), list) and set(map(type, rows)) == {dict}:
            return rows
    kinds = set(map(type, document.values()))
    if kinds == {dict}:
        return _rows_of_objects(document)
    return _rows_of_lists(document) if kinds == {list} else [document]


def _rows_of_objects(document: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """An object for each column, or for each row if the keys are numbers, all with the same keys."""
    first, *others = document.values()
    if any(other.keys() != first.keys() for other in others):
        return [document]
    if all(map(str.isdecimal, document)) and not all(map(str.isdecimal, first)):
        return [first, *others]
    return [{name: column[row] for name, column in document.items()} for row in first]


def _rows_of_lists(document: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """A list for each column, or one list of records."""
    first, *others = document.values()
    if not others and all(isinstance(row, dict) for row in first):
        return first
    return [dict(zip(document, row, strict=True)) for row in zip(first, *others, strict=True)]


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """The row, with `{"a": {"b": 1}}` changed to `{"a.b": 1}`."""
    for key in [key for key, value in row.items() if type(value) is dict]:
        row |= {f"{key}.{inner}": value for inner, value in _flat(row.pop(key)).items()}
    return row
