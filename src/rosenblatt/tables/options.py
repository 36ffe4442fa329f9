"""What the user has said about a table."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Reading:
    sheet: str | None = None
    """The Excel sheet, by name or by number from 1."""
    encoding: str = "utf-8"
    """The text's encoding, such as cp1252 or utf-16."""
    no_header: bool = False
    """The file has no header. Its columns are then called 1, 2, 3 and so on."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for numbers such as 1,234 that can be read two ways."""
    missing: tuple[str, ...] = ()
    """Text that stands for an empty cell, such as NA."""
    format: Literal["text", "excel", "parquet", "libsvm"] | None = None
    """The file's format, where neither its name nor its start shows it."""


@dataclass(frozen=True, kw_only=True)
class Columns:
    target: str | None = None
    """The column to predict. A LIBSVM file needs none."""
    features: tuple[str, ...] = ()
    """The columns to learn from, with commas between them. By default, all the others."""
    ignore: tuple[str, ...] = ()
    """Columns to leave out."""
    drop_missing: bool = False
    """Leave out the rows that have empty cells."""
