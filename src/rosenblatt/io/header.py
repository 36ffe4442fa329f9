"""Finding the header among a file's first rows, and columns by their names."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import counted, listed, option, quoted
from rosenblatt.io.blocks import Record, Source, is_blank
from rosenblatt.io.numbers import bare_number
from rosenblatt.io.options import Reading
from rosenblatt.io.subheaders import count_subheaders, with_subheader

MOST_COLUMNS = 100_000
ROWS_SEARCHED = 100
"""The header must be among this many first rows."""


class Fit(NamedTuple):
    """How well a header suits a file, to choose among separators or sheets. Greater is better, field by field."""

    has_rows: bool = False
    has_wanted_names: bool = False
    n_wanted_names: int = 0
    as_wide_as_the_table: bool = False
    several_columns: bool = False
    cleanly_cut: int = 0
    """0, or less for each sign that the cells still hold the true separator."""
    share_of_usual_length: float = 0.0

    @property
    def by_names(self) -> tuple[bool, bool, int]:
        """The part that does not depend on the rows' shape."""
        return self.has_rows, self.has_wanted_names, self.n_wanted_names


class Header(NamedTuple):
    """The row of a file that names its columns."""

    names: list[str]
    body: Sequence[Record]
    """The searched rows below it."""
    line: int
    title_rows: int
    fit: Fit
    below: Sequence[Record] = ()
    """The rows between it and the body, which are more of the header or which the user said to skip."""
    skipped: Sequence[Record] = ()
    """Those of the user's that would otherwise have been in the body."""

    @property
    def end(self) -> Record:
        """The last row above the body."""
        return self.below[-1] if self.below else (self.line, self.names)

    def describe(self, source: Source, *, numbered: bool) -> None:
        """Give the source its names and notes. Raises if there is no table, or if the header seems to be data."""
        label = source.label
        if not self.names:
            raise DataError(f"{label} is empty.")
        if len(self.names) > MOST_COLUMNS:
            raise DataError(f"{label} has {len(self.names):,} columns, and the limit is {MOST_COLUMNS:,}.")
        if not numbered and _looks_like_data(self):
            raise DataError(
                f"{label} seems to have no header: line {self.line} holds {listed(map(quoted, self.names), 4)}. "
                f"Pass {option('no_header', True)}, and name the columns by number, from 1."
            )
        source.notes = self._notes(label, numbered=numbered)
        if self.skipped:
            source.skipped = f"{zlib.crc32(ascii([cells for _, cells in self.skipped]).encode()):08x}"
        self._number_repeats(source)
        unnamed = (place for place, name in enumerate(self.names) if not name)
        source.empty = {at for at in unnamed if all(is_blank(row[at : at + 1]) for _, row in self.body)}

    def _notes(self, label: str, *, numbered: bool) -> list[str]:
        notes = []
        if self.title_rows:
            start = "table in" if numbered else "header of"
            notes.append(f"Passed over {counted(self.title_rows, 'row')} above the {start} {label}.")
        if self.below:
            place = "at the top" if numbered else "below the header"
            notes.append(f"Passed over {counted(len(self.below), 'row')} {place} of {label}.")
        return notes

    def _number_repeats(self, source: Source) -> None:
        """Name a second column a as a.1. It is set aside if it is a copy, as a join can make, name and cells alike."""
        source.names = list(self.names)
        taken = set(self.names)
        first_places = dict[str, int]()
        numbers = Counter[str]()
        copies = {}
        repeats = dict[str, list[str]]()
        for place, name in enumerate(self.names):
            first = first_places.setdefault(name, place)
            if not name or first == place:
                continue
            while source.names[place] in taken:
                numbers[name] += 1
                source.names[place] = f"{name}.{numbers[name]}"
            if all(row[first : first + 1] == row[place : place + 1] for _, row in self.body):
                copies[source.names[place]] = "it repeats an earlier column"
            else:
                repeats.setdefault(name, []).append(source.names[place])
        source.aside = copies
        source.repeats = repeats
        if repeats:
            numbered = listed(quoted(name) for names in repeats.values() for name in names)
            source.notes.append(f"Numbered the columns of {source.label} that repeat a name: {numbered}.")


