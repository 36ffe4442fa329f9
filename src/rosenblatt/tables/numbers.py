"""Text as numbers, a column at a time."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.arrays import Array, Floats
from rosenblatt.tables.arrow import as_numpy, bytes_of, from_numpy, lengths, matching, strings

OTHER_MARK = {".": ",", ",": "."}
TWO_WAYS = r"^\D*[1-9]\d{0,2}[%s]\d{3}\D*$"
"""A number such as 1,234, whose one mark may set off decimals or thousands."""

GAP = r"(?i)^(#?n\.?/?a\.?|[-+]?nan|nat|null|none|<na>|\\n|\?+|\.+|-+|–|—)?$"  # noqa: RUF001
_DOLLARS = r"[$£¥₹] ?\d+,\d{3}|\d,\d{3} ?[円元원]"
_SPACES = "[ '\u00a0\u202f\u2019]"
_CURRENCIES = (
    "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|RUB|TRY|KRW"
    "|SGD|HKD|TWD|THB|IDR|MYR|PHP|VND|PKR|AED|SAR|ILS|EGP|NGN|KES|RON|UAH|ARS|CLP|COP"
)
_UNIT = rf"(?:[A-Z]{{0,3}}[$¢-¥฿₠-₿￥]|{_CURRENCIES}|(?:kr|Rs|Rp)\.?|zł|Kč|Ft|lei|円|元|원|%)"
_SIGN = "[-+\u2212]"
_CELLS_SEARCHED = 20, 500


def _pattern(mark: str) -> str:
    other = OTHER_MARK[mark]
    whole = rf"\d+|[1-9]\d{{0,2}}(?:(?:[{other}]\d\d)*(?:[{other}]\d{{3}})+|(?:{_SPACES}\d{{3}})+)"
    digits = rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    return (
        rf"^(?P<sign>{_SIGN}|\()?(?:(?P<before>{_UNIT}){_SPACES}*(?P<inner>{_SIGN}|\()?)?(?P<digits>{digits})"
        rf"(?:{_SPACES}*(?P<after>{_UNIT}))?(?P<close>[-)])?$"
    )


NUMBER = {mark: _pattern(mark) for mark in OTHER_MARK}
_BARE = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


class Notation(NamedTuple):
    """How a file writes numbers. Its decimal `mark` is the one that the user has `told`, or that its start shows."""

    mark: str | None = None
    told: bool = False
    separator: str = ""


class Numbers(NamedTuple):
    """`values` is NaN where a cell is no number."""

    values: Floats
    mark: str | None = None
    shown: bool = False
    """Whether the column itself shows its mark."""
    doubtful: Array | None = None
    """The cells that can be read two ways, with nothing to say which."""
    units: Any = None
    """Each number's currency or percent sign, unless all the numbers are plain."""


def read_numbers(text: Any, notation: Notation) -> Numbers:
    """Trimmed cells as numbers, with or without thousands, a currency or a percent sign."""
    mark = notation.mark
    settled = notation.told or (mark and not holds(text, OTHER_MARK[mark]))
    shown = None if settled else shown_mark([text])
    mark = shown or mark
    values, units = _values(text, mark or ".")
    if settled or not (holds(text, ",") or holds(text, ".")):
        return Numbers(values, mark, units=units)
    if mark:  # A lone 1,234 among decimals that never set off their thousands is more likely a slip.
        other = OTHER_MARK[mark]
        odd = holds(text, other) and holds(text, mark) and not _shows_thousands(text, other)
        marks = other if odd else ""
    elif notation.separator == ";" or (notation.separator != "," and matching(text, r"^[-+]?\d+$").any()):
        marks = ".,"  # 1.308 may be thousands too, in a European file or beside whole numbers.
    else:
        marks = ","
    doubtful = matching(text, TWO_WAYS % marks) & ~np.isnan(values) if marks else None
    return Numbers(values, mark, bool(shown), doubtful, units)


def _shows_thousands(text: Any, other: str) -> bool:
    return bool(matching(text, rf"[{other}]\d{{3}}[.,]|{_DOLLARS}").any())


