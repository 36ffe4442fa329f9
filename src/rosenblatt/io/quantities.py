"""Numbers that are written with a unit, such as 74.5 bhp, or with a multiple, such as $56.7M."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Array
from rosenblatt.io.arrow import as_numpy, distinct, from_numpy, matching
from rosenblatt.io.numbers import CURRENCY, Notation, ParsedNumbers, read_numbers
from rosenblatt.io.shapes import groups_of

_SPACE = "[ \u00a0\u202f]"
_LETTER = "[^\\x00-@\\[-`{-\\x7f\u00a0\u202f]"  # Of any script, in a form that Python and Arrow both take.
_WORD = rf"(?:{_LETTER}|/)(?:{_LETTER}|[/.]){{0,15}}"
_QUANTITY = (
    rf"^(?P<number>\D{{0,5}}\d(?:(?:[\d.,']|{_SPACE})*\d)?|(?i:null|nan|n/a) |){_SPACE}*"
    rf"(?P<unit>{_WORD}(?: {_WORD})?|{_LETTER}*/?[kc]?m[23]|[\"'])$"
)
MOST_UNITS = 12
"""With more endings than this, cells such as 12 High Street are no quantities."""

_MULTIPLES = {
    **dict.fromkeys(["k", "thousand"], 1e3),
    **dict.fromkeys(["lakh", "lac"], 1e5),
    **dict.fromkeys(["m", "mn", "mln", "mio", "million"], 1e6),
    **dict.fromkeys(["cr", "crore"], 1e7),
    **dict.fromkeys(["b", "bn", "billion"], 1e9),
    "trillion": 1e12,
}
_METRIC = {
    "grams": {"mg": 1e-3, "g": 1, "kg": 1e3},
    "metres": {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3},
    "litres": {"ml": 1e-3, "cl": 1e-2, "l": 1},
    "seconds": {"ms": 1e-3, "s": 1},
    "bytes": {"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    "hertz": {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "watts": {"w": 1, "kw": 1e3},
    "watt hours": {"wh": 1, "kwh": 1e3, "mwh": 1e6, "gwh": 1e9},
}
_SYMBOLS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "INR": "₹"}


class Quantities(NamedTuple):
    """The `numbers` are as written. `units` has the cells of each unit, with any currency first, as in "$ M"."""

    numbers: ParsedNumbers
    units: Mapping[str, Array]
    blank: Array
    """The cells that have a unit and no number, such as "null bhp"."""


def may_be_quantities(cells: list[str]) -> bool:
    """Whether half of these trimmed cells, or more, are a number and one of a few units."""
    candidates = list(filter(re.compile(r"\D{0,5}\d").match, cells))
    if 2 * len(candidates) < len(cells):
        return False
    units = [match["unit"] for match in map(re.compile(_QUANTITY).match, candidates) if match]
    return 2 * len(units) >= len(cells) > 0 and len(set(units)) <= MOST_UNITS


def read_quantities(text: pa.Array, notation: Notation) -> Quantities:
    """Trimmed cells as numbers and units. Only the commonest units are listed."""
    texts, places = distinct(text)
    groups = groups_of(texts, _QUANTITY)
    written, endings = (pc.coalesce(group, texts) for group in groups)
    has_unit = as_numpy(groups[0].is_valid()).take(places)
    numbers = read_numbers(written.take(from_numpy(places)), notation)
    blank = has_unit & ~matching(written, r"\d").take(places)
    has_number = has_unit & ~np.isnan(numbers.values)

    endings, ending_places = distinct(endings)
    codes = ending_places.take(places)
    counts = np.bincount(codes[has_number | blank], minlength=len(endings))
    currencies = {**numbers.units, "": ~np.any([np.zeros(len(text), bool), *numbers.units.values()], axis=0)}
    units = {}
    for code in np.argsort(-counts, kind="stable")[: 2 * MOST_UNITS].tolist():
        for currency, has_currency in currencies.items():
            cells = (codes == code) & has_currency & (has_number | blank)
            if cells.any():
                units[f"{currency} {endings[code].as_py()}".strip()] = cells
    return Quantities(numbers, units, blank)


def in_unit(text: pa.Array, unit: str, notation: Notation) -> tuple[ParsedNumbers, Array]:
    """Trimmed cells as numbers of the `unit`, with NaN for any other. Also which cells are a unit with no number."""
    numbers = read_numbers(text, notation)
    values = numbers.values.copy()
    doubtful = np.zeros(len(text), bool) if numbers.doubtful is None else numbers.doubtful.copy()
    blank = np.zeros(len(text), bool)
    rows = np.flatnonzero(np.isnan(values) & (as_numpy(pc.binary_length(text)) > 0))
    for currency, cells in numbers.units.items():
        values[cells & (values != 0)] *= factor(currency, unit)
    if len(rows):
        quantities = read_quantities(text.take(from_numpy(rows)), notation)
        for written, cells in quantities.units.items():
            size = factor(written, unit)
            values[rows[cells]] = quantities.numbers.values[cells] * size
            blank[rows[cells]] = quantities.blank[cells] & ~np.isnan(size)
        if quantities.numbers.doubtful is not None:
            doubtful[rows] = quantities.numbers.doubtful
    return ParsedNumbers(values, doubtful=doubtful & ~np.isnan(values)), blank


def has_unit(text: pa.Array) -> Array:
    """Which trimmed cells are a number with a unit of any sort."""
    notation = Notation()
    quantities = read_quantities(text, notation)
    masks = [*quantities.units.values(), *read_numbers(text, notation).units.values()]
    return np.asarray(np.any([np.zeros(len(text), bool), *masks], axis=0) & ~quantities.blank)


def factor(written: str, unit: str) -> float:
    """How many of the `unit` make one of what is `written`, or NaN if they measure different things.

    >>> factor("$ M", "$"), factor("g", "kg"), factor("Years", "year"), factor("miles", "km")
    (1000000.0, 0.001, 1.0, nan)
    """
    currency, ending = _parts(written)
    own_currency, own_ending = _parts(unit)
    if currency not in ("", own_currency):
        return np.nan
    if not ending:
        return 1.0
    own_sizes = _sizes(own_ending)
    return next((size / own_sizes[base] for base, size in _sizes(ending).items() if base in own_sizes), np.nan)


def common_unit(counts: Counter[str]) -> str | None:
    """The unit in which to read cells that are written in these, if there is one. "" is that of plain numbers.

    >>> common_unit(Counter(["$ M", "$ K"])), common_unit(Counter(["kg", "kg", "g"])), common_unit(Counter("km"))
    ('$', 'kg', '')
    """
    written = [unit for unit, _ in counts.most_common() if unit]
    usual = next((unit for unit in written if _parts(unit)[1]), written[0])
    currency, ending = _parts(usual)
    candidates = [usual]
    multiple, rest = _multiple(ending)
    if multiple and written != ["m"]:  # Alone, that is metres or minutes.
        candidates.insert(0, f"{currency} {rest}".strip())
    for unit in candidates:
        factors = [factor(each, unit) for each in written]
        bare_is_unclear = counts[""] and unit == usual and set(factors) != {1}
        if not (np.isnan(factors).any() or bare_is_unclear):
            return unit
    return None


def is_multiple(written: str) -> bool:
    """Whether a unit is no more than a multiple, such as K, and perhaps a currency."""
    multiple, rest = _multiple(_parts(written)[1])
    return bool(multiple) and not rest


def _parts(written: str) -> tuple[str, str]:
    """A unit's currency, and the rest of it in lower case and in the singular."""
    currency = ""
    if found := re.search(rf"^(?:{CURRENCY})(?= |$)|(?: (?:{CURRENCY})|[$€£])$", written):
        currency = found[0].strip()
        written = written.replace(found[0], "", 1)
    ending = written.casefold().replace(".", "").strip()
    return _SYMBOLS.get(currency, currency), re.sub(r"(?<=\w\w)s\b", "", ending)


def _multiple(ending: str) -> tuple[float, str]:
    """The multiple with which an ending starts, or 0, and what follows it."""
    first, _, rest = ending.partition(" ")
    return _MULTIPLES.get(first, 0), rest


def _sizes(ending: str) -> dict[str, float]:
    """The size of an ending in each base unit that it may be a multiple of."""
    sizes = {ending.replace(" ", ""): 1.0}
    sizes |= {base: by_symbol[ending] for base, by_symbol in _METRIC.items() if ending in by_symbol}
    multiple, rest = _multiple(ending)
    if multiple:
        sizes[rest] = multiple
    return sizes
