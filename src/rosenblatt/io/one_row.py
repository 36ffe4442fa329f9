"""One row as Python's own values. Arrow's readers would take a hundred times as long over so little.

Only what is plain to see is read here. Anything else is left to `ColumnType`, as a column of one cell.
"""

import math
import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Any

import numpy as np

from rosenblatt.core.arrays import is_dask, is_polars
from rosenblatt.io.assumed import ASSUMED
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.dates import days_of
from rosenblatt.io.frame import Frame, is_table, labels_of, names_of
from rosenblatt.io.numbers import bare_number
from rosenblatt.io.zones import zone_of

Record = Mapping[Any, Any]
"""One row, as a value for each column's name."""

_LARGEST = 1e100
"""A larger number is left to the checks that a table gets."""
_DECIMAL = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,17})?")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[-+]\d\d:\d\d)?)?")
_DAY = re.compile(r"[0-9]{1,2}/[0-9]{1,2}/[0-9]{4}")
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_MICROSECONDS_A_DAY = 86_400e6


def is_record(X: Any) -> bool:
    """Whether `X` is a dict of one row's values, and not of whole columns."""
    if not isinstance(X, Mapping):
        return False
    return not (X and all(map(_is_sized, map(type, X.values()))))


@cache
def _is_sized(kind: Any) -> bool:
    return hasattr(kind, "__len__") and not issubclass(kind, str | bytes)


def record_of(table: Any, types: Mapping[str, ColumnType]) -> Record | None:
    """A frame's only row, if its values say all that its columns' own types do."""
    if isinstance(table, Frame) or is_dask(table) or not is_table(table) or not hasattr(table, "shape"):
        return None
    if table.shape[0] != 1:
        return None
    if hasattr(table, "iloc"):
        if ASSUMED in table.attrs:
            return None
        values = table.to_numpy(object)[0].tolist()
    elif is_polars(table):
        values = table.row(0)
    else:
        return None
    record = dict(zip(names_of(labels_of(table)), values, strict=True))
    is_whole = all(name in record and _stands_alone(record[name], kind) for name, kind in types.items())
    return record if is_whole else None


def _stands_alone(value: object, kind: ColumnType) -> bool:
    if type(value) is float:  # A float32 is spelt, and matched with markers, in its own precision.
        return math.isnan(value) or (kind.kind == "number" and _are_exact_as_float32(kind.missing))
    if isinstance(value, date):
        return kind.kind == "date" and plain_number(value, kind) is not None
    return value is None or type(value) in (str, int, bool)


@cache
def _are_exact_as_float32(missing: tuple[str, ...]) -> bool:
    return all(abs(number) < 2**24 and number.is_integer() for number in _numbers_among(missing))


def plain_text(value: object) -> str | None:
    """What `as_text` makes of the value, or None if that is not plain to see."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(value) if type(value) in (int, bool) or isinstance(value, np.integer | np.bool_) else None


def may_be_missing(text: str, missing: tuple[str, ...]) -> bool:
    """Whether the text may be a spelling of one of the `missing` values."""
    return bool(missing) and (text.strip() in missing or bare_number(text.strip()) in _numbers_among(missing))


def number_of(record: Record, name: str, kind: ColumnType) -> float:
    """What `kind.numbers` makes of a record's value."""
    number = plain_number(record[name], kind)
    if number is None:
        return float(kind.numbers(Frame.of_values({name: [record[name]]})[name].chunks, name)[0])
    return number


def plain_number(value: Any, kind: ColumnType) -> float | None:
    """The same, or None if it is not plain to see."""
    if value is None:
        return math.nan
    if isinstance(value, (float, int, np.integer, np.bool_)):
        if kind.kind == "number" and -_LARGEST < value < _LARGEST:
            return math.nan if kind.missing and value in _numbers_among(kind.missing) else float(value)
        is_truth = kind.kind == "boolean" and isinstance(value, (bool, np.bool_))
        return float(value) if is_truth or value != value else None
    if kind.missing and isinstance(value, str) and may_be_missing(value, kind.missing):
        return None
    if kind.kind == "date":
        return _microseconds(value, kind)
    return _written_number(value, kind) if kind.kind == "number" and isinstance(value, str) else None


@cache
def _numbers_among(missing: tuple[str, ...]) -> frozenset[float]:
    return frozenset(number for number in map(bare_number, missing) if number is not None)


def _written_number(text: str, kind: ColumnType) -> float | None:
    if not text:
        return math.nan
    found = _DECIMAL.fullmatch(text)
    if not found or kind.unit is not None or kind.duration:
        return None
    may_be_thousands = kind.decimal != "." and len(found[1] or "") == len(".000")
    return None if may_be_thousands else float(text)


def _microseconds(value: object, kind: ColumnType) -> float | None:
    """From 1970, on the time's own clock, unless that is none of the column's zones."""
    if isinstance(value, str):
        if _DAY.fullmatch(value) and not kind.epoch:
            days = days_of(value, kind.date_format, kind.first_year)
            return None if math.isnan(days) else days * _MICROSECONDS_A_DAY
        try:
            value = datetime.fromisoformat(value) if _ISO_TIME.fullmatch(value) else None
        except ValueError:
            return None
    if not isinstance(value, datetime):
        return (value - _EPOCH.date()).days * _MICROSECONDS_A_DAY if isinstance(value, date) else None
    if getattr(value, "nanosecond", 0):  # pandas' NaT has NaN of them.
        return math.nan if value != value else None
    offset = (value.utcoffset() or timedelta()) // _MICROSECOND
    if value.tzinfo and kind.zones and {str(value.tzinfo), zone_of(offset)}.isdisjoint(kind.zones):
        return None
    since = datetime.__sub__(value, _EPOCH.replace(tzinfo=UTC) if value.tzinfo else _EPOCH)  # pandas' own is slow.
    return float(since // _MICROSECOND + offset)
