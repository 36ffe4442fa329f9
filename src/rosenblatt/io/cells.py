"""A column's type, and how cells are read by it. Files and frames share it."""

from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import option, quoted
from rosenblatt.io.arrow import as_numpy, as_text, from_numpy, lengths, matching, without
from rosenblatt.io.dates import ORDERS, USUAL_FIRST_YEAR, read_dates, read_dates_by, with_epoch_times_spelt
from rosenblatt.io.dtypes import is_period, period_numbers
from rosenblatt.io.durations import is_form, read_durations
from rosenblatt.io.facts import Cell, Place
from rosenblatt.io.numbers import Notation, ParsedNumbers, gaps, read_numbers
from rosenblatt.io.plain import is_dated, is_numeric, plainly_typed, trimmed, typed_numbers
from rosenblatt.io.quantities import has_unit, in_unit
from rosenblatt.io.zones import Times

Kind = Literal["number", "boolean", "date", "text"]
ARROW_TYPES = {"number": pa.float64(), "boolean": pa.bool_(), "date": pa.timestamp("us"), "text": pa.string()}
_NOUNS = {"number": "a number", "boolean": "true or false", "date": "a date"}
_UNKNOWN = Notation()


class Parsed(NamedTuple):
    """Typed cells. Those that are `broken` are null, and those that are `doubtful` can be read two ways."""

    cells: Any
    broken: Array | None = None
    doubtful: Array | None = None


class ColumnType(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """All that is needed to read a column's cells again as they were read for training."""

    kind: Kind
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for numbers that do not show it."""
    missing: tuple[str, ...] = ()
    date_format: Literal["mdy", "dmy"] | None = None
    """Whether the month or the day comes first, unless training had no such dates."""
    zones: tuple[str, ...] = ()
    """Those of the times in training, from the commonest down. `Times.on_the_clock` says what they do."""
    first_year: int = USUAL_FIRST_YEAR
    """A year of two digits falls in the hundred years from this one."""
    epoch: bool = False
    """Whether a number among the dates counts milliseconds from 1970, as in the JSON that pandas writes."""
    unit: str | None = None
    """The unit or currency of the numbers. "" is for plain numbers that were written with multiples, as 1.2K is."""
    duration: str | None = None
    """The form in which durations were written, such as "0h 0m". They are read as seconds."""
    counts_periods: bool = False
    """Whether yearly periods are counted from 1970, as other periods are when they are read as numbers."""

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
        if self.epoch:
            text = with_epoch_times_spelt(text)
        times = read_dates(text, self.date_format, self.first_year)
        if not times.cells.null_count:
            return times
        # The cells may show another order.
        others = read_dates_by(text, [order for order in ORDERS if order != self.date_format], self.first_year)
        return min(times, *others, key=lambda read: read.cells.null_count)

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
            column = period_numbers(column, years_too=self.counts_periods)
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
