"""What a column holds, noted a piece at a time and then merged."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.io.arrow import as_numpy, as_text, bytes_of, distinct, from_numpy, lengths, matching, some_cells
from rosenblatt.io.dates import ORDERS, are_day_numbers, are_seasons, lack_a_century, may_be_dates, read_dates_by
from rosenblatt.io.durations import form_of, may_be_durations, read_durations
from rosenblatt.io.numbers import (
    GAP,
    LIST,
    UNKNOWN,
    Notation,
    bare_number,
    gaps,
    holds,
    looks_like_a_number,
    read_numbers,
)
from rosenblatt.io.plain import is_dated, is_numeric, plainly_typed, trimmed, typed_numbers
from rosenblatt.io.quantities import may_be_quantities, read_quantities
from rosenblatt.io.shapes import is_digit
from rosenblatt.io.zones import check_zone, zone_of

FEW = 20
"""As many distinct values as a scale or a list of levels is taken to have."""

SPREADSHEET_ERROR = r"#(N/A|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!|NAME\?)"
_SAMPLE = 64
"""This many cells are looked at one by one, in Python."""
_SHAPES = {
    "boolean": r"(?i)^(true|false)$",
    "fault": rf"(?i)^({SPREADSHEET_ERROR}|[-+]?inf(inity)?)$",
    "bound": r"(?i)^([<>≤≥]=? ?\d+|\d+ ?(\+|(or |and )?(more|over|plus|less))|others?)$",
    "lettered": r"\pL.*\d|^\d+[A-Z]$",
    "prefixed": r"^([A-HJ-NP-Z]|[A-Z]{2,3})-?\d+$",  # O and I may be slips for 0 and 1.
    "with digits": r"\d",
}
_NO_VALUE = re.compile(f"(?i){GAP.removeprefix('(?i)')}|{UNKNOWN.removeprefix('(?i)')}")
_DIGIT_OR_BOOLEAN = re.compile(rf"{_SHAPES['boolean']}|\d")


Place = Callable[[int], str]
"""Names a row, for a message."""
_Note = Callable[[str, Array], int]
"""Counts the cells of a sort, from a mask over the distinct words."""


class Cell(NamedTuple):
    """An example, for a message."""

    place: str
    text: str


@dataclass
class Facts:
    """How many cells of each sort a column has, in `counts`, and the `first` of each.

    The main sorts are "number", "text" (neither a number nor a gap), "missing" (named by the user) and "unknown" (a
    gap in words). Text may also be of a sort in `_SHAPES`, a date in the order "mdy" or "dmy", a time in a "zone ...",
    a "season", a "duration" of a "form ...", or a "quantity" of a "unit ...". Numbers may be "with fractions", "padded"
    with zeros, too "long" for a float, "doubtful" as 1,234 is, or "in ..." a currency. A cell with a comma is a "list"
    or "no list". What the table says of a whole column counts once: "declared ..." and "beside points".
    """

    counts: Counter[str] = field(default_factory=Counter)
    first: dict[str, Cell] = field(default_factory=dict)
    levels: set[float] = field(default_factory=set)
    """Some of the distinct numbers: more than `FEW` of them, if there are as many."""
    words: set[str] = field(default_factory=set)
    """The same for the text."""
    widths: set[int] = field(default_factory=set)
    """The least and the greatest length of the whole numbers."""
    years: set[int] = field(default_factory=set)
    """The last two digits of the dates' years, where some are written with no more."""

    def add(self, later: "Facts") -> None:
        """Take in the facts of rows further on."""
        self.counts.update(later.counts)
        self.first |= {sort: cell for sort, cell in later.first.items() if sort not in self.first}
        if len(self.levels) <= FEW:
            self.levels |= later.levels
        if len(self.words) <= FEW:
            self.words |= later.words
        self.widths |= later.widths
        self.years |= later.years

    @property
    def is_empty(self) -> bool:
        return not (self.counts["number"] or self.counts["text"] or self.counts["unknown"])

    def kinds_of(self, prefix: str) -> Counter[str]:
        """The counts of the sorts that start so, by the rest of their names."""
        return Counter({sort.removeprefix(prefix): n for sort, n in self.counts.items() if sort.startswith(prefix)})

    @property
    def zones(self) -> tuple[str, ...]:
        """Those of the times, from the commonest down."""
        sorts = sorted(sort for sort in self.counts if sort.startswith("zone "))
        return tuple(sort.removeprefix("zone ") for sort in sorted(sorts, key=lambda sort: -self.counts[sort]))


