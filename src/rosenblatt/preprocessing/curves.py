"""Curves and pairs in the exports' primitives, which have ramps where a model's tables have values at knots.

Along a number, a table's value is that at the first knot plus each stretch's rise times its ramp. Along a category it
is that of the other levels, plus what the row's own level adds.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.data.curves import Axis, Curves
from rosenblatt.preprocessing.primitives import OneHot, Primitive, Products, Ramps


class InRamps(NamedTuple):
    """A model's parameters, with the tables' values turned into weights on ramps."""

    runs: list[tuple[Axis, ...]]
    """What follows the features: the ramps or levels of one axis, or the products of those of two."""
    parameters: Floats


def in_ramps(curves: Curves, parameters: Floats) -> InRamps:
    """The same scores, from the features, some runs of ramps and their products, and a bias."""
    of_features = parameters[:, : curves.n_features].copy()
    bias = parameters[:, -1].copy()
    runs: dict[tuple[Axis, ...], Any] = {}

    def add(axis: Axis, weights: Floats) -> None:
        if axis.levels:
            of_features[:, list(axis.features)] += weights
        else:
            runs[axis,] = runs.get((axis,), 0) + weights

    for table, values in zip(curves.tables, curves.values(parameters), strict=True):
        axes = curves.axes_of(table)
        weights = _rises(axes[0], values)
        if len(axes) == 1:
            bias += weights[:, 0]
            add(axes[0], weights[:, 1:])
            continue
        weights = _rises(axes[1], weights.swapaxes(1, 2)).swapaxes(1, 2)
        bias += weights[:, 0, 0]
        add(axes[0], weights[:, 1:, 0])
        add(axes[1], weights[:, 0, 1:])
        runs[tuple(axes)] = weights[:, 1:, 1:].reshape(len(weights), -1)
    return InRamps(list(runs), np.column_stack([of_features, *runs.values(), bias]))


def _rises(axis: Axis, values: Floats) -> Floats:
    """Along the second dimension: the first value, and then the weight of each ramp or level."""
    rises = values.copy()
    rises[:, 1:] -= values[:, :1] if axis.levels else values[:, :-1]
    return rises


def with_curves(primitives: Sequence[Primitive], curves: Curves, parameters: Floats) -> tuple[list[Primitive], Floats]:
    """The primitives of a model's features followed by those of its curves, and the parameters that go with them."""
    widths = [each.width if isinstance(each, OneHot) else 1 for each in primitives]
    starts = list(accumulate(widths, initial=0))
    owners = np.repeat(np.arange(len(primitives)), widths)

    def described(axis: Axis) -> Ramps | OneHot:
        owner = owners[axis.features[0]]
        primitive: Any = primitives[owner]
        if not axis.levels:
            return Ramps(primitive, axis.knots)
        width = len(axis.features)
        kept = {feature - starts[owner]: place for place, feature in enumerate(axis.features)}
        places = {text: kept.get(place, width) for text, place in primitive.places.items()}
        return OneHot(primitive.column, places, kept.get(primitive.default, width), width)

    runs, parameters = in_ramps(curves, parameters)
    added = [Products(*map(described, axes)) if len(axes) == 2 else described(axes[0]) for axes in runs]
    return [*primitives, *added], parameters