def name_key(name: str) -> str:
    """What is left of a name when letter case, spacing and a comment's mark do not count."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split()).removeprefix("# ")


def split_names(texts: Sequence[str], names: Sequence[str] = ()) -> list[str]:
    """The names in some texts. Commas part them, unless a whole text is one of `names`."""
    keys = {name_key(name) for name in names} if texts else set()
    parts = (part for text in texts for part in ([text] if name_key(text) in keys else text.split(",")))
    return [part.strip() for part in parts if part.strip()]


def find_header(
    records: Sequence[Record], wanted: Sequence[str], reading: Reading, *, row_names: bool = False
) -> Header:
    """The header among a file's first rows. The rows to skip are the first ones, whether above it or below."""
    n_skipped = reading.skip_rows
    header = _best_row(records, wanted, numbered=reading.no_header, row_names=row_names)
    if n_skipped:
        later = _best_row(records[n_skipped:], wanted, numbered=reading.no_header, row_names=row_names)
        passed = [record for record in records[:n_skipped] if not is_blank(record[1])]
        if reading.no_header:
            return later._replace(below=passed, skipped=[record for record in passed if record in header.body])
        is_as_good = (later.fit.by_names, len({"", *later.names})) >= (header.fit.by_names, len({"", *header.names}))
        if is_as_good and not _looks_like_data(later):
            header = later._replace(title_rows=later.title_rows + len(passed))
    if reading.no_header:
        return header
    n_told = max(0, n_skipped - sum(line < header.line for line, _ in records))
    n_found = count_subheaders(header.body)
    below = header.body[: max(n_told, n_found)]
    names = with_subheader(header.names, below[0][1]) if below else header.names
    return header._replace(names=names, body=header.body[len(below) :], below=below, skipped=below[n_found:])


def _best_row(records: Sequence[Record], wanted: Sequence[str], *, numbered: bool, row_names: bool) -> Header:
    """The row that holds the most of the `wanted` names and is as wide as the table. `numbered` files have none.

    With `row_names`, it may lack a cell for a first column of distinct names, as R writes it.
    """
    rows = [record for record in records if not is_blank(record[1])]
    if not rows:
        return Header([], [], 0, 0, Fit())
    lengths = [_length(cells) for _, cells in rows]
    usual_length, n_usual = max(Counter(lengths).items(), key=lambda entry: (entry[1], entry[0]))
    miscut = _signs_of_another_separator(rows)
    shape = Fit(
        has_rows=True, several_columns=usual_length > 1, cleanly_cut=-miscut, share_of_usual_length=n_usual / len(rows)
    )
    if numbered:
        place = _count_titles(rows, usual_length)
        width = min(len(rows[place][1]), max(lengths[place:]))
        names = [str(number + 1) for number in range(width)]
        return Header(names, rows[place:], rows[place][0] - 1, place, shape)
    keys = {name_key(name) for name in (*wanted, *split_names(wanted)) if not (miscut and name.isdecimal())}
    if row_names and _lacks_a_cell_for_row_names(rows, usual_length):
        line, cells = rows[0]
        rows[0] = line, ["", *cells]
        lengths[0] = usual_length

    def fit_of(place: int) -> Fit:
        wide = lengths[place] >= usual_length
        n_wanted = _count_wanted(rows[place][1], keys)
        has_wanted = n_wanted > 0 and (lengths[place] > 1 or wide)
        return shape._replace(has_wanted_names=has_wanted, n_wanted_names=n_wanted, as_wide_as_the_table=wide)

    first = fit_of(0)
    is_perfect = first.as_wide_as_the_table and first.n_wanted_names == len(keys)
    place = 0 if is_perfect else max(range(len(rows)), key=fit_of)
    names = [cell.strip() for cell in rows[place][1]]
    return Header(names, rows[place + 1 :], rows[place][0], place, fit_of(place))


def _signs_of_another_separator(rows: Sequence[Record]) -> int:
    """From 0 to 2. Decimal commas also cut rows evenly, but then into cells that hold the true separator."""
    return sum(
        all(any(re.search(sign, cell) for cell in cells) for _, cells in rows[-5:])
        for sign in (r"[;\t]|^\d+ +-?\d+$", r"\t")
    )


