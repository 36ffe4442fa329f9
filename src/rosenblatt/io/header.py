"""Finding the header among a file's first rows, and columns by their names."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import counted, listed, option, quoted
from rosenblatt.io.blocks import Record, Source, is_blank
from rosenblatt.io.numbers import bare_number

MOST_COLUMNS = 100_000
ROWS_SEARCHED = 100


class Header(NamedTuple):
    """`fit` says how well it suits the named columns, to choose among separators or sheets."""

    names: list[str]
    body: Sequence[Record]
    """The searched rows below it."""
    line: int
    title_rows: int
    fit: tuple[float, ...]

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
        above = f"{counted(self.title_rows, 'row')} above the {'table in' if numbered else 'header of'}"
        source.notes = [f"Passed over {above} {label}."] * bool(self.title_rows)
        source.names = list(self.names)
        first = dict[str, int]()
        copies = Counter[str]()
        for place, name in enumerate(self.names):  # A join can repeat a column, name and cells alike.
            own = first.setdefault(name, place)
            if name and own < place and all(row[own : own + 1] == row[place : place + 1] for _, row in self.body):
                copies[name] += 1
                source.names[place] = f"{name}.{copies[name]}"
        unnamed = (place for place, name in enumerate(self.names) if not name)
        source.empty = {at for at in unnamed if all(is_blank(row[at : at + 1]) for _, row in self.body)}
        source.aside = dict.fromkeys(sorted({*source.names} - {*self.names}), "it repeats an earlier column")


def name_key(name: str) -> str:
    """What is left of a name when letter case, spacing and a comment's mark do not count."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split()).removeprefix("# ")


def split_names(given: Sequence[str], names: Sequence[str] = ()) -> list[str]:
    """Commas part names, unless the whole is one of `names`."""
    keys = {name_key(name) for name in names} if given else set()
    parts = (part for text in given for part in ([text] if name_key(text) in keys else text.split(",")))
    return [part.strip() for part in parts if part.strip()]


def find_header(records: Sequence[Record], wanted: Sequence[str], *, numbered: bool, row_names: bool = False) -> Header:
    """The row that holds the most of the `wanted` names and is as wide as the table. `numbered` files have none.

    With `row_names`, it may lack a cell for a first column of distinct names, as R writes it.
    """
    rows = [record for record in records if not is_blank(record[1])]
    if not rows:
        return Header([], [], 0, 0, (-1,))
    lengths = [_length(cells) for _, cells in rows]
    usual, agreeing = max(Counter(lengths).items(), key=lambda entry: (entry[1], entry[0]))
    # Decimal commas also cut rows evenly, but then into cells that hold the true separator.
    signs = sum(
        all(any(re.search(sign, cell) for cell in cells) for _, cells in rows[-5:])
        for sign in (r"[;\t]|^\d+ +-?\d+$", r"\t")
    )
    shape = usual > 1, -signs, agreeing / len(rows)
    if numbered:  # A title is a line of one cell, or a comment.
        titles = (cells[0].strip() == "#" or cells[0].startswith("# ") or len(cells) == 1 < usual for _, cells in rows)
        place = next((place for place, title in enumerate(titles) if not title), 0)
        names = [str(number + 1) for number in range(min(len(rows[place][1]), max(lengths[place:])))]
        return Header(names, rows[place:], rows[place][0] - 1, place, shape)
    keys = {name_key(name) for name in (*wanted, *split_names(wanted)) if not (signs and name.isdecimal())}

    firsts = [cells[0] for _, cells in rows[1:] if len(cells) == len(rows[0][1]) + 1 and cells[0].strip()]
    if row_names and len(set(firsts)) == len(rows) - 1 > 1 and lengths[0] == len(rows[0][1]) == usual - 1 > 1:
        rows[0] = (rows[0][0], ["", *rows[0][1]])
        lengths[0] = usual

    def fit(place: int) -> tuple[bool, int, bool]:
        cells = rows[place][1]
        wide = lengths[place] >= usual
        names = keys.intersection(map(name_key, cells))
        found = len(names) if not (names and all(map(str.isdecimal, names))) or _in_order(cells) else 0
        return found > 0 and (lengths[place] > 1 or wide), found, wide

    place = 0 if fit(0) == (bool(keys), len(keys), True) else max(range(len(rows)), key=fit)
    names = [cell.strip() for cell in rows[place][1]]
    return Header(names, rows[place + 1 :], rows[place][0], place, (*fit(place), *shape))


def _looks_like_data(header: Header) -> bool:
    numbers = [name for name in header.names if re.fullmatch(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?", name)]
    counting = [str(count) for count in range(len(numbers) + 1)]
    years = sorted({name for name in numbers if re.fullmatch(r"(1[89]|20)\d\d", name)})
    if not numbers or (len(numbers) > 1 and numbers in (counting[:-1], counting[1:], years)):
        return False
    # Columns may be named by years or wavelengths, but then some other name must be unlike the cells below it.
    if header.fit[0] and len(numbers) < _length(header.names):
        words = {place: name for place, name in enumerate(header.names) if name and name not in numbers}
        return all(any(cells[place : place + 1] == [word] for _, cells in header.body) for place, word in words.items())
    return 2 * len(numbers) >= _length(header.names)


def _in_order(cells: Sequence[str]) -> bool:
    """Numbers that name columns, such as years, rise or fall. Those in a row of data seldom do."""
    numbers = [number for cell in cells if (number := bare_number(cell.strip())) is not None]
    return sorted(set(numbers)) in (numbers, numbers[::-1])


def _length(cells: Sequence[str]) -> int:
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
        nearest = difflib.get_close_matches(name_key(name), self._by_key, 1, 0.5)
        guess = f"Did you mean {quoted(self._names[self._by_key[nearest[0]][0]])}? " if nearest else ""
        if name.isdecimal() and "1" not in self._by_key:
            guess = f"If it has no header, pass {option('no_header', True)}, and the columns are numbered from 1. "
        return guess + self.columns()
