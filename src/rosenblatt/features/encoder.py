"""What every encoder can do."""

from typing import Any, ClassVar, Protocol, Self

import msgspec

from rosenblatt.arrays import Array, Floats
from rosenblatt.features.blocks import Block
from rosenblatt.features.frames import Column
from rosenblatt.tables.cells import ColumnType


class Tally(Protocol):
    """What an encoder needs to know of some training rows."""

    @property
    def n_rows(self) -> int: ...

    @property
    def n_empty(self) -> int: ...

    def merge(self, other: Self) -> Self:
        """The tally of both sets of rows."""
        ...


class Encoder(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind", tag=str.lower):
    """Turns one column into features. It starts blank, and `learned` gives the one that suits the training rows."""

    has_vocabulary: ClassVar[bool] = False

    column: str
    type: ColumnType

    def blank(self) -> Self:
        """One that reads and tallies as this does, and is light to send to a cluster."""
        return self.__class__(self.column, self.type)

    def read(self, column: Column) -> Any:
        """The cells in the form that `tally` and `blocks` take, so that training reads them once for both."""
        raise NotImplementedError

    def tally(self, cells: Any, weights: Floats | None) -> Any:
        """A `Tally` of the rows whose weight is not zero."""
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
        raise NotImplementedError

    def check(self) -> None:
        """Raise ValueError if this encoder, which comes from a file, is not whole."""
