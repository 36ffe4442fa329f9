"""How a column's type is chosen from its facts. Files and frames share the rules."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

import msgspec

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import option, quoted
from rosenblatt.io.arrow import strings
from rosenblatt.io.cells import ColumnType, two_ways
from rosenblatt.io.dates import ORDERS, USUAL_FIRST_YEAR, first_year_for
from rosenblatt.io.facts import FEW, Cell, Facts, Surveyor, sampled_words
from rosenblatt.io.measures import NumberMeaning, broken_measure, measure_of, mixed_units
from rosenblatt.io.numbers import OTHER_MARK, Notation

_NAMES_A_DATE = r"(?i)dat[eua]|day|dob|born|birth|fecha|dt\b|ymd|time"
"""With such a name, 20141013 is a date."""
_DATES_PER_OTHER_CELL = 19
"""A column holds dates if over 95% of its filled cells do."""


def infer_type(column: Any, name: str, *, as_text: bool = False, beside_points: bool = False) -> ColumnType:
    """The type of a frame's column, by the rules for a file's. It is `beside_points` if other columns hold floats."""
    if as_text or sampled_words(column):
        return ColumnType("text")
    facts = Surveyor(column, Notation(), (), "Row {}".format).facts
    facts.counts["beside points"] = beside_points
    return choose_type(facts, name)


def as_quantities(texts: Sequence[str]) -> Floats | None:
    """A target's distinct texts as numbers, if they all are such, with or without a unit, or all are durations."""
    column = strings(texts)
    facts = Surveyor(column, Notation(), (), str).facts
    try:
        return target_type(facts, "", ()).numbers(column, "")
    except DataError:
        return None


def choose_type(facts: Facts, name: str, missing: tuple[str, ...] = (), order: Any = None) -> ColumnType:
    """The type that a column's facts point to. Raises, naming the cell, if numbers or dates have a broken one."""
    counts = facts.counts
    texts = counts["text"]
    if texts and counts["boolean"] == texts and not counts["with fractions"] and facts.levels <= {0, 1}:
        return ColumnType("boolean", missing=missing)
    if _are_plainly_text(facts):
        return ColumnType("text", missing=missing)
    if measure := measure_of(facts):
        return _measured_type(facts, name, missing, measure)
    if dates := _as_dates(facts, name, missing, order):
        return dates
    _check_measure(facts, name, as_category=True)
    if (texts and not counts["number"]) or _are_codes(facts):
        return ColumnType("text", missing=missing)
    return number_type(facts, name, missing, as_category=True)


def _are_plainly_text(facts: Facts) -> bool:
    """Whether the cells are seasons such as 2003-04, lists such as 1,3, or nothing but words such as "refused"."""
    counts = facts.counts
    are_only_gaps = counts["unknown"] > 0 and not counts["number"] + counts["text"]
    return are_only_gaps or 2 * counts["season"] > max(counts["text"], 2) or are_lists(facts)


def _check_measure(facts: Facts, name: str, *, as_category: bool) -> None:
    """Raise if a few cells spoil a column of durations, or of numbers with a unit."""
    if broken := broken_measure(facts):
        measure, cell, count = broken
        raise _broken(ColumnType("number", duration=measure.duration), cell, count, name, as_category=as_category)


def _as_dates(facts: Facts, name: str, missing: tuple[str, ...], order: Any) -> ColumnType | None:
    """The column's type, if nearly all of it reads as dates."""
    counts = facts.counts
    n_filled = counts["number"] + counts["text"]
    if counts["declared epoch"] and not counts["text"]:
        return ColumnType("date", missing=missing, epoch=True)
    if 0 < counts["day number"] == n_filled and re.search(_NAMES_A_DATE, name):
        return ColumnType("date", missing=missing)
    order = order or next((declared for declared in ORDERS if counts[f"declared {declared}"]), None)
    hinted = counts["day first"] == counts["text"]
    best = max(ORDERS, key=lambda order: (counts[order], hinted and order == "dmy"))
    if counts[best] <= _DATES_PER_OTHER_CELL * (n_filled - counts[best]):
        return None
    chosen = _date_type(facts, name, missing, order or best, facts.first[best])
    has_order = order or counts["either order"] or counts["dmy"] != counts["mdy"]  # 2024-03-01 has none.
    return chosen if has_order else msgspec.structs.replace(chosen, date_format=None)


def _date_type(facts: Facts, name: str, missing: tuple[str, ...], order: Any, example: Cell) -> ColumnType:
    """The type of a column that nearly all reads as dates, such as the `example`."""
    first_year = first_year_for(facts.years, date.today().year) if facts.years else USUAL_FIRST_YEAR
    chosen = ColumnType("date", missing=missing, date_format=order, zones=facts.zones, first_year=first_year)
    n_others = facts.counts["number"] + facts.counts["text"] - facts.counts[order]
    if n_others <= 0:
        return chosen
    if re.match(r"\d+:\d", example.text):  # Times of day repeat, so they can serve as categories.
        return ColumnType("text", missing=missing)
    cell = facts.first.get(f"not {order}") or facts.first["number" if facts.counts["number"] else "text"]
    raise _broken(chosen, cell, n_others, name, as_category=True)


