"""Text as numbers, a column at a time."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.io.arrow import (
    as_numpy,
    bytes_of,
    distinct,
    from_numpy,
    lengths,
    matching,
    strings,
    with_bytes,
    without,
)
from rosenblatt.io.shapes import is_digit

OTHER_MARK = {".": ",", ",": "."}
TWO_WAYS = r"^\D*[1-9]\d{0,2}[%s]\d{3}\D*$"
"""A number such as 1,234, whose one mark may set off decimals or thousands."""

GAP = r"(?i)^(#?n\.?/?a\.?|[-+]?nan|nat|null|none|<na>|\\n|\?+|\.+|-+|–|—)?$"  # noqa: RUF001
UNKNOWN = (
    r"(?i)^[(\[<]?(unknown|unk|missing|undisclosed|undefined|unspecified|unavailable|refused|blank|tb[acd]|dn[fqs]"
    r"|not[ _](available|applicable|known|stated|given|reported|recorded|specified|provided|disclosed|measured|sure)"
    r"|no[ _](data|answer|response|info(rmation)?)|(don.?t|do not) know|prefer not to (say|answer)"
    r"|unbekannt|k\. ?a\.|inconnue?|desconocid[oa]|desconhecid[oa]|sconosciuto|onbekend|不明|未知)[)\]>]?$"
)
"""Words that say that there is no value. They too are empty among numbers, but the user is told."""
LIST = r"^[1-9]\d?(,[1-9]\d?)+$"
"""The boxes that were ticked, such as 1,3, unless that is a number with a decimal comma."""
_DOLLARS = r"[$£¥₹] ?\d+,\d{3}|\d,\d{3} ?[円元원]"
_SPACES = "[ '\u00a0\u202f\u2019]"
_CURRENCIES = (
    "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|RUB|TRY|KRW"
    "|SGD|HKD|TWD|THB|IDR|MYR|PHP|VND|PKR|AED|SAR|ILS|EGP|NGN|KES|RON|UAH|ARS|CLP|COP"
)
CURRENCY = rf"(?:[A-Z]{{0,3}}[$¢-¥฿₠-₿￥]|{_CURRENCIES}|(?:kr|Rs|Rp)\.?|zł|Kč|Ft|lei|円|元|원|%)"
"""A currency, or the percent sign."""
_SIGN = "[-+\u2212]"
_LONGEST_GAP = 24

# A column votes on the decimal mark by its first cells or, if those say nothing, by the first that have a mark.
_FIRST_CELLS = 20
_MARKED_CELLS = 500
_POINT = 1
_EITHER = 0
_COMMA = -1


def _pattern(mark: str) -> str:
    """The regular expression for a number with this decimal mark, and perhaps thousands, a sign and a unit."""
    other = OTHER_MARK[mark]
    whole = rf"\d+|[1-9]\d{{0,2}}(?:(?:[{other}]\d\d)*(?:[{other}]\d{{3}})+|(?:{_SPACES}\d{{3}})+)"
    digits = rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    return (
        rf"^(?P<sign>{_SIGN}|\()?(?:(?P<before>{CURRENCY}){_SPACES}*(?P<inner>{_SIGN}|\()?)?(?P<digits>{digits})"
        rf"(?:{_SPACES}*(?P<after>{CURRENCY}))?(?P<close>[-)])?$"
    )


NUMBER = {mark: _pattern(mark) for mark in OTHER_MARK}
_ROUGHLY = re.compile(r"(?i)(?!.*[a-z]{4})\D*\d([^a-df-z]*\d)?\D*$", re.ASCII)
_BARE = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


class Notation(NamedTuple):
    """How a file writes numbers. Its decimal `mark` is the one that the user has `told`, or that its start shows."""

    mark: str | None = None
    told: bool = False
    separator: str = ""


class ParsedNumbers(NamedTuple):
    """A column read as numbers. `values` is NaN where a cell is no number."""

    values: Floats
    mark: str | None = None
    shown: bool = False
    """Whether the column itself shows its mark."""
    doubtful: Array | None = None
    """The cells that can be read two ways, with nothing to say which."""
    units: Mapping[str, Array] = {}
    """The cells that have each currency or percent sign."""


def read_numbers(text: pa.Array, notation: Notation) -> ParsedNumbers:
    """Trimmed cells as numbers, with or without thousands, a currency or a percent sign."""
    mark = notation.mark
    settled = notation.told or (mark and not holds(text, OTHER_MARK[mark]))
    shown = None if settled else shown_mark([text])
    mark = shown or mark
    values, units = _values(text, mark or ".")
    if settled or not (holds(text, ",") or holds(text, ".")):
        return ParsedNumbers(values, mark, units=units)
    marks = _ambiguous_marks(text, mark, notation.separator)
    doubtful = matching(text, TWO_WAYS % marks) & ~np.isnan(values) if marks else None
    return ParsedNumbers(values, mark, bool(shown), doubtful, units)


def _ambiguous_marks(text: pa.Array, decimal_mark: str | None, separator: str) -> str:
    """The marks that, in a cell such as 1,234, could set off either decimals or thousands."""
    if decimal_mark:  # A lone 1,234 among decimals that never set off their thousands is more likely a slip.
        other = OTHER_MARK[decimal_mark]
        is_odd = holds(text, other) and holds(text, decimal_mark) and not _shows_thousands(text, other)
        return other if is_odd else ""
    if separator == ";" or (separator != "," and matching(text, r"^[-+]?\d+$").any()):
        return ".,"  # 1.308 may be thousands too, in a European file or beside whole numbers.
    return ","


def _shows_thousands(text: pa.Array, other: str) -> bool:
    return any(matching(some, rf"[{other}]\d{{3}}[.,]|{_DOLLARS}").any() for some in (text[:1000], text))


def _values(text: pa.Array, mark: str) -> tuple[Floats, dict[str, Array]]:
    """Arrow reads the cells that end in a digit, if all of those are plain. The rest go by their shapes."""
    content, ends = bytes_of(text)
    if not len(content):
        return np.full(len(text), np.nan), {}
    filled = ends[1:] > ends[:-1]
    plain = filled & is_digit(content.take(ends[1:] - 1))
    values = _plain_numbers(without(text, ~plain), mark)
    if values is None:
        return _by_shape(text, mark)
    rows = np.flatnonzero(filled & ~plain)
    if not len(rows):
        return values, {}
    values = values.copy()
    values[rows], units = _by_shape(text.take(from_numpy(rows)), mark)
    return values, {unit: np.bincount(rows, has_unit, len(text)) > 0 for unit, has_unit in units.items()}


def _by_shape(text: pa.Array, mark: str) -> tuple[Floats, dict[str, Array]]:
    """The values, and the cells that have each unit, found through the cells' shapes.

    A shape has a 1 for each digit but a leading 0, so $2,350 has the shape $1,111. There are few shapes, so Python
    can look at each, and make a stencil that picks the plain number out of all such cells.
    """
    content, ends = bytes_of(text)
    digits = is_digit(content)
    follows_a_digit = np.append(False, digits)
    follows_a_digit[ends] = False
    ones = digits & ((content != ord("0")) | follows_a_digit[:-1])
    shapes, places = distinct(with_bytes(np.where(ones, np.uint8(ord("1")), content), ends))
    signs, units, stencils = zip(*(_shape(shape, mark) for shape in shapes.to_pylist()), strict=True)
    sizes = np.array([stencil.count("1") for stencil in stencils], np.int32)
    in_number = bytes_of(strings(stencils).take(from_numpy(places)))[0] == ord("1")
    bare = with_bytes(content.compress(in_number), np.append(0, sizes.take(places)).cumsum(dtype=np.int32))
    bare = pc.replace_substring(bare, ",", ".") if mark == "," else bare
    values = as_numpy(without(bare, lengths(bare) == 0).cast(pa.float64())) * np.take(signs, places)
    named = {unit: (np.array(units) == unit).take(places) for unit in dict.fromkeys(units) if unit}
    return np.where(np.isfinite(values), values, np.nan), named


def _shape(shape: str, mark: str) -> tuple[float, str, str]:
    """A shape's sign, or NaN if it is no number; its unit; and a 1 for each byte that belongs to the plain number."""
    sign = np.nan
    unit = ""
    stencil = "0" * len(shape.encode())
    if parts := _match(shape, mark):
        signs = "".join(parts.groupdict("")[part] for part in ("sign", "inner", "close"))
        # Ledgers write -6.50 as 6.50-, but 50- is an age of fifty or more.
        if re.fullmatch(rf"({_SIGN}|\(\))?", signs) and not re.fullmatch(r"\d+-", shape):
            sign = 1 if signs in ("", "+") else -1
            unit = (parts["before"] or "") + (parts["after"] or "")
            stencil = "".join(
                "1" if at in range(*parts.span("digits")) and letter in f"01eE+-{mark}" else "0" * len(letter.encode())
                for at, letter in enumerate(shape)
            )
    elif _is_dash(shape):
        sign = 0
    return sign, unit, stencil


