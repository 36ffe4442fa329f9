"""What a report is made of. All text is plain; the page escapes it."""

from collections.abc import Sequence
from typing import NamedTuple


class Table(NamedTuple):
    """Cells that are ready to show. The first column names the rows."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


class Picture(NamedTuple):
    """An SVG image, and how to read it."""

    svg: bytes
    caption: str


class Section(NamedTuple):
    """One run or diagnosis. The first sentence of `verdict` is its headline."""

    title: str
    verdict: Sequence[str]
    tables: Sequence[Table]
    pictures: Sequence[Picture]
    notes: Sequence[str]
