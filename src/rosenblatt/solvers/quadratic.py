"""Penalised squared error from the covariance alone. No strength costs another pass over the rows."""

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.kernels.columns import CONSTANT_BELOW
from rosenblatt.kernels.solving import sweep_coordinates
from rosenblatt.solvers.cholesky import cholesky, solve
from rosenblatt.solvers.covariance import Covariance
from rosenblatt.solvers.penalty import Penalty

_MOST_ROUNDS = 1000  # Of the lasso's sweeps and Newton step.


class Quadratic:
    """Half the mean squared error as a quadratic in the standardised weights v = w * scale.

    It is v' matrix v / 2 - v . with_target + a constant, where `with_target` is each column's covariance with y.
    """

    def __init__(self, covariance: Covariance, scale: Floats, *, intercept: bool) -> None:
        if intercept:
            self._mean = covariance.mean
            moments = covariance.matrix
        else:
            self._mean = np.zeros(len(covariance.mean))
            moments = covariance.matrix + np.outer(covariance.mean, covariance.mean)
        varies = moments.diagonal()[:-1] > CONSTANT_BELOW * covariance.mean[:-1] ** 2 + 1e-300
        (used,) = (varies & (scale > 0)).nonzero()
        self.used = used
        self._scale = scale[used]
        self.target_square = moments[-1, -1]
        rows = moments.take(used, axis=0) / self._scale[:, np.newaxis]
        self.matrix = rows.take(used, axis=1) / self._scale
        self.with_target = rows[:, -1].copy()

    def solve(self, penalty: Penalty, start: Floats, tol: float) -> Floats:
        """The best (1, features + 1) parameters. With L1, `tol` is the share of the cost left for a sweep to gain."""
        hessian = self._hessian(penalty)
        if penalty.selects:
            weights = start[0, self.used] * self._scale
            _lasso(hessian, self.with_target, penalty.strength * penalty.l1_ratio, weights, tol * self.target_square)
        else:
            weights = solve(cholesky(hessian), self.with_target)
        return self.parameters(weights)

    def _hessian(self, penalty: Penalty) -> Floats:
        hessian = self.matrix.copy()
        hessian.flat[:: len(hessian) + 1] += penalty.strength * (1 - penalty.l1_ratio)
        return hessian

    def parameters(self, weights: Floats) -> Floats:
        """The (1, features + 1) parameters with these standardised weights, and the best bias."""
        parameters = np.zeros((1, len(self._mean)))
        parameters[0, self.used] = weights / self._scale
        parameters[0, -1] = self._mean[-1] - self._mean[:-1] @ parameters[0, :-1]
        return parameters


def _lasso(hessian: Floats, with_target: Floats, l1: float, weights: Floats, tol: float) -> None:
    """Solve the lasso in place, by coordinate descent (Friedman, Hastie and Tibshirani, 2010).

    That finds which weights are zero, but crawls on correlated columns. So now and then the others take a Newton
    step, as far as they keep their signs.
    """
    for _ in range(_MOST_ROUNDS):
        # So many sweeps cost about as much as the Newton step.
        sweeps = 10 + int(np.count_nonzero(weights)) // 8 + 500_000 // (100 + hessian.size)
        gradient = hessian @ weights - with_target
        if sweep_coordinates(hessian, l1, weights, gradient, sweeps, tol):
            return
        free = np.flatnonzero(weights)
        step = solve(cholesky(hessian[free][:, free]), gradient[free] + l1 * np.sign(weights[free]))
        weights[free] -= step / np.max(step / weights[free], initial=1)