def _match(cell: str, mark: str) -> re.Match[str] | None:
    return _compiled(mark).match(cell) if _ROUGHLY.match(cell) else None


@cache
def _compiled(mark: str) -> re.Pattern[str]:
    """The pattern takes milliseconds to compile, which a file of words and plain numbers is spared."""
    return re.compile(NUMBER[mark], re.ASCII)


def _is_dash(cell: str) -> bool:
    """Excel writes an amount of zero as $ -."""
    return "-" in cell and bool(re.fullmatch(rf"{CURRENCY} *-|- *{CURRENCY}", cell))


def looks_like_a_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    if _BARE.fullmatch(cell) or _is_dash(cell):
        return True
    return bool(_ROUGHLY.match(cell) and (_match(cell, ".") or _match(cell, ",")))


def gaps(text: pa.Array, among: Any = True) -> Array:
    """Which trimmed cells are empty, or say so as NA and Unknown do. That holds among numbers, dates and booleans."""
    content, ends = bytes_of(text)
    if not len(content):
        return np.asarray(np.ones(len(text), bool) & among)
    sizes = np.diff(ends)
    is_gap = ((sizes == 0) | ((sizes <= _LONGEST_GAP) & ~is_digit(content.take(ends[1:] - 1)))) & among
    short, places = distinct(text.filter(from_numpy(is_gap)))
    says_so = matching(short, GAP)
    if not says_so.all():
        says_so = says_so | matching(short, UNKNOWN)
    is_gap[is_gap] = says_so.take(places)
    return np.asarray(is_gap)


