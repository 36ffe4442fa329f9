"""What each column holds, noted a block at a time and then merged."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from rosenblatt.tables.blocks import Block
from rosenblatt.tables.words import KINDS, NUMBER, TEXT, Numbers, Words, as_text, matching

MOST_CATEGORIES = 1000

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{4}-\d\d$|\d{1,2}:\d\d"
    rf"|(\w+, )?(\d{{1,2}}[-. ]+{_MONTH}[-., ]+|{_MONTH}[-. ]+(\d{{1,2}},? )?)\d{{2,4}})"
)


class Example(NamedTuple):
    """A cell, for a message. `order` sorts cells as the files have them."""

    order: tuple[int, int]
    place: str
    text: str


@dataclass
class Facts:
    """`counts` and `first` go by the kind of cell. `texts` is None once there are too many to keep."""

    counts: Counter[int] = field(default_factory=Counter)
    first: dict[int, Example] = field(default_factory=dict)
    texts: dict[str, Example] | None = field(default_factory=dict)
    dates: bool = True
    whole: bool = True
    distinct: bool = True

    def add(self, later: "Facts", most_texts: int) -> None:
        """Take in the facts of rows further on."""
        self.counts += later.counts
        self.first = later.first | self.first
        self.dates, self.whole = self.dates and later.dates, self.whole and later.whole
        self.distinct = self.distinct and later.distinct
        merged = None if self.texts is None or later.texts is None else later.texts | self.texts
        self.texts = merged if merged is not None and len(merged) <= most_texts else None


class Surveyor(NamedTuple):
    """Notes the facts of one block, which is piece number `piece` of all."""

    block: Block
    piece: int

    def example(self, row: int, text: str) -> Example:
        return Example((self.piece, row), self.block.place(row), text)

    def numbers(self, column: Any, numbers: Numbers, may_identify: bool) -> Facts:
        facts = Facts()
        for kind in KINDS if numbers.kinds is not None else [NUMBER]:
            rows = range(len(column)) if numbers.kinds is None else np.flatnonzero(numbers.kinds == kind)
            if len(rows):
                row = int(rows[0])
                facts.counts[kind] = len(rows)
                cell = column[row].as_py()
                facts.first[kind] = self.example(row, "" if cell is None else str(cell).strip())
        if TEXT in facts.first:
            some = np.flatnonzero(numbers.kinds == TEXT)[:1000]
            text = pc.utf8_trim_whitespace(as_text(column.slice(0, some[-1] + 1)))
            facts.dates = bool(matching(text, _DATE)[some].all())
        if may_identify:
            values = numbers.values[~np.isnan(numbers.values)]
            facts.whole, facts.distinct = not (values % 1).any(), len(np.unique(values)) == len(values)
        return facts

    def texts(self, words: Words, most: int) -> dict[str, Example] | None:
        """Each distinct text's first cell."""
        if len(words.texts) > most:
            return None
        # Arrow numbers the texts in the order in which they first come.
        rows = np.searchsorted(np.maximum.accumulate(words.codes), np.arange(len(words.texts))).tolist()
        return {text: self.example(row, text) for text, row in zip(words.texts.to_pylist(), rows, strict=True)}
