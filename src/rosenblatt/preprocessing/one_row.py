"""One dict's features in plain Python, for `learn_one`: a table of one row would take fifty times as long."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from rosenblatt.core.arrays import Floats
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.growing import Arrivals
from rosenblatt.preprocessing.holders import holders_of_record
from rosenblatt.preprocessing.identifiers import EMPTY
from rosenblatt.preprocessing.numbers import Numbers
from rosenblatt.preprocessing.words import Words

_ASCII_WORD = re.compile(r"[a-z0-9]+|[!-~]")
_TIDY = re.compile(r"[!-~]+( [!-~]+)*")

New = list[tuple[str, str]]
"""Each value or word that has no feature, after its column's name."""


class OneRow:
    """It takes only what is plainly right, and declines the rest."""

    def __init__(self, encoding: Encoding, arrivals: Arrivals) -> None:
        self._arrivals = arrivals
        self._width = encoding.width
        self._encoding = encoding
        self._empty = [name for name, reason in encoding.left_out.items() if reason == EMPTY]
        writers = {Numbers: self._number, Categories: self._category, Words: self._words}
        starts = accumulate((encoder.width for encoder in encoding.encoders), initial=0)
        self._steps = [
            (None if encoder.type.missing else writers.get(type(encoder)), encoder, start)
            for encoder, start in zip(encoding.encoders, starts, strict=False)
        ]

    def write(self, x: Mapping[Any, Any], row: Floats, *, learning: bool) -> bool:
        """Fill in `row`. In `learning`, it declines a row that should first add features."""
        row.fill(0)
        new: New = []
        for write, encoder, start in self._steps:
            if not (write and encoder.column in x and write(encoder, x[encoder.column], row, start, new)):
                return False
        if self._empty and any(x.get(name) is not None for name in self._empty):
            return False
        if not learning:
            return True
        holders = {column: holders_of_record(self._encoding, x, column) for column in dict(new)} if new else {}
        return self._arrivals.record_row(new, holders, self._width)

    def _number(self, encoder: Any, value: Any, row: Floats, start: int, _: New) -> bool:
        if value is None or (isinstance(value, float) and math.isnan(value)):
            row[start] = encoder.fill
            row[start + 1 : start + encoder.width] = 1
            return bool(encoder.marks_gaps)
        plain = isinstance(value, bool) or (encoder.type.kind == "number" and isinstance(value, int | float))
        if plain := plain and abs(value) < 1e100:
            row[start] = value
        return plain

    def _category(self, encoder: Any, value: Any, row: Floats, start: int, new: New) -> bool:
        text = "" if value is None else str(value) if type(value) is int else value
        if not isinstance(text, str):
            return False
        place = encoder.values.index.get(text)
        if place is None:
            # Another spelling, of a number or of an empty cell, may have a feature.
            if not (encoder.rare and _TIDY.fullmatch(text)) or encoder.may_be_respelt(value):
                return False
            place = len(encoder.values)
            new.append((encoder.column, text))
        row[start + place] = 1
        return True

    def _words(self, encoder: Any, value: Any, row: Floats, start: int, new: New) -> bool:
        if not (isinstance(value, str) and value.isascii()):
            return False
        index = encoder.words.index
        weights = {}
        words = _ASCII_WORD.findall(value.lower())
        stems = [f"{word[: encoder.stem]}*" for word in words if len(word) > encoder.stem] if encoder.stem else []
        for word, times in Counter(words + stems).items():
            if word in index:
                weights[start + index[word]] = encoder.rarity[index[word]] * (1 + math.log(times))
            else:
                new.append((encoder.column, word))
        length = math.hypot(*weights.values())
        for place, weight in weights.items():
            row[place] = weight / length
        return True
