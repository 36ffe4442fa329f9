"""Cells as numbers and as words, a column at a time."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.arrays import Array, Floats
from rosenblatt.tables.blocks import as_numpy
from rosenblatt.tables.options import Reading

NUMBER, EMPTY, TEXT, UNCLEAR = KINDS = range(4)
"""What a cell holds. UNCLEAR is a number that cannot be taken as it stands, such as 1,234 or 12%."""

OTHER_MARK = {".": ",", ",": "."}
_SPACES = "[ '\u00a0\u202f\u2019]"
TWO_WAYS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


def _number_pattern(mark: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}([{OTHER_MARK[mark]}]\d{{3}})+|[1-9]\d{{0,2}}({_SPACES}\d{{3}})+"
    return rf"[-+]?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"


_NUMBERS = {mark: f"^{_number_pattern(mark)}$" for mark in OTHER_MARK}
_WITH_UNIT = rf"^[-(]?[$€£¥]?\s?({_number_pattern('.')}|{_number_pattern(',')})({_SPACES}?[%$€£¥])?\)?$"


class Numbers(NamedTuple):
    """`values` is NaN wherever `kinds` is not NUMBER. No `kinds` means that all are."""

    values: Floats
    kinds: Array | None = None


class Words(NamedTuple):
    """Each cell's place among the distinct texts, which have no spaces around them."""

    codes: Array
    texts: Any

    def recoded(self, places: dict[str, int], otherwise: int) -> Array:
        """Each cell's entry in `places`."""
        entries = [places.get(text, otherwise) for text in self.texts.to_pylist()]
        return np.array(entries, dtype=np.int32).take(self.codes)


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark of most of the cells that can be read only one way."""
    marks = [
        found[1]
        for cell in map(str.strip, cells)
        if (found := re.fullmatch(r"[-+\u2212]?[\d., ]*([.,])\d+([eE][-+]?\d+)?", cell))
        and not re.match(TWO_WAYS, cell)
        and re.match(_NUMBERS[found[1]], cell.replace("\u2212", "-"))
    ]
    return "," if marks.count(",") > marks.count(".") else "."


def as_text(column: Any) -> Any:
    """A column of any type as text, with nothing for a null."""
    if pa.types.is_boolean(column.type):
        column = pc.if_else(column, "True", "False")
    elif pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    try:
        if pa.types.is_duration(column.type):  # Arrow would write a bare count, which looks like a number.
            raise pa.ArrowInvalid
        text = column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists, records and bytes.
        text = pa.array([None if value is None else str(value) for value in column.to_pylist()], pa.string())
    return text.fill_null("") if text.null_count else text


def read_words(column: Any, missing: tuple[str, ...] = ()) -> Words:
    """Cells that stand for a missing value become empty."""
    encoded = pc.utf8_trim_whitespace(_blanked(as_text(column), missing)).dictionary_encode()
    return Words(as_numpy(encoded.indices), encoded.dictionary)


def read_numbers(column: Any, mark: str, reading: Reading) -> Numbers:
    """Each step costs more than the one before, and reads more."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        values = column.cast(pa.float64(), safe=False)
        values = as_numpy(values.fill_null(np.nan) if values.null_count else values)
        if not reading.missing and np.isfinite(values).all():
            return Numbers(values)
        column = values = pa.array(values)
    text = _blanked(as_text(column), reading.missing)
    mark = mark if column.type == pa.string() else "."
    if (values := plain_numbers(text, mark)) is not None:
        return Numbers(values)
    text = pc.utf8_trim_whitespace(text)
    filled = as_numpy(pc.binary_length(text)) > 0
    kinds, numbers = np.where(filled, NUMBER, EMPTY).astype(np.uint8), np.full(len(text), np.nan)
    text = text if filled.all() else text.filter(filled)
    if (values := plain_numbers(text, mark)) is not None:
        numbers[filled] = values
    else:
        encoded = text.dictionary_encode()
        distinct_values, distinct_kinds = _by_pattern(encoded.dictionary, mark, told=bool(reading.decimal))
        codes = as_numpy(encoded.indices)
        numbers[filled], kinds[filled] = distinct_values.take(codes), distinct_kinds.take(codes)
    return Numbers(numbers, kinds if kinds.any() else None)


def is_number(text: Any) -> Array:
    """Which cells a spreadsheet would take for a number, with either mark."""
    return matching(pc.utf8_trim_whitespace(text), _WITH_UNIT)


def matching(text: Any, pattern: str) -> Array:
    return as_numpy(pc.match_substring_regex(text, pattern))


def _blanked(text: Any, missing: tuple[str, ...]) -> Any:
    return pc.if_else(pc.is_in(pc.utf8_trim_whitespace(text), pa.array(missing)), "", text) if missing else text


def plain_numbers(text: Any, mark: str) -> Floats | None:
    """The values, if every cell is a plain finite number."""
    if mark == ",":
        if as_numpy(pc.match_substring(text, ".")).any():
            return None
        text = pc.replace_substring(text, ",", ".")
    try:
        text[:16].cast(pa.float64())  # Arrow is slow to fail, since it words an error for every cell.
        values = as_numpy(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    return values if np.isfinite(values).all() else None


def _by_pattern(text: Any, mark: str, *, told: bool) -> tuple[Floats, Array]:
    text, other = pc.replace_substring(text, "\u2212", "-"), OTHER_MARK[mark]
    readable = matching(text, _NUMBERS[mark])
    if not told:  # Only the user can say that the other mark sets off thousands.
        readable = readable & ~matching(text, TWO_WAYS.replace("[.,]", f"[{other}]"))
    values = np.full(len(text), np.nan)
    if readable.any():
        digits = pc.replace_substring_regex(text.filter(readable), rf"^\+|[{other}]|{_SPACES}", "")
        values[readable] = as_numpy(pc.replace_substring(digits, ",", ".").cast(pa.float64()))
    values[np.isinf(values)] = np.nan
    return values, np.select([~np.isnan(values), is_number(text)], [NUMBER, UNCLEAR], TEXT)
