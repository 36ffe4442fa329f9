"""The widest margin, with a 1 appended to each row."""

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.diagnostics.hulls import nearest_point
from rosenblatt.diagnostics.sides import Sides, lowest

_MOST_ROUNDS = 100


def widest_margin(sides: Sides, boundary: Floats) -> float:
    """Starts from a boundary that separates. Some boundary attains the result, so it is never too high."""
    leads, batch = sides.leads(boundary), 2 * sides.width + 20
    best, working = leads.min() / np.linalg.norm(boundary), lowest(leads, np.inf, 2 * batch)
    for _ in range(_MOST_ROUNDS):
        # The solver is most accurate where the margin is near 1.
        weights = nearest_point(sides.signed(working) / best)[1]
        leads = sides.leads(weights / best)
        if weights.any():
            best = max(best, leads.min() * best / np.linalg.norm(weights))
        missed = lowest(leads, 1 - 1e-9, batch, working)
        if not len(missed):
            break
        working = np.append(working, missed)
    return float(best)
