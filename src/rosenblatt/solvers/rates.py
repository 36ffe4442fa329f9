"""The largest learning rate at which descent is stable."""

import math
from decimal import ROUND_DOWN, Context

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.data.parts import Part
from rosenblatt.kernels.rows import row_lengths
from rosenblatt.solvers.objective import Objective, gram_product


def stable_rate(curvature: float) -> float:
    """The stable limit at this curvature. A step multiplies the error by 1 - rate * curvature, which must exceed -1."""
    return 2 / float(curvature) if curvature else math.inf


def safe_rate(limit: float, digits: int = 4) -> float:
    """A stable limit as a message should name it: rounded down, to a rate that is itself stable.

    At the limit itself descent swings for ever, so a round limit is rounded down too.

    >>> safe_rate(0.004841146), safe_rate(2 / 3, digits=2), safe_rate(0.5)
    (0.004841, 0.66, 0.4999)
    """
    return float(Context(digits, ROUND_DOWN).create_decimal(limit * (1 - 1e-9)))


def stable_limit(objective: Objective, batch_size: int | None = None) -> float:
    """The rate below which descent on the summed gradient is stable. For batches it is a rate that none exceeds."""
    curvature = _top_eigenvalue(objective)
    if batch_size:
        curvature = min(curvature, batch_size * max(objective.parts.map(_longest_row, objective.intercept)))
        # With batches the penalty takes a step of its own, which is always stable.
        return stable_rate(objective.loss.max_curvature * curvature)
    return stable_rate(objective.loss.max_curvature * curvature + objective.weight * objective.penalty.l2.max())


def is_stable(objective: Objective, rate: float) -> bool:
    """Whether descent on squared error is stable at this rate."""
    if not objective.factor:  # The trace bounds the largest eigenvalue, and costs no further pass.
        moments = objective.moments
        trace = 1 + np.sum(moments.variance + moments.mean**2) + objective.penalty.l2.max()
        if rate < stable_rate(moments.weight * float(trace)):
            return True
    return rate <= stable_limit(objective) * (1 + 1e-12)


def _top_eigenvalue(objective: Objective) -> float:
    """The largest eigenvalue of [X 1]'[X 1]. With no factor, Lanczos iteration finds it from products with the rows."""
    mask = objective.movable
    if objective.factor:
        return objective.weight * float(np.linalg.norm(objective.factor.system()[0] * mask, 2)) ** 2
    from scipy.sparse.linalg import LinearOperator, eigsh

    product = gram_product(objective.parts)

    def times(vector: Floats) -> Floats:
        return np.asarray(objective.weight * mask * product(mask * vector.reshape(1, -1))[0])

    start = times(np.random.default_rng(0).standard_normal(len(mask)))
    if not start.any():
        return 0.0
    operator = LinearOperator((len(mask), len(mask)), times, dtype=np.float64)
    return float(eigsh(operator, 1, v0=start / np.abs(start).max(), tol=1e-12, return_eigenvectors=False)[0])


def _longest_row(part: Part, intercept: bool) -> float:
    """The largest weighted square of a row's length, with the bias's 1."""
    squares = row_lengths(part.X) ** 2
    if not intercept:
        squares -= 1
    weights = part.weight if part.weighted else 1
    return float(np.max(squares * weights, initial=0, where=np.asarray(weights) > 0))
