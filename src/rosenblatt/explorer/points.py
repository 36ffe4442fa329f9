"""The rows that a lesson trains on, and the Python that makes the same rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.explorer.data import LessonTable

MOST_POINTS = 5000  # A larger table is sampled.
MOST_KERNEL_POINTS = 600  # Fewer, since a kernel's time grows with the square of the rows.


class Edits(NamedTuple):
    """What clicks have done to a pair of columns, whichever of the two is across."""

    removed: set[int]
    """Rows of the table."""
    added: list[tuple[list[float], int]]
    """Each point, in the table's order of columns, and its class."""


class Points:
    """Some columns of a table, with what the student had added and removed when it was made."""

    def __init__(
        self,
        table: LessonTable,
        columns: Sequence[int],
        target: Any,
        edits: Edits | None = None,
        most: int = MOST_POINTS,
    ) -> None:
        self._table = table
        self._columns = list(columns)
        self.edits = edits or Edits(set(), [])
        self._order = -1 if columns[0] > columns[-1] else 1  # The step that puts a point in the table's order.
        complete = np.flatnonzero(np.isfinite(table.X[:, self._columns]).all(axis=1))
        rows = complete[sampled_rows(len(complete), most)]
        self.original = table.X[rows][:, self._columns]
        self._target = target[rows]
        self.note = _note_on_rows(len(rows), len(complete), len(table.X))
        self._removed = np.flatnonzero(np.isin(rows, list(self.edits.removed))).tolist()
        self._remaining = np.delete(rows, self._removed).tolist()
        self._added = [point[:: self._order] for point, _ in self.edits.added]
        self._added_codes = [code for _, code in self.edits.added]
        self.X = np.vstack([np.delete(self.original, self._removed, axis=0), *self._added])
        self.y = np.append(np.delete(self._target, self._removed), np.array(self._added_codes, int))

    def add(self, point: list[float], code: int) -> None:
        self.edits.added.append((point[:: self._order], code))

    def remove(self, row: int) -> None:
        """Remove a row of `X`, in which the table's remaining rows come before the added points."""
        if row < len(self._remaining):
            self.edits.removed.add(self._remaining[row])
        else:
            del self.edits.added[row - len(self._remaining)]

    def name(self, row: int) -> str:
        """Words that find a row of `X` in the table that it came from, whatever has been left out."""
        if row < len(self._remaining):
            return self._table.row_name(self._remaining[row])
        return f"your point {row - len(self._remaining) + 1}"

    def python(self) -> list[str]:
        """Lines of Python that make X and y. Rows that `datasets` cannot make are written out."""
        names = [self._table.features[column] for column in self._columns]
        if self._table.recipe and not self.note:
            lines = [f"X, y = rb.datasets.{self._table.recipe}", f"X, y = X[{names!r}].to_numpy(), y.to_numpy()"]
        else:
            lines = [f"# The rows of {names!r}, and {self._table.target!r}"]
            lines += [f"X = np.array({self.original.tolist()})", f"y = np.array({self._target.tolist()})"]
        if removed := self._removed:
            lines.append(f"X, y = np.delete(X, {removed}, axis=0), np.delete(y, {removed})  # Removed")
        if self.edits.added:
            lines.append(f"X, y = np.vstack([X, {self._added}]), np.append(y, {self._added_codes})  # Added")
        return lines


def _note_on_rows(shown: int, complete: int, total: int) -> str:
    """What the page says if it shows only some of a table's rows."""
    if shown == total:
        return ""
    note = f"{shown:,} of the {total:,} rows"
    if shown < complete:
        note = f"A sample of {note}"
    if complete < total:
        left_out = total - complete
        note += f"; {left_out:,} {'has' if left_out == 1 else 'have'} an empty cell"
    return note


class Scaler:
    """Gives each column a mean of 0 and a spread of 1, if it is `on`. Done in the open, so that it can be shown."""

    def __init__(self, X: Floats, *, on: bool) -> None:
        self.on = on and len(X) > 0
        self.mean = np.zeros(X.shape[1])
        self.spread = np.ones(X.shape[1])
        if self.on:
            self.mean = X.mean(axis=0)
            self.spread = np.where(np.ptp(X, axis=0), X.std(axis=0), 1)

    def __call__(self, X: Floats) -> Floats:
        return (X - self.mean) / self.spread

    def in_input_units(self, parameters: Floats) -> Floats:
        """The weights and the bias that give the same sums on the unscaled columns."""
        weights = parameters[:-1] / self.spread
        return np.append(weights, parameters[-1] - weights @ self.mean)

    def python(self) -> list[str]:
        if not self.on:
            return []
        return [f"X = (X - {self.mean.tolist()}) / {self.spread.tolist()}  # Standardise"]


def worst_scaled(X: Floats) -> int | None:
    """The column that is most out of proportion with the bias's input of 1 or with the others, if any is by far."""
    size = np.sqrt((X**2).mean(axis=0))
    spread = np.where(np.ptp(X, axis=0), X.std(axis=0), 1)
    if max(1, size.max()) < 30 * min(1, spread.min()):
        return None
    return int(np.maximum(size, 1 / spread).argmax())
