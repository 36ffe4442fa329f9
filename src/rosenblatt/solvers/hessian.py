"""A cheap stand-in for the Hessian, which turns a gradient into a step of about the right direction and length."""

import numpy as np

from rosenblatt.core.arrays import Floats, appended
from rosenblatt.kernels.rows import stored_values
from rosenblatt.kernels.solving import two_loops
from rosenblatt.solvers.cholesky import cholesky
from rosenblatt.solvers.covariance import Covariance, merged, products_a_row
from rosenblatt.solvers.objective import CurvaturePlan, Objective

_MOST_VALUES = 2048**2  # In the matrices. A wider table keeps to the diagonal.

# How many pairs of a step and a change of gradient L-BFGS remembers, within a budget of memory.
_FEWEST_PAIRS = 4
_MOST_PAIRS = 20
_MOST_REMEMBERED_VALUES = 2**21

# A refresh takes this many rows for each column, and more while they cost little, in products or in passes.
_ROWS_A_COLUMN = 5
_AMPLE_ROWS = 10_000
_FEW_PRODUCTS = 4e8
_FEW_PASSES = 4

_MOST_PASSES_BY_OUTPUT = 16  # Where a matrix for each output would cost more, the outputs share one.

# Costs in BLAS's products: of a value in a pass, of the same for each output, and of a pass's fixed work in Python.
_VALUE_COST = 28
_OUTPUT_COST = 4
_PASS_COST = 3e6


