"""The largest learning rate at which descent is stable."""

import math
from decimal import ROUND_DOWN, Context


def stable_rate(curvature: float) -> float:
    """Descent multiplies the error along an eigenvector by 1 - rate * eigenvalue, which must stay above -1."""
    return 2 / curvature if curvature else math.inf


def safe_rate(limit: float, digits: int = 4) -> float:
    """A stable limit as a message should name it: rounded down, to a rate that is itself stable.

    At the limit itself descent swings for ever, so a round limit is rounded down too.

    >>> safe_rate(0.004841146), safe_rate(2 / 3, digits=2), safe_rate(0.5)
    (0.004841, 0.66, 0.4999)
    """
    return float(Context(digits, ROUND_DOWN).create_decimal(limit * (1 - 1e-9)))
