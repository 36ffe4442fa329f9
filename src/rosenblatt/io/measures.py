"""Whether a column's facts show it to hold durations, or numbers in one unit."""

import re
from typing import NamedTuple

from rosenblatt.core.wording import quoted
from rosenblatt.io.durations import CLOCK, fullest
from rosenblatt.io.facts import FEW, Cell, Facts
from rosenblatt.io.quantities import common_unit, is_multiple

_NO_UNITS = r"(?i)st|nd|rd|th|[ap]\.?m\.?|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_STREET = (
    r"(?i)\S+ (st|street|rd|road|ave?|avenue|lane|ln|drive|dr|way|blvd|boulevard|close|court|ct|place|pl|terrace"
    r"|crescent|gardens|grove|hill|mews|parade|park|row|square|walk|green|view|circle|highway|hwy|parkway|trail)\.?"
    r"|(rue|avenue|boulevard|chemin|place|via|calle|rua|avenida) \S+|\w+(way|gate|stra(ss|ß)e|str\.|weg|straat|gatan)"
)
_NEARLY_ALL = 0.95
_MOST_MIXED = 4
"""A few units may be one thing measured in several ways. More are words."""


class NumberMeaning(NamedTuple):
    """One of the two is set. They mean what the fields of `ColumnType` do."""

    unit: str | None = None
    duration: str | None = None


def measure_of(facts: Facts, *, is_quantity: bool = False) -> NumberMeaning | None:
    """How every cell measures something, if all do. What `is_quantity` is neither codes nor times of day."""
    counts = facts.counts
    texts = counts["text"]
    if not texts:
        return NumberMeaning(duration=CLOCK) if counts["declared duration"] else None
    if counts["quantity"] == texts:
        if _are_codes(facts) and not is_quantity:
            return None
        unit = _unit(facts)
        if unit is not None:
            return NumberMeaning(unit)
    if counts["duration"] < texts or not facts.levels <= {0}:
        return None
    form = fullest(list(facts.kinds_of("form ")))
    are_times_of_day = counts["mdy"] == texts
    are_ratios = re.fullmatch(r"0+:00", form) and len(facts.words) <= FEW  # Such as 70:30.
    if is_quantity or counts["declared duration"] or not (are_times_of_day or are_ratios):
        return NumberMeaning(duration=form)
    return None


def broken_measure(facts: Facts) -> tuple[NumberMeaning, Cell, int] | None:
    """If nearly every cell measures something: how, the first cell that does not, and how many do not."""
    counts = facts.counts
    texts = counts["text"]
    if len(facts.words) <= FEW:  # They serve as well as categories.
        return None
    if _NEARLY_ALL * texts < counts["quantity"] < texts and not _are_codes(facts) and _unit(facts) is not None:
        return (
            NumberMeaning(_unit(facts)),
            facts.first.get("no quantity", facts.first["text"]),
            texts - counts["quantity"],
        )
    n_filled = texts + counts["number"]
    if _NEARLY_ALL * n_filled < counts["duration"] < n_filled:
        cell = facts.first.get("no duration") or facts.first["number" if counts["number"] else "text"]
        return NumberMeaning(duration=CLOCK), cell, n_filled - counts["duration"]
    return None


def mixed_units(facts: Facts, name: str) -> str | None:
    """A sentence on why a column that is mostly numbers with units cannot be read as numbers, if it is such."""
    counts = facts.counts
    units = facts.kinds_of("unit ")
    if len(facts.words) <= FEW or 2 * counts["quantity"] <= counts["text"] + counts["number"]:
        return None
    if len(units) > _MOST_MIXED or all(len(unit) == 1 for unit in units) or _are_codes(facts):
        return None
    (usual, _), *others = units.most_common()
    example = quoted(facts.first[f"unit {usual}"].text)
    if _unit(facts) is None:
        other = facts.first[f"unit {others[-1][0]}"] if others else facts.first["number"]
        return (
            f"{other.place}, column {quoted(name)}: {quoted(other.text)} is not in the same unit as {example}. "
            "To have numbers, write the whole column in one unit."
        )
    other = facts.first.get("no quantity", facts.first["text"])
    return (
        f"{other.place}, column {quoted(name)}: {quoted(other.text)} is no quantity, as {example} is. "
        "To have numbers, leave such cells empty."
    )


def _unit(facts: Facts) -> str | None:
    """The one unit of the column's numbers. A few cells with a unit do not show that the bare ones have it too."""
    counts = facts.counts
    units = facts.kinds_of("unit ")
    unit = common_unit(units + facts.kinds_of("in "))
    if counts["quantity"] >= counts["number"]:
        return unit
    is_clear = unit or counts["fractional quantity"] or counts["quantity"] > (1 - _NEARLY_ALL) * counts["number"]
    return unit if is_clear and all(map(is_multiple, units)) and list(units) != ["m"] else None


def _are_codes(facts: Facts) -> bool:
    """Whether the endings name things, as in 4th, 9 AM, 12 Mill Road, 007A, or a few levels such as 3G and 1990s."""
    counts = facts.counts
    if counts["fractional quantity"]:
        return False
    if len(facts.words) == 1 and not counts["number"]:  # A stream's first 4WD may be followed by FWD.
        return True
    units = facts.kinds_of("unit ")
    if any(re.fullmatch(_NO_UNITS, unit) or re.fullmatch(_STREET, unit) for unit in units):
        return True
    if not all(re.fullmatch("[A-Z]|s", unit) for unit in units):
        return False
    return counts["padded quantity"] > 0 or len(facts.words) <= FEW or _are_seats(facts)


def _are_seats(facts: Facts) -> bool:
    """Whether 12B and 14K are places. Amounts pass through the hundreds to the next letter, and through M to B."""
    letters = facts.kinds_of("unit ")
    has_hundreds = facts.counts["quantity in the hundreds"] > 0
    if "B" in letters and "M" not in letters:  # But 512B alone is bytes.
        return len(letters) > 1 or facts.counts["number"] > 0 or not has_hundreds
    return len(letters) > 1 and not has_hundreds
