"""What the user has said about a table. The commands make an option of each field, with its help."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, Literal, get_args

from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import listed, option

FilePath = str | os.PathLike[str]
OneOrMore = str | float | Iterable[str | float]
"""Names of columns, or values of cells. One may stand for a list of one, and a number for its text."""
DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]
FileFormat = Literal["text", "excel", "parquet", "jsonl", "arff", "libsvm", "feather", "sqlite", "stata", "spss", "sas"]


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a file's cells."""

    sheet: str | None = field(
        default=None, metadata={"help": "The Excel sheet, by name or by number from 1, or the SQLite table."}
    )
    encoding: str | None = field(
        default=None,
        metadata={
            "help": "The text's encoding, such as cp1252. By default UTF-8, or the one that a byte-order mark names."
        },
    )
    no_header: bool = field(
        default=False, metadata={"help": "The file has no header. Its columns are then called 1, 2, 3 and so on."}
    )
    skip_rows: int = field(
        default=0, metadata={"help": "Pass over this many rows at the top, not counting the header."}
    )
    decimal: DecimalMark | None = field(
        default=None, metadata={"help": "The decimal mark, for numbers such as 1,234 that can be read two ways."}
    )
    date_order: DateOrder | None = field(
        default=None, metadata={"help": "Whether the day or the month comes first, for dates such as 01/02/2024."}
    )
    missing: tuple[str, ...] = field(
        default=(), metadata={"help": "Values that stand for an empty cell, such as -999, with commas between them."}
    )
    format: FileFormat | None = field(
        default=None, metadata={"help": "The file's format, where neither its name nor its start shows it."}
    )


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Which columns to use, and as what."""

    target: str | None = field(default=None, metadata={"help": "The column to predict. A LIBSVM file needs none."})
    features: tuple[str, ...] = field(
        default=(),
        metadata={"help": "The columns to learn from, with commas between them. By default, all the others."},
    )
    ignore: tuple[str, ...] = field(default=(), metadata={"help": "Columns to leave out."})
    categorical: tuple[str, ...] = field(
        default=(), metadata={"help": "Columns to read as categories, such as codes that look like numbers."}
    )
    text: tuple[str, ...] = field(default=(), metadata={"help": "Columns to read as free text, word by word."})
    drop_missing: bool = field(
        default=False,
        metadata={"help": "Leave out the rows that have empty cells. By default those cells are filled in."},
    )


def choices_of(option_field: Field[Any]) -> tuple[str, ...]:
    """The words that a field of type `Literal[...] | None` allows. Any other field has none."""
    return tuple(choice for member in get_args(option_field.type) for choice in get_args(member))


def split_options(options: Mapping[str, Any]) -> tuple[Reading, Columns]:
    """A caller's keywords, checked and sorted into the two classes. None stands for an option's default."""
    known = [option_field.name for kind in (Reading, Columns) for option_field in fields(kind)]
    for name in options:
        if name not in known:
            raise SettingError(f"{name} is no option for reading a table. They are {listed(known, 20)}.")
    return Reading(**_values_for(Reading, options)), Columns(**_values_for(Columns, options))


def _values_for(kind: type[Reading | Columns], options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        option_field.name: _converted(options[option_field.name], option_field)
        for option_field in fields(kind)
        if options.get(option_field.name) is not None
    }


def _converted(value: Any, option_field: Field[Any]) -> Any:
    choices = choices_of(option_field)
    if choices and value not in choices:
        raise SettingError(f"{option(option_field.name)} must be one of {listed(map(repr, choices))}, not {value!r}.")
    if option_field.type is bool:
        return value
    if option_field.type is int:
        if not str(value).isdecimal():
            raise SettingError(f"{option(option_field.name)} must be a whole number from 0, not {value!r}.")
        return int(value)
    if option_field.default != ():
        return str(value)
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (str(value),)
    return tuple(map(str, value))