def amounts(text: pa.Array) -> Floats:
    """Plain digits, with either decimal mark, as floats. An empty cell is 0."""
    if not len(bytes_of(text)[0]):
        return np.zeros(len(text))
    if holds(text, ","):
        text = pc.replace_substring(text, ",", ".")
    return as_numpy(without(text, lengths(text) == 0).cast(pa.float64()))


def _plain_numbers(text: pa.Array, mark: str) -> Floats | None:
    """The values, if every cell is a plain finite number or a null, which gives NaN."""
    try:
        if mark == ",":
            if holds(text, "."):
                return None
            text = pc.replace_substring(text, ",", ".")
        text[:16].cast(pa.float64())  # Arrow is slow to fail, since it words an error for every cell.
        values = as_numpy(text.cast(pa.float64()), np.nan)
    except pa.ArrowInvalid:
        return None
    return values if np.count_nonzero(np.isfinite(values)) + text.null_count == len(text) else None


def holds(text: pa.Array, character: str) -> bool:
    """Whether any cell has this ASCII character."""
    return bool((bytes_of(text)[0] == ord(character)).any())


def bare_number(text: str) -> float | None:
    """The value of a label or a setting that is written as a number."""
    return float(text.replace(",", ".")) if _BARE.fullmatch(text) else None


def shown_mark(columns: Iterable[pa.Array], separator: str = "") -> str | None:
    """The decimal mark that most columns show, by their first numbers that can be read only one way."""
    votes = [(_vote_of_column(text), text) for text in columns]
    if not any(vote for vote, _ in votes):
        return None
    total = sum(vote for vote, _ in votes)
    n_lists = sum(vote == _COMMA and _may_be_lists(text) for vote, text in votes)
    # Lists of ticked boxes cannot outvote decimal points. Semicolons speak for commas, so there lists only lose a tie.
    if n_lists and (total == 0 or (separator != ";" and total + n_lists > 0)):
        return "."
    if total == 0:
        return None
    return "." if total > 0 else ","


def _may_be_lists(text: pa.Array) -> bool:
    first = text[:_MARKED_CELLS]
    return bool((matching(first, LIST) | ~matching(first, ",")).all())


def _vote_of_column(text: pa.Array) -> int:
    if not (holds(text, ",") or holds(text, ".")):
        return _EITHER
    vote = _vote_of_cells(text[:_FIRST_CELLS])
    if vote == _EITHER:
        vote = _vote_of_cells(text.filter(pc.match_substring_regex(text, r"[.,]\d"))[:_MARKED_CELLS])
    return vote


def _vote_of_cells(text: pa.Array) -> int:
    votes = [_vote_of_cell(cell.strip()) for cell in text.to_pylist()]
    if 2 * votes.count(None) > len(votes):  # Words, or the like of 192.168.0.1.
        return _EITHER
    return int(np.sign(votes.count(_POINT) - votes.count(_COMMA)))


def _vote_of_cell(cell: str) -> int | None:
    """The decimal mark that a cell shows, or None if it is no number."""
    if plain := re.fullmatch(r"-?\d+(\.\d+)?", cell):
        return _POINT if plain[1] and not re.match(TWO_WAYS % ".", cell) else _EITHER
    with_point = _match(cell, ".")
    with_comma = _match(cell, ",")
    if with_point and with_comma:
        return _POINT if re.search(_DOLLARS, cell) else _EITHER
    if with_point:
        return _POINT
    return _COMMA if with_comma else None
