"""A large subset of the rows that one boundary separates. Finding the largest is NP-hard."""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.neuron import sigmoid
from rosenblatt.diagnostics import hulls
from rosenblatt.diagnostics.boundary import decide
from rosenblatt.diagnostics.sides import ScaledRows, Sides

# The largest sample that is searched.
_MOST_ROWS = 20_000
_MOST_VALUES = 4_000_000

# The most line searches, and the most rows that they may visit in all.
_MOST_SEARCHES = 1200
_SEARCHED_ROWS = 2_000_000

_STARTS = 6
"""How many boundaries the line searches start from."""


def separable_subset(X: Any, y: Any) -> Array:
    """A boolean mask of rows that one boundary separates: all of them, if it can be done.

    This is a heuristic. The rows that it drops are the hard ones, so a score on the subset overstates accuracy.

    Parameters
    ----------
    X
        Rows of numbers, dense or sparse.
    y
        One of two labels for each row.

    Returns
    -------
    ndarray
        True for each row that is kept.

    Examples
    --------
    >>> separable_subset([[1], [2], [3], [4], [5], [6], [7]], [0, 0, 0, 1, 1, 1, 0]).tolist()
    [True, True, True, True, True, True, False]
    """
    sides = Sides.of(X, y)
    if decide(sides).separable:
        return np.ones(sides.n_rows, dtype=bool)
    some = sides.sample(min(_MOST_ROWS, _MOST_VALUES // sides.width))
    rows = ScaledRows(sides, some)
    if not rows.values.size:
        return np.asarray(sides.later == (2 * sides.later.sum() > sides.n_rows))
    basis = hulls.whitening(rows.signed, 1e6)
    boundary = basis @ _search(hulls.unit_rows(rows.signed @ basis), sides.later[some])
    return np.asarray(sides.margins(rows.in_input_units(boundary)) > 0)


def _search(signed: Floats, later: Array) -> Floats:
    """Minimise ever sharper stand-ins for the count of errors, then the count itself along random lines."""
    random = np.random.default_rng(0)
    smooth = signed.mean(axis=0) + 1e-9 * random.standard_normal(signed.shape[1])
    starts = []
    for sharpness in 3 * 2.5 ** np.arange(_STARTS) * np.sqrt(signed.shape[1]):
        smooth = _smooth_minimum(signed, smooth, sharpness)
        starts.append(smooth)
    best = smooth
    most_right = -1
    for weights in starts:
        right = -1
        for _ in range(min(_MOST_SEARCHES, _SEARCHED_ROWS // len(signed)) // _STARTS):
            direction = random.standard_normal(len(weights))
            count, step = _best_step(signed @ weights, signed @ direction, later)
            if count >= right:  # Moving along a plateau opens new lines.
                right = count
                weights = weights + step * direction
                weights = weights / np.linalg.norm(weights)
        if right > most_right:
            best = weights
            most_right = right
    return np.asarray(best)


def _smooth_minimum(signed: Floats, start: Floats, sharpness: float) -> Floats:
    """Unit weights that minimise the sum of each row's sigmoid loss, by L-BFGS."""
    from scipy.optimize import minimize

    def errors(weights: Floats) -> tuple[float, Floats]:
        length = np.linalg.norm(weights)
        wrong = sigmoid(-sharpness / length * (signed @ weights))
        slope = -sharpness / length * ((wrong * (1 - wrong)) @ signed)
        return wrong.sum(), slope - weights * (slope @ weights) / length**2

    start = start / np.linalg.norm(start)
    weights = minimize(errors, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    return np.asarray(weights / np.linalg.norm(weights))


def _best_step(margins: Floats, slopes: Floats, later: Array) -> tuple[int, float]:
    """The most rows, some of each class, with `margin + step * slope > 0`, and a step well inside that stretch."""
    crossings = -margins / slopes
    order = np.argsort(crossings)
    crossings = crossings[order]
    changes = np.sign(slopes[order])
    right = np.count_nonzero(slopes < 0) + np.cumsum(changes[:-1])
    right_later = np.count_nonzero(slopes[later] < 0) + np.cumsum(np.where(later[order], changes, 0)[:-1])
    roomy = np.diff(crossings) > 1e-7 * (1 + crossings[1:] ** 2)
    counts = np.where(roomy & (right_later > 0) & (right_later < right), right, 0)
    best = counts.argmax()
    return int(counts[best]), float(crossings[best] + crossings[best + 1]) / 2
