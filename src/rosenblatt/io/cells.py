"""A column's type: how it is chosen from the cells, and how cells are read by it. Files and frames share both."""

import re
from datetime import date
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import option, quoted
from rosenblatt.io.arrow import as_numpy, as_text, from_numpy, lengths, matching, without
from rosenblatt.io.dates import ORDERS, USUAL_FIRST_YEAR, first_year_for, read_dates
from rosenblatt.io.dtypes import is_period, period_numbers
from rosenblatt.io.durations import is_form, read_durations
from rosenblatt.io.facts import FEW, Cell, Facts, Place, Surveyor, sampled_words
from rosenblatt.io.measures import Measure, broken_measure, measure_of, mixed_units
from rosenblatt.io.numbers import OTHER_MARK, Notation, ParsedNumbers, gaps, read_numbers
from rosenblatt.io.plain import is_dated, is_numeric, plainly_typed, trimmed, typed_numbers
from rosenblatt.io.quantities import has_unit, in_unit
from rosenblatt.io.zones import Times

Kind = Literal["number", "boolean", "date", "text"]
ARROW_TYPES = {"number": pa.float64(), "boolean": pa.bool_(), "date": pa.timestamp("us"), "text": pa.string()}
_NOUNS = {"number": "a number", "boolean": "true or false", "date": "a date"}
_UNKNOWN = Notation()
_NAMES_A_DATE = r"(?i)dat[eua]|day|dob|born|birth|fecha|dt\b|ymd|time"
"""With such a name, 20141013 is a date."""
_DATES_PER_OTHER_CELL = 19
"""A column holds dates if over 95% of its filled cells do."""


class Parsed(NamedTuple):
    """Typed cells. Those that are `broken` are null, and those that are `doubtful` can be read two ways."""

    cells: Any
    broken: Array | None = None
    doubtful: Array | None = None


