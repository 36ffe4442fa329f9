"""What a report is made of. All text is plain; the page escapes it."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

_NUMBER = re.compile(r"[-+\d.,e%± ]*|n/a")
MOST_ROWS = 40  # A longer table is cut, with a note.
MOST_CLASS_COLUMNS = 12  # A table has a column for each class up to this many.


class ReportTable(NamedTuple):
    """Cells that are ready to show. The first column names the rows."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    is_matrix: bool = False
    """Whether it is read as a whole, so that a page sets it smaller instead of splitting it."""

    def alignments(self) -> list[str]:
        """Which columns hold a "number", to be set to the right, and which "text"."""
        return [
            "number" if column and all(_NUMBER.fullmatch(row[column]) for row in self.rows) else "text"
            for column in range(len(self.columns))
        ]


class Picture(NamedTuple):
    """An SVG image, and how to read it."""

    svg: bytes
    caption: str


class Section(NamedTuple):
    """One run or diagnosis. The first sentence of `verdict` is its headline."""

    title: str
    verdict: Sequence[str]
    tables: Sequence[ReportTable]
    pictures: Sequence[Picture]
    notes: Sequence[str]


def number(value: float, form: str = ".4g") -> str:
    """A number as a cell shows it. A price or a count is written out, since an exponent makes it hard to compare.

    >>> number(14335.6), number(0.123456), number(6.2e21), number(math.inf)
    ('14336', '0.1235', '6.2e+21', 'n/a')
    """
    if not math.isfinite(value):
        return "n/a"
    text = format(value + 0.0, form)  # Adding 0 turns -0 into 0.
    return f"{value:.0f}" if "e+" in text and abs(value) < 1e10 else text


def shortened(count: int, things: str, which: str) -> str:
    """The note under a table that shows only `MOST_ROWS` rows."""
    return f"The {which} {MOST_ROWS} of {count:,} {things}." if count > MOST_ROWS else ""
