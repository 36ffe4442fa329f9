"""What every format is read to."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from rosenblatt.arrays import Array, Integers
from rosenblatt.errors import DataError
from rosenblatt.wording import counted, quoted

Record = tuple[int, list[str]]
"""A row's line number and its cells."""


class Block(NamedTuple):
    """Some rows of a file, as an Arrow array a column. `where` plus a row's line names its place."""

    columns: list[Any]
    lines: Integers
    where: str

    def place(self, row: int) -> str:
        return f"{self.where} {self.lines[row]}"


class Source(Protocol):
    """An open table. It and its pieces pickle, so that any thread or worker can read any piece."""

    label: str
    names: list[str]
    notes: list[str]
    decimal: str
    """The decimal mark that the file's first rows show."""

    @property
    def quick_to_reread(self) -> bool:
        """Whether reading a bookmark is about as quick as reading its numbers from a cache."""
        ...

    def pieces(self, *, bookmarks: bool = False) -> Iterator[Any]:
        """The file's parts in order, or their bookmarks."""
        ...

    def bookmark(self, piece: Any) -> Any:
        """A piece that holds only where to find its rows again."""
        ...

    def reread(self, bookmarks: Sequence[Any], wanted: Sequence[int]) -> Iterator[Block]:
        """Some pieces that follow each other."""
        return (self.read(bookmark, wanted) for bookmark in bookmarks)

    def read(self, piece: Any, wanted: Sequence[int] | None = None) -> Block:
        """The piece's rows that are not blank. Columns that are not `wanted` may be None."""
        ...

    def cell_count(self) -> float:
        """About how many cells the file has."""
        ...


def as_numpy(array: Any) -> Array:
    """An Arrow array with no nulls. Its own `to_numpy` imports pandas, which takes a third of a second."""
    if pa.types.is_boolean(array.type):
        return np.from_dlpack(array.cast(pa.uint8())).view(np.bool_)
    return np.from_dlpack(array)


def is_blank(cells: Sequence[str]) -> bool:
    return not any(cell.strip() for cell in cells)


def block_of(records: Sequence[Record], names: Sequence[str], where: str) -> Block:
    """From rows of text. They may differ in length by empty cells at the end, and by nothing else."""
    width = len(names)
    named = max((place + 1 for place, name in enumerate(names) if name), default=width)
    records = [record for record in records if not is_blank(record[1])]
    for line, cells in records:
        if len(cells) < named or not is_blank(cells[width:]):
            detail = (
                f"The first extra one is {quoted(next(cell for cell in cells[width:] if cell.strip()))}. "
                "Name its column, or put quotes around any cell that holds the separator."
                if len(cells) > width
                else f"It ends before the column {quoted(names[len(cells)])}. Complete the row or remove it."
            )
            raise DataError(
                f"{where} {line} has {counted(len(cells), 'cell')}, but the table has "
                f"{counted(named, 'column')}. {detail}"
            )
        cells[width:] = [""] * (width - len(cells))
    columns = zip(*(cells for _, cells in records), strict=True) if records else [()] * width
    lines = np.array([line for line, _ in records], dtype=np.int64)
    return Block([pa.array(column, pa.string()) for column in columns], lines, where)