def _values(text: Any, mark: str) -> tuple[Floats, Any]:
    """Each step costs more than the one before, and reads more."""
    likely = lengths(text) > 0
    if likely.all() and (found := plain_numbers(text, mark)) is not None:
        return found, None
    values = np.full(len(text), np.nan)
    for with_markers in (False, True):
        likely = ~gaps(text) if with_markers else likely
        if (found := plain_numbers(text.filter(from_numpy(likely)), mark)) is not None:
            values[likely] = found
            return values, None
    encoded = text.dictionary_encode()
    values, units = _by_pattern(encoded.dictionary, mark)
    return values.take(as_numpy(encoded.indices)), units.take(encoded.indices)


def _by_pattern(text: Any, mark: str) -> tuple[Floats, Any]:
    text = pc.replace_substring_regex(text, rf"^(?:({_UNIT}) *-|- *({_UNIT}))$", r"0\1\2")  # Excel's zero is "$ -".
    # Ledgers write -6.50 as 6.50-, but 50- is an age of fifty or more.
    rows = np.flatnonzero(matching(text, NUMBER[mark]) & ~matching(text, r"^\d+-$"))
    values = np.full(len(text), np.nan)
    sign, before, inner, digits, after, close = pc.extract_regex(text.take(from_numpy(rows)), NUMBER[mark]).flatten()
    digits = pc.replace_substring_regex(digits, rf"[{OTHER_MARK[mark]}]|{_SPACES}", "")
    found, nothing = as_numpy(pc.replace_substring(digits, ",", ".").cast(pa.float64())), strings([""])[0]
    signs = pc.binary_join_element_wise(sign, inner, close, nothing)
    sound = np.isfinite(found) & matching(signs, rf"^({_SIGN}|\(\))?$")
    values[rows[sound]] = np.where(matching(signs, r"^\+?$"), found, -found)[sound]
    places = np.zeros(len(text), np.int64)
    places[rows] = np.arange(len(rows))
    return values, pc.binary_join_element_wise(before, after, nothing).take(from_numpy(places, np.isnan(values)))


def gaps(text: Any) -> Array:
    """Which trimmed cells are empty, or say so as NA does. That holds among numbers, dates and booleans."""
    found = lengths(text) <= 4
    found[found] = matching(text.filter(from_numpy(found)), GAP)
    return found


def plain_numbers(text: Any, mark: str) -> Floats | None:
    """The values, if every cell is a plain finite number."""
    try:
        if mark == ",":
            if holds(text, "."):
                return None
            text = pc.replace_substring(text, ",", ".")
        text[:16].cast(pa.float64())  # Arrow is slow to fail, since it words an error for every cell.
        values = as_numpy(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    return values if np.isfinite(values).all() else None


def holds(text: Any, character: str) -> bool:
    return bool((bytes_of(text)[0] == ord(character)).any())


def is_number(text: Any) -> Array:
    """Which trimmed cells are written as numbers, with either mark."""
    return np.asarray(matching(text, NUMBER["."]) | matching(text, NUMBER[","]))


def bare_number(text: str) -> float | None:
    """The value of a label or a setting that is written as a number."""
    return float(text.replace(",", ".")) if _BARE.fullmatch(text) else None


def shown_mark(columns: Iterable[Any]) -> str | None:
    """The decimal mark that most columns show, by their first numbers that can be read only one way."""
    votes = 0
    for text in columns:
        for count in _CELLS_SEARCHED if holds(text, ",") or holds(text, ".") else ():
            marked = text[:count] if count < 100 else text.filter(pc.match_substring_regex(text, r"[.,]\d"))[:count]
            found = [vote_for_mark(cell.strip()) for cell in marked.to_pylist()]
            if 2 * found.count(None) > len(found):  # Words, or the like of 192.168.0.1.
                continue
            if balance := sum(filter(None, found)):
                votes += 1 if balance > 0 else -1
                break
    return None if not votes else "." if votes > 0 else ","


def vote_for_mark(cell: str) -> int | None:
    """1 for a decimal point, -1 for a decimal comma, 0 if it could be either, and None if it is no number."""
    if re.fullmatch(r"-?\d+\.(\d{1,2}|\d{4,})", cell):
        return 1
    if not re.search(r"\d", cell):
        return None
    point, comma = (bool(re.match(NUMBER[mark], cell)) for mark in ".,")
    if point and comma:
        return bool(re.search(_DOLLARS, cell))
    return point - comma or None
