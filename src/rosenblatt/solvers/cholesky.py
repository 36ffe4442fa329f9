"""Linear systems whose matrix is a covariance or a Hessian. SciPy has this too, but is slow to import."""

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.data.parts import OVERFLOW
from rosenblatt.errors import DataError
from rosenblatt.kernels.solving import substitute


class Cholesky:
    """The matrix, which is overwritten, may be singular: its diagonal is raised by as little as makes it solvable."""

    def __init__(self, matrix: Floats) -> None:
        diagonal = matrix.diagonal() + 1e-300
        for jitter in (1e-12, 1e-8, 1e-4, len(matrix)):
            np.fill_diagonal(matrix, diagonal * (1 + jitter))
            try:
                self.lower = np.asarray(np.linalg.cholesky(matrix), np.float64)
                return
            except np.linalg.LinAlgError:
                continue
        raise DataError(OVERFLOW)

    def log_determinant(self) -> float:
        return float(2 * np.log(self.lower.diagonal()).sum())

    def solve(self, vector: Floats) -> Floats:
        """The inverse times a vector."""
        substitute(self.lower, answer := vector.copy())
        return answer
