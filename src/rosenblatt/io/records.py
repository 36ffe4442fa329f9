"""JSON: a record on each line, or one document that holds a table."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Integers
from rosenblatt.core.errors import DataError
from rosenblatt.io.blocks import NESTED, Block, Source, notation_of
from rosenblatt.io.dates import are_epoch_times
from rosenblatt.io.header import MOST_COLUMNS, ROWS_SEARCHED
from rosenblatt.io.json_grid import read_grid, schema_of
from rosenblatt.io.options import Reading
from rosenblatt.io.spelling import spelt_array, spelt_column
from rosenblatt.io.streams import ByteStream, Chunk

_ENVELOPES = "data", "results", "records", "rows"
"""The keys under which a web service puts its table, beside a count or the like."""
_DECODER = msgspec.json.Decoder()


class _Objects(NamedTuple):
    """A chunk's objects, with none inside another, their lines, and the keys that hold a list in some of them."""

    rows: list[dict[str, Any]]
    lines: Sequence[int]
    lists: set[str]

    def spelt(self, key: str, mark: str | None) -> Any:
        return spelt_column([row.get(key) for row in self.rows], mark)


class _Grid(NamedTuple):
    """A chunk's columns as Arrow has read them, and their lines."""

    columns: dict[str, Any]
    lines: Integers

    def spelt(self, key: str, mark: str | None) -> Any:
        return spelt_array(self.columns.get(key) or pa.nulls(len(self.lines)), mark)


class JsonSource(Source):
    """An object on each line, or one table. An absent key is an empty cell, and inner objects give a.b.

    Arrow reads the chunks of lines that are a plain grid like the first rows, and Python reads the rest.
    """

    def __init__(self, stream: ByteStream, reading: Reading) -> None:
        self.stream = stream
        self.label = stream.label
        self.notes = []
        self.aside = {}
        self._is_document = _is_one_document(stream)
        self._keys = dict[str, None]()
        self._schema = None
        first = list[dict[str, Any]]()
        for chunk in self.pieces():
            if not self._is_document and len(first) < ROWS_SEARCHED:
                first += self._first_rows(chunk, ROWS_SEARCHED - len(first))
                self._schema = schema_of(first)
            parsed = self._parsed(chunk)
            if isinstance(parsed, _Objects):  # A grid has no keys but those of the first rows.
                self._note_keys(parsed)
                first = first or parsed.rows[:ROWS_SEARCHED]
        if not self._keys:
            raise DataError(f"{self.label} is empty.")
        self.names = [key.strip() for key in self._keys]
        self.declares = {key.strip(): "epoch" for key in self._keys if are_epoch_times(key, _values(first, key))}
        self.notation = notation_of([(0, list(map(row.get, self._keys))) for row in first], reading.decimal)
        self._only_block = None if chunk.offset else self._block(parsed)  # So that it is parsed only once.

    def pieces(self, *, bookmarks: bool = False) -> Iterator[Chunk]:
        if self._is_document:  # It can only be parsed whole.
            return iter([Chunk(0, -1, 1, None)])
        return map(self.bookmark, self.stream.chunks()) if bookmarks else self.stream.chunks()

    def read(self, piece: Chunk, wanted: Sequence[int] | None = None) -> Block:
        return self._only_block or self._block(self._parsed(piece))

    def _note_keys(self, objects: _Objects) -> None:
        self._keys |= dict.fromkeys(chain.from_iterable(objects.rows))
        if len(self._keys) > MOST_COLUMNS:
            raise DataError(f"{self.label} has over {MOST_COLUMNS:,} keys, which is the limit on columns.")
        self.aside = {**self.aside, **{key.strip(): NESTED for key in objects.lists}}

    def _first_rows(self, chunk: Chunk, count: int) -> list[dict[str, Any]]:
        """Up to `count` rows from the top of a chunk of lines. Their keys are noted."""
        filled_lines = re.finditer(rb"\{[^\r\n]*", self.stream.content(chunk))
        end = max((line.end() for line in islice(filled_lines, count)), default=0)
        objects = self._objects(chunk._replace(content=self.stream.content(chunk)[:end]))
        self._note_keys(objects)
        return objects.rows[:count]

    def _parsed(self, chunk: Chunk) -> _Grid | _Objects:
        chunk = chunk._replace(content=self.stream.content(chunk))
        if self._schema and (columns := read_grid(self.stream.content(chunk), self._schema)):
            n_rows = len(next(iter(columns.values())))
            return _Grid(columns, np.arange(n_rows) + chunk.line)
        return self._objects(chunk)

    def _block(self, parsed: _Grid | _Objects) -> Block:
        columns = [parsed.spelt(key, self.notation.mark) for key in self._keys]
        where = f"{self.label}, {'row' if self._is_document else 'line'}"
        return Block(columns, np.array(parsed.lines, np.int64), where).without_blank_rows()

    def _objects(self, chunk: Chunk) -> _Objects:
        content = self.stream.content(chunk)
        rows = list[dict[str, Any]]()
        lines = list[int]()
        for line, text in enumerate([content] if self._is_document else content.splitlines(), chunk.line):
            found = self._rows(text, line)
            lines += range(line, line + len(found))
            rows += found
        try:
            return _flattened(rows, lines)
        except RecursionError:
            raise self._no_table_error(chunk.line) from None

    def _rows(self, text: bytes, line: int) -> Any:
        """The objects in a line, or in the document."""
        try:
            values = [_DECODER.decode(text)]
        except (ValueError, RecursionError):  # Python's own parser is slower, but takes NaN and the like.
            written = self.stream.decode(text, line).strip("\ufeff \t")
            values = _json_values(written)
        if not self._is_document and len(values) == 1 and type(values[0]) is dict:
            return values
        with suppress(ValueError, TypeError, AttributeError):
            rows = _rows_of(*values) if self._is_document and values else values
            if set(map(type, rows)) <= {dict}:
                return rows
        raise self._no_table_error(line)

    def _no_table_error(self, line: int) -> DataError:
        return DataError(
            f"{self.label}, line {line} is not a whole JSON object, or an array of them. "
            'Save the table as JSON lines, with a row such as {"x": 1, "y": "a"} on each line.'
        )


def _json_values(text: str) -> Any:
    """The values that commas part. Text that is not JSON gives a null, which is no row."""
    try:
        return json.loads(f"[{text}]")
    except (ValueError, RecursionError):
        return [None]


def _values(rows: list[dict[str, Any]], key: str) -> list[Any]:
    return [row[key] for row in rows if row.get(key) is not None]


def _flattened(rows: list[dict[str, Any]], lines: list[int]) -> _Objects:
    kinds = set(map(type, chain.from_iterable(map(dict.values, rows))))
    if dict in kinds:
        rows = list(map(_flat, rows))
    may_have_lists = kinds & {dict, list}
    lists = {key for row in rows for key, value in row.items() if type(value) is list} if may_have_lists else set()
    return _Objects(rows, lines, lists)


def _is_one_document(stream: ByteStream) -> bool:
    """Whether the file is anything but several lines, of which the first is a whole object."""
    first_chunk = next(stream.chunks(), Chunk(0, 0, 1, b""))
    content = bytes(stream.content(first_chunk)).lstrip(b"\xef\xbb\xbf \t\r\n")
    first_line = content.partition(b"\n")[0].partition(b"\r")[0]
    has_more = content[len(first_line) :].strip() or any(islice(stream.chunks(), 1, 2))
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
