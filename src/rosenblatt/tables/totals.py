"""Rows of totals at the foot of a table. Trained on, one such row would outweigh all the others."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.tables.arrow import as_text
from rosenblatt.tables.blocks import Block

_TOTAL = re.compile(
    r"(?i)((grand|sub)[- ]?)?(totals?|totale|totaal|totaux|sum|summe|suma|summa|gesamt\w*|insgesamt|итого|合计|合計)"
    r"(\W+(general|général|result|all|\(.*))?\W*"
)
_SUMMARY = re.compile(r"(?i)(average|avg|mean|median|count|min(imum)?|max(imum)?|st(an)?d\w*\.? ?(dev\w*)?)\W*")
_MOST_ROWS = 8


def labelled_totals(block: Block, target: int | None) -> int:
    """How many last rows are footnotes, or are labelled Total or the like by a word that their column lacks above."""
    n_rows, count = len(block.lines), 0
    texts = {place: c for place, c in enumerate(block.columns) if c is not None and "string" in str(c.type)}
    while count < min(_MOST_ROWS, n_rows - 2):
        row = n_rows - count - 1
        words = [(place, word) for place, column in texts.items() if (word := str(column[row].as_py() or "").strip())]
        labels = [word for word in words if _TOTAL.fullmatch(word[1])]
        labels += [word for word in words[:1] if _SUMMARY.fullmatch(word[1]) and word[0] != target]
        footnote = len(texts) == len(block.columns) > 2 and len(words) == 1 and re.search(r"[^\W\d][ :]", words[0][1])
        if not footnote and not any(
            word not in map(str.strip, as_text(block.columns[at][:row]).to_pylist()) for at, word in labels
        ):
            break
        count += 1
    return count


class Sums(NamedTuple):
    """For each column, its `last` value, and the sum, the largest size and the count of those before that are not 0."""

    last: Floats
    total: Floats
    largest: Floats
    terms: Floats

    @classmethod
    def of(cls, columns: Sequence[Floats]) -> "Sums":
        def figures(values: Floats) -> tuple[Any, ...]:
            before = values[:-1] if np.isfinite(values[:-1].sum()) else values[:-1][np.isfinite(values[:-1])]
            largest = max(before.max(initial=0), -before.min(initial=0))
            return values[-1] if len(values) else np.nan, before.sum(), largest, np.count_nonzero(before != 0)

        with np.errstate(all="ignore"):
            return cls(*np.array([figures(values) for values in columns]).reshape(-1, 4).T)

    def then(self, later: "Sums") -> "Sums":
        last = np.nan_to_num(self.last)
        largest = np.max([self.largest, np.abs(last), later.largest], axis=0)
        return Sums(later.last, self.total + last + later.total, largest, self.terms + (last != 0) + later.terms)

    def end_in_totals(self) -> bool:
        """Whether the last row holds the sums of the others, in a way that chance would not bring about."""
        with np.errstate(all="ignore"):
            error, towers = np.abs(self.last / self.total - 1), np.abs(self.last) > 2.1 * self.largest
            # Cells may be shown rounded, and then a total must also stand out. 0, 1, 1 and then 2 is no sign.
            exact = (error < 1e-9) & ((np.abs(self.last) > self.largest) | (self.last % 1 > 0))
            sums = (exact | (towers & (error < 5e-3))) & (self.terms > 2)
        filled = np.count_nonzero(np.nan_to_num(self.last))
        return bool((sums & towers & (self.terms > 9)).any() or 2 * sums.sum() > filled)
