"""The largest eigenvalue of [X 1]'[X 1], which sets the stable learning rate."""

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.data.parts import Parts
from rosenblatt.solvers.gradients import loss_and_gradient


def steepest_curvature(parts: Parts, *, intercept: bool) -> float:
    """By Lanczos iteration, which needs only products with the rows."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    size = parts.shape[1] + 1
    mask = np.append(np.ones(size - 1), intercept)

    def times(vector: Floats) -> Floats:
        return np.asarray(mask * loss_and_gradient(parts, (mask * vector.ravel())[np.newaxis], zero_targets=True)[1][0])

    start = times(np.random.default_rng(0).standard_normal(size))
    if not start.any():
        return 0.0
    operator = LinearOperator((size, size), times, dtype=np.float64)
    return float(eigsh(operator, 1, v0=start / np.abs(start).max(), tol=1e-12, return_eigenvectors=False)[0])


def stable_rate(curvature: float) -> float:
    """Descent multiplies the error along an eigenvector by 1 - rate * eigenvalue, which must stay above -1."""
    return 2 / curvature if curvature else np.inf
