"""Whether a target holds classes or a quantity, for a user who has named no model."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import DataError
from rosenblatt.data.labels import looks_continuous
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.io.arrow import as_text, some_cells
from rosenblatt.io.numbers import bare_number
from rosenblatt.io.table import Table
from rosenblatt.workflow.sources import TableInput

_CELLS = 1000
"""How many of the first cells give a guess."""
_ROWS = 20_000
"""How many rows confirm it."""
_MOST_CODES = 20
_FEWEST_COUNTS = 5
"""With more distinct whole numbers than the first, a target is a quantity, and with fewer than this it is not."""
_MOST_RATINGS = 10
_THIN_TAIL = 20
"""The largest count has at most one row for every so many of the commonest's."""
_NEARLY_ALL = 0.9
_AMOUNT = re.compile(r"[-+(]?([^\w\s]?) ?-?\d[\d.,:' ]*(\D*?)\)?")
"""Such as $1,200 or 3.5 kg. The groups are what stands before and after the number."""


def table_by_target(source: TableInput, keep: Sequence[str]) -> tuple[Table, bool]:
    """The table, and whether its target is a quantity. The first cells give a guess, so one reading is usual."""
    guess = _Guess()
    try:
        table = source.table(regression=guess, keep=keep)
    except DataError as refusal:  # Sorted rows may hide a quantity from the guess.
        if guess.is_final:
            raise
        try:
            table = source.table(regression=True, keep=keep)
        except DataError:
            raise refusal from None
        if not _holds_quantity(table):
            raise
        return table, True
    if guess.is_final or not _holds_quantity(table):
        return table, guess.is_quantity
    return source.table(regression=True, keep=keep), True


class _Guess:
    """Takes the target's first cells. It is final unless more rows could turn classes into a quantity."""

    is_quantity = False
    is_final = False

    def __call__(self, cells: Any, is_declared_categorical: bool) -> bool:
        if is_declared_categorical:
            self.is_final = True
            return False
        texts = Counter(text.strip() for text in as_text(some_cells(cells, _CELLS)).to_pylist() if text)
        numbers = Counter[float]()
        for text, count in texts.items():
            number = None if re.match(r"0\d", text) else bare_number(text)  # 007 is a code.
            if number is not None:
                numbers[number] += count
        if numbers.total() >= _NEARLY_ALL * texts.total():
            self.is_quantity = is_quantity(np.array(list(numbers.elements()), np.float64))
            self.is_final = self.is_quantity
        else:
            self.is_quantity = _are_amounts(texts)
            self.is_final = self.is_quantity or not numbers
        return self.is_quantity


def _are_amounts(texts: Counter[str]) -> bool:
    """Whether there are many texts, and nearly all are numbers with one unit."""
    matches = [_AMOUNT.fullmatch(text) for text in texts if not re.fullmatch(r"0\d+", text)]
    units = Counter(match.groups() for match in matches if match)
    return _are_many(len(texts), texts.total()) and max(units.values(), default=0) >= _NEARLY_ALL * len(texts)


def _holds_quantity(table: Table) -> bool:
    if table.classes is not None and len(table.classes) < _FEWEST_COUNTS:
        return False
    y = np.asarray(table.y)[sampled_rows(table.n_rows, _ROWS)] if table.in_memory else table.sample(_ROWS).y
    return y.dtype.kind in "iuf" and is_quantity(y.astype(np.float64))


def is_quantity(targets: Floats) -> bool:
    """Whether these numbers measure or count something. If not, they are the codes of classes.

    >>> is_quantity(np.repeat([0.0, 1, 2, 3, 4], [600, 300, 80, 15, 2])), is_quantity(np.arange(1000.0) % 10)
    (True, False)
    """
    values, counts = np.unique(targets[np.isfinite(targets)], return_counts=True)
    if (values % 1).any():
        return len(values) >= _FEWEST_COUNTS or looks_continuous(values, len(targets))
    if _are_many(len(values), len(targets)) or _are_a_span(values):
        return True
    return len(values) >= _FEWEST_COUNTS and _thin_out(counts)


def _are_a_span(values: Floats) -> bool:
    """Whether they fill most of a range, as ages from 18 to 30 do. Codes count from 0 or 1, or are far apart."""
    return bool(len(values) > _MOST_RATINGS and values[0] not in (0, 1) and np.ptp(values) < 2 * len(values))


def _are_many(n_values: int, n_rows: int) -> bool:
    return n_values > min(_MOST_CODES, max(_FEWEST_COUNTS - 1, n_rows // 2))


def _thin_out(counts: Array) -> bool:
    """Whether the values grow rarer on both sides of the commonest, within chance, until few rows have the largest."""
    peak = int(counts.argmax())
    toward_peak = np.where(np.arange(len(counts) - 1) < peak, 1, -1)
    noise = np.sqrt(counts[1:] + counts[:-1])
    return bool((toward_peak * np.diff(counts) >= -3 * noise).all() and _THIN_TAIL * counts[-1] <= counts[peak])
