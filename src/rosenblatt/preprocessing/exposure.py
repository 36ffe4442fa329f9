"""An exposure, such as the years that a policy ran, multiplies the prediction. So its logarithm adds to the score."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import quoted
from rosenblatt.io.column import Column
from rosenblatt.io.one_row import Record, number_of
from rosenblatt.preprocessing.blocks import Block, Values
from rosenblatt.preprocessing.encoder import Encoder
from rosenblatt.preprocessing.primitives import Logarithm, Primitive
from rosenblatt.preprocessing.terms import Term

_LOG_OF_ZERO = -1000.0
"""Its exponential rounds to exactly 0, and yet a score stays finite."""


class RowCount(NamedTuple):
    """The tally of an encoder that learns nothing."""

    n_rows: int
    n_empty: int = 0

    def merge(self, other: "RowCount") -> "RowCount":
        return RowCount(self.n_rows + other.n_rows)


class Exposure(Encoder, frozen=True):
    """The column's logarithm. It is always a table's first feature, and the model holds its weight at 1."""

    def read(self, column: Column) -> Floats:
        exposures = self.type.numbers(column.chunks, column.name)
        if np.isnan(exposures).any():
            raise DataError(f"The exposure, {quoted(self.column)}, has an empty cell. Fill it, or leave its row out.")
        if (exposures < 0).any():
            raise DataError(f"The exposure, {quoted(self.column)}, cannot be negative, but holds {exposures.min():g}.")
        return exposures

    def tally(self, cells: Floats, weights: Floats | None) -> RowCount:
        return RowCount(len(cells) if weights is None else int(np.count_nonzero(weights)))

    def learned(self, tally: RowCount, *, stream: bool = False) -> Self:
        return self

    def blocks(self, cells: Floats) -> list[Block]:
        return [Values(np.log(cells, out=np.full(len(cells), _LOG_OF_ZERO), where=cells > 0))]

    def features_of_one(self, record: Record) -> list[Block] | None:
        exposure = number_of(record, self.column, self.type)
        return self.blocks(np.array([exposure])) if exposure >= 0 else None

    def names(self) -> list[str]:
        return [f"log({self.column})"]

    def terms(self) -> list[Term]:
        return [Term(self.names()[0], "offset", 1, (self.column,))]

    def primitives(self) -> list[Primitive]:
        return [Logarithm(self.column, _LOG_OF_ZERO)]

    @classmethod
    def notes(cls, encoders: Sequence[Self]) -> list[str]:
        return [f"Took {quoted(each.column)} as the exposure, which multiplies the prediction." for each in encoders]