class ColumnType(msgspec.Struct, frozen=True, omit_defaults=True):
    """All that is needed to read a column's cells again as they were read for training."""

    kind: Kind
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for numbers that do not show it."""
    missing: tuple[str, ...] = ()
    date_format: Literal["mdy", "dmy"] | None = None
    """Whether the month or the day comes first."""
    zones: tuple[str, ...] = ()
    """Those of the times in training, from the commonest down. `Times.on_the_clock` says what they do."""
    first_year: int = USUAL_FIRST_YEAR
    """A year of two digits falls in the hundred years from this one."""
    unit: str | None = None
    """The unit or currency of the numbers. "" is for plain numbers that were written with multiples, as 1.2K is."""
    duration: str | None = None
    """The form in which durations were written, such as "0h 0m". They are read as seconds."""

    def __post_init__(self) -> None:
        if self.duration is not None and not is_form(self.duration):
            raise ValueError(f"{quoted(self.duration)} is no form of duration")

    @property
    def stored_as(self) -> Any:
        """The Arrow type of `stored`."""
        if len(self.zones) > 1:
            return pa.string()
        return pa.timestamp("us", self.zones[0]) if self.zones else ARROW_TYPES[self.kind]

    def stored(self, column: Any, notation: Notation = _UNKNOWN) -> Any:
        """Typed cells for a table to hold. Times keep their zones, and only text can hold several of those."""
        if not self.zones:
            return self.parse(column, notation).cells
        times = self.times(column)
        if len(self.zones) == 1:
            return times.in_zone(self.zones[0])
        return without(trimmed(column), as_numpy(times.cells.is_null()))

    def times(self, column: Any) -> Times:
        """A column of dates, with a null for each cell that is none."""
        column = plainly_typed(column)
        if is_dated(column.type):
            return Times.of(column)
        return self._times_of_text(trimmed(column, self.missing))

    def _times_of_text(self, text: pa.Array) -> Times:
        times = read_dates(text, self.date_format or "mdy", self.first_year)
        if not times.cells.null_count:
            return times
        # The cells may show the other order.
        other = read_dates(text, "mdy" if self.date_format == "dmy" else "dmy", self.first_year)
        return other if other.cells.null_count < times.cells.null_count else times

    def read(self, column: Any, name: str, notation: Notation = _UNKNOWN, place: Place = "Row {}".format) -> Any:
        """An Arrow column of any type as one of `ARROW_TYPES`, with a null for each empty cell."""
        cells, broken, doubtful = self.parse(column, notation)
        if cell := first_cell(column, doubtful, place):
            raise DataError(two_ways(cell, name))
        self.check_unit(column, broken, name, place)
        if cell := first_cell(column, broken, place):
            raise DataError(f"{cell.place}, column {quoted(name)}: {self.fault(cell)}. Mend it, or leave it empty.")
        return cells

    def check_unit(self, column: Any, broken: Array | None, name: str, place: Place) -> None:
        """Raise if a `broken` cell is a number in another unit. That is no slip, and other cells may hide the same."""
        if self.unit is None or broken is None or not broken.any():
            return
        if cell := first_cell(column, broken & has_unit(trimmed(column)), place):
            learned = f"in {quoted(self.unit)}" if self.unit else "as plain numbers"
            raise DataError(
                f"{cell.place}, column {quoted(name)}: {quoted(cell.text)} is in another unit. "
                f"The model learned this column {learned}, so write it in that way."
            )

    def numbers(self, column: Any, name: str) -> Floats:
        """The cells as floats, with NaN for an empty cell. A date counts microseconds from 1970, on the clock."""
        if self.kind == "number" and is_numeric(column.type):
            values = typed_numbers(column, self.missing)
            if not np.isinf(values).any():
                return values
        cells = self.read(column, name)
        return typed_numbers(cells.view(pa.int64()) if self.kind == "date" else cells, ())

    def fault(self, cell: Cell) -> str:
        return f"{quoted(cell.text)} is not {'a duration' if self.duration else _NOUNS[self.kind]}"

    def parse(self, column: Any, notation: Notation = _UNKNOWN) -> Parsed:
        """As `read`, but it raises nothing. What the cells or their file show beats what is remembered."""
        if self.kind == "text":
            text = trimmed(column, self.missing)
            return Parsed(without(text, lengths(text) == 0))
        if self.kind == "number" and is_period(column.type):
            column = period_numbers(column)
        column = plainly_typed(column)
        if self.kind == "number":
            return self._parse_numbers(column, notation)
        return self._parse_dates(column) if self.kind == "date" else self._parse_booleans(column)

    def _parse_numbers(self, column: pa.Array, notation: Notation) -> Parsed:
        if is_numeric(column.type) or pa.types.is_boolean(column.type):
            values = typed_numbers(column, self.missing)
            finite = np.isfinite(values)
            if finite.all():
                return Parsed(from_numpy(values))
            return Parsed(from_numpy(values, ~finite), np.isinf(values))
        text = trimmed(column, self.missing)
        notation = notation._replace(mark=notation.mark or self.decimal)
        if self.duration:
            numbers = ParsedNumbers(read_durations(text))
        elif self.unit is None:
            numbers = read_numbers(text, notation)
        else:
            numbers, blank = in_unit(text, self.unit, notation)
            text = as_text(without(text, blank))
        cells = from_numpy(numbers.values, np.isnan(numbers.values))
        return Parsed(cells, _unreadable(text, cells), numbers.doubtful)

    def _parse_dates(self, column: pa.Array) -> Parsed:
        if is_dated(column.type):
            return Parsed(Times.of(column).on_the_clock(self.zones))
        text = trimmed(column, self.missing)
        cells = self._times_of_text(text).on_the_clock(self.zones)
        return Parsed(cells, _unreadable(text, cells))

    def _parse_booleans(self, column: pa.Array) -> Parsed:
        if pa.types.is_boolean(column.type):
            return Parsed(column)
        text = trimmed(column, self.missing)
        true = matching(text, r"(?i)^(true|1(\.0*)?)$")
        false = matching(text, r"(?i)^(false|0(\.0*)?)$")
        cells = from_numpy(true, ~true & ~false)
        return Parsed(cells, _unreadable(text, cells))


def _unreadable(text: pa.Array, cells: pa.Array) -> Array | None:
    """Which cells gave a null although their text stands for no empty cell."""
    if not cells.null_count:
        return None
    nulls = as_numpy(cells.is_null())
    return nulls & ~gaps(text, nulls)


def infer_type(column: Any, name: str, *, as_text: bool = False, beside_points: bool = False) -> ColumnType:
    """The type of a frame's column, by the rules for a file's. It is `beside_points` if other columns hold floats."""
    if as_text or sampled_words(column):
        return ColumnType("text")
    facts = Surveyor(column, _UNKNOWN, (), "Row {}".format).facts
    facts.counts["beside points"] = beside_points
    return choose_type(facts, name)


def choose_type(facts: Facts, name: str, missing: tuple[str, ...] = (), order: Any = None) -> ColumnType:
    """The type that a column's facts point to. Raises, naming the cell, if numbers or dates have a broken one."""
    counts = facts.counts
    numbers = counts["number"]
    texts = counts["text"]
    if texts and counts["boolean"] == texts and not counts["with fractions"] and facts.levels <= {0, 1}:
        return ColumnType("boolean", missing=missing)
    if (counts["unknown"] and not numbers + texts) or 2 * counts["season"] > max(texts, 2) or are_lists(facts):
        return ColumnType("text", missing=missing)
    if counts["day number"] == numbers > 0 and not texts and re.search(_NAMES_A_DATE, name):
        return ColumnType("date", missing=missing)
    if measure := measure_of(facts):
        return _measured_type(facts, name, missing, measure)
    order = order or next((declared for declared in ORDERS if counts[f"declared {declared}"]), None)
    hinted = counts["day first"] == texts
    best = max(ORDERS, key=lambda order: (counts[order], hinted and order == "dmy"))
    if counts[best] > _DATES_PER_OTHER_CELL * (numbers + texts - counts[best]):
        return _date_type(facts, name, missing, order or best, facts.first[best])
    if broken := broken_measure(facts):
        measure, cell, count = broken
        raise _broken(ColumnType("number", duration=measure.duration), cell, count, name, as_category=True)
    if (texts and not numbers) or _are_codes(facts):
        return ColumnType("text", missing=missing)
    return number_type(facts, name, missing, as_category=True)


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
    if broken := broken_measure(facts):
        measure, cell, count = broken
        raise _broken(ColumnType("number", duration=measure.duration), cell, count, name, as_category=False)
    if facts.counts["text"] > facts.counts["number"]:
        cell = facts.first["text"]
        raise DataError(
            mixed_units(facts, name)
            or f"{cell.place}, column {quoted(name)}: {quoted(cell.text)} is not a number, and a linear model "
            f"predicts numbers. To predict classes, pass {option('model', 'logistic')}."
        )
    return number_type(facts, name, missing)


def _measured_type(facts: Facts, name: str, missing: tuple[str, ...], measure: Measure) -> ColumnType:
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


def two_ways(cell: Cell, name: str) -> str:
    """The message for a number such as 1,234, whose mark may set off decimals or thousands."""
    return (
        f"{cell.place}, column {quoted(name)}: {quoted(cell.text)} is ambiguous: it can be read two ways, with "
        f"decimals or with thousands. Name the decimal mark, with {option('decimal', '.')} or {option('decimal', ',')}"
    )


def first_cell(column: Any, among: Array | None, place: Place) -> Cell | None:
    """The first cell that the mask `among` selects, if there is one."""
    if among is None or not among.any():
        return None
    row = int(among.argmax())
    return Cell(place(row), as_text(column[row : row + 1])[0].as_py().strip())
