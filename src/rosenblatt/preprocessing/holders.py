"""Who holds each category and word. A value that has one holder may name a person, however many rows repeat it.

A holder is a hash, so that the parts of a table and the rows of a stream can be compared. There are several kinds
of holder: the row with its copies, the text that a word stands in, and each identifier that is left out.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.io.frame import Frame
from rosenblatt.io.one_row import Record
from rosenblatt.kernels.tallies import NOBODY, SEVERAL, find_holders
from rosenblatt.preprocessing.encoder import Encoder
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.hashing import column_hashes, share_of_row, text_hash
from rosenblatt.preprocessing.identifiers import IDENTIFIER, IGNORED, hint_in
from rosenblatt.preprocessing.vocabulary import Counts

ROW = "the row"
TEXT = "the text"

_FIRST_ROWS = 4096
"""So many rows mostly show that every category is shared, and the rest then need no hashing."""
_HOLDER_BITS = 2**62 - 1
"""A holder is never negative, so that it is neither `NOBODY` nor `SEVERAL`."""


def with_holders(plan: Encoding, frame: Frame, tallies: list[Any], weights: Any) -> list[Any]:
    """The plan's tallies of the frame, in which those of categories and words also say who holds each."""
    if not any(encoder.has_vocabulary for encoder in plan.encoders):
        return tallies
    rows = _HolderRows(plan, frame)
    in_use = np.ones(len(frame), bool) if weights is None else np.asarray(weights) > 0
    return [
        tally._replace(holders=rows.holders(encoder, tally, in_use)) if encoder.has_vocabulary else tally
        for encoder, tally in zip(plan.encoders, tallies, strict=True)
    ]


class NumberHolders(NamedTuple):
    """For each kind of holder, that of the rows with some number, and that of all the rows."""

    of_number: dict[str, int]
    of_all: dict[str, int]

    @classmethod
    def of(cls, plan: Encoding, frame: Frame, column: str, number: float, weights: Any) -> "NumberHolders":
        encoder = plan.by_column[column]
        has_number = encoder.cells(frame) == number
        if weights is not None:
            has_number &= np.asarray(weights) > 0
        rows = _HolderRows(plan, frame)
        hashes = {kind: rows.hashes(kind, encoder, len(frame)) for kind in [ROW, *_identifiers(plan, column)]}
        return cls(_sole_holders({kind: each[has_number] for kind, each in hashes.items()}), _sole_holders(hashes))

    def merge(self, other: "NumberHolders") -> "NumberHolders":
        return NumberHolders(*(mine | merged(mine, theirs) for mine, theirs in zip(self, other, strict=True)))

    @property
    def is_private(self) -> bool:
        """Whether the number has one holder. An identifier that is the same in all rows tells nobody apart."""
        return any(holder not in (SEVERAL, self.of_all[kind]) for kind, holder in self.of_number.items())


def _sole_holders(hashes: Mapping[str, Integers]) -> dict[str, int]:
    return {kind: int(each[0]) if (each == each[0]).all() else SEVERAL for kind, each in hashes.items() if len(each)}


def holders_of_record(encoding: Encoding, record: Record, column: str) -> dict[str, int]:
    """What `with_holders` finds for the values in one column of one dict."""
    row = 0
    holders = {}
    for name, encoder in encoding.by_column.items():
        cell = encoder.hash_one(record.get(name))
        row += share_of_row(cell, name)
        if name == column and encoder.splits_cells:
            holders[TEXT] = cell
    holders[ROW] = row & _HOLDER_BITS
    for name in _identifiers(encoding, column):
        holders[name] = text_hash(record.get(name)) or holders[ROW]
    return holders


def merged(earlier: Mapping[str, int], later: Mapping[str, int]) -> dict[str, int]:
    """One value's holders in two sets of rows, taken together.

    >>> merged({ROW: 1, "id": 7}, {ROW: 2, "id": 7}) == {ROW: SEVERAL, "id": 7}
    True
    """
    return {kind: holder if earlier.get(kind, holder) == holder else SEVERAL for kind, holder in later.items()}


class _HolderRows:
    """A frame's rows as holders."""

    def __init__(self, plan: Encoding, frame: Frame) -> None:
        self._plan = plan
        self._frame = frame
        self._key = ROW, *plan.columns
        self._rows_before: dict[int, Integers] = {}

    def holders(self, encoder: Encoder, tally: Counts, in_use: Array) -> dict[str, Integers]:
        """For each kind of holder, that of each value in the encoder's tally."""
        kinds = [ROW, *_identifiers(self._plan, encoder.column)]
        if encoder.splits_cells:
            kinds.append(TEXT)
        return {kind: self._holders_of_kind(kind, encoder, tally, in_use) for kind in kinds}

    def _holders_of_kind(self, kind: str, encoder: Encoder, tally: Counts, in_use: Array) -> Integers:
        cells = encoder.cells(self._frame)
        n_held = int(np.count_nonzero(tally.counts))
        ends = [len(in_use)]
        if len(in_use) > _FIRST_ROWS and not np.count_nonzero(tally.counts == 1):
            ends.insert(0, _FIRST_ROWS)
        for end in ends:
            holders = np.full(len(tally.counts), NOBODY)
            values, indptr = cells.by_row(end)
            if not find_holders(values, indptr, in_use, self.hashes(kind, encoder, end), n_held, holders):
                break
        return holders

    def hashes(self, kind: str, encoder: Encoder, end: int) -> Integers:
        """The holder of each of the rows before `end`. A row whose identifier is empty stands for itself."""
        if kind == TEXT:
            return column_hashes(self._frame[encoder.column], end)
        if kind == ROW or kind not in self._frame.places:
            return self._whole_rows(end)
        hashes = column_hashes(self._frame[kind], end)
        return hashes if hashes.all() else np.where(hashes == 0, self._whole_rows(end), hashes)

    def _whole_rows(self, end: int) -> Integers:
        """Each fold of a table asks again, so the frame keeps these with its other readings."""
        if end not in self._rows_before:
            readings = self._frame.readings
            if (self._key, end) not in readings:
                readings[self._key, end] = self._row_hashes(end)
            self._rows_before[end] = readings[self._key, end]
        return self._rows_before[end]

    def _row_hashes(self, end: int) -> Integers:
        total = np.zeros(end, np.uint64)
        for name, encoder in self._plan.by_column.items():
            total += share_of_row(encoder.hashes(self._frame, end), name)
        return (total & _HOLDER_BITS).view(np.int64)


def _identifiers(encoding: Encoding, column: str) -> list[str]:
    """The columns that tell whose row it is. None speaks for a person's identifier that is itself learned from."""
    if hint_in(column) in ("subject", "perhaps subject"):
        return []
    learned = [name for name in encoding.groups if name in encoding.by_column and hint_in(name) == "perhaps subject"]
    return learned + [
        name
        for name, reason in encoding.left_out.items()
        if reason == IDENTIFIER or (reason == IGNORED and hint_in(name) in ("subject", "perhaps subject", "personal"))
    ]
