"""Linear systems whose matrix is a covariance or a Hessian. SciPy has this too, but is slow to import."""

from contextlib import suppress

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import DataError
from rosenblatt.data.parts import OVERFLOW
from rosenblatt.kernels.solving import substitute

_SMALL_TRIANGLE = 48


def cholesky(matrix: Floats) -> Floats:
    """The lower triangle L for which L L' is the matrix, which is overwritten.

    The matrix may be singular: its diagonal is raised by as little as makes it solvable.
    """
    diagonal = matrix.diagonal() + 1e-300
    for jitter in (1e-12, 1e-8, 1e-4, len(matrix)):
        np.fill_diagonal(matrix, diagonal * (1 + jitter))
        with suppress(np.linalg.LinAlgError):
            return np.asarray(np.linalg.cholesky(matrix), np.float64)
    raise DataError(OVERFLOW)


def inverse_of_triangle(lower: Floats) -> Floats:
    """The inverse of a lower triangle, by halves. NumPy would treat it as a full matrix, at several times the cost."""
    if len(lower) <= _SMALL_TRIANGLE:
        return np.asarray(np.linalg.inv(lower), np.float64)
    half = len(lower) // 2
    inverse = np.zeros(lower.shape)
    inverse[:half, :half] = inverse_of_triangle(lower[:half, :half])
    inverse[half:, half:] = inverse_of_triangle(lower[half:, half:])
    inverse[half:, :half] = -inverse[half:, half:] @ (lower[half:, :half] @ inverse[:half, :half])
    return inverse


def solve(lower: Floats, vector: Floats) -> Floats:
    """The inverse of L L' times a vector."""
    answer = vector.copy()
    substitute(lower, answer)
    return answer
