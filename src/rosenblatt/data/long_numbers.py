"""A long whole number may be somebody's ID, whatever its column is called. So no output quotes one row's in full."""

import numpy as np

from rosenblatt.core.arrays import Array, Floats

LEAST_LONG_NUMBER = 100_000
"""A phone number or the like has at least six digits."""


def may_identify(numbers: Floats) -> Array:
    """Which numbers are whole and long, and not round thousands.

    >>> may_identify(np.array([923908764, 250_000, 2021, 123456.5])).tolist()
    [True, False, False, False]
    """
    return np.asarray((numbers >= LEAST_LONG_NUMBER) & (numbers % 1 == 0) & (numbers % 1000 != 0))


def blurred(number: float) -> float:
    """The number without the later half of its digits, if it may be an ID.

    >>> blurred(923908764.0), blurred(2021.0)
    (923910000.0, 2021.0)
    """
    if not may_identify(np.array(number)):
        return number
    return round(number, -(len(f"{number:.0f}") // 2))
