"""A cheap stand-in for the Hessian, which turns a gradient into a step of about the right direction and length."""

from collections.abc import Callable

import numpy as np

from rosenblatt.arrays import Floats, read_only
from rosenblatt.data.parts import Part
from rosenblatt.kernels.rows import stored_values
from rosenblatt.kernels.solving import apply_pairs
from rosenblatt.solvers.cholesky import Cholesky
from rosenblatt.solvers.covariance import Covariance, merged, part_covariance, products_a_row
from rosenblatt.solvers.losses import Loss
from rosenblatt.solvers.objective import Objective, Standardised
from rosenblatt.solvers.penalty import Penalty

_WIDEST = 2048
_FEWEST_PAIRS, _MOST_PAIRS, _MOST_REMEMBERED_VALUES = 4, 20, 2**21
_SAMPLE_ROWS_A_COLUMN, _FEWEST_SAMPLE_ROWS = 20, 10_000

# Costs in BLAS's products: of a value in a pass, of the same for each output, and of a pass's fixed work in Python.
_VALUE_COST, _OUTPUT_COST, _PASS_COST = 12, 8, 3e6


class _Memory:
    """The last few steps and the gradient's changes over them, which tell how the cost curves."""

    def __init__(self, size: int) -> None:
        length = min(_MOST_PAIRS, max(_FEWEST_PAIRS, _MOST_REMEMBERED_VALUES // size))
        self._steps, self._changes = np.empty((2, length, size))
        self._products, self._count = np.empty(length), 0

    def __len__(self) -> int:
        return min(self._count, len(self._products))

    def clear(self) -> None:
        self._count = 0

    def add(self, step: Floats, change: Floats) -> None:
        if (product := np.vdot(step, change)) > 1e-300:
            place = self._count % len(self._products)
            self._steps[place], self._changes[place], self._products[place] = step.ravel(), change.ravel(), product
            self._count += 1

    def solve(self, gradient: Floats, guess: Callable[[Floats], Floats]) -> Floats:
        """The inverse Hessian times the gradient, as a `guess` at it and the remembered steps suggest."""
        if not self._count:
            return guess(gradient)
        order = np.arange(self._count - len(self), self._count) % len(self._products)
        vector, shares, change = gradient.copy(), np.zeros(len(self._products)), self._changes[order[-1]]
        apply_pairs(vector.ravel(), self._steps, self._changes, self._products, order[::-1].copy(), shares)
        vector = guess(vector)
        vector *= self._products[order[-1]] / np.vdot(change, guess(change.reshape(vector.shape)))
        apply_pairs(vector.ravel(), self._changes, self._steps, self._products, order, -shares)
        return vector


class Hessian:
    """A guess at it, corrected by the last few steps. At first the guess is the diagonal, which is free.

    A `refresh` adds how the columns vary together: their covariance over a sample of the rows, each weighted by its
    slope. Several outputs share that matrix.
    """

    def __init__(self, objective: Objective) -> None:
        self._matrix: Floats | None = None
        self._factored: Cholesky | None = None
        self._memory, self._penalty = _Memory(objective.zeros().size), objective.penalty
        (n_rows, width), local = objective.parts.shape, objective.parts.local
        self._rows = max(_FEWEST_SAMPLE_ROWS, _SAMPLE_ROWS_A_COLUMN * width)
        values = len(stored_values(local.X)) if local else n_rows * width
        products = min(n_rows, self._rows) * (products_a_row(local) if local else width**2) + width**3
        a_pass = _PASS_COST + values * (_VALUE_COST + _OUTPUT_COST * objective.loss.outputs)
        self._price, self._steps = 3 + products / a_pass if width <= _WIDEST else np.inf, 0

    @property
    def is_due(self) -> bool:
        """Whether the steps since the last refresh have cost as much as one. Each refresh doubles the wait."""
        return self._steps >= self._price

    def learn(self, step: Floats, change: Floats) -> None:
        """Take note of how the gradient changed over a step."""
        self._memory.add(step, change)
        self._steps += 1

    def refresh(self, objective: Objective, space: Standardised, point: Floats, weight: float, slope: float) -> None:
        """`slope` is the mean over the rows and outputs, and `weight` the rows' sum."""
        self._price, self._steps = 2 * self._price, 0
        sampled = objective.moments.n_rows > self._rows
        threshold = slope * weight / self._rows if sampled else 0.0
        found = objective.parts.map(_sloped_covariance, objective.loss, space.parameters(point), threshold)
        if not any(found):
            return
        covariance = merged(found)
        mean = np.append(covariance.mean[:-1] - space.shift, 1)
        matrix = np.outer(mean, mean)
        matrix[:-1, :-1] += covariance.matrix[:-1, :-1]
        if sampled:  # A sample can miss a rare column, which would then seem to have no curvature.
            np.fill_diagonal(matrix, np.maximum(matrix.diagonal(), space.square * space.unit**2 / 4))
        self._matrix, self._factored = matrix * (covariance.weight / weight), None

    def adapt(self, penalty: Penalty) -> None:
        """The matrix holds for any penalty, but its factor and the remembered steps do not."""
        if penalty is not self._penalty:
            self._penalty, self._factored = penalty, None
            self._memory.clear()

    def solve(self, gradient: Floats, space: Standardised, slope: float, free: Floats | None = None) -> Floats:
        """The Hessian's inverse times the gradient. Only the columns that are `free` in some output are coupled."""
        return self._memory.solve(gradient, lambda vector: self._guess(vector, space, slope, free))

    def _guess(self, gradient: Floats, space: Standardised, slope: float, free: Floats | None) -> Floats:
        if self._matrix is None:
            return np.asarray(gradient / (slope * space.square + space.l2 + 1e-300))
        if self._factored is None:
            matrix = self._matrix * np.outer(space.per_unit, space.per_unit)
            diagonal = matrix.diagonal() + space.l2 + 1e-14 * slope
            if free is not None:
                coupled = np.asarray(free.any(axis=0))
                matrix *= np.outer(coupled, coupled)
            np.fill_diagonal(matrix, diagonal)
            self._factored = Cholesky(matrix)
        return self._factored.solve(gradient)


def _sloped_covariance(part: Part, loss: Loss, parameters: Floats, threshold: float) -> Covariance | None:
    """Rows whose weighted slope is under the threshold are thinned out, and those left stand in for the rest."""
    weights = part.weight if len(part.weight) else np.ones(len(part.y))
    if not loss.is_quadratic:
        slopes = np.zeros((loss.outputs, len(part.y)))
        loss.part_sums(part, parameters, slopes)
        weights = weights * slopes.mean(axis=0)
    if threshold:
        kept = np.diff(np.floor(np.cumsum(np.minimum(weights / threshold, 1))), prepend=0) > 0
        weights = np.maximum(weights, threshold) * kept
    return part_covariance(part._replace(weight=read_only(weights)))