def number_type(facts: Facts, name: str, missing: tuple[str, ...], *, as_category: bool = False) -> ColumnType:
    """The type of a column of numbers. Raises, naming a cell, unless all are numbers in one notation, or empty."""
    chosen = ColumnType("number", _decimal_mark(facts), missing)
    if facts.counts["text"]:
        raise _broken(chosen, facts.first["text"], facts.counts["text"], name, as_category=as_category)
    _check_one_way(facts, name)
    units = {sort.removeprefix("in "): cell for sort, cell in facts.first.items() if sort.startswith("in ")}
    if len(units.keys() - {""}) > 1 or {"", "%"} <= units.keys():
        rare, *_, usual = sorted(units, key=lambda unit: facts.counts[f"in {unit}"])
        raise DataError(
            f"{units[rare].place}, column {quoted(name)}: {quoted(units[rare].text)} is not in the same unit as "
            f"{quoted(units[usual].text)} ({units[usual].place}). Write the whole column in one unit."
        )
    return msgspec.structs.replace(chosen, unit=max(units, default="") or None)


def target_type(facts: Facts, name: str, missing: tuple[str, ...]) -> ColumnType:
    """The type of a quantity to predict. What could be a time of day or a code is here a duration or a number."""
    if measure := measure_of(facts, is_quantity=True):
        return _measured_type(facts, name, missing, measure)
    _check_measure(facts, name, as_category=False)
    if facts.counts["text"] > facts.counts["number"]:
        cell = facts.first["text"]
        raise DataError(
            mixed_units(facts, name)
            or f"{cell.place}, column {quoted(name)}: {quoted(cell.text)} is not a number, and a linear model "
            f"predicts numbers. To predict classes, pass {option('model', 'logistic')}."
        )
    return number_type(facts, name, missing)


def _measured_type(facts: Facts, name: str, missing: tuple[str, ...], measure: NumberMeaning) -> ColumnType:
    if measure.duration:
        return ColumnType("number", missing=missing, duration=measure.duration)
    _check_one_way(facts, name)
    return ColumnType("number", _decimal_mark(facts), missing, unit=measure.unit)


def _decimal_mark(facts: Facts) -> Any:
    marks = [sort[-1] for sort in facts.counts if sort in ("read with .", "read with ,")]
    return max(marks, key=lambda mark: facts.counts[f"shows {mark}"] > 0, default=None)


def _check_one_way(facts: Facts, name: str) -> None:
    """Raise if nothing settles a number such as 1,234."""
    ambiguous = facts.first.get("doubtful")
    if not ambiguous and _decimal_mark(facts) != ".":
        ambiguous = facts.first.get("doubtful, read with a point")
    if ambiguous:
        raise DataError(two_ways(ambiguous, name))


def are_lists(facts: Facts) -> bool:
    """Whether cells such as 1,3 list ticked boxes. They do if some have more items, or the table's mark is a point."""
    counts = facts.counts
    if counts["no list"] or counts["list"] < 2 or counts["shows ."]:
        return False
    return counts["beside points"] > 0 or counts["with digits"] > 1


def are_prefixed_codes(facts: Facts) -> bool:
    """Whether whole numbers have a rare cell such as W1 among them, as the bibs of a race may, and no other text."""
    counts = facts.counts
    is_rare = counts["text"] < max(2, counts["number"] / 200)
    are_whole = counts["number"] > 0 and not counts["with fractions"]
    return 0 < counts["prefixed"] == counts["text"] and is_rare and are_whole and not counts["padded"]


def _are_codes(facts: Facts) -> bool:
    """Whether a column that has numbers in it names things, and does not measure them."""
    counts = facts.counts
    whole = not counts["with fractions"]
    numbers = counts["number"]
    texts = counts["text"] - counts["fault"]
    if (whole and _are_padded_or_long(facts)) or _are_levels(facts, texts) or are_prefixed_codes(facts):
        return True
    if texts > numbers:  # But numbers that are mostly "on request" are still numbers.
        return len(facts.words) > 2 or numbers <= FEW
    if counts["lettered"] >= max(2 if whole else 5, numbers / 200):  # Tickets, such as 113803 and PC 17599.
        return True
    return whole and counts["with digits"] >= max(2, numbers / 20)


def _are_padded_or_long(facts: Facts) -> bool:
    """Whether whole numbers have leading zeros, as postcodes do, or more digits than a float holds."""
    counts = facts.counts
    if counts["padded"] and len(facts.widths) == 1:
        return True
    return counts["padded"] > max(1, counts["number"] / 50) or 2 * counts["long"] > counts["number"]


def _are_levels(facts: Facts, n_texts: int) -> bool:
    """Whether a few numbers and some text are the levels of a scale, such as 0, 1, 2 and 3+."""
    if not n_texts or len(facts.levels) > FEW:
        return False
    counts = facts.counts
    repeated = n_texts > max(1, counts["number"] / 100) and counts["number"] >= 2 * len(facts.levels)
    return repeated or (not counts["with fractions"] and counts["bound"] == n_texts)


def _broken(chosen: ColumnType, cell: Cell, count: int, name: str, *, as_category: bool) -> DataError:
    others = f", nor are {count - 1:,} more of its cells" if count > 1 else ""
    stray_mark = chosen.decimal and re.fullmatch(rf"[-+\d., ]*[{OTHER_MARK[chosen.decimal]}][\d.,]*", cell.text)
    mark = f", where the decimal mark is {chosen.decimal!r}" if stray_mark else ""
    advice = f", and if the column holds codes, pass {option('categorical', [name])}" if as_category else ""
    if count == 1 and re.search(r", (line|row) 2$", cell.place):
        advice += f". If that row is more of the header, pass {option('skip_rows', 1)}"
    return DataError(
        f"{cell.place}, column {quoted(name)}: {chosen.fault(cell)}{mark}{others}. Mend it. If it stands for an "
        f"empty cell, {'pass' if ',' in cell.place else 'read the table with'} "
        f"{option('missing', [cell.text[:60]])}{advice}."
    )
