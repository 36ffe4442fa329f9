"""Text as dates and times, a column at a time."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.io.arrow import as_numpy, from_numpy, lengths, matching, without
from rosenblatt.io.numbers import Notation, amounts, read_numbers
from rosenblatt.io.shapes import groups_of
from rosenblatt.io.zones import MINUTE, Times

ORDERS = "mdy", "dmy"
"""The two ways to read 01/02/2024. Any other form of date is read alike under both."""

USUAL_FIRST_YEAR = 1969
"""With no word on the century, a year of two digits falls in the hundred years from this one, as in POSIX."""
_LEAST_GAP = 5
_YEARS_AHEAD = 10
"""Dates that end further ahead than this, such as 2062, are taken for those of a century before."""

_MILLISECONDS_A_DAY = 86_400_000
_MOST_MILLISECONDS = 10**13  # Some three centuries.
_NAMES_A_TIME = r"(?i:date|time|_at$|^when$|^dob$|^ts$|created|modified|start|^end)|[a-z]At$"
_NAMES_A_LENGTH = r"(?i)duration|length|elapsed|timeout|ttl"

_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_MONTH = f"(?:{'|'.join(_MONTHS)})[a-z]*"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_FIELD = rf"(?:\d{{1,4}}(?:st|nd|rd|th)?|{_MONTH})"
_PERIOD = r"\d{4}[- ]?Q[1-4]|Q[1-4][-/ ]\d{4}|\d{4}M\d\d?"
_OFFSET = r"(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?"
_PARTS = (
    rf"(?i)^(?:{_WEEKDAY})?(?P<day>{_FIELD}(?:[-/., ']+{_FIELD}){{1,2}}|{_PERIOD}|\d{{8}}|\d{{6}})??"
    r"(?:(?:^|[T_]|,? +)(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?"
    rf" ?(?P<half>[ap]\.?m\.?)? ?(?P<utc>Z|UTC|GMT)? ?(?:{_OFFSET})?)?$"
)
_COMPACT = r"^(\d{4})(\d\d)(\d\d)[T_ ](\d\d):?(\d\d):?(\d\d)", r"\1-\2-\3T\4:\5:\6"
"""How to put 20141013T093000 in the usual form."""
_TWO_FIELDS = re.compile(r"\d[-/.:, ]|[-/.:, ']\d|\d[QM]\d|^\d{8}[T_]\d{6}")

_ANY_ORDER = "Ymd", "Ybd", "dbY", "bdY", "dby", "bdy", "bY", "Yb"
_FORMATS = {"mdy": ("mdY", "mdy", *_ANY_ORDER), "dmy": ("dmY", "dmy", *_ANY_ORDER)}
"""The fields of a date, by the letters of `strptime`, which is itself many times slower. q is for a quarter."""
_DIGITS = {"Y": ["0000"], "y": ["00"], "m": ["0", "00"], "d": ["0", "00"], "q": ["0"]}
_Layout = dict[str, slice]
"""Where each field of a date is."""
_UNSEPARATED = {
    "00000000": {"Y": slice(4), "m": slice(4, 6), "d": slice(6, 8)},
    "000000": {"Y": slice(4), "m": slice(4, 6)},
}
_AS_ZEROS = str.maketrans("123456789", "0" * 9)
_ORDINAL_OF_1970 = date(1970, 1, 1).toordinal()


def may_be_dates(cells: list[str]) -> bool:
    """Whether most of these trimmed cells have the shape of a date or a time."""
    candidates = list(filter(_TWO_FIELDS.search, cells))
    if 2 * len(candidates) <= len(cells):
        return False
    return 2 * sum(bool(re.match(_PARTS, re.sub(*_COMPACT, cell))) for cell in candidates) > len(cells)


def are_seasons(text: pa.Array) -> Array:
    """Which cells name two years that follow each other, as 2003-04 does."""
    first, second = pc.extract_regex(text, r"^\d\d(?P<first>\d\d)[-/](?P<second>\d\d)$").flatten()
    return np.asarray((amounts(first) + 1) % 100 == amounts(second))


def are_day_numbers(values: Floats) -> bool:
    """Whether all these whole numbers are dates written as 20141013 is, or months written as 201410 is."""
    if not (1800_00_00 < values[0] < 2200_00_00 or 1800_00 < values[0] < 2200_00):
        return False
    return not any(np.isnan(days_of(f"{value:.0f}", "mdy", USUAL_FIRST_YEAR)) for value in np.unique(values).tolist())


def are_epoch_times(name: str, values: Collection[object]) -> bool:
    """Whether these values of JSON count milliseconds from 1970, as pandas writes dates.

    They do if they are all midnights, or if they reach years away from 1970 and the column is named as times are.

    >>> are_epoch_times("born", [-86_400_000, 0]), are_epoch_times("sent_at", [1577836800123])
    (True, True)
    """
    counts = [value for value in values if type(value) is int and abs(value) < _MOST_MILLISECONDS]
    if len(counts) < len(values) or not any(counts):
        return False
    is_named = re.search(_NAMES_A_TIME, name) and max(map(abs, counts)) > 1000 * _MILLISECONDS_A_DAY
    are_midnights = not any(count % _MILLISECONDS_A_DAY for count in counts)
    return bool(is_named) or (are_midnights and not re.search(_NAMES_A_LENGTH, name))


def with_epoch_times_spelt(text: pa.Array) -> pa.Array:
    """Trimmed cells, with an ISO 8601 time in place of each number, which counts milliseconds from 1970."""
    counts = read_numbers(text, Notation(".")).values
    is_count = np.abs(counts) < _MOST_MILLISECONDS
    times = from_numpy(np.where(is_count, counts, 0).astype(np.int64)).cast(pa.timestamp("ms"))
    return pc.if_else(from_numpy(is_count), times.cast(text.type), text)


def lack_a_century(dates: pa.Array) -> Array:
    """Which of these dates write their year with two digits."""
    return ~matching(dates, r"^[^:]*\d{4}|^\d+:")


def first_year_for(years: Collection[int], this_year: int) -> int:
    """The first of the hundred years that keep these years of two digits closest together, and leave them room.

    >>> first_year_for([40, 62, 99, 4], 2026), first_year_for([24, 31], 2026), first_year_for(range(100), 2026)
    (1923, 1978, 1927)
    """
    in_order = sorted(years)
    gaps = {year: later - year for year, later in pairwise([*in_order, in_order[0] + 100])}
    if max(gaps.values()) < _LEAST_GAP:  # They fill a century, so no gap shows where they end.
        return this_year - 99
    # A few years leave wide gaps by chance, so the gap that holds the present counts double.
    last = max(gaps, key=lambda year: gaps[year] * (2 if (this_year - year) % 100 < gaps[year] else 1))
    gap = gaps[last]
    latest = this_year + _YEARS_AHEAD
    last = latest - (latest - last) % 100
    return last + gap // 2 - 99


def in_century(year: int, first_year: int) -> int:
    """The year that ends in the same two digits, among the hundred from `first_year`."""
    return first_year + (year - first_year) % 100


def read_dates(text: pa.Array, order: str | None, first_year: int = USUAL_FIRST_YEAR) -> Times:
    """Trimmed cells as timestamps, or nulls. A bare time falls in 1970."""
    return read_dates_by(text, [order], first_year)[0]


def read_dates_by(text: pa.Array, orders: Sequence[str | None], first_year: int = USUAL_FIRST_YEAR) -> list[Times]:
    """The same under each of several orders. The cells are taken apart only once."""
    filled = lengths(text) > 0
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):  # ISO 8601, which Arrow reads many times faster.
        with suppress(pa.ArrowInvalid):
            without(text[:16], ~filled[:16]).cast(kind)
            cells = without(text, ~filled).cast(kind).view(pa.timestamp("us"))
            return [Times(cells, _offsets_at_the_end(text) if kind.tz else None)] * len(orders)
    encoded = text.dictionary_encode()
    usual = pc.replace_substring_regex(encoded.dictionary, *_COMPACT)
    day, hour, minute, second, half, utc, zone, zone_minute = groups_of(usual, _PARTS)
    hours = amounts(hour)
    on_a_12_hour_clock = hours % 12 + np.where(matching(half, "^[pP]"), 12, 0)
    hours = np.where(lengths(half) > 0, on_a_12_hour_clock, hours)
    offset = _minutes_ahead(zone, zone_minute)
    minute_of_day = 60 * hours + amounts(minute) - offset
    micros_of_minute = np.rint(1e6 * amounts(second)).astype(int)
    has_zone = lengths(utc) + lengths(zone) > 0
    days = day.dictionary_encode()
    day_texts = days.dictionary.to_pylist()

    def in_order(order: str | None) -> Times:
        counts = np.array([np.nan, *(days_of(cell, order, first_year) for cell in day_texts)])
        minutes = 1440 * counts.take(as_numpy(days.indices, -1) + 1) + minute_of_day
        is_date = (lengths(encoded.dictionary) > 0) & ~np.isnan(minutes)
        micros = np.where(is_date, minutes, 0).astype(np.int64) * MINUTE + micros_of_minute
        cells = from_numpy(micros.view("M8[us]"), ~is_date).take(encoded.indices)
        zoned = is_date & has_zone
        if not zoned.any():
            return Times(cells)
        return Times(cells, np.where(zoned, offset * MINUTE, np.nan).take(as_numpy(encoded.indices)))

    return list(map(in_order, orders))


def _offsets_at_the_end(text: pa.Array) -> Array:
    """The offsets from UTC of ISO 8601 times that all have a zone, or are empty."""
    endings = pc.utf8_slice_codeunits(text, -len("+09:00")).dictionary_encode()
    minutes = _minutes_ahead(*pc.extract_regex(endings.dictionary, f"{_OFFSET}$").flatten())
    return np.where(lengths(endings.dictionary) > 0, minutes * MINUTE, np.nan).take(as_numpy(endings.indices))


def _minutes_ahead(hours: pa.Array, minutes: pa.Array) -> Array:
    return np.asarray(60 * amounts(hours) + np.where(matching(hours, "^-"), -1, 1) * amounts(minutes))


def days_of(text: str, order: str | None, first_year: int) -> float:
    """A date's days since the start of 1970, or NaN if it is no date.

    With no `order`, the day comes first in a date with dots, and the month in any other.
    """
    if not text:
        return 0
    if len(text) == len("201410") and text.isdecimal() and not "18" <= text < "22":
        return np.nan
    order = order or ("dmy" if "." in text else "mdy")
    for fields in _layouts(text.translate(_AS_ZEROS), order):
        try:
            return _date_in(text, fields, first_year).toordinal() - _ORDINAL_OF_1970
        except ValueError:
            continue
    return np.nan


def _date_in(text: str, fields: _Layout, first_year: int) -> date:
    year = int(text[fields["Y"]]) if "Y" in fields else in_century(int(text[fields["y"]]), first_year)
    if "b" in fields:
        month = _MONTHS.index(text[fields["b"]].lower()) + 1
    elif "q" in fields:
        month = 3 * int(text[fields["q"]]) - 2
    else:
        month = int(text[fields["m"]])
    return date(year, month, int(text[fields["d"]]) if "d" in fields else 1)


@lru_cache(2**10)
def _layouts(shape: str, order: str) -> list[_Layout]:
    """The ways to read a date of this shape, which has a 0 for each digit. A column has few shapes."""
    if shape in _UNSEPARATED:
        return [_UNSEPARATED[shape]]
    # A number, or the start of a month's name. The ending of 1st is neither.
    spans = [slice(*found.span()) for found in re.finditer(r"(?i)0+|\b[a-z]{3}", shape)]
    formats = [letters for letters in _formats_for(shape, order) if len(letters) == len(spans)]
    layouts = [dict(zip(letters, spans, strict=True)) for letters in formats]
    return [fields for fields in layouts if all(_fits(shape[span], letter) for letter, span in fields.items())]


def _formats_for(shape: str, order: str) -> tuple[str, ...]:
    if re.fullmatch(r"0\.0+\.00|0+\.0\.00", shape):  # More likely a version, such as 1.2.10.
        return ()
    if "Q0" in shape.upper():
        return "Yq", "qY"
    if re.fullmatch(r"(?i)0000([-/]00|M00?)|00?/0000", shape):
        return "Ym", "mY"
    if re.fullmatch(r"[a-zA-Z]+([-/]| ?')00", shape):  # Aug-62, as Excel writes a month. Aug 12 is a day.
        return ("by",)
    return _FORMATS[order]


def _fits(shape: str, letter: str) -> bool:
    return shape.isalpha() if letter == "b" else shape in _DIGITS[letter]
