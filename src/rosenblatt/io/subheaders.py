"""Rows below a header that are part of it: a survey's questions and options, or a row of units."""

import re
from collections.abc import Sequence

from rosenblatt.io.blocks import Record
from rosenblatt.io.numbers import GAP, UNKNOWN, bare_number

_SURVEY_MONKEY = "Response", "Open-Ended Response"
_QUALTRICS = '{"ImportId"'
_FEWEST_ROWS = 5
"""So many rows show what a column holds."""


def count_subheaders(body: Sequence[Record]) -> int:
    """How many of these first rows are plainly more of the header."""
    rows = [[cell.strip() for cell in cells] for _, cells in body]
    for place, row in enumerate(rows[:2]):
        if row[0].startswith(_QUALTRICS):
            return place + 1
    return int(bool(rows) and (_names_answers(rows[0], rows[1:]) or _names_units(rows[0], rows[1:])))


def with_subheader(names: Sequence[str], cells: Sequence[str]) -> list[str]:
    """The names, where a column that has none is called by the last name before it and its own cell below."""
    full_names = list(names)
    above = ""
    for place, (name, cell) in enumerate(zip(names, cells, strict=False)):
        above = name or above
        if not name and above and cell.strip():
            full_names[place] = f"{above}: {cell.strip()}"
    return full_names


def _names_answers(row: list[str], below: list[list[str]]) -> bool:
    """Whether the row has SurveyMonkey's words for an answer, and no row below has them."""
    places = [place for place, cell in enumerate(row) if cell in _SURVEY_MONKEY]
    recur = any(row[place] in _column(below, place) for place in places)
    return bool(places) and not recur and (not row[0] or len(below) >= _FEWEST_ROWS)


def _names_units(row: list[str], below: list[list[str]]) -> bool:
    """Whether the row has no number, words above several columns of numbers, and no cell that comes again."""
    if len(below) < _FEWEST_ROWS or any(bare_number(cell) is not None for cell in row):
        return False
    n_over_numbers = 0
    for place, cell in enumerate(row):
        if not re.match(GAP, cell) and not re.match(UNKNOWN, cell):
            column = [each for each in _column(below, place) if not re.match(GAP, each)]
            if cell in column:
                return False
            is_word = not re.match(r"#|\W*\d|[-+]?inf", cell)
            n_over_numbers += is_word and bool(column) and None not in map(bare_number, column)
    return n_over_numbers > 1


def _column(rows: list[list[str]], place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row)]
