"""The weights that the solver moves, and how they make up a model's parameters.

The first weight is the score of the average row. Then come those of the features that stay straight, centred and
scaled, and then those of the tables' shapes. Each but the first has a prior with mean 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.data.curves import Axis, Curves, KnotTable
from rosenblatt.data.moments import ColumnMoments
from rosenblatt.data.scaling import pooled_variances
from rosenblatt.kernels import curves as kernel
from rosenblatt.kernels.curves import Shapes
from rosenblatt.solvers.curves.priors import TablePrior


class Straight(NamedTuple):
    """The features that have a plain weight. Times its `scale`, each term's total variance is about 1."""

    features: Integers
    means: Floats
    scales: Floats
    variances: Floats
    """Each feature's, once it is scaled."""
    prescaled: Array
    """Which features a given penalty takes as they stand, and not per standard deviation."""
    kinds: list[str]
    widths: list[int]

    @classmethod
    def of(
        cls, terms: Sequence[tuple[str, int]], moments: ColumnMoments, prescaled: Array, but: Sequence[int]
    ) -> "Straight":
        """All the features that vary, `but` some. `terms` has each term's kind and width."""
        is_kept = moments.variance > 0
        is_kept[list(but)] = False
        features = np.flatnonzero(is_kept)
        owners = np.repeat(np.arange(len(terms)), [width for _, width in terms])[features]
        variances = moments.variance[features]
        pooled = pooled_variances(moments, prescaled)[features]
        scales = np.asarray(np.bincount(owners, pooled, len(terms))[owners] ** -0.5, np.float64)
        places, widths = np.unique(owners, return_counts=True)
        kinds = [terms[place][0] for place in places.tolist()]
        return cls(
            features, moments.mean[features], scales, variances * scales**2, prescaled[features], kinds, widths.tolist()
        )


class Design:
    """The straight features, and some tables with their priors."""

    def __init__(
        self, n_features: int, straight: Straight, axes: Sequence[Axis], tables: Sequence[TablePrior], functions: Floats
    ) -> None:
        self.straight = straight
        self.curves = Curves(n_features, tuple(axes), tuple(KnotTable(table.axes) for table in tables))
        none = np.empty(0, np.int64)
        self.shapes = Shapes(
            functions,
            np.repeat(np.arange(len(tables)), [len(table.second) for table in tables] or none),
            np.concatenate([none, *(table.first for table in tables)]),
            np.concatenate([none, *(table.second for table in tables)]),
        )
        self.kinds = straight.kinds + [kind for table in tables for kind in table.kinds]
        widths = straight.widths + [width for table in tables for width in table.widths]
        self.terms = np.repeat(np.arange(len(widths)), widths or none)
        """The term of each weight but the first."""
        distinct = list(dict.fromkeys(self.kinds))
        self.kind_numbers = np.array([distinct.index(kind) for kind in self.kinds], np.int64)
        self.first_shape = 1 + len(straight.features)
        self.size = 1 + len(self.terms)
        self.n_parameters = n_features + self.curves.width + 1

    def parameters(self, weights: Floats) -> Floats:
        """The features' weights, the tables' values and the bias."""
        straight = self.straight
        parameters = np.zeros((len(weights), self.n_parameters))
        slopes = weights[:, 1 : self.first_shape] * straight.scales
        parameters[:, straight.features] = slopes
        parameters[:, -1] = weights[:, 0] - slopes @ straight.means
        of_shapes = np.ascontiguousarray(weights[:, self.first_shape :])
        kernel.add_shapes(self.shapes, self.curves.wiring, of_shapes, self._room(), parameters)
        return parameters

    def gradient(self, by_parameters: Floats) -> Floats:
        """A gradient by the parameters as one by the weights."""
        straight = self.straight
        by_bias = by_parameters[:, -1:]
        by_slopes = (by_parameters[:, straight.features] - by_bias * straight.means) * straight.scales
        return np.concatenate((by_bias, by_slopes, self.projected(self.shapes, by_parameters)), axis=1)

    def diagonal(self, curvature_at_knots: Floats) -> Floats:
        """About the Hessian's diagonal, from the rows' curvature at each knot and, in the last place, in all."""
        total = curvature_at_knots[0, -1]
        squares = self.shapes._replace(functions=self.shapes.functions**2)
        return np.concatenate(
            ([total], total * self.straight.variances, self.projected(squares, curvature_at_knots)[0])
        )

    def projected(self, shapes: Shapes, sums: Floats) -> Floats:
        """Each shape's dot product with its table in the `sums`."""
        products = np.empty((len(sums), len(shapes.table)))
        kernel.project_on_shapes(shapes, self.curves.wiring, sums, self._room(), products)
        return products

    def penalty_scales(self) -> Floats:
        """What a given regularisation strength is multiplied by for each weight. It is 0 for bends and pairs."""
        straight = self.straight
        is_line = np.array([kind == "line" for kind in self.kinds])[self.terms[self.first_shape - 1 :]]
        return np.concatenate(([0], np.where(straight.prescaled, straight.scales**2, straight.variances), is_line))

    def by_feature(self, amounts: Floats) -> Floats:
        """An amount for each weight, summed for each feature. A table's go to the first feature of its last axis."""
        curves = self.curves
        of_tables = np.array([curves.axes[table.axes[-1]].features[0] for table in curves.tables], np.int64)
        owners = np.concatenate((self.straight.features, of_tables[self.shapes.table]))
        return np.asarray(np.bincount(owners, amounts[1:], curves.n_features), np.float64)

    def some_shapes(self, places: Integers) -> Shapes:
        """The shapes at these places."""
        shapes = self.shapes
        return Shapes(shapes.functions, shapes.table[places], shapes.first[places], shapes.second[places])

    def _room(self) -> Floats:
        return np.zeros(self.shapes.functions.shape[1])
