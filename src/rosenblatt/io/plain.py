"""A column of any Arrow type in a plain form: floats, or text with no spaces around it."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Floats
from rosenblatt.io.arrow import NOTHING, as_numpy, as_text, bytes_of, from_numpy, in_one_chunk, matching
from rosenblatt.io.dtypes import commonly_typed, is_period, period_starts
from rosenblatt.io.numbers import bare_number

_LONG_CELL = 32
"""In cells of more bytes than this, it is quicker to pick out the two ends than to look at every byte."""


def is_numeric(kind: Any) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind))


def is_dated(kind: Any) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def plainly_typed(column: Any) -> Any:
    """In one chunk, with a dictionary's values in place of their codes, a period's start, and a duration in seconds."""
    column = in_one_chunk(commonly_typed(column))
    if is_period(column.type):
        return period_starts(column)
    if pa.types.is_duration(column.type):
        ticks = np.timedelta64(1, "s") / np.timedelta64(1, column.type.unit)
        return from_numpy(as_numpy(column.cast(pa.int64())) / ticks, as_numpy(column.is_null()))
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def typed_numbers(column: Any, missing: tuple[str, ...]) -> Floats:
    """A numeric column's values, with NaN for the empty ones."""
    column = in_one_chunk(column)
    if isinstance(column, pa.IntegerArray | pa.DoubleArray) and not column.null_count:  # NumPy casts more quickly.
        values = as_numpy(column).astype(np.float64, copy=False)
    else:
        values = as_numpy(column.cast(pa.float64(), safe=False), np.nan)
    if not missing:
        return values
    markers = [value for value in map(bare_number, missing) if value is not None]
    if column.type == pa.float32():
        markers = np.array(markers, np.float32).tolist()
    return np.where(np.isin(values, markers), np.nan, values) if markers else values


def trimmed(column: Any, missing: tuple[str, ...] = ()) -> Any:
    """Any column as text with no spaces around it, and with nothing for the `missing` values. -999.0 is -999."""
    text = as_text(column)
    if _may_have_spaces_around(text):
        text = pc.utf8_trim_whitespace(text)
    if not missing:
        return text
    found = matching(text, f"^(?:{'|'.join(map(_spellings, missing))})$")
    return pc.if_else(from_numpy(found), NOTHING, text) if found.any() else text


def _may_have_spaces_around(text: pa.Array) -> bool:
    """Whether any cell begins or ends with a byte that is not a visible character of ASCII."""
    content, ends = bytes_of(text)
    if len(content) > _LONG_CELL * len(text):
        content = content.take([ends[:-1], ends[1:] - 1], mode="clip")  # An empty cell gives its neighbours' ends.
    return bool(content.size) and (content.min() <= ord(" ") or content.max() > ord("~"))


def _spellings(marker: str) -> str:
    if number := re.fullmatch(r"([-+]?\d+)(?:[.,](\d*?)0*)?", marker):
        whole = re.escape(number[1])
        decimals = number[2]
        return rf"{whole}[.,]{decimals}0*" if decimals else rf"{whole}(?:[.,]0*)?"
    return re.escape(marker)
