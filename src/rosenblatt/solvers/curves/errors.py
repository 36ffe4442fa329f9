"""How far fitted curves and weights may be from the truth, by the posterior under their priors (Wahba, 1983)."""

import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.data.curves import Curves
from rosenblatt.solvers.curves import sums
from rosenblatt.solvers.curves.fitting import CurveFit
from rosenblatt.solvers.curves.whitening import Whitening

MOST_OUTPUTS = 20
"""Each output takes a Hessian of its own, so more get no errors."""


class Errors:
    """The standard errors of a finished fit. With several outputs, each is less the first."""

    def __init__(self, fit: CurveFit) -> None:
        self._fit = fit
        straight = fit.design.straight.features
        self._straight_places = np.full(fit.design.curves.n_features, -1)
        self._straight_places[straight] = np.arange(len(straight))
        outputs = fit.loss.outputs
        self._whitenings = [fit.whitening] if outputs == 1 else [_against_first(fit, k) for k in range(1, outputs)]

    def with_errors(self, curves: Curves) -> Curves:
        """The fit's curves, each with the error of its value at each knot."""
        design = self._fit.design
        ends = design.shapes.table.searchsorted(np.arange(len(curves.tables) + 1))
        tables = list(curves.tables)
        for place, table in enumerate(tables):
            if len(table.axes) == 1:
                shapes = np.arange(ends[place], ends[place + 1])
                values = design.shapes.functions[design.shapes.second[shapes], : len(curves.axes[table.axes[0]].knots)]
                errors = self._of_sums(design.first_shape + shapes, values)
                tables[place] = replace(table, errors=tuple(map(tuple, errors.tolist())))
        return replace(curves, tables=tuple(tables))

    def of_features(self, features: Integers, sums_of_weights: Floats) -> Floats:
        """As (outputs, sums), the error of each column of `sums_of_weights` times the weights of these features."""
        straight = self._fit.design.straight
        places = self._straight_places[features]
        is_straight = places >= 0
        places = places[is_straight]
        return self._of_sums(1 + places, sums_of_weights[is_straight] * straight.scales[places, np.newaxis])

    def _of_sums(self, places: Integers, values: Floats) -> Floats:
        errors = np.zeros((self._fit.loss.outputs, values.shape[1]))
        errors[-len(self._whitenings) :] = [whitening.variances(places, values) for whitening in self._whitenings]
        return np.sqrt(self._fit.dispersion * errors)


def _against_first(fit: CurveFit, output: int) -> Whitening:
    """For one class's weights less the first's, as a model of those two classes alone has it (Begg and Gray, 1984)."""
    design = fit.design
    arguments = (fit.loss, fit.parameters(), output)
    (at_knots,) = fit.rows.total(sums.sum_curvature, design.curves, *arguments)
    (matrix,) = fit.rows.total(sums.sum_hessian, design, fit.curvature.joint, *arguments)
    curvature = fit.curvature._replace(matrix=matrix, diagonal=design.diagonal(at_knots))
    return curvature.whitening(fit.ridges() / 2)  # A difference has twice the prior's variance.
