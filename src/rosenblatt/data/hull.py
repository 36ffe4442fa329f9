"""The point nearest to the origin in the hull of some signed rows.

If it is the origin, the rows that make it up cannot be separated (Gordan's theorem). If not, it points along the
boundary's weights with the widest margin. Non-negative least squares finds it (Lawson and Hanson, 1974).
SciPy has that too, but takes longer to import than a small table takes to train on.
"""

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.kernels.solving import rotate_to_triangle, solve_triangle

_ROUNDING = 1e-14
"""A smaller relative size is taken for 0."""


def nearest_shares(signed: Floats) -> Floats:
    """Shares, none negative, that bring `shares @ signed` nearest to 0 and their own sum nearest to 1.

    The rows that get a share are independent, so there is at most one more of them than there are columns.

    >>> nearest_shares(np.array([[1.0], [-3.0], [0.5]])).round(2).tolist()
    [0.75, 0.25, 0.0]
    """
    # Equations with a column for each share and one for the goal. Rotations keep the support's columns a triangle.
    system = np.ones((signed.shape[1] + 1, len(signed) + 1))
    system[:-1, :-1] = signed.T
    system[:-1, -1] = 0
    sizes = np.abs(system).max(axis=0)
    shares = np.zeros(len(signed))
    support = np.empty(0, np.intp)
    gradient = np.ones(len(signed))
    for _ in range(30 * len(signed)):
        top = len(support)
        best = gradient.argmax()
        if not gradient[best] > 0:
            break
        rotate_to_triangle(system[top:], np.array([best]))
        pivot = system[top, best]
        gradient[best] = 0
        if abs(pivot) < _ROUNDING * sizes[best] or pivot * system[top, -1] <= 0:  # Its gradient was only rounding.
            continue
        support = np.append(support, best)
        wanted = np.empty(len(support))
        while solve_triangle(system, support, wanted) <= 0:  # It fills in `wanted`, and gives the least.
            # Go toward those shares until one reaches 0. Its row leaves the support.
            now = shares[support]
            falling = np.flatnonzero(wanted <= 0)
            reach = now[falling] / (now[falling] - wanted[falling] + 1e-300)
            shares[support] = (now + reach.min() * (wanted - now)).clip(min=0)
            leaving = falling[reach.argmin()]
            shares[support[leaving]] = 0
            support = np.delete(support, leaving)
            rotate_to_triangle(system[leaving:], support[leaving:])
            wanted = np.empty(len(support))
        shares[support] = wanted
        if np.abs(system[len(support) :, -1]).max(initial=0) < _ROUNDING:  # More rows would only fit the rounding.
            break
        gradient = system[len(support) :, -1] @ system[len(support) :, :-1]
    return shares
