"""Rows of totals at the foot of a table. Trained on, one such row would outweigh all the others."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.io.arrow import as_text
from rosenblatt.io.blocks import Block

_TOTAL = re.compile(
    r"(?i)((grand|sub)[- ]?)?(totals?|totale|totaal|totaux|sum|summe|suma|summa|gesamt\w*|insgesamt|итого|合计|合計)"
    r"(\W+(general|général|result|all|\(.*))?\W*"
)
_SUMMARY = re.compile(r"(?i)(average|avg|mean|median|count|min(imum)?|max(imum)?|st(an)?d\w*\.? ?(dev\w*)?)\W*")
_MOST_ROWS = 8


def labelled_totals(block: Block, target: int | None) -> int:
    """How many last rows are footnotes, or are labelled Total or the like by a word that their column lacks above."""
    n_rows = len(block.lines)
    count = 0
    while count < min(_MOST_ROWS, n_rows - 2) and _is_total_or_footnote(block, n_rows - count - 1, target):
        count += 1
    return count


def _texts_in(block: Block, row: int) -> dict[int, str]:
    """The cells of one row in the columns of text, by place."""
    return {
        place: str(column[row].as_py() or "").strip()
        for place, column in enumerate(block.columns)
        if column is not None and "string" in str(column.type)
    }


def _is_total_or_footnote(block: Block, row: int, target: int | None) -> bool:
    texts = _texts_in(block, row)
    filled = [(place, text) for place, text in texts.items() if text]
    if not filled:
        return False
    first_place, first_text = filled[0]
    is_alone = len(filled) == 1 and len(texts) == len(block.columns) > 2
    if is_alone and re.search(r"[^\W\d][ :]", first_text):  # A footnote, such as "Source: the census".
        return True
    labels = [(place, text) for place, text in filled if _TOTAL.fullmatch(text)]
    if _SUMMARY.fullmatch(first_text) and first_place != target:
        labels.append(filled[0])
    return any(text not in map(str.strip, as_text(block.columns[place][:row]).to_pylist()) for place, text in labels)


class Foot(NamedTuple):
    """What shows whether a table's last rows are totals with no label.

    It has each column's two `last` values. Of the values above those, it has the `total`, the `largest` size, how many
    are `filled`, and how many `terms` are not 0.
    """

    last: Floats
    total: Floats
    largest: Floats
    filled: Floats
    terms: Floats

    @classmethod
    def of(cls, columns: Sequence[Floats]) -> "Foot":
        def figures(values: Floats) -> tuple[Any, ...]:
            above = values[:-2]
            total = above.sum()
            if not np.isfinite(total):
                above = above.compress(np.isfinite(above))
                total = above.sum()
            largest = max(above.max(initial=0), -above.min(initial=0))
            last_two = [np.nan, np.nan, *values[-2:]][-2:]
            return *last_two, total, largest, len(above), np.count_nonzero(above != 0)

        with np.errstate(all="ignore"):
            by_figure = np.array([figures(values) for values in columns]).reshape(-1, 6).T
        return cls(by_figure[:2], *by_figure[2:])

    def then(self, later: "Foot") -> "Foot":
        """The foot of these rows followed by the `later` ones."""
        above = self._with(self.last[0])._with(self.last[1])
        largest = np.maximum(above.largest, later.largest)
        return Foot(
            later.last, above.total + later.total, largest, above.filled + later.filled, above.terms + later.terms
        )

    def n_totals(self) -> int:
        """1 if the last row holds the sums of the others, and 2 if the last two hold their sums and their means."""
        with np.errstate(all="ignore"):
            for sums, means in (self.last, self.last[::-1]):
                near = np.abs(means - self.total / self.filled) <= 0.01 * self.largest
                if 2 * near.sum() > np.isfinite(means).sum() and self._are_sums(sums):
                    return 2
            return int(self._with(self.last[0])._are_sums(self.last[1]))

    def _with(self, row: Floats) -> "Foot":
        """With one more row above."""
        count = self.filled + np.isfinite(row)
        row = np.nan_to_num(row)
        return Foot(self.last, self.total + row, np.maximum(self.largest, np.abs(row)), count, self.terms + (row != 0))

    def _are_sums(self, row: Floats) -> bool:
        """Whether the row holds the totals, in a way that chance would not bring about."""
        error = np.abs(row / self.total - 1)
        stands_out = np.abs(row) > 2.1 * self.largest
        # Cells may be shown rounded, and then a total must also stand out. 0, 1, 1 and then 2 is no sign.
        exact = (error < 1e-9) & ((np.abs(row) > self.largest) | (row % 1 > 0))
        sums = (exact | (stands_out & (error < 5e-3))) & (self.terms > 2)
        return bool(
            (sums & stands_out & (self.terms > 9)).any() or 2 * sums.sum() > np.count_nonzero(np.nan_to_num(row))
        )
