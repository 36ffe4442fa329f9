"""All that squared error needs to know of a table, in a matrix no larger than its width squared."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, all_finite, appended
from rosenblatt.data.parts import Part, Parts
from rosenblatt.data.rearranging import Rearrangement
from rosenblatt.kernels.columns import CONSTANT_BELOW
from rosenblatt.solvers.covariance import Covariance, centred_blocks, merged, part_covariance

# The most columns for which a factor is quicker than an iterative solver.
WIDEST_DENSE = 1024
WIDEST_SPARSE = 128

# Moments square the condition number. Below this share of the largest eigenvalue, too few digits are left.
_TRUSTED_EIGENVALUE = 1e-7

_RANK_TOLERANCE = 1e-12  # A singular value under this share of the largest counts as zero.


class Factor(NamedTuple):
    """The rows' summed weight, the mean of [x, y], and a `root` whose root'root is their covariance."""

    weight: float
    mean: Floats
    root: Floats

    @property
    def variance(self) -> Floats:
        return np.asarray((self.root**2).sum(axis=0))

    def system(self) -> tuple[Floats, Floats]:
        """A matrix and targets for which |matrix @ [w, b] - targets|^2 is the mean squared error."""
        matrix = np.vstack([self.root, self.mean])
        targets = matrix[:, -1].copy()
        matrix[:-1, -1] = 0
        matrix[-1, -1] = 1
        return matrix, targets

    def cost(self, parameters: Floats) -> float:
        """The mean squared error of (1, features + 1) parameters."""
        weights = appended(parameters[0, :-1], -1)
        errors = self.root @ weights
        return float(errors @ errors + (self.mean @ weights + parameters[0, -1]) ** 2)

    def covariance(self) -> Covariance:
        return Covariance(self.weight, self.mean, np.zeros(len(self.mean)), self.root.T @ self.root)

    def merge(self, other: "Factor") -> "Factor":
        """The factor of both sets of rows together."""
        share = other.weight / (self.weight + other.weight)
        gap = other.mean - self.mean
        between = np.sqrt(share * (1 - share)) * np.where(gap**2 > CONSTANT_BELOW * self.mean**2, gap, 0)
        stacked = np.vstack([np.sqrt(1 - share) * self.root, np.sqrt(share) * other.root, between])
        return Factor(self.weight + other.weight, self.mean + share * gap, np.asarray(np.linalg.qr(stacked, mode="r")))

    def rearranged(self, features: Rearrangement) -> "Factor":
        """The same after features were added or dropped."""
        return Factor(self.weight, features.of(self.mean, features.earlier), features.of(self.root))

    def solve(self, *, intercept: bool) -> Floats:
        """Least squares as (1, features + 1). Where many weights fit alike, it gives the shortest."""
        table = self.root if intercept else np.vstack([self.root, self.mean])
        matrix = table[:, :-1]
        targets = table[:, -1]
        lengths = np.sqrt((matrix**2).sum(axis=0))
        used = lengths > 0
        weights = np.zeros(len(lengths))
        if used.any():
            weights[used] = _shortest_solution(matrix[:, used], lengths[used], targets)
        bias = self.mean[-1] - self.mean[:-1] @ weights if intercept else 0
        return appended(weights, bias)[np.newaxis]


def _shortest_solution(matrix: Floats, lengths: Floats, targets: Floats) -> Floats:
    """Minimum-norm least squares. The rank is judged on standardised columns, so that their units cannot matter."""
    if _is_sound_triangle(matrix / lengths):
        return np.asarray(np.linalg.solve(matrix[: len(lengths)], targets[: len(lengths)]), np.float64)
    if (only := _only_solution(matrix / lengths, targets)) is not None:
        return only / lengths
    left, sizes, right = np.linalg.svd(matrix / lengths, full_matrices=False)
    rank = np.count_nonzero(sizes > _RANK_TOLERANCE * sizes[0])
    weights = (targets @ left[:, :rank] / sizes[:rank]) @ right[:rank] / lengths
    if rank < len(lengths):
        basis = np.linalg.qr((right[:rank] * lengths).T)[0]
        shortest = basis @ (weights @ basis)
        # Columns of very different sizes can make that step lose the fit.
        if np.linalg.norm(matrix @ (shortest - weights)) <= 1e-10 * np.linalg.norm(targets):
            return np.asarray(shortest)
    return np.asarray(weights)


def _only_solution(matrix: Floats, targets: Floats) -> Floats | None:
    """Least squares by QR, which is far quicker than the SVD. None unless the unit columns surely have full rank."""
    width = matrix.shape[1]
    if len(matrix) < width:
        return None
    both = np.asarray(np.linalg.qr(np.column_stack([matrix, targets]), mode="r"))[:width]
    triangle = both[:, :-1]
    if not np.abs(triangle.diagonal()).min() > _RANK_TOLERANCE:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        # The product of the two Frobenius norms is no less than the condition number.
        condition = math.sqrt(width) * np.linalg.norm(np.linalg.inv(triangle))
    return np.asarray(np.linalg.solve(triangle, both[:, -1]), np.float64) if condition < 1 / _RANK_TOLERANCE else None


def _is_sound_triangle(matrix: Floats) -> bool:
    """Whether it is upper triangular, and each of its unit columns is far from the span of those before it."""
    square = len(matrix) >= matrix.shape[1] and np.abs(matrix.diagonal()).min() ** 2 > _TRUSTED_EIGENVALUE / 10
    return bool(square and not np.tril(matrix, -1).any())


def factor_of(parts: Parts, covariance: Covariance | None = None) -> Factor | None:
    """The table's factor, or None if it is too wide. It takes one pass, or two if the columns are nearly collinear."""
    n_rows, width = parts.shape
    short = parts.local is not None and not parts.sparse and n_rows <= min(width, WIDEST_DENSE)
    if not short and width > (WIDEST_SPARSE if parts.sparse else WIDEST_DENSE):
        return None
    with np.errstate(invalid="ignore", over="ignore"):
        if short and parts.local:
            factor: Factor | None = _rows_as_factor(parts.local)
        else:
            factor = _factor_from_covariance(parts, covariance or merged(parts.map(part_covariance)))
        if factor is None:
            parts.refuse()
        variance = factor.variance
        square = factor.mean**2
        if not math.isfinite((variance + square).sum()):
            parts.refuse()
    factor.root[:, variance <= CONSTANT_BELOW * square] = 0
    return factor


