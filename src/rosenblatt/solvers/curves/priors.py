"""What a curve or a pair is expected to look like, before any row is seen.

A curve is a line plus a random walk over its knots. The walk is written as a sum of waves, from the smoothest to the
roughest, whose weights are independent and equally large (Demmler and Reinsch's basis). A ridge on those weights is
then the walk's prior. The waves are also uncorrelated over the rows, which is what makes the fit cheap.
A pair's shapes are products of one wave from each of its columns.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.data.curves import Axis

_SMOOTH_WAVES = 5
"""So many waves make a curve's bend. The rest are its detail, which has a strength of its own."""
_PERSISTENCE = 1.4
"""The walk's variance grows as this power of the distance. Above 1, a walk tends to keep its direction."""
_BY_VALUE = 2.5
"""Distance is counted in knots, plus so much for the column's own values. Each runs from 0 to 1."""
_NEGLIGIBLE = 1e-9
_LEAST_SPREAD = 0.2
_LEAST_SHARE = 0.5
"""Where nearly all rows have one value, a variance of 1 over the rows would allow the few others huge effects. So a
column's spread counts as at least so much of its range, and a walk's variance as this share of that over the knots.
"""


class Waves(NamedTuple):
    """Functions along an axis, as a row of values at the knots each. Their `variances` add up to at most 1."""

    functions: Floats
    variances: Floats


class TablePrior(NamedTuple):
    """A table's shapes, each as the places of its two functions, and the terms into which they fall."""

    axes: tuple[int, ...]
    first: Integers
    second: Integers
    kinds: list[str]
    widths: list[int]


def line_of(axis: Axis) -> Floats:
    """The straight line along an axis, with mean 0 and a variance of at most 1 over the rows."""
    shares = np.array(axis.shares)
    knots = np.array(axis.knots)
    centred = (knots - shares @ knots) / (knots[-1] - knots[0])
    return np.asarray(centred / max(np.sqrt(shares @ centred**2), _LEAST_SPREAD))


def waves_of(axis: Axis, *, without_line: bool = False) -> Waves:
    """The waves of a random walk over a number's knots, or of independent values for a category's levels."""
    shares = np.array(axis.shares)
    size = len(shares)
    if axis.levels:
        covariance = np.eye(size)
    else:
        knots = np.array(axis.knots)
        steps = np.arange(size) / (size - 1) + _BY_VALUE * (knots - knots[0]) / (knots[-1] - knots[0])
        covariance = -(np.abs(steps[:, np.newaxis] - steps) ** _PERSISTENCE)
    unit = covariance.diagonal().mean() - covariance.mean()  # The variance if every knot had as many rows.
    covariance -= shares @ covariance
    covariance -= (covariance @ shares)[:, np.newaxis]
    least = _NEGLIGIBLE * (shares @ covariance.diagonal())
    if without_line:
        line = line_of(axis)
        line /= np.sqrt(shares @ line**2)
        projection = np.eye(size) - np.outer(line, line * shares)
        covariance = projection @ covariance @ projection.T
    roots = np.sqrt(shares)
    scaled = covariance * roots
    variances, vectors = np.linalg.eigh(scaled * roots[:, np.newaxis])
    count = np.count_nonzero(variances > least)
    variances = variances[::-1][:count]
    total = max(variances.sum(), _LEAST_SHARE * unit)
    return Waves((scaled @ vectors[:, ::-1][:, :count] / np.sqrt(variances * total)).T, variances / total)


class ShapePriors:
    """The functions along each axis, of which every table's shapes are made. Each is worked out when first needed."""

    def __init__(self) -> None:
        self._functions = [np.ones((1, 1))]  # The function of a curve's missing first axis.
        self._count = 1
        self._waves: dict[int, tuple[int, Floats]] = {}

    def functions(self) -> Floats:
        """All of them, a row each, padded with zeros."""
        matrix = np.zeros((self._count, max(some.shape[1] for some in self._functions)))
        start = 0
        for some in self._functions:
            matrix[start : start + len(some), : some.shape[1]] = some
            start += len(some)
        return matrix

    def curve(self, place: int, axis: Axis, *, with_line: bool) -> TablePrior:
        """The prior of a curve along the axis at this place. Without a line, it leaves all the slope to a weight."""
        start = self._count
        widths = {}
        if with_line:
            self._add(line_of(axis)[np.newaxis])
            widths["line"] = 1
        if len(axis.knots) > 2:
            waves = waves_of(axis, without_line=not with_line).functions
            self._add(waves)
            widths["bend"] = min(len(waves), _SMOOTH_WAVES)
            widths["detail"] = len(waves) - widths["bend"]
        kinds = [kind for kind, width in widths.items() if width]
        second = np.arange(start, self._count)
        return TablePrior((place,), np.zeros_like(second), second, kinds, [widths[kind] for kind in kinds])

    def pair(self, places: tuple[int, int], axes: Sequence[Axis], n_shapes: int) -> TablePrior:
        """The prior of a pair on the axes at these places, cut to its largest shapes."""
        first_start, first_variances = self.waves(places[0], axes[places[0]])
        second_start, second_variances = self.waves(places[1], axes[places[1]])
        largest = (-np.outer(first_variances, second_variances)).ravel().argsort()[:n_shapes]
        first, second = np.divmod(np.sort(largest), len(second_variances))
        return TablePrior(places, first + first_start, second + second_start, ["pair"], [len(first)])

    def waves(self, place: int, axis: Axis) -> tuple[int, Floats]:
        """The row of the first wave along the axis at this place, and the waves' variances."""
        if place not in self._waves:
            waves = waves_of(axis)
            self._waves[place] = (self._count, waves.variances)
            self._add(waves.functions)
        return self._waves[place]

    def _add(self, functions: Floats) -> None:
        self._functions.append(functions)
        self._count += len(functions)