def sampled_words(column: Any) -> set[str]:
    """Some words, if a sample shows that the column is text, which spares the rest a close look. Otherwise none."""
    is_text = column.type in (pa.string(), pa.large_string())
    if not is_text or all(bare_number(cell or "") is not None for cell in column[:4].to_pylist()):
        return set()
    drawn = some_cells(column, 8 * _SAMPLE)
    filled = np.flatnonzero(as_numpy(pc.binary_length(drawn)))
    some = map(str.strip, drawn.take(from_numpy(filled[sampled_rows(len(filled), _SAMPLE)])).to_pylist())
    cells = Counter(filterfalse(re.compile(GAP).match, some))
    words = list(filterfalse(looks_like_a_number, filterfalse(_NO_VALUE.match, cells)))
    mostly = len(words) > FEW and 2 * sum(map(cells.__getitem__, words)) > cells.total()
    if not (mostly or 0 < len(words) == len(cells)):
        return set()
    return set() if _may_be_values(words) else set(words)


def facts_of_words(codes: Array, values: pa.Array, place: Place) -> Facts | None:
    """A text column's facts from its distinct `values`, if those are few and each is plainly a word or a gap."""
    if len(values) > _SAMPLE:
        return None
    cells = values.to_pylist()
    words = set(filterfalse(_NO_VALUE.match, (cell.strip() for cell in cells if cell)))
    suspects = filter(_DIGIT_OR_BOOLEAN.search, words)
    if not words or any(looks_like_a_number(word) or _may_be_values([word]) for word in suspects):
        return None
    is_filled = np.array(list(map(bool, cells))).take(codes)
    row = int(is_filled.argmax())
    first = Cell(place(row), cells[codes[row]].strip())
    return Facts(Counter(text=int(np.count_nonzero(is_filled))), {"text": first}, words=words)


def _may_be_values(words: list[str]) -> bool:
    if re.match(_SHAPES["boolean"], words[0]):
        return True
    return may_be_dates(words) or may_be_quantities(words) or may_be_durations(words)


