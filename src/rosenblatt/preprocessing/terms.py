"""Terms: the named groups into which a model's features fall. A score is a sum with one part for each term."""

from typing import Literal

import msgspec

TermKind = Literal["line", "gap", "levels", "words", "trend", "season", "offset"]
"""
line: a number as it stands.
gap: the indicator of an empty cell, of a marker such as -999, or of an extreme number.
levels: an indicator for each value of a category, or for each month, weekday or hour.
words: a weight for each word of a text.
trend: a date as a number of years.
season: a sine and a cosine that go once round the year, the week or the day.
offset: the logarithm of an exposure, whose weight is 1 and is not learned.
"""

PRESCALED: frozenset[TermKind] = frozenset({"gap", "levels", "words"})
"""The kinds that are on a good scale already. Standardising a rare indicator would let it drown the rest."""


class Term(msgspec.Struct, frozen=True, gc=False):
    """`width` features in a row that mean one thing, and the columns that they come from."""

    name: str
    kind: TermKind
    width: int
    columns: tuple[str, ...]