def _count_titles(rows: Sequence[Record], usual_length: int) -> int:
    """How many first rows are comments, or lines of one cell above a wider table. 0 if all are."""
    for place, (_, cells) in enumerate(rows):
        is_comment = cells[0].strip() == "#" or cells[0].startswith("# ")
        if not is_comment and (len(cells) > 1 or usual_length <= 1):
            return place
    return 0


def _lacks_a_cell_for_row_names(rows: Sequence[Record], usual_length: int) -> bool:
    """Whether every row has one cell more than the first, and starts with a name of its own."""
    header = rows[0][1]
    if len(rows) < 3 or len(header) < 2 or not _length(header) == len(header) == usual_length - 1:
        return False
    row_names = {cells[0] for _, cells in rows[1:] if len(cells) == len(header) + 1 and cells[0].strip()}
    return len(row_names) == len(rows) - 1


def _count_wanted(cells: Sequence[str], keys: set[str]) -> int:
    """How many of the wanted names a row holds. Numbers alone do not count in what seems to be a row of data."""
    names = keys.intersection(map(name_key, cells)) if keys else set()
    if names and all(map(str.isdecimal, names)) and not _in_order(cells):
        return 0
    return len(names)


def _looks_like_data(header: Header) -> bool:
    """Whether the supposed names are mostly numbers, of a kind that would not name columns."""
    numbers = [name for name in header.names if re.fullmatch(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?", name)]
    if not numbers or _count_up_or_are_years(numbers):
        return False
    # Columns may be named by years or wavelengths, but then some other name must be unlike the cells below it.
    if header.fit.has_wanted_names and len(numbers) < _length(header.names):
        words = {place: name for place, name in enumerate(header.names) if name and name not in numbers}
        return all(any(cells[place : place + 1] == [word] for _, cells in header.body) for place, word in words.items())
    return 2 * len(numbers) >= _length(header.names)


def _count_up_or_are_years(numbers: list[str]) -> bool:
    counting = [str(count) for count in range(len(numbers) + 1)]
    years = sorted({name for name in numbers if re.fullmatch(r"(1[89]|20)\d\d", name)})
    return len(numbers) > 1 and numbers in (counting[:-1], counting[1:], years)


def _in_order(cells: Sequence[str]) -> bool:
    """Numbers that name columns, such as years, rise or fall. Those in a row of data seldom do."""
    numbers = [number for cell in cells if (number := bare_number(cell.strip())) is not None]
    return sorted(set(numbers)) in (numbers, numbers[::-1])


def _length(cells: Sequence[str]) -> int:
    """How many cells a row has, up to its last filled one."""
    return next((place + 1 for place in reversed(range(len(cells))) if cells[place].strip()), 0)


class NameIndex:
    """Finds a file's columns by name: as typed if that is there, or else in any letter case."""

    def __init__(self, names: Sequence[str], label: str) -> None:
        self._names = names
        self._label = label
        self._by_key: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._by_key.setdefault(name_key(name), []).append(place)

    def all(self, name: str) -> list[int]:
        """Every column of this name."""
        alike = self._by_key.get(name_key(name), [])
        if not alike:
            raise DataError(f"{self._label} has no column {quoted(name)}. {self._suggestion(name)}")
        return [place for place in alike if self._names[place] == name.strip()] or alike

    def one(self, name: str) -> int:
        places = self.all(name)
        if len(places) > 1:
            raise DataError(
                f"{self._label} repeats the column name {quoted(name)}, in columns "
                f"{listed(place + 1 for place in places)} of its header. Rename all but one."
            )
        return places[0]

    def columns(self) -> str:
        return f"The columns are {listed((quoted(name) for name in self._names if name), 20)}."

    def _suggestion(self, name: str) -> str:
        from difflib import get_close_matches

        nearest = get_close_matches(name_key(name), self._by_key, 1, 0.5)
        guess = f"Did you mean {quoted(self._names[self._by_key[nearest[0]][0]])}? " if nearest else ""
        if name.isdecimal() and "1" not in self._by_key:
            guess = f"If it has no header, pass {option('no_header', True)}, and the columns are numbered from 1. "
        return guess + self.columns()
