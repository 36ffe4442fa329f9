"""A column of numbers stays as it is. An empty cell is filled in, and a second feature marks it."""

import math
import re
from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Floats
from rosenblatt.data.outliers import usual_range
from rosenblatt.io.arrow import as_numpy, as_text
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.frame import Column, Frame
from rosenblatt.io.numbers import bare_number
from rosenblatt.preprocessing.blocks import Block, Values
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.preprocessing.encoder import Encoder, NewValues, Record
from rosenblatt.preprocessing.primitives import Filled, IsEmpty, Primitive
from rosenblatt.preprocessing.terms import Term

_LARGEST_IN_A_RECORD = 1e100
"""A larger number is left to the checks that a table gets."""

_CODE = re.compile(r"(?=.*\d)\w+([ /-]\w+)*\+?")
"""Such as AB12, SW1A 1AA, 12345-6789 or 3+."""

_MOST_CELLS_A_CODE = 200
"""A code that is rarer than one in so many cells is a slip, as it is for `fit`."""


class NumberSums(NamedTuple):
    """`weight` and `total` are over the cells that are not empty. Most of those lie from `low` to `high`."""

    n_rows: int
    n_empty: int
    weight: float
    total: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats, weights: Floats | None) -> "NumberSums":
        n_rows = len(values)
        used = ~np.isnan(values)
        if weights is not None:
            present = weights > 0
            n_rows = int(np.count_nonzero(present))
            used &= present
        rows = np.flatnonzero(used)
        if not len(rows):
            return cls(n_rows, n_rows, 0, 0, np.inf, -np.inf)
        if len(rows) < len(values):
            values = values.take(rows)
            weights = None if weights is None else weights.take(rows)
        weight = len(values) if weights is None else weights.sum()
        total = values.sum() if weights is None else weights @ values
        low, high = usual_range(values)
        return cls(n_rows, n_rows - len(values), float(weight), float(total), float(low), float(high))

    def merge(self, other: "NumberSums") -> "NumberSums":
        return NumberSums(
            self.n_rows + other.n_rows,
            self.n_empty + other.n_empty,
            self.weight + other.weight,
            self.total + other.total,
            min(self.low, other.low),
            max(self.high, other.high),
        )

    @property
    def typical(self) -> float:
        """The mean, unless a few outliers have dragged it away from the rest."""
        return min(max(self.total / self.weight, self.low), self.high) if self.weight else 0.0


class Numbers(Encoder, frozen=True):
    """A number as it stands, and an indicator of gaps if training had any. True and false count as 1 and 0."""

    fill: float = 0.0
    marks_gaps: bool = False

    def read(self, column: Column) -> Floats:
        return self.type.numbers(column.chunks, column.name)

    def tally(self, cells: Floats, weights: Floats | None) -> NumberSums:
        return NumberSums.of(cells, weights)

    def learned(self, tally: NumberSums, *, stream: bool = False) -> Self:
        if self.marks_gaps:  # The mark's weight was learned beside this filling.
            return self
        return replace(self, fill=tally.typical if tally.weight else self.fill, marks_gaps=tally.n_empty > 0)

    def blocks(self, cells: Floats) -> list[Block]:
        empty = np.isnan(cells)
        filled = Values(np.where(empty, self.fill, cells) if empty.any() else cells)
        return [filled, Values(empty)] if self.marks_gaps else [filled]

    def names(self) -> list[str]:
        return [term.name for term in self.terms()]

    def terms(self) -> list[Term]:
        terms = [Term(self.column, "line", 1, (self.column,))]
        if self.marks_gaps:
            terms.append(Term(f"{self.column}=(empty)", "gap", 1, (self.column,)))
        return terms

    @property
    def width(self) -> int:
        return 2 if self.marks_gaps else 1

    @property
    def is_plain(self) -> bool:
        return not (self.marks_gaps or self.type.missing)

    def primitives(self) -> list[Primitive]:
        markers = tuple(number for number in map(bare_number, self.type.missing) if number is not None)
        empty = IsEmpty(self.column, markers)
        filled = Filled(empty, float(self.fill))
        return [filled, empty] if self.marks_gaps else [filled]

    def encode_one(self, record: Record, row: Floats, start: int, new_values: NewValues) -> bool:
        value = record[self.column]
        if value is None or (isinstance(value, float) and math.isnan(value)):
            if self.marks_gaps:
                row[start] = self.fill
                row[start + 1] = 1
            return self.marks_gaps
        is_number = isinstance(value, bool) or (self.type.kind == "number" and isinstance(value, int | float))
        if is_number and abs(value) < _LARGEST_IN_A_RECORD:
            row[start] = value
            return True
        return False

    def joined_late(self, tally: NumberSums) -> Self:
        return replace(self.learned(tally, stream=True), marks_gaps=True)

    def when_absent(self) -> list[float]:
        return [self.fill, 1.0]

    def replacement(self, frame: Frame, waiting: Collection[str]) -> Encoder | None:
        """True and false may turn out to be numbers or categories, and whole numbers to be codes."""
        held_as = frame.number_kinds.get(self.column)
        if held_as == "boolean" or (held_as and self.type.kind == "number"):
            return None
        cells = frame[self.column].chunks
        numbers, unreadable, _ = self.type.parse(cells)
        if unreadable is None or not unreadable.any():
            return None
        categories = Categories(self.column, ColumnType("text", missing=self.type.missing))
        if self.type.kind == "boolean":
            return replace(self, type=ColumnType("number")) if held_as else categories
        # Anything else in a column of numbers is an error, since a slip must not undo what they have taught.
        if self.type.decimal or (as_numpy(numbers, 0) % 1).any():
            return None
        texts = as_text(cells).take(np.flatnonzero(unreadable)).to_pylist()
        return categories if self._are_codes([text.strip() for text in texts], len(frame)) else None

    def _are_codes(self, texts: list[str], n_rows: int) -> bool:
        """Whether the cells that are no numbers, among `n_rows`, are codes and not slips."""
        if len(texts) * _MOST_CELLS_A_CODE < n_rows or not all(map(_CODE.fullmatch, texts)):
            return False
        # A lone cell cannot show that its column has fractions, but the filling may. Then 1O5 is a mistyped number.
        return not (n_rows == 1 and self.fill % 1 and texts[0][0].isdigit())
