"""What every encoder can do."""

from typing import Any, ClassVar, Self

import msgspec
import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.io.cells import ColumnType
from rosenblatt.preprocessing.blocks import Block
from rosenblatt.preprocessing.frames import Column, Frame


class Encoder(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind", tag=str.lower):
    """Turns one column into features. It starts blank, and `learned` gives the one that suits the training rows."""

    has_vocabulary: ClassVar[bool] = False

    column: str
    type: ColumnType

    def cells(self, frame: Frame) -> Any:
        """What `read` gives. The column keeps it, so that each fold of a table only has to count and look up."""
        column = frame[self.column]
        key = (type(self), self.type, getattr(self, "stem", 0))
        if key not in column.readings:
            column.readings[key] = self.read(column)
        return column.readings[key]

    def read(self, column: Column) -> Any:
        """The cells in the form that `tally` and `blocks` take. Nothing is learned from them here."""
        raise NotImplementedError

    def tally(self, cells: Any, weights: Floats | None) -> Any:
        """What it needs to know of the rows whose weight is not zero: at least `n_rows` and `n_empty`.

        A tally can `merge` with that of other rows.
        """
        raise NotImplementedError

    def learned(self, tally: Any, *, stream: bool = False) -> Self:
        """This encoder, with what the tally adds. Its features keep their order. In a stream, more rows will come."""
        raise NotImplementedError

    def blocks(self, cells: Any) -> list[Block]:
        raise NotImplementedError

    def names(self) -> list[str]:
        """A name for each feature."""
        raise NotImplementedError

    @property
    def width(self) -> int:
        return len(self.names())

    def prescaled(self) -> Array:
        """Which features are on a good scale already. Standardising a rare indicator would let it drown the rest."""
        return np.ones(self.width, bool)

    def check(self) -> None:
        """Raise ValueError if this encoder, which comes from a file, is not whole."""