def _rows_as_factor(part: Part) -> Factor:
    chosen = part.used_rows()
    pivot = next(centred_blocks(Part(part.X, part.y), chosen[:1], np.zeros(part.X.shape[1] + 1)))[0, :-1]
    table = np.vstack([block.copy() for block in centred_blocks(part, chosen, pivot)])
    roots = table[:, -1]
    table = table[:, :-1]
    weight = roots @ roots
    offset = roots @ table / weight
    return Factor(float(weight), pivot + offset, (table - np.outer(roots, offset)) / np.sqrt(weight))


def _factor_from_covariance(parts: Parts, covariance: Covariance) -> Factor | None:
    if not all_finite(covariance.matrix):
        return None
    mean = covariance.mean
    variance = covariance.matrix.diagonal()
    varying = (variance > CONSTANT_BELOW * mean**2 + 1e-300).nonzero()[0]
    deviation = np.sqrt(variance[varying])
    root = np.zeros((len(varying), len(mean)))
    correlation = covariance.matrix.take(varying, 0).take(varying, 1) / (deviation[:, np.newaxis] * deviation)
    try:
        # This fails unless every eigenvalue can be trusted, and finds that out far sooner than eigh would.
        np.linalg.cholesky(correlation - _TRUSTED_EIGENVALUE * math.sqrt(len(varying)) * np.eye(len(varying)))
        root[:, varying] = np.linalg.cholesky(correlation).T * deviation
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(correlation)
        sizes = np.sqrt(np.maximum(values, 1e-14 * values[-1]))
        whitening = np.zeros((len(mean) + 1, len(varying) + 1))
        whitening[varying, :-1] = vectors / sizes / deviation[:, np.newaxis]
        whitening[-1, -1] = 1
        gram = np.sum(parts.map(_whitened_gram, mean, whitening), axis=0) / covariance.weight
        root[:, varying] = _correction(gram) @ (vectors * sizes).T * deviation
    return Factor(covariance.weight, mean, root)


def _whitened_gram(part: Part, mean: Floats, whitening: Floats) -> Floats:
    whitened = (np.dot(block, whitening) for block in centred_blocks(part, part.used_rows(), mean))
    zeros = np.zeros((whitening.shape[1], whitening.shape[1]))  # All of a part's rows may weigh nothing.
    return np.asarray(sum((np.dot(block.T, block) for block in whitened), zeros))


def _correction(gram: Floats) -> Floats:
    """The root of the whitened rows' covariance, which is near the identity and so loses nothing (CholeskyQR2)."""
    covariance = gram[:-1, :-1] - np.outer(gram[-1, :-1], gram[-1, :-1])
    with suppress(np.linalg.LinAlgError):  # It fails where a column depends exactly on others.
        return np.asarray(np.linalg.cholesky(covariance).T, np.float64)
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray((vectors * np.sqrt(values.clip(min=0))).T)
