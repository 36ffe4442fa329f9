"""Linear systems whose matrix is a covariance or a Hessian. SciPy has this too, but is slow to import."""

from contextlib import suppress

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import DataError
from rosenblatt.data.parts import OVERFLOW
from rosenblatt.kernels.solving import fill_inverse_root, substitute

_JITTERS = (1e-12, 1e-8, 1e-4)  # Shares of the diagonal that are added to it, until the matrix can be factored.
_SMALL_TRIANGLE = 80  # A larger one is split in halves, which BLAS joins.


def cholesky(matrix: Floats) -> Floats:
    """The lower triangle L for which L L' is the matrix, which is overwritten.

    The matrix may be singular: its diagonal is raised by as little as makes it solvable.
    """
    diagonal = matrix.diagonal() + 1e-300
    for jitter in (*_JITTERS, len(matrix)):
        np.fill_diagonal(matrix, diagonal * (1 + jitter))
        with suppress(np.linalg.LinAlgError):
            return np.asarray(np.linalg.cholesky(matrix), np.float64)
    raise DataError(OVERFLOW)


def inverse_root(matrix: Floats, ridges: Floats | float = 0.0) -> Floats:
    """The inverse R of `cholesky`, for the matrix with `ridges` added to its diagonal. R' R is that one's inverse."""
    for jitter in (*_JITTERS, len(matrix)):
        root = np.zeros(matrix.shape)
        if _fill_by_halves(matrix, ridges + jitter * matrix.diagonal() + 1e-300, root):
            return root
    raise DataError(OVERFLOW)


def _fill_by_halves(matrix: Floats, ridges: Floats, root: Floats) -> bool:
    if len(matrix) <= _SMALL_TRIANGLE:
        triangle = np.ascontiguousarray(root)
        is_definite = fill_inverse_root(np.ascontiguousarray(matrix), ridges, triangle)
        root[:] = triangle
        return is_definite
    half = len(matrix) // 2
    first = root[:half, :half]
    second = root[half:, half:]
    if not _fill_by_halves(matrix[:half, :half], ridges[:half], first):
        return False
    overlaps = matrix[half:, :half] @ first.T
    if not _fill_by_halves(matrix[half:, half:] - overlaps @ overlaps.T, ridges[half:], second):
        return False
    np.negative(overlaps, out=overlaps)
    np.matmul(second, overlaps @ first, out=root[half:, :half])
    return True


def solve(lower: Floats, vector: Floats) -> Floats:
    """The inverse of L L' times a vector."""
    answer = vector.copy()
    substitute(lower[np.newaxis], answer)
    return answer
