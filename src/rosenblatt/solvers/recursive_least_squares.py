"""Least squares on a stream: exact on all the rows so far, until later rows keep contradicting the earlier ones.

The rows are taken in windows. When a window's own fit is clearly better on it than the fit to all rows, that fit
becomes a rival. If the rival then predicts the next few windows clearly better too, only those windows are kept.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.data.parts import LocalParts, Part, Parts
from rosenblatt.data.rearranging import Rearrangement
from rosenblatt.solvers.factor import Factor, factor_of

_FEWEST_ROWS = 32  # In a window.
_ROWS_A_WEIGHT = 4  # In a window, so that it can be fitted by itself.
_MOST_WINDOWS_A_BATCH = 8  # Each costs a fit.
_WINS_NEEDED = 3  # Windows running, before the earlier rows are forgotten.
_CLEARLY = 0.25  # A rival must win by this share of the mean squared error.
_ROUNDING = 1e-12  # An error under this share of the target's variance is none.


@dataclass(frozen=True)
class RecursiveLeastSquares:
    """What least squares keeps of a stream.

    `factor` stands for all the rows that count. The rest watches for a change, and is too few rows to be saved.
    """

    factor: Factor
    window: Factor | None = None
    window_rows: int = 0
    rival: Factor | None = None
    wins: int = 0
    earlier_cost: float = 0.0
    """The mean squared error before the rival came up."""

    def after(self, parts: Parts, batch: Factor, *, intercept: bool) -> "RecursiveLeastSquares":
        """With one more batch, whose factor is given. One that does not agree is looked at a window at a time."""
        n_rows = sum(parts.map(Part.n_used))
        n_windows = min(n_rows // self._window_size, _MOST_WINDOWS_A_BATCH)
        whole = self._with(batch, n_rows, intercept)
        if n_windows < 2 or not parts.local or not (self.rival or whole.rival):
            return whole
        remembered = self
        for start, stop in pairwise(np.linspace(0, parts.shape[0], n_windows + 1).astype(int).tolist()):
            rows = parts.local.between(start, stop)
            factor = factor_of(LocalParts(rows)) if rows.n_used() else None
            if factor:
                remembered = remembered._with(factor, rows.n_used(), intercept)
        return remembered

    def rearranged(self, features: Rearrangement) -> "RecursiveLeastSquares":
        """The same after features were added or dropped."""
        window = self.window.rearranged(features) if self.window else None
        rival = self.rival.rearranged(features) if self.rival else None
        return replace(self, factor=self.factor.rearranged(features), window=window, rival=rival)

    @property
    def _window_size(self) -> int:
        return max(_FEWEST_ROWS, _ROWS_A_WEIGHT * len(self.factor.mean))

    def _with(self, rows: Factor, n_rows: int, intercept: bool) -> "RecursiveLeastSquares":
        merged = self.factor.merge(rows)
        window = self.window.merge(rows) if self.window else rows
        if self.window_rows + n_rows < self._window_size:
            return replace(self, factor=merged, window=window, window_rows=self.window_rows + n_rows)
        usual = self.factor.solve(intercept=intercept)
        if self.rival and self._is_beaten(usual, self.rival.solve(intercept=intercept), window):
            # The window that raised the doubt may hold rows from before the change, so it is not kept.
            rival = self.rival.merge(window) if self.wins else window
            if self.wins + 1 == _WINS_NEEDED:
                return RecursiveLeastSquares(rival)
            return RecursiveLeastSquares(merged, rival=rival, wins=self.wins + 1, earlier_cost=self.earlier_cost)
        in_doubt = self._is_beaten(usual, window.solve(intercept=intercept), window)
        return RecursiveLeastSquares(merged, rival=window if in_doubt else None, earlier_cost=self.factor.cost(usual))

    def _is_beaten(self, usual: Floats, other: Floats, window: Factor) -> bool:
        """Whether the `other` parameters predict the window clearly better than the `usual` ones."""
        cost = window.cost(other)
        # On rows that are sorted by their target the latest fit always wins. They show themselves by targets that
        # vary far less than either fit errs.
        if max(cost, self.earlier_cost) >= 2 * window.variance[-1]:
            return False
        rounding = _ROUNDING * (window.variance[-1] + _ROUNDING * window.mean[-1] ** 2)
        noise = max(cost, self.factor.cost(usual), rounding)
        return bool(window.cost(usual) - cost > (_CLEARLY + self._remoteness(window)) * noise)

    def _remoteness(self, window: Factor) -> float:
        """The squared distance of the window's centre from that of all the rows, in standard deviations.

        Any line fits worse away from its rows' centre if the truth is curved, so that is weak evidence of a change.
        """
        variance = self.factor.variance[:-1]
        shifts = (window.mean - self.factor.mean)[:-1] ** 2
        return float(np.sum(shifts[variance > 0] / variance[variance > 0]))
