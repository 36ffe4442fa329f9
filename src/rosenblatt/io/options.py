"""What the user has said about a table."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Reading:
    sheet: str | None = None
    """The Excel sheet, by name or by number from 1."""
    encoding: str | None = None
    """The text's encoding, such as cp1252. By default UTF-8, or the one that a byte-order mark names."""
    no_header: bool = False
    """The file has no header. Its columns are then called 1, 2, 3 and so on."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for numbers such as 1,234 that can be read two ways."""
    date_order: Literal["dmy", "mdy"] | None = None
    """Whether the day or the month comes first, for dates such as 01/02/2024."""
    missing: tuple[str, ...] = ()
    """Values that stand for an empty cell, such as -999, with commas between them."""
    format: Literal["text", "excel", "parquet", "jsonl", "arff", "libsvm"] | None = None
    """The file's format, where neither its name nor its start shows it."""


@dataclass(frozen=True, kw_only=True)
class Columns:
    target: str | None = None
    """The column to predict. A LIBSVM file needs none."""
    features: tuple[str, ...] = ()
    """The columns to learn from, with commas between them. By default, all the others."""
    ignore: tuple[str, ...] = ()
    """Columns to leave out."""
    categorical: tuple[str, ...] = ()
    """Columns to read as categories, such as codes that look like numbers."""
    text: tuple[str, ...] = ()
    """Columns to read as free text, word by word."""
    drop_missing: bool = False
    """Leave out the rows that have empty cells. By default those cells are filled in."""
