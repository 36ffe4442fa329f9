"""Who holds each category and word. A value that has one holder may name a person, however many rows repeat it.

A holder is a hash, so that the parts of a table and the rows of a stream can be compared. There are several kinds
of holder: the row with its copies, the text that a word stands in, and each identifier that is left out.
"""

import math
import struct
from collections.abc import Mapping
from typing import Any
from zlib import crc32

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.io.arrow import as_text
from rosenblatt.preprocessing.categories import Categories, Coded
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.frames import Frame
from rosenblatt.preprocessing.identifiers import IDENTIFIER, IGNORED, hint_in
from rosenblatt.preprocessing.vocabulary import NOBODY, SEVERAL, Counts, holder_of_each
from rosenblatt.preprocessing.words import Tokens, Words

ROW = "the row"
TEXT = "the text"

_FIRST_ROWS = 4096
_ODD = 0x9E3779B97F4A7C15
_HOLDER_BITS = 2**62 - 1


def with_holders(plan: Encoding, frame: Frame, tallies: list[Any], weights: Any) -> list[Any]:
    """The plan's tallies of the frame, in which those of categories and words also say who holds each."""
    rows = _Rows(plan, frame)
    counted = np.ones(len(frame), bool) if weights is None else np.asarray(weights) > 0
    return [
        tally._replace(holders=rows.holders(encoder, tally, counted)) if isinstance(tally, Counts) else tally
        for encoder, tally in zip(plan.encoders, tallies, strict=True)
    ]


def holders_of_record(encoding: Encoding, record: Mapping[Any, Any], column: str) -> dict[str, int]:
    """What `with_holders` finds for the values in one column of one dict."""
    row = 0
    found = {}
    for encoder in encoding.encoders:
        value = record.get(encoder.column)
        cell = _text_hash(value) if encoder.has_vocabulary else _number_bits(value)
        row += _mixed(cell, encoder.column)
        if encoder.column == column and isinstance(encoder, Words):
            found[TEXT] = cell
    row &= _HOLDER_BITS
    return found | {ROW: row} | {name: _text_hash(record.get(name)) or row for name in _identifiers(encoding, column)}


def merged(earlier: Mapping[str, int], later: Mapping[str, int]) -> dict[str, int]:
    """One value's holders in two sets of rows, taken together.

    >>> merged({ROW: 1, "id": 7}, {ROW: 2, "id": 7}) == {ROW: SEVERAL, "id": 7}
    True
    """
    return {kind: holder if earlier.get(kind, holder) == holder else SEVERAL for kind, holder in later.items()}


class _Rows:
    """A frame's rows as holders."""

    def __init__(self, plan: Encoding, frame: Frame) -> None:
        self._plan = plan
        self._frame = frame

    def holders(self, encoder: Any, tally: Counts, counted: Array) -> dict[str, Integers]:
        cells = encoder.cells(self._frame)
        kinds = [ROW, *_identifiers(self._plan, encoder.column)]
        if isinstance(encoder, Words):
            kinds.append(TEXT)
        found = {}
        for kind in kinds:
            # The first rows mostly show that every category is shared, and the rest then need no hashing.
            stop = min(_FIRST_ROWS, len(counted))
            holders = np.full(len(tally.counts), NOBODY)
            for end in dict.fromkeys([stop, len(counted)]):
                unsettled = (holders != SEVERAL) & (tally.counts > 0)
                if unsettled.any():
                    values, rows = _entries(cells, unsettled, counted[:end])
                    own = holder_of_each(values, self._hashes(kind, encoder, end)[rows], len(holders))
                    holders = np.where(unsettled, own, holders)
            found[kind] = holders
        return found

    def _hashes(self, kind: str, encoder: Any, end: int) -> Integers:
        """The holder of each of the rows before `end`."""
        if kind == TEXT:
            return self._texts(encoder.column, end)
        if kind == ROW or kind not in self._frame.places:
            return self._whole_rows(end)
        own = self._texts(kind, end)
        return own if own.all() else np.where(own == 0, self._whole_rows(end), own)

    def _whole_rows(self, end: int) -> Integers:
        # Each fold of a table asks again, so a column keeps the answer with its other readings.
        kept = self._frame[self._plan.columns[0]].readings
        key = (ROW, end, *self._plan.columns)
        if key not in kept:
            total = np.zeros(end, np.uint64)
            for encoder in self._plan.encoders:
                total += _mixed(self._cells(encoder, end), encoder.column)
            kept[key] = (total & _HOLDER_BITS).view(np.int64)
        return np.asarray(kept[key])

    def _cells(self, encoder: Any, end: int) -> Array:
        if isinstance(encoder, Words):
            return self._texts(encoder.column, end).view(np.uint64)
        cells = encoder.cells(self._frame)
        if not isinstance(encoder, Categories):
            numbers = cells[:end].astype(np.float64)
            return np.where(np.isnan(numbers), 0.0, numbers).view(np.uint64)
        if end < len(cells.vocabulary):
            return _text_hashes(cells.vocabulary.take(cells.codes[:end]).texts).view(np.uint64)
        return np.asarray(_text_hashes(cells.vocabulary.texts).view(np.uint64).take(cells.codes[:end]))

    def _texts(self, name: str, end: int) -> Integers:
        column = self._frame[name]
        if (TEXT, end) not in column.readings:
            column.readings[TEXT, end] = _text_hashes(as_text(column.chunks[:end]))
        return np.asarray(column.readings[TEXT, end])


def _identifiers(encoding: Encoding, column: str) -> list[str]:
    """The columns that tell whose row it is. None speaks for an identifier that is itself learned from."""
    if hint_in(column):
        return []
    return [
        name
        for name, reason in encoding.left_out.items()
        if reason == IDENTIFIER or (reason == IGNORED and hint_in(name) in ("subject", "perhaps subject", "personal"))
    ]


def _entries(cells: Coded | Tokens, wanted: Array, counted: Array) -> tuple[Array, Array]:
    """Each place where a `wanted` value stands in a `counted` row: the value, and the row."""
    if isinstance(cells, Coded):
        rows = np.flatnonzero(wanted.take(cells.codes[: len(counted)]) & counted)
        return cells.codes[rows], rows
    places = np.flatnonzero(wanted.take(cells.words[: cells.indptr[len(counted)]]))
    rows = np.searchsorted(cells.indptr, places, side="right") - 1
    return cells.words[places[counted[rows]]], rows[counted[rows]]


def _mixed(bits: Any, column: str) -> Any:
    """A cell's share of its row's hash, from an int or an array. An empty cell has none."""
    return (bits ^ (bits >> 32)) * ((2 * crc32(column.encode(errors="replace")) + 1) * _ODD % 2**64)


def _text_hashes(texts: Any) -> Integers:
    return np.fromiter(map(crc32, texts.cast(pa.large_binary()).to_pylist()), np.int64, len(texts))


def _text_hash(value: Any) -> int:
    return 0 if value is None else crc32(str(value).encode(errors="replace"))


def _number_bits(value: Any) -> int:
    if not isinstance(value, int | float) or math.isnan(value):
        return 0
    return int.from_bytes(struct.pack("<d", value), "little")
