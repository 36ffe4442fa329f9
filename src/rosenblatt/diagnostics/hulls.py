"""The point nearest to the origin in the hull of some signed rows.

If it is the origin, the rows that make it up cannot be separated (Gordan's theorem). If not, it points along the
boundary's weights with the widest margin. Non-negative least squares finds it (Lawson and Hanson).
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.arrays import Floats, Integers

EPS = float(np.finfo(np.float64).eps)


class Nearest(NamedTuple):
    """The rows that make up the point, and the shortest weights that give each of them a lead of 1."""

    support: Integers
    weights: Floats


def nearest_point(signed: Floats) -> Nearest:
    """The support is independent, so it has at most one row more than there are columns."""
    from scipy.linalg import lstsq
    from scipy.optimize import nnls

    system = np.vstack([signed.T, np.ones(len(signed))])
    shares = nnls(system, np.eye(1, len(system), len(system) - 1)[0], maxiter=30 * len(signed) + 100)[0]
    support = np.flatnonzero(shares > 1e-13 * shares.max())
    # Taking the weights from the point itself would lose half of the digits.
    weights = lstsq(signed[support], np.ones(len(support)), cond=EPS, lapack_driver="gelsy")[0]
    return Nearest(support, weights)


def independent_columns(values: Floats) -> Integers:
    """The columns that vary, bar those that are combinations of the rest to within their own rounding."""
    from scipy.linalg import qr

    varying = np.flatnonzero((values != values[0]).any(axis=0))
    if len(varying) < 2:
        return varying
    scaled = (values[:, varying] - values[0, varying]) / np.abs(values[:, varying]).max(axis=0)
    triangle, order = qr(scaled - scaled.mean(axis=0), mode="r", pivoting=True)
    rank = np.count_nonzero(np.abs(triangle.diagonal()) > 2 * EPS * np.sqrt(scaled.size))
    # A column that hardly varies is still no combination of the others.
    own = np.linalg.norm(triangle[rank:], axis=0) > 1e-3 * np.linalg.norm(triangle, axis=0)
    return np.sort(varying[order[own | (np.arange(len(order)) < rank)]])


def centre_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Each varying column's middle value and usual distance from it, which no outlier can sway."""
    centre = np.partition(values, len(values) // 2, axis=0)[len(values) // 2]
    distances = np.sort(np.abs(values - centre), axis=0)
    middle = (np.count_nonzero(distances == 0, axis=0) + len(values) - 1) // 2
    return centre, distances[middle, np.arange(len(centre))]


def unit_rows(signed: Floats) -> Floats:
    """A row's length has no bearing on which boundaries get it right."""
    signed = signed / np.abs(signed).max(axis=1, keepdims=True)
    return np.asarray(signed / np.linalg.norm(signed, axis=1, keepdims=True))


def whitening(signed: Floats, most: float) -> Floats:
    """A matrix that spreads the rows evenly in all directions, but stretches none over `most` times another."""
    _, sizes, directions = np.linalg.svd(signed, full_matrices=len(signed) < signed.shape[1])
    sizes = np.pad(sizes, (0, len(directions) - len(sizes)))
    return np.asarray(directions.T / np.maximum(sizes / sizes[0], 1 / most))
