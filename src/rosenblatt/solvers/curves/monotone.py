"""Keeping the score monotone in some columns, whatever the other columns hold.

A pair's knots are among its curves' knots, and all is straight between them. So it is enough that in each stretch of a
column's curve, the curve's rise plus the least rise of each of its pairs is not negative.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.data.curves import Curves
from rosenblatt.solvers.cholesky import cholesky
from rosenblatt.solvers.curves.design import Design
from rosenblatt.solvers.curves.whitening import Whitening

_MOST_TURNS = 8
_AMPLE_CUTS = 64
"""A column with more constraints than this forgets those that hold by themselves."""
_NEGLIGIBLE = 1e-3
"""A fall under this share of the largest rise is left to `mended`."""


class _Along(NamedTuple):
    """One table along a column's stretches. Each holds a share of a rise from `lower` to `upper`, on several lines."""

    lower: Integers
    """Places among the parameters, as (stretches, lines)."""
    upper: Integers
    shares: Floats


class Monotone:
    """The constraints on one output's tables. `signs` has 1 or -1 for some columns' names."""

    def __init__(self, curves: Curves, signs: Mapping[str, int]) -> None:
        self._names = set(signs)
        places = curves.values(np.arange(curves.n_features + curves.width)[np.newaxis])
        by_name: dict[str, list[tuple[Floats, Integers]]] = {}
        for table, (table_places,) in zip(curves.tables, places, strict=True):  # A curve comes before its pairs.
            for side, axis in enumerate(curves.axes_of(table)):
                if axis.name in signs:
                    lines = np.moveaxis(table_places, side, 0).reshape(len(axis.knots), -1)
                    by_name.setdefault(axis.name, []).append((np.array(axis.knots), lines))
        self._columns = [
            (signs[name], [_along(tables[0][0], *table) for table in tables]) for name, tables in by_name.items()
        ]

    def nearest(self, design: Design, weights: Floats, whitening: Whitening) -> tuple[Floats, Floats]:
        """The nearest monotone weights as the Hessian measures distance, and the push that holds them there.

        The push is the constraints' gradients times their Lagrange multipliers. Constraints are added as they are
        found to be broken, which is Kelley's method of cutting planes. The columns take turns, each against the
        others' push, so that the work grows only in step with their number.
        """
        cuts = [np.empty((0, design.size)) for _ in self._columns]
        pushes = np.zeros((len(self._columns), design.size))

        def moved() -> Floats:
            return weights + whitening.step(whitening.gradient(pushes.sum(axis=0, keepdims=True)))

        for _ in range(_MOST_TURNS):
            all_hold = True
            for place, (sign, tables) in enumerate(self._columns):
                broken = _broken(sign, tables, design.parameters(moved())[0])
                if not len(broken):
                    continue
                all_hold = False
                pushes[place] = 0
                own = np.vstack([cuts[place], design.gradient(broken)])
                multipliers = _multipliers(whitening.gradient(own), -own @ moved()[0])
                pushes[place] = multipliers @ own
                cuts[place] = own[multipliers > 0] if len(own) > _AMPLE_CUTS else own
            if all_hold:
                break
        return moved(), pushes.sum(axis=0, keepdims=True)

    def mended(self, curves: Curves, parameters: Floats, share: float) -> Floats:
        """Exactly monotone parameters: these columns' pairs are cut to a `share`, and curves rise as needed."""
        values = parameters[0].copy()
        for table, (of_table,) in zip(curves.tables, curves.values(values[np.newaxis]), strict=True):
            if len(table.axes) == 2 and any(axis.name in self._names for axis in curves.axes_of(table)):
                of_table *= share
        axes = dict(zip(curves.wiring.start.tolist(), curves.wiring.second.tolist(), strict=True))
        for sign, (curve, *pairs) in self._columns:
            places = np.append(curve.lower[:, 0], curve.upper[-1, 0])
            needed = -sum(_rises(sign, pair, values).min(axis=1) for pair in pairs)
            mended = sign * np.append(0, np.maximum(_rises(sign, curve, values)[:, 0], needed).cumsum())
            values[places] = mended + np.dot(curves.axes[axes[places[0]]].shares, values[places] - mended)
        return np.asarray(values[np.newaxis])


def _broken(sign: int, tables: list[_Along], values: Floats) -> Floats:
    """For each of a column's stretches that falls somewhere, the gradient by the parameters of its least rise."""
    rises = [_rises(sign, table, values) for table in tables]
    least = np.sum([rise.min(axis=1) for rise in rises], axis=0)
    falling = np.flatnonzero(least < -_NEGLIGIBLE * np.abs(rises[0]).max() - 1e-300)
    rows = np.arange(len(falling))
    gradient = np.zeros((len(falling), len(values)))
    for table, rise in zip(tables, rises, strict=True):
        lines = rise[falling].argmin(axis=1)
        gradient[rows, table.upper[falling, lines]] = sign * table.shares[falling]
        gradient[rows, table.lower[falling, lines]] = -sign * table.shares[falling]
    return gradient


def _along(fine: Floats, knots: Floats, places: Integers) -> _Along:
    """A table whose values lie at these `knots` and `places`, along the stretches between the `fine` knots."""
    stretches = knots.searchsorted(fine[:-1], side="right") - 1
    return _Along(places[stretches], places[stretches + 1], np.diff(fine) / np.diff(knots)[stretches])


def _rises(sign: int, table: _Along, values: Floats) -> Floats:
    return np.asarray(sign * (values[table.upper] - values[table.lower]) * table.shares[:, np.newaxis])


def _multipliers(normals: Floats, needed: Floats) -> Floats:
    """Those of the shortest step for which `normals @ step >= needed`, from the dual problem."""
    from scipy.linalg import solve_triangular
    from scipy.optimize import nnls

    products = normals @ normals.T
    lengths = np.sqrt(products.diagonal()) + 1e-300
    # Constraints may repeat one another, so a little ridge keeps the multipliers unique.
    lower = cholesky(products / lengths / lengths[:, np.newaxis] + 1e-8 * np.eye(len(needed)))
    target = solve_triangular(lower, needed / lengths, lower=True)
    size = np.abs(target).max() or 1.0
    return np.asarray(nnls(lower.T, target / size, maxiter=30 * len(needed))[0] * size / lengths)