class Hessian:
    """L-BFGS's model of the Hessian: a guess, corrected by the last few steps and the gradient's changes over them.

    It works in `space`. At first the guess is the diagonal, which is free. A `refresh` adds the columns' covariance
    over a sample of the rows, each weighted by its curvature. Each class curves on rows of its own, so each has its
    own matrix if that costs little.
    """

    def __init__(self, objective: Objective) -> None:
        self.space = objective.space
        self._n_rows = objective.parts.shape[0]
        self._matrices: list[Floats] = []
        self._lowers: Floats | None = None
        width = objective.parts.shape[1]
        size = objective.loss.outputs * (width + 1)
        length = min(_MOST_PAIRS, max(_FEWEST_PAIRS, _MOST_REMEMBERED_VALUES // size))
        self._pairs = np.empty((length, 2, size))
        self._spare = np.empty(size + length)
        self._count = 0
        self._l2 = np.zeros(width + 1)
        self._by_output = _is_by_output(objective)
        passes = _cost(objective, by_output=self._by_output) / pass_cost(objective)
        # Rounded, so that a small table takes the same steps whether its rows are weighted or repeated.
        self._steps_a_refresh = 2 + round(passes, 0)
        # A regression curves much the same at its start as at its minimum. A classifier does not.
        self._starts_at_once = passes <= _FEW_PASSES and not objective.loss.classifies
        self._waited = 0

    def is_due(self, *, slow: bool) -> bool:
        """Whether progress is slow, and the steps since the last refresh have cost as much as one.

        Each refresh triples the wait.
        """
        return self._starts_at_once or (slow and self._waited >= self._steps_a_refresh)

    @property
    def is_diagonal(self) -> bool:
        """Whether the guess knows nothing yet of how the columns go together."""
        return not self._matrices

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
        """Estimate the matrices anew, and give the covariance for the outputs' mean curvature.

        `curvature` is the mean over the rows and outputs, and `weight` the rows' sum.
        """
        self._steps_a_refresh *= 3
        self._starts_at_once = False
        self._waited = 0
        moments = objective.moments
        sample_rows = _sample_rows(objective, by_output=self._by_output)
        share = sample_rows / min(moments.n_rows, objective.parts.shape[0]) if moments.n_rows > sample_rows else None
        found = objective.curvature(parameters, CurvaturePlan(self._by_output, share))
        covariances = [each for each in found if each]
        if len(covariances) < len(found):
            return None
        least: Floats | float = 0.0
        if share or objective.parts.shape[0] < self._n_rows:  # A sample can miss a rare column, which then seems flat.
            least = curvature * self.space.square / np.maximum(4, sample_rows * appended(moments.filled, 1))
        self._matrices = [self._standardised(each, weight, least) for each in covariances]
        self._lowers = None
        # The steps so far tell of curvature that is out of date. A classifier's next may be too long without the last.
        self._pairs[0] = self._pairs[(self._count - 1) % len(self._pairs)]
        self._count = min(self._count, int(objective.loss.classifies))
        covariance = merged(covariances)
        return covariance._replace(weight=covariance.weight / len(covariances))

    def _standardised(self, covariance: Covariance, weight: float, least: Floats | float) -> Floats:
        """The mean of curvature * [x, 1] [x, 1]' in `space`, with at least this diagonal."""
        space = self.space
        mean = covariance.mean - space.shift
        mean[-1] = 1
        matrix = mean[:, np.newaxis] * mean
        matrix[:-1, :-1] += covariance.matrix[:-1, :-1]
        matrix *= space.per_unit[:, np.newaxis] * (space.per_unit * (covariance.weight / weight))
        np.fill_diagonal(matrix, np.maximum(matrix.diagonal(), least))
        return matrix

    def adapt(self, l2: Floats) -> None:
        """Take up an L2 penalty's diagonal. The matrix holds for any, but its factor does not."""
        if not (l2 == self._l2).all():
            self._l2 = l2
            self._lowers = None
            self._count = 0

    def solve(self, gradient: Floats, curvature: float, free: Floats | None = None) -> Floats:
        """The Hessian's inverse times the gradient. Only the columns that are `free` in some output are coupled."""
        step = gradient.copy()
        two_loops(step.ravel(), self._pairs, self._count, self._guess(curvature, free), self._spare)
        return step

    def _guess(self, curvature: float, free: Floats | None) -> Floats:
        if self.is_diagonal:
            return np.asarray(curvature * self.space.square + self._l2 + 1e-300)[np.newaxis, np.newaxis]
        if self._lowers is None:
            self._lowers = np.array([self._factored(matrix, curvature, free) for matrix in self._matrices])
        return self._lowers

    def _factored(self, of_loss: Floats, curvature: float, free: Floats | None) -> Floats:
        if free is None:
            matrix = of_loss.copy()
        else:
            coupled = free.any(axis=0)
            matrix = np.where(np.outer(coupled, coupled), of_loss, 0)
        np.fill_diagonal(matrix, of_loss.diagonal() + self._l2 + 1e-14 * curvature)
        return cholesky(matrix)


def pass_cost(objective: Objective) -> float:
    """What a pass over the rows costs, in BLAS's products."""
    n_rows, width = objective.parts.shape
    local = objective.parts.local
    n_values = len(stored_values(local.X)) if local else n_rows * width
    return _PASS_COST + n_values * (_VALUE_COST + _OUTPUT_COST * objective.loss.outputs)


def refresh_cost(objective: Objective) -> float:
    """What it costs to estimate one matrix for all the outputs and factor it, in BLAS's products."""
    return _cost(objective, by_output=False)


def _is_by_output(objective: Objective) -> bool:
    """Whether each output is to have a matrix of its own. Their steps must then be centred, which L1 forbids."""
    if objective.loss.outputs == 1 or objective.penalty.selects:
        return False
    return _cost(objective, by_output=True) <= _MOST_PASSES_BY_OUTPUT * pass_cost(objective)


def _cost(objective: Objective, *, by_output: bool) -> float:
    n_rows, width = objective.parts.shape
    count = objective.loss.outputs if by_output else 1
    if count * width**2 > _MOST_VALUES:
        return np.inf
    rows = min(n_rows, _sample_rows(objective, by_output=by_output))
    return count * (rows * _row_cost(objective) + width**3 + _PASS_COST) + 2 * _PASS_COST


def _sample_rows(objective: Objective, *, by_output: bool) -> float:
    """The rows for each matrix."""
    row_cost = 1 + _row_cost(objective)
    ample = max(min(_AMPLE_ROWS, _FEW_PRODUCTS / row_cost), _FEW_PASSES * pass_cost(objective) / row_cost)
    return max(_ROWS_A_COLUMN * objective.parts.shape[1], ample / objective.loss.outputs if by_output else ample)


def _row_cost(objective: Objective) -> float:
    local = objective.parts.local
    return products_a_row(local) if local else objective.parts.shape[1] ** 2
