"""What every format is read to."""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import counted, quoted
from rosenblatt.io.arrow import from_numpy, in_one_chunk, strings
from rosenblatt.io.numbers import Notation, shown_mark

SAVED_INDEX = "a saved row index"
"""A reason to set a column aside."""
NESTED = "lists or records, not single values"
"""Another such reason."""
_ROWS_A_PIECE = 20_000
"""A table that its library reads whole is cut into pieces of this many rows."""
_COLUMNS_SEARCHED = 200
"""How many columns are searched for a number that shows the decimal mark."""

Record = tuple[int, list[str]]
"""A row's line number and its cells."""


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
        return block_of(self.records[piece : piece + _ROWS_A_PIECE], self.names, self.where)


class TypedSource(Source):
    """A table whose library reads it whole, to an Arrow `table`."""

    table: Any

    def pieces(self, *, bookmarks: bool = False) -> Iterator[int]:
        return iter(range(0, len(self.table), _ROWS_A_PIECE))

    def read(self, piece: int, wanted: Sequence[int] | None = None) -> Block:
        rows = self.table.slice(piece, _ROWS_A_PIECE)
        return Block(list(map(in_one_chunk, rows.columns)), np.arange(len(rows)) + piece + 1, f"{self.label}, row")


def spelt(value: Any, mark: str | None) -> str:
    """A cell that a library has typed, as text again, so that one set of rules reads every format."""
    if type(value) is float:
        return repr(value).removesuffix(".0").replace(".", mark or ".")
    return "" if value is None else str(value)


def notation_of(records: Sequence[Record], told: str | None, separator: str = ",") -> Notation:
    """How a file writes its numbers, by its first rows."""
    columns = map(strings, islice(zip_longest(*(cells for _, cells in records), fillvalue=""), _COLUMNS_SEARCHED))
    return Notation(told or shown_mark(columns, separator), bool(told), separator)


def is_blank(cells: Sequence[str]) -> bool:
    return not any(cell.strip() for cell in cells)


def block_of(records: Sequence[Record], names: Sequence[str], where: str, *, whole_rows: bool = False) -> Block:
    """A block from rows of text. They may have more empty cells at the end or, unless `whole_rows` are asked, fewer."""
    width = len(names)
    n_named = max((place + 1 for place, name in enumerate(names) if name), default=width)
    records = [record for record in records if not is_blank(record[1])]
    for line, cells in records:
        if (whole_rows and len(cells) < n_named) or not is_blank(cells[width:]):
            raise _ragged_row_error(f"{where} {line}", cells, names, n_named)
        cells[width:] = [""] * (width - len(cells))
    columns = zip(*(cells for _, cells in records), strict=True) if records else [()] * width
    lines = np.array([line for line, _ in records], dtype=np.int64)
    return Block(list(map(strings, columns)), lines, where)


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
