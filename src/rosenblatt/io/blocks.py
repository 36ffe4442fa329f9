"""What every format is read to."""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import counted, quoted
from rosenblatt.io.arrow import from_numpy, in_one_chunk, lengths
from rosenblatt.io.numbers import Notation, shown_mark
from rosenblatt.io.plain import trimmed
from rosenblatt.io.spelling import spelt, spelt_column

SAVED_INDEX = "a saved row index"
"""A reason to set a column aside."""
NESTED = "lists or records, not single values"
"""Another such reason."""
_ROWS_A_PIECE = 20_000
"""A table that its library reads whole is cut into pieces of this many rows."""
_COLUMNS_SEARCHED = 200
"""How many columns are searched for a number that shows the decimal mark."""

Record = tuple[int, Sequence[Any]]
"""A row's line number and its cells: text, or whatever a library has typed them as."""


class Block(NamedTuple):
    """Some rows of a file, as an Arrow array a column. `where` plus a row's line names its place."""

    columns: list[Any]
    lines: Integers
    where: str

    def place(self, row: int) -> str:
        return f"{self.where} {self.lines[row]}"

    def rows(self, rows: slice | Array) -> "Block":
        """A run of rows, or those that a mask picks."""
        if isinstance(rows, slice):
            columns = [None if column is None else column[rows] for column in self.columns]
        else:
            mask = from_numpy(rows)
            columns = [None if column is None else column.filter(mask) for column in self.columns]
        return Block(columns, self.lines[rows], self.where)

    def without_blank_rows(self) -> "Block":
        """For columns of text. The first one or two nearly always show that no row is blank."""
        filled = np.zeros(len(self.lines), dtype=bool)
        for column in self.columns:
            filled |= is_filled(column)
            if filled.all():
                return self
        return self.rows(filled)


class Source:
    """An open table. It and its pieces pickle, so that any thread or worker can read any piece."""

    label: str
    names: list[str]
    notes: list[str]
    notation = Notation()
    aside: Mapping[str, str] = {}
    """Columns that are no features unless they are asked for, each with the reason."""
    nominal: Sequence[str] = ()
    """Columns that the file itself declares to be categories."""
    declares: Mapping[str, str] = {}
    """What else the file declares of a column: "duration", "epoch", or "mdy" or "dmy" for the order in its dates."""
    repeats: Mapping[str, Sequence[str]] = {}
    """For a name that the header gives to several columns which differ, the numbered names of the later ones."""
    skipped = ""
    """A hash of the rows that `skip_rows` passed over, by which to know them in another file."""
    empty: Container[int] = ()
    """The places of unnamed columns whose first rows are empty."""
    n_rows = 0
    """How many rows it has, if the file says so in advance. Its pieces then say so too."""
    quick_to_reread = False
    """Whether reading a bookmark is about as quick as reading its cells from a cache."""

    def pieces(self, *, bookmarks: bool = False) -> Iterator[Any]:
        """The file's parts in order, or their bookmarks."""
        raise NotImplementedError

    def bookmark(self, piece: Any) -> Any:
        """A piece that holds only where to find its rows again."""
        return piece if isinstance(piece, int) else piece._replace(content=None)

    def read(self, piece: Any, wanted: Sequence[int] | None = None) -> Block:
        """The piece's rows that are not blank. Columns that are not `wanted` may be None."""
        raise NotImplementedError


class ListedSource(Source):
    """A table whose library reads it whole, to `records`."""

    records: list[Record]
    where: str

    def pieces(self, *, bookmarks: bool = False) -> Iterator[int]:
        return iter(range(0, len(self.records), _ROWS_A_PIECE))

    def read(self, piece: int, wanted: Sequence[int] | None = None) -> Block:
        records = self.records[piece : piece + _ROWS_A_PIECE]
        return block_of(records, self.names, self.where, mark=self.notation.mark)


class TypedSource(Source):
    """A table whose library reads it whole, to an Arrow `table`."""

    table: Any

    def pieces(self, *, bookmarks: bool = False) -> Iterator[int]:
        return iter(range(0, len(self.table), _ROWS_A_PIECE))

    def read(self, piece: int, wanted: Sequence[int] | None = None) -> Block:
        rows = self.table.slice(piece, _ROWS_A_PIECE)
        return Block(list(map(in_one_chunk, rows.columns)), np.arange(len(rows)) + piece + 1, f"{self.label}, row")


def notation_of(records: Sequence[Record], told: str | None, separator: str = ",") -> Notation:
    """How a file writes its numbers, by its first rows."""
    searched = islice(zip_longest(*(cells for _, cells in records)), _COLUMNS_SEARCHED)
    columns = (spelt_column(cells, told) for cells in searched)
    return Notation(told or shown_mark(columns, separator), bool(told), separator)


def is_blank(cells: Sequence[str]) -> bool:
    return not any(cell.strip() for cell in cells)


def is_filled(column: pa.Array) -> Array:
    return lengths(trimmed(column)) > 0


def block_of(
    records: Sequence[Record], names: Sequence[str], where: str, *, whole_rows: bool = False, mark: str | None = None
) -> Block:
    """A block of text from rows. They may have more empty cells at the end or, unless `whole_rows` are asked, fewer."""
    width = len(names)
    n_named = max((place + 1 for place, name in enumerate(names) if name), default=width)

    def fitted(line: int, row: Sequence[Any]) -> list[str]:
        cells = [spelt(cell, mark) for cell in row]
        is_short = whole_rows and len(cells) < n_named and not is_blank(cells)
        if is_short or not is_blank(cells[width:]):
            raise _ragged_row_error(f"{where} {line}", cells, names, n_named)
        return cells[:width] + [""] * (width - len(cells))

    rows = [row if len(row) == width else fitted(line, row) for line, row in records]
    columns = [spelt_column([row[place] for row in rows], mark) for place in range(width)]
    return Block(columns, np.array([line for line, _ in records], dtype=np.int64), where).without_blank_rows()


def _ragged_row_error(place: str, cells: list[str], names: Sequence[str], n_named: int) -> DataError:
    if len(cells) > len(names):
        extra = next(cell for cell in cells[len(names) :] if cell.strip())
        detail = (
            f"The first extra one is {quoted(extra)}. "
            "Name its column, or put quotes around any cell that holds the separator."
        )
    else:
        detail = f"It ends before the column {quoted(names[len(cells)])}. Complete the row or remove it."
    size = counted(n_named, "column")
    return DataError(f"{place} has {counted(len(cells), 'cell')}, but the table has {size}. {detail}")
