"""Two classes as signed rows.

A row's (functional) margin is `sign * [x, 1] @ boundary`. A boundary separates the classes if every margin is above 0.
"""

from functools import cached_property
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers, column_names
from rosenblatt.core.errors import DataError
from rosenblatt.data.labels import encode_labels
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.data.scoring import linear_output
from rosenblatt.diagnostics import hulls
from rosenblatt.kernels.rows import Csr, Rows, as_matrix, as_rows, check_finite, stored_values

WIDEST = 1000
"""The most features that are checked."""
WIDEST_IF_SHORT = 20_000
"""The same, for a short table."""
SHORT = 500
"""The most rows of a short table."""


class TooWideError(DataError):
    """The solver's time grows with the cube of the width."""


def check_width(n_rows: int, width: int) -> None:
    """Raise if a table of this shape is past the limit."""
    if width > (WIDEST_IF_SHORT if n_rows <= SHORT else WIDEST):
        raise TooWideError(
            f"Separability is checked for up to {WIDEST:,} features ({WIDEST_IF_SHORT:,} on up to {SHORT} "
            f"rows), and this table has {width:,}. Choose fewer features."
        )


def checked_table(X: Any, y: Any) -> tuple[Rows, Array, Array]:
    """A user's table as rows, its classes, and each row's class number."""
    rows = as_rows(X)
    classes, codes = encode_labels(y)
    if len(codes) != rows.shape[0]:
        raise DataError(f"X has {rows.shape[0]} rows and y has {len(codes)}.")
    if len(classes) < 2:
        raise DataError(f"y has one class only, {classes.tolist()}, so there is nothing to separate.")
    check_width(*rows.shape)
    check_finite(rows, column_names(X))
    return rows, classes, codes


class Sides:
    """Checked rows, and for each whether it is in the later class. Without an `intercept`, the 1 is a 0."""

    def __init__(self, rows: Rows, later: Array, *, intercept: bool = True) -> None:
        self.rows = rows
        self.later = later
        self.intercept = intercept
        self.bias_input = 1.0 if intercept else 0.0
        self.n_rows, self.width = rows.shape
        self.signs = np.where(later, np.int8(1), np.int8(-1))
        self.table: Any = as_matrix(rows)

    @classmethod
    def of(cls, X: Any, y: Any) -> "Sides":
        """From a user's table with two classes."""
        rows, classes, codes = checked_table(X, y)
        if len(classes) > 2:
            hint = "Ask for one against the rest, with y == label."
            raise DataError(f"One boundary parts two classes, but y has {len(classes)}. {hint}")
        return cls(rows, codes == 1)

    def against_the_origin(self) -> "Sides":
        """Every `sign * x` as one class, and a last row of zeros as the other."""
        from scipy import sparse

        signing = sparse.diags_array(self.signs.astype(np.float64), shape=(self.n_rows + 1, self.n_rows), format="csr")
        return Sides(as_rows(signing @ self.table), np.arange(self.n_rows + 1) < self.n_rows)

    def longest_row(self) -> float:
        """The greatest length of any `[x, 1]`."""
        if isinstance(self.rows, Csr):
            squares = self.table.astype(np.float64).power(2).sum(axis=1)
        else:
            squares = np.einsum("ij,ij->i", self.table, self.table, dtype=np.float64)
        return float(np.sqrt(squares.max() + self.bias_input))

    @cached_property
    def largest(self) -> float:
        """The largest absolute value in the table."""
        values = stored_values(self.rows)
        return float(max(values.max(initial=0), -values.min(initial=0)))

    def take(self, some: Array) -> Floats:
        """These rows, dense and in float64."""
        taken = self.table[some]
        return np.asarray(taken.toarray() if isinstance(self.rows, Csr) else taken, dtype=np.float64)

    def signed(self, some: Array, values: Floats | None = None) -> Floats:
        """`sign * [x, 1]` for these rows, or for other `values` that stand for them."""
        values = self.take(some) if values is None else values
        extended = np.column_stack([values, np.full(len(values), self.bias_input)])
        return np.asarray(extended * self.signs[some, np.newaxis])

    def margins(self, boundary: Floats) -> Floats:
        """Every row's margin under weights with the bias last."""
        weights = boundary[np.newaxis, :-1].copy()
        bias = boundary[-1:].copy()
        return np.asarray(linear_output(self.rows, weights, bias, np.ravel, None) * self.signs)

    def sample(self, count: int) -> Integers:
        """The same random rows each time, with some of each class."""
        if self.n_rows <= count:
            return np.arange(self.n_rows)
        taken = np.zeros(self.n_rows, bool)
        taken[sampled_rows(self.n_rows, count)] = True
        taken[[self.later.argmin(), self.later.argmax()]] = True
        return np.flatnonzero(taken)


class ScaledRows:
    """Some rows as the solvers see them: `signed`, of unit length, on scaled columns that are independent."""

    def __init__(self, sides: Sides, some: Integers) -> None:
        values = sides.take(some)
        self._width = sides.width
        self._columns = hulls.independent_columns(values)
        self.values = values[:, self._columns]
        self._centre, self._spread = hulls.centre_and_spread(self.values)
        self.signed = hulls.unit_rows(sides.signed(some, (self.values - self._centre) / self._spread))

    def in_input_units(self, scaled_boundary: Floats) -> Floats:
        """A boundary for `signed`, as one for the table's own rows."""
        boundary = np.zeros(self._width + 1)
        boundary[self._columns] = scaled_boundary[:-1] / self._spread
        boundary[-1] = scaled_boundary[-1] - boundary[self._columns] @ self._centre
        return boundary


def lowest(margins: Floats, below: float, count: int, known: Integers | tuple[()] = ()) -> Integers:
    """The indices of the lowest margins that are not above `below` and not `known`, at most `count` of them."""
    low = margins <= below
    low[list(known)] = False
    indices = np.flatnonzero(low)
    return indices if len(indices) <= count else indices[np.argpartition(margins[indices], count)[:count]]
