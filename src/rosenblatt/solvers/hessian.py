"""A cheap stand-in for the Hessian, which turns a gradient into a step of about the right direction and length."""

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.kernels.rows import stored_values
from rosenblatt.kernels.solving import two_loops
from rosenblatt.solvers.cholesky import cholesky
from rosenblatt.solvers.covariance import Covariance, products_a_row
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import Penalty

_WIDEST = 2048  # A wider table keeps to the diagonal.

# How many pairs of a step and a change of gradient L-BFGS remembers, within a budget of memory.
_FEWEST_PAIRS = 4
_MOST_PAIRS = 20
_MOST_REMEMBERED_VALUES = 2**21

# A refresh takes this many rows for each column, and more while they cost little.
_ROWS_A_COLUMN = 5
_AMPLE_ROWS = 10_000
_FEW_PRODUCTS = 4e8

# Costs in BLAS's products: of a value in a pass, of the same for each output, and of a pass's fixed work in Python.
_VALUE_COST = 24
_OUTPUT_COST = 8
_PASS_COST = 3e6


class Hessian:
    """L-BFGS's model of the Hessian: a guess, corrected by the last few steps and the gradient's changes over them.

    It works in `space`. At first the guess is the diagonal, which is free. A `refresh` adds the columns' covariance
    over a sample of the rows, each weighted by its curvature. Several outputs share that matrix.
    """

    def __init__(self, objective: Objective) -> None:
        self.space = objective.space
        self._matrix: Floats | None = None
        self._lower: Floats | None = None
        width = objective.parts.shape[1]
        size = objective.loss.outputs * (width + 1)
        length = min(_MOST_PAIRS, max(_FEWEST_PAIRS, _MOST_REMEMBERED_VALUES // size))
        self._pairs = np.empty((length, 2, size))
        self._spare = np.empty(size + length)
        self._count = 0
        self._l2 = np.zeros(width + 1)
        self._coupled: Penalty | None = None
        self._sample_rows = _sample_rows(objective)
        self._steps_a_refresh = 3 + refresh_cost(objective) / pass_cost(objective)
        self._waited = 0

    @property
    def is_due(self) -> bool:
        """Whether the steps since the last refresh have cost as much as one. Each refresh doubles the wait."""
        return self._waited >= self._steps_a_refresh

    def learn(self, step: Floats, change: Floats) -> None:
        """Take note of how the gradient changed over a step."""
        self._waited += 1
        product = np.vdot(step, change)
        if product > 1e-300:
            pair = self._pairs[self._count % len(self._pairs)]
            pair[0] = step.ravel()
            pair[1] = change.ravel()
            pair *= product**-0.5
            self._count += 1

    def refresh(self, objective: Objective, parameters: Floats, weight: float, curvature: float) -> Covariance | None:
        """Estimate the matrix anew, and give the covariance that it rests on.

        `curvature` is the mean over the rows and outputs, and `weight` the rows' sum.
        """
        self._steps_a_refresh = 2 * self._steps_a_refresh
        self._waited = 0
        space = self.space
        sampled = objective.moments.n_rows > self._sample_rows
        threshold = curvature * weight / self._sample_rows if sampled else 0.0
        covariance = objective.curvature(parameters, threshold)
        if covariance is None:
            return None
        mean = np.append(covariance.mean[:-1], 1) - space.shift
        matrix = np.outer(mean, mean)
        matrix[:-1, :-1] += covariance.matrix[:-1, :-1]
        matrix *= np.outer(space.per_unit, space.per_unit)
        if sampled:  # A sample can miss a rare column, which would then seem to have no curvature.
            np.fill_diagonal(matrix, np.maximum(matrix.diagonal(), space.square / 4))
        self._matrix = matrix * (covariance.weight / weight)
        self._lower = None
        return covariance

    def adapt(self, l2: Floats, coupled: Penalty | None = None) -> None:
        """Take up an L2 penalty's diagonal, and any couplings. The matrix holds for any, but its factor does not."""
        self._coupled = coupled
        if not np.array_equal(l2, self._l2):
            self._l2 = l2
            self._lower = None
            self._count = 0

    def solve(self, gradient: Floats, curvature: float, free: Floats | None = None) -> Floats:
        """The Hessian's inverse times the gradient. Only the columns that are `free` in some output are coupled."""
        step = gradient.copy()
        two_loops(step.ravel(), self._pairs, self._count, self._guess(curvature, free), self._spare)
        return step

    def _guess(self, curvature: float, free: Floats | None) -> Floats:
        if self._matrix is None:
            return np.asarray(curvature * self.space.square + self._l2 + 1e-300)[np.newaxis]
        if self._lower is None:
            if free is None:
                matrix = self._matrix.copy()
            else:
                coupled = free.any(axis=0)
                matrix = np.where(np.outer(coupled, coupled), self._matrix, 0)
            np.fill_diagonal(matrix, self._matrix.diagonal() + self._l2 + 1e-14 * curvature)
            if self._coupled:
                scale = self._coupled.scale * self.space.per_unit[:-1]
                matrix[:-1, :-1] += self._coupled.coupling_matrix() * np.outer(scale, scale)
            self._lower = cholesky(matrix)
        return self._lower


def pass_cost(objective: Objective) -> float:
    """What a pass over the rows costs, in BLAS's products."""
    n_rows, width = objective.parts.shape
    local = objective.parts.local
    n_values = len(stored_values(local.X)) if local else n_rows * width
    return _PASS_COST + n_values * (_VALUE_COST + _OUTPUT_COST * objective.loss.outputs)


def refresh_cost(objective: Objective) -> float:
    """What it costs to estimate the matrix and factor it, in BLAS's products."""
    n_rows, width = objective.parts.shape
    if width > _WIDEST:
        return np.inf
    return min(n_rows, _sample_rows(objective)) * _row_cost(objective) + width**3 + 3 * _PASS_COST


def _sample_rows(objective: Objective) -> float:
    return max(_ROWS_A_COLUMN * objective.parts.shape[1], min(_AMPLE_ROWS, _FEW_PRODUCTS / (1 + _row_cost(objective))))


def _row_cost(objective: Objective) -> float:
    local = objective.parts.local
    return products_a_row(local) if local else objective.parts.shape[1] ** 2
