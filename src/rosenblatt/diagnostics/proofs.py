"""Checks of a verdict that do not trust the solver, and that allow for their own rounding."""

from fractions import Fraction

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.neuron import Neuron
from rosenblatt.diagnostics.hulls import EPS
from rosenblatt.diagnostics.sides import Sides

_PRIMES = 2_147_483_629, 2_147_483_587
"""Both are under 2**31, so a product of two remainders fits in int64."""
_MOST_EXACT_VALUES = 200_000
"""How many values may be summed again as exact fractions."""


def separates(sides: Sides, boundary: Floats, margins: Floats) -> bool:
    """Whether every margin is above 0, both exactly and as a `Neuron` works it out."""
    rounding = 2 * (sides.width + 2) * EPS
    close = np.flatnonzero(margins <= rounding * max(1, sides.largest) * np.abs(boundary).sum())
    step = 1 + _MOST_EXACT_VALUES // sides.width
    unsure = []
    for start in range(0, len(close), step):
        some = close[start : start + step]
        unsure += some[margins[some] <= rounding * (np.abs(sides.signed(some)) @ np.abs(boundary))].tolist()
    if not unsure:
        return True
    if len(unsure) > step:
        return False
    exact = [Fraction(weight) for weight in boundary.tolist()]
    rows = sides.signed(np.array(unsure)).tolist()
    if any(sum(Fraction(x) * w for x, w in zip(row, exact, strict=True)) <= 0 for row in rows):
        return False
    return bool((Neuron(boundary[:-1], boundary[-1], "step").predict(sides.table) == sides.later).all())


def hulls_meet(values: Floats, signs: Array) -> bool:
    """Whether shares above 0 exist with which the signed rows sum to exactly 0."""
    count = len(values)
    values = values[:, (values != values[0]).any(axis=0)]
    if count < 2 or values.shape[1] + 2 < count:
        return False
    offsets = values - np.partition(values, count // 2, axis=0)[count // 2]
    signed = np.column_stack([offsets, np.ones(count)]) * signs[:, np.newaxis]
    for axis in (0, 1, 0, 1):  # Scaling rows and columns changes no share's sign, and evens out outliers.
        signed = signed / np.abs(signed).max(axis=axis, keepdims=True)
    left, sizes, _ = np.linalg.svd(signed, full_matrices=signed.shape[1] < count)
    shares = left[:, -1] * np.sign(left[:, -1].sum())
    # Wedin's bound on how far rounding can have turned that vector.
    if not shares.min() * sizes[count - 2] > 8 * EPS * np.sqrt(count) * sizes[0]:
        return False
    # With fewer columns than rows some shares must cancel. Otherwise that takes an exact coincidence.
    table = np.column_stack([values, np.ones(count)])
    return signed.shape[1] < count or all(_rows_depend(table, prime) for prime in _PRIMES)


def _rows_depend(table: Floats, prime: int) -> bool:
    """Whether the rows are linearly dependent, by exact Gaussian elimination modulo a prime.

    Independent rows pass only if the prime divides their determinant.
    """
    fractions, exponents = np.frexp(table)
    distinct, places = np.unique(exponents, return_inverse=True)
    powers = np.array([pow(2, exponent, prime) for exponent in distinct.tolist()])
    rest = np.ldexp(fractions, 53).astype(np.int64) % prime * powers[places] % prime
    while len(rest):
        if not rest[0].any():
            return True
        pivot = rest[0].argmax()
        rest = (rest[1:] * rest[0, pivot] - np.outer(rest[1:, pivot], rest[0])) % prime
    return False


def shortest_boundary(sides: Sides, boundary: Floats) -> Floats:
    """A separating boundary, rounded to as few digits as leave it so."""
    for digits in (3, 4, 6, 8, 10, 12, 14):
        rounded = np.array([float(f"{weight:.{digits}g}") for weight in boundary.tolist()])
        margins = sides.margins(rounded)
        if margins.min() > 0 and separates(sides, rounded, margins):
            return rounded
    return boundary


def meeting_shares(values: Floats, first: Array) -> Floats:
    """For the rows of a witness, weights that sum to 1 in each class and give both classes the same mean."""
    offsets = values - np.median(values, axis=0)
    offsets /= np.maximum(np.abs(offsets).max(axis=0), np.finfo(float).tiny)
    system = np.vstack([offsets.T * np.where(first, 1, -1), first, ~first])
    return np.asarray(np.linalg.lstsq(system, np.append(np.zeros(values.shape[1]), [1, 1]))[0])


def cancelling_shares(values: Floats, first: Array) -> Floats:
    """For the rows of a witness with no bias, weights that sum to 1 and give both classes the same weighted sum.

    >>> cancelling_shares(np.array([[1.0], [3.0]]), np.array([True, False])).round(2).tolist()
    [0.75, 0.25]
    """
    scaled = values / np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    system = np.vstack([scaled.T * np.where(first, 1, -1), np.ones(len(values))])
    return np.asarray(np.linalg.lstsq(system, np.append(np.zeros(values.shape[1]), 1))[0])