class Surveyor:
    """Notes the facts of one piece of a column. `cells` are then its numbers if it seems to hold such, or its text."""

    def __init__(self, column: Any, notation: Notation, missing: tuple[str, ...], place: Place) -> None:
        self.facts = Facts()
        self._place = place
        self._notation = notation
        if pa.types.is_duration(column.type):
            self.facts.counts["declared duration"] = 1
        column = plainly_typed(column)
        self._column = column
        self.cells = column
        if is_numeric(column.type) and self._note_typed_numbers(missing):
            return
        if zone := getattr(column.type, "tz", None):
            check_zone(zone)
            self._note(f"zone {zone}", as_numpy(column.is_valid()))
        if is_dated(column.type):
            for sort in ("text", *ORDERS):
                self._note(sort, as_numpy(column.is_valid()))
        elif pa.types.is_boolean(column.type):
            for sort in ("text", "boolean"):
                self._note(sort, as_numpy(column.is_valid()))
        else:
            self._note_untyped(missing)

    def _note_untyped(self, missing: tuple[str, ...]) -> None:
        if missing:
            self.cells = trimmed(self._column, missing)
            self._note("missing", lengths(self.cells) != lengths(trimmed(self._column)))
        words = sampled_words(self.cells) if len(self.cells) >= 4 * _SAMPLE else set()
        if words:
            self.facts.words = words
            self._note("text", lengths(as_text(self.cells)) > 0)
        else:
            self.cells = trimmed(self.cells)
            self._note_text()

    def _note(self, sort: str, mask: Array, rows: Array | None = None) -> int:
        """Count the cells that the `mask` selects, among all of them or among some `rows`."""
        if count := int(np.count_nonzero(mask)):
            row = int(mask.argmax() if rows is None else rows[mask.argmax()])
            self.facts.counts[sort] = count
            self.facts.first[sort] = Cell(self._place(row), str(self._column[row]).strip())
        return count

    def _note_typed_numbers(self, missing: tuple[str, ...]) -> bool:
        """False if one is infinite, or has more digits than a float holds. They are then looked at as text."""
        values = typed_numbers(self._column, missing)
        if (np.abs(values) >= (2**53 if pa.types.is_integer(self._column.type) else np.inf)).any():
            return False
        numbers = ~np.isnan(values)
        self._note("number", numbers)
        if missing:
            self._note("missing", ~numbers & ~np.isnan(typed_numbers(self._column, ())))
        self._note_fractions(values, numbers)
        self.cells = from_numpy(values, ~numbers)
        return True

    def _note_fractions(self, values: Floats, numbers: Array) -> bool:
        """Note some of the distinct numbers, and whether any has a fraction. It returns the latter."""
        some = values if numbers.all() else values[numbers]
        some = some[sampled_rows(len(some), _SAMPLE)]
        self.facts.levels = set(some.tolist())
        self.facts.counts["with fractions"] = any((np.floor(each) < each).any() for each in (some, values))
        return bool(self.facts.counts["with fractions"])

    def _note_text(self) -> None:
        text = self.cells
        facts = self.facts
        values, mark, shown, doubtful, units = read_numbers(text, self._notation)
        numbers = ~np.isnan(values)
        if self._note("number", numbers):
            facts.counts.update({f"read with {mark}": 1, f"shows {mark}": shown})
            if doubtful is not None:
                self._note("doubtful" if mark else "doubtful, read with a point", doubtful)
            bare = numbers & (values != 0)  # Zero is the same in any unit.
            for unit, has_unit in units.items():
                self._note(f"in {unit}", has_unit & bare)
                bare &= ~has_unit
            self._note("in ", bare)
            if not self._note_fractions(values, numbers):
                self._note_codes(values, numbers)
            if (mark == "," or not numbers.all()) and not units and holds(text, ","):
                self._note_lists()
        rows = np.empty(0, np.intp) if numbers.all() else self._rows_of_words(~numbers)
        if len(rows):
            self._note_words(text.take(from_numpy(rows)), rows)
        elif facts.counts["number"] and not facts.counts["padded"] and not facts.counts["long"]:
            self.cells = from_numpy(values, ~numbers)

    def _rows_of_words(self, others: Array) -> Array:
        """Of the cells that are no numbers, those that are no gaps either. The gaps in words are noted."""
        is_gap = gaps(self.cells, others)
        rows = np.flatnonzero(is_gap & (lengths(self.cells) > 2))
        if len(rows):
            texts, places = distinct(self.cells.take(from_numpy(rows)))
            self._note("unknown", ~matching(texts, GAP).take(places), rows)
        return np.flatnonzero(others & ~is_gap)

    def _note_lists(self) -> None:
        """A few cells nearly always show that commas part no lists, which spares the rest a look."""
        for cells in (self.cells[:_SAMPLE], self.cells):
            is_list = matching(cells, LIST)
            if (matching(cells, ",") & ~is_list).any():
                self.facts.counts["no list"] = 1
                return
        self._note("list", is_list)

    def _note_codes(self, values: Floats, numbers: Array) -> None:
        """Note the signs that whole numbers are no quantities: leading zeros, or more digits than a float holds."""
        content, ends = bytes_of(self.cells)
        starts = ends[:-1][numbers]
        widths = np.diff(ends)[numbers]
        self.facts.widths = {int(widths.min()), int(widths.max())}
        zeros = starts[(content.take(starts) == ord("0")) & (widths > 1)]
        self.facts.counts["padded"] = int(np.count_nonzero(is_digit(content.take(zeros + 1))))
        if self.facts.widths in ({len("20141013")}, {len("201410")}) and are_day_numbers(values[numbers]):
            self._note("day number", numbers)
        if widths.max() > 15:
            self._note("long", (np.abs(values) >= 2**53) & matching(self.cells, r"^-?\d+$"))

    def _note_words(self, words: pa.Array, rows: Array) -> None:
        """Note the sorts of the cells in these `rows`, which are neither numbers nor gaps."""
        texts, places = distinct(words)

        def note(sort: str, mask: Array) -> int:
            return self._note(sort, mask.take(places), rows)

        note("text", np.ones(len(texts), bool))
        self.facts.words = set(texts[: FEW + 1].to_pylist())
        sample = words[:_SAMPLE].to_pylist()
        if may_be_durations(sample):
            self._note_durations(texts, note)
        if may_be_dates(sample) and self._note_dates(texts, note):
            return
        if may_be_quantities(sample):
            self._note_quantities(texts, note)
        for sort, pattern in _SHAPES.items():
            note(sort, matching(texts, pattern))

    def _note_dates(self, texts: pa.Array, note: _Note) -> bool:
        """Returns whether all are dates."""
        readings = read_dates_by(texts, ORDERS)
        best = min(readings, key=lambda reading: reading.cells.null_count)
        if best.offsets is not None:
            for offset in np.unique(best.offsets[~np.isnan(best.offsets)]).tolist():
                note(f"zone {zone_of(offset)}", best.offsets == offset)
        times = [reading.cells for reading in readings]
        for order, dates in zip(ORDERS, times, strict=True):
            note(order, as_numpy(dates.is_valid()))
            note(f"not {order}", as_numpy(dates.is_null()))
        if note("either order", as_numpy(pc.not_equal(*times))):
            note("day first", matching(texts, r"^(\d+\.|0?1\D)"))
        if lengths(texts).min() == len("2003-04"):
            note("season", are_seasons(texts))
        if note("no century", lack_a_century(texts) & as_numpy(best.cells.is_valid())):
            self.facts.years = {year % 100 for year in pc.year(best.cells.drop_null()).unique().to_pylist()}
        return not best.cells.null_count

    def _note_durations(self, texts: pa.Array, note: _Note) -> None:
        is_duration = ~np.isnan(read_durations(texts))
        note("no duration", ~is_duration)
        if note("duration", is_duration):
            self.facts.counts[f"form {form_of(texts.filter(from_numpy(is_duration)))}"] = 1

    def _note_quantities(self, texts: pa.Array, note: _Note) -> None:
        numbers, units, blank = read_quantities(texts, self._notation)
        is_quantity = np.zeros(len(texts), bool)
        for unit, has_unit in units.items():
            if (has_unit & ~blank).any():
                note(f"unit {unit}", has_unit)
                is_quantity |= has_unit
        note("no quantity", ~is_quantity)
        note("quantity", is_quantity)
        note("fractional quantity", is_quantity & (numbers.values % 1 > 0))
        note("quantity in the hundreds", is_quantity & (numbers.values >= 100))
        note("padded quantity", is_quantity & matching(texts, r"^0\d"))
        self.facts.counts.update({f"read with {numbers.mark}": 1, f"shows {numbers.mark}": numbers.shown})
        if numbers.doubtful is not None:
            note("doubtful" if numbers.mark else "doubtful, read with a point", numbers.doubtful & is_quantity)
