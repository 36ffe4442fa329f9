"""The widest boundary for some signed rows, and the changes of coordinates that keep rounding from hiding it."""

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.data.hull import nearest_shares
from rosenblatt.kernels.solving import rotate_to_triangle

EPS = float(np.finfo(np.float64).eps)


def nearest_point(signed: Floats) -> tuple[Integers, Floats]:
    """The rows that make up the hull's nearest point, and the shortest weights that give each of them a margin of 1."""
    shares = nearest_shares(signed)
    support = np.flatnonzero(shares > 1e-13 * shares.max())
    # Taking the weights from the point itself would lose half of the digits.
    return support, np.asarray(np.linalg.lstsq(signed[support], np.ones(len(support)), rcond=EPS)[0], np.float64)


def fewest_cancelling(signed: Floats) -> Integers:
    """Of rows that some shares bring to 0, a set with none to spare (Carathéodory). Only such a set can be checked.

    Categories and whole numbers line rows up exactly. The solver then keeps rows whose share is mere rounding, or
    which cancel in more ways than one.
    """
    support = np.arange(len(signed))
    shares = nearest_shares(signed)
    noise = 0.0
    while True:
        needed = shares > noise
        support = support[needed]
        shares = shares[needed]
        if len(support) < 2:
            return support
        left, sizes, _ = np.linalg.svd(signed[support], full_matrices=signed.shape[1] < len(support))
        rounding = 16 * EPS * np.sqrt(len(support)) * sizes[0]
        rank = np.count_nonzero(sizes > rounding)
        if len(support) - rank > 1:
            shares = _with_one_share_less(shares, left[:, -1], left[:, -2])
            noise = 0.0
            continue
        shares = left[:, -1] * np.sign(left[:, -1].sum())
        noise = rounding / sizes[rank - 1]  # Wedin's bound on how far rounding can have turned the shares.
        if rank == len(support) or shares.min() > noise:
            return support


def _with_one_share_less(shares: Floats, first: Floats, second: Floats) -> Floats:
    """Move the shares along a mix of two other ways to cancel the rows, keeping their sum, until one reaches 0."""
    angle = np.arctan2(first.sum(), second.sum())
    fall = np.cos(angle) * first - np.sin(angle) * second
    leaving = (fall / shares).argmax()
    moved: Floats = shares - fall * shares[leaving] / fall[leaving]
    moved[leaving] = 0
    return moved


def independent_columns(values: Floats) -> Integers:
    """The columns that vary, bar those that are combinations of the rest to within their own rounding."""
    varying = np.flatnonzero((values != values[0]).any(axis=0))
    if len(varying) < 2:
        return varying
    scaled = (values[:, varying] - values[0, varying]) / np.abs(values[:, varying]).max(axis=0)
    rest = np.ascontiguousarray(np.linalg.qr(scaled - scaled.mean(axis=0), mode="r"))
    whole = np.linalg.norm(rest, axis=0)
    left = whole
    taken = np.zeros(len(varying), bool)
    while left.max() > 2 * EPS * np.sqrt(scaled.size):
        best = left.argmax(keepdims=True)  # QR with column pivoting: the column of which those taken leave the most.
        rotate_to_triangle(rest, best)
        taken[best] = True
        rest = rest[1:]
        left = np.sqrt(np.einsum("ij,ij->j", rest, rest))
    # A column that hardly varies is still no combination of the others.
    return np.asarray(varying[taken | (left > 1e-3 * whole)])


def centre_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Each varying column's median, and its median absolute deviation among the entries that deviate."""
    centre = np.partition(values, len(values) // 2, axis=0)[len(values) // 2]
    distances = np.sort(np.abs(values - centre), axis=0)
    middle = (np.count_nonzero(distances == 0, axis=0) + len(values) - 1) // 2
    return centre, distances[middle, np.arange(len(centre))]


def unit_rows(signed: Floats) -> Floats:
    """The rows at length 1. A row's length has no bearing on which boundaries get it right."""
    signed = signed / np.abs(signed).max(axis=1, keepdims=True)
    return np.asarray(signed / np.linalg.norm(signed, axis=1, keepdims=True))


def whitening(signed: Floats, most: float) -> Floats:
    """A matrix that spreads the rows evenly in all directions, but stretches none over `most` times another."""
    _, sizes, directions = np.linalg.svd(signed, full_matrices=len(signed) < signed.shape[1])
    sizes = np.pad(sizes, (0, len(directions) - len(sizes)))
    return np.asarray(directions.T / np.maximum(sizes / sizes[0], 1 / most))
