"""All that squared error needs to know of a table, in a matrix no larger than its width squared."""

from functools import partial
from typing import NamedTuple

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels.columns import CONSTANT_BELOW
from rosenblatt.kernels.operations import Csr
from rosenblatt.solvers.gradients import centred_blocks

WIDEST_DENSE, WIDEST_SPARSE = 1024, 128

# Moments square the condition number. Below this share of the largest eigenvalue, too few digits are left.
_TRUSTED_EIGENVALUE = 1e-7
_RANK_TOLERANCE = 1e-12


class Factor(NamedTuple):
    """The rows' summed weight, the mean of [x, y], and a `root` whose root'root is their covariance."""

    weight: float
    mean: Floats
    root: Floats

    def system(self) -> tuple[Floats, Floats]:
        """A matrix and targets for which |matrix @ [w, b] - targets|^2 is the mean squared error."""
        matrix = np.vstack([self.root, self.mean])
        targets = matrix[:, -1].copy()
        matrix[:-1, -1], matrix[-1, -1] = 0, 1
        return matrix, targets

    def cost(self, parameters: Floats) -> float:
        """The mean squared error of (1, features + 1) parameters."""
        weights = np.append(parameters[0, :-1], -1)
        return float(np.sum((self.root @ weights) ** 2) + (self.mean @ weights + parameters[0, -1]) ** 2)

    def merge(self, other: "Factor") -> "Factor":
        """The factor of both sets of rows together."""
        share, gap = other.weight / (self.weight + other.weight), other.mean - self.mean
        between = np.sqrt(share * (1 - share)) * np.where(gap**2 > CONSTANT_BELOW * self.mean**2, gap, 0)
        stacked = np.vstack([np.sqrt(1 - share) * self.root, np.sqrt(share) * other.root, between])
        return Factor(self.weight + other.weight, self.mean + share * gap, np.asarray(np.linalg.qr(stacked, mode="r")))

    def solve(self, *, intercept: bool) -> Floats:
        """Least squares as (1, features + 1). Where many weights fit alike, it gives the shortest."""
        table = self.root if intercept else np.vstack([self.root, self.mean])
        matrix, targets = table[:, :-1], table[:, -1]
        lengths = np.linalg.norm(matrix, axis=0)
        used, weights = lengths > 0, np.zeros(len(lengths))
        if used.any():
            weights[used] = _shortest_solution(matrix[:, used], lengths[used], targets)
        return np.append(weights, self.mean[-1] - self.mean[:-1] @ weights if intercept else 0)[np.newaxis]


def _shortest_solution(matrix: Floats, lengths: Floats, targets: Floats) -> Floats:
    """The rank is judged on standardised columns, so that their units cannot matter."""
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


def factor_of(parts: Parts) -> Factor | None:
    """One pass over the rows, or two if the columns or the target nearly depend on each other. None if too wide."""
    n_rows, width = parts.shape
    short = parts.local is not None and not parts.sparse and n_rows <= min(width, WIDEST_DENSE)
    if not short and width > (WIDEST_SPARSE if parts.sparse else WIDEST_DENSE):
        return None
    with np.errstate(invalid="ignore", over="ignore"):
        factor = _rows_as_factor(parts.local) if short and parts.local else _factor_from_moments(parts)
        if factor is None or not np.isfinite(np.sum(factor.root**2) + np.sum(factor.mean**2)):
            parts.refuse()
    factor.root[:, np.sum(factor.root**2, axis=0) <= CONSTANT_BELOW * factor.mean**2] = 0
    return factor


def _rows_as_factor(part: Part) -> Factor:
    pivot = _pivot(part)
    table = np.vstack([block[:, : len(pivot)].copy() for block in centred_blocks(part, pivot)])
    roots = table[:, -2]
    weight = roots @ roots
    offset = roots @ table / weight
    root = (table - np.outer(roots, offset)) / np.sqrt(weight)
    return Factor(float(weight), np.delete(pivot + offset, -2), np.delete(root, -2, axis=1))


def _factor_from_moments(parts: Parts) -> Factor | None:
    pivots, grams = zip(*(found for found in parts.map(_part_moments) if found), strict=True)
    weights = np.array([gram[-2, -2] for gram in grams])
    offsets = np.array([gram[-2] for gram in grams]) / weights[:, np.newaxis]
    within = sum(grams) - (offsets.T * weights) @ offsets
    # Means stay relative to one pivot, so that a large offset rounds nothing away.
    offsets += np.array(pivots) - pivots[0]
    weight = weights.sum()
    offset = weights @ offsets / weight
    covariance = (within + ((offsets - offset).T * weights) @ (offsets - offset)) / weight
    if not np.isfinite(covariance).all():
        return None
    centre, spread = pivots[0] + offset, np.sqrt(covariance.diagonal().clip(min=0))
    centre[-2] = spread[-2] = 0
    varying = np.flatnonzero(spread**2 > CONSTANT_BELOW * centre**2 + 1e-300)
    root = np.zeros((len(varying), len(centre)))
    if len(varying):
        spread = spread[varying]
        values, vectors = np.linalg.eigh(covariance[varying][:, varying] / np.outer(spread, spread))
        sizes = np.sqrt(np.maximum(values, 1e-14 * values[-1]))
        root[:, varying] = (vectors * sizes).T * spread
        if values[0] < _TRUSTED_EIGENVALUE * values[-1]:
            whitening = np.zeros((len(centre), len(varying) + 1))
            whitening[varying, :-1], whitening[-2, -1] = vectors / sizes / spread[:, np.newaxis], 1
            root = _correction(sum(parts.map(partial(_gram, centre=centre, whitening=whitening))) / weight) @ root
    return Factor(float(weight), np.delete(centre, -2), np.delete(root, -2, axis=1))


def _correction(gram: Floats) -> Floats:
    """The root of the whitened rows' covariance, which is near the identity and so loses nothing (CholeskyQR2)."""
    values, vectors = np.linalg.eigh(gram[:-1, :-1] - np.outer(gram[-1, :-1], gram[-1, :-1]))
    return np.asarray((vectors * np.sqrt(values.clip(min=0))).T)


def _part_moments(part: Part) -> tuple[Floats, Floats] | None:
    if not part.used_rows():
        return None
    pivot = _pivot(part)
    return pivot, _gram(part, pivot)


def _gram(part: Part, centre: Floats, whitening: Floats | None = None) -> Floats:
    blocks = centred_blocks(part, centre)
    with np.errstate(invalid="ignore", over="ignore"):
        mapped = blocks if whitening is None else (block[:, : len(centre)] @ whitening for block in blocks)
        # Unlike @, dot lets other threads run even when its result is small.
        gram = np.asarray(sum(np.dot(block.T, block) for block in mapped))
    return gram[: len(centre), : len(centre)]


def _pivot(part: Part) -> Floats:
    """Each column's median over a few rows: near the mean, and exactly a constant column's value."""
    some = np.arange(5) * part.used_rows() // 5
    some = np.flatnonzero(part.weight)[some] if len(part.weight) else some
    rows = part.X.to_scipy()[some].toarray() if isinstance(part.X, Csr) else part.X[some]
    return np.asarray(np.sort(np.column_stack([rows, np.zeros(5), part.y[some]]), axis=0)[2])
