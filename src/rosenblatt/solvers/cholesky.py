"""Linear systems whose matrix is a covariance or a Hessian. SciPy has this too, but is slow to import."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import DataError
from rosenblatt.data.parts import OVERFLOW
from rosenblatt.kernels.solving import fill_inverse_root, substitute

_SMALL_TRIANGLE = 48  # A larger one is split in halves, which BLAS joins.


def cholesky(matrix: Floats) -> Floats:
    """The lower triangle L for which L L' is the matrix, which is overwritten.

    The matrix may be singular: its diagonal is raised by as little as makes it solvable.
    """
    for raised in _with_jitter(matrix):
        with suppress(np.linalg.LinAlgError):
            return np.asarray(np.linalg.cholesky(raised), np.float64)
    raise DataError(OVERFLOW)


def inverse_root(matrix: Floats) -> Floats:
    """The inverse R of `cholesky(matrix)`, so that R' R is the matrix's inverse. The matrix is overwritten."""
    for raised in _with_jitter(matrix):
        root = np.zeros(matrix.shape)
        if _fill_by_halves(raised, root):
            return root
    raise DataError(OVERFLOW)


def diagonal_of(matrix: Floats) -> Floats:
    """A square matrix's diagonal, as a view that can be written to."""
    return np.asarray(np.einsum("ii->i", matrix))


def _with_jitter(matrix: Floats) -> Iterator[Floats]:
    diagonal = diagonal_of(matrix)
    given = diagonal + 1e-300
    for jitter in (1e-12, 1e-8, 1e-4, len(matrix)):
        np.multiply(given, 1 + jitter, out=diagonal)
        yield matrix


def _fill_by_halves(matrix: Floats, root: Floats) -> bool:
    if len(matrix) <= _SMALL_TRIANGLE:
        triangle = np.zeros(matrix.shape)
        is_definite = fill_inverse_root(np.ascontiguousarray(matrix), triangle)
        root[:] = triangle
        return is_definite
    half = len(matrix) // 2
    first = root[:half, :half]
    second = root[half:, half:]
    if not _fill_by_halves(matrix[:half, :half], first):
        return False
    overlaps = matrix[half:, :half] @ first.T
    if not _fill_by_halves(matrix[half:, half:] - overlaps @ overlaps.T, second):
        return False
    root[half:, :half] = -second @ (overlaps @ first)
    return True


def solve(lower: Floats, vector: Floats) -> Floats:
    """The inverse of L L' times a vector."""
    answer = vector.copy()
    substitute(lower[np.newaxis], answer)
    return answer
