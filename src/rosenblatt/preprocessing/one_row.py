"""One dict's features in plain Python. A table of one row would take fifty times as long."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Floats, read_only
from rosenblatt.io.frame import Frame, names_of
from rosenblatt.io.one_row import Record, number_of, record_of
from rosenblatt.io.unlike import Oddities, Oddity
from rosenblatt.kernels.rows import Csr, Rows
from rosenblatt.preprocessing.blocks import Row, write_row
from rosenblatt.preprocessing.encoder import Encoder, NewValues
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.growing import Arrivals
from rosenblatt.preprocessing.holders import holders_of_record
from rosenblatt.preprocessing.numbers import Numbers
from rosenblatt.preprocessing.usual import odd_numbers

_WIDEST_DENSE = 2**13
"""A wider row is quicker to score as a sparse one."""

OddCells = Counter[tuple[str, Oddity]]


class OneRow:
    """Encodes one record at a time, to the features that a table of that row would get."""

    def __init__(self, encoding: Encoding, arrivals: Arrivals) -> None:
        self._arrivals = arrivals
        self._width = encoding.width
        self._encoding = encoding
        self._columns = frozenset(encoding.columns)
        self._blank = dict.fromkeys(encoding.inputs)
        self._empty_columns = encoding.empty_columns
        self._steps = list(zip(encoding.encoders, encoding.starts(), strict=True))
        by_column = encoding.by_column
        self._usual = [
            (name, encoder, *usual[:2])
            for name, usual in encoding.usual.items()
            if isinstance(encoder := by_column.get(name), Numbers)
        ]

    def record_in(self, X: Any) -> Record | None:
        """The `completed` record, if `X` is a list of one dict or a frame of one row."""
        if type(X) in (list, tuple):
            return self.completed(X[0]) if len(X) == 1 and isinstance(X[0], Mapping) else None
        return record_of(X, self._encoding.types)

    def completed(self, x: Record) -> Record | None:
        """The record with an empty cell for each key that it lacks. None if its keys call for a closer look."""
        if self._columns <= x.keys():
            return x
        x = dict(zip(names_of(x), x.values(), strict=True))
        if self._columns <= x.keys() or (x.keys() <= self._blank.keys() and not self._columns.isdisjoint(x)):
            return self._blank | x
        return None

    def read(self, x: Record) -> tuple[Row, Oddities | None]:
        """A `completed` record's features, and how it is unlike training's rows, if it is."""
        row: Row = {}
        new_values: NewValues = []
        odd: list[OddCells] = []
        for encoder, start in self._steps:
            if not encoder.encode_one(x, row, start, new_values):
                blocks = encoder.features_of_one(x)
                if blocks is None:
                    frame = Frame.of_values({name: [x[name]] for name in _columns_read_by(encoder)})
                    blocks = encoder.features(frame)
                    ways = encoder.odd_values(frame, slice(None))
                    odd.append(Counter({(encoder.column, way): count for way, count in ways.items()}))
                write_row(blocks, row, start)
        for name, numbers, least, greatest in self._usual:
            value = x[name]
            if type(value) not in (float, int) or not least <= value <= greatest:
                value = number_of(x, name, numbers.type)
                if (value < least or value > greatest) and value not in numbers.screen.markers:
                    odd.append(odd_numbers({name: self._encoding.usual[name]}, np.array([[value]])))
        return row, Oddities(1, sum(odd, OddCells())) if odd else None

    def to_learn_from(self, x: Record) -> Row | None:
        """A `completed` record's features, unless they are not plain to see or the row should add some."""
        row: Row = {}
        new_values: NewValues = []
        for encoder, start in self._steps:
            if not encoder.encode_one(x, row, start, new_values):
                return None
        if self._empty_columns and any(x.get(name) is not None for name in self._empty_columns):
            return None
        holders = {}
        if new_values:
            holders = {column: holders_of_record(self._encoding, x, column) for column in dict(new_values)}
        return row if self._arrivals.record_row(new_values, holders, self._width) else None

    def as_vector(self, row: Row) -> Floats:
        values = np.zeros(self._width)
        for place, value in row.items():
            values[place] = value
        return values

    def as_rows(self, row: Row) -> Rows:
        if self._width <= _WIDEST_DENSE:
            return self.as_vector(row)[np.newaxis]
        places = sorted(row)
        data = np.array([row[place] for place in places], np.float64)
        arrays: Any = data, np.array(places, np.uint32), np.array([0, len(places)], np.uint32)
        return Csr._make([*map(read_only, arrays), self._width])


def _columns_read_by(encoder: Encoder) -> set[str]:
    return {encoder.column, *(name for term in encoder.terms() for name in term.columns)}
