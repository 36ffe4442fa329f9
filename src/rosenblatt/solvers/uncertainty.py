"""How far fitted weights may be from the truth: their covariance, and the standard errors of sums of them.

A penalty pulls each weight toward 0, so an interval around the fitted weight would miss a lone strong effect. The
interval therefore lies around the weights of a far weaker penalty, which are one Newton step away (van de Geer and
others, 2014). Their covariance is the inverse of that Hessian, and with no penalty it is the textbook's.

With groups, the part that comes from the rows' noise is the cluster-robust
sandwich (Liang and Zeger, 1986).
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.solvers.information import Scatter

NORMAL = 1e15
"""The degrees of freedom of a variance that is known, and not estimated."""

_NO_CURVATURE = 1e-13  # An eigenvalue under this share of the largest is rounding.
_UNDECIDED = 1e-8  # A sum of weights has no estimate if this share of its square lies along such directions.


class Evidence(NamedTuple):
    """What the rows say at the minimum. `information` and `scatter` are as in `information.py`."""

    information: Floats
    n_rows: float
    pearson: float | None
    """The sum of each squared error over the variance that the loss expects, if the noise's size is to be estimated."""
    least_dispersion: float
    """The noise's size if it is not, and otherwise the least that it can be."""
    scatter: Scatter | None


class Uncertainty(NamedTuple):
    """Covariances of shape (outputs, features, features). With several outputs, each is less the first's weights."""

    weights: Floats
    """Those that the intervals lie around, as (outputs, features)."""
    from_model: Floats
    """The part that the model's own assumptions give: all of it, or with groups the penalty's."""
    degrees: float
    from_groups: Floats | None
    n_holders: Integers | None
    undecided: Floats
    """Directions in which the rows and the penalty say nothing, as (outputs, features, directions)."""
    units: Floats
    """The lengths by which those directions were measured, for each feature."""

    def of_sums(self, features: Integers, sums: Floats) -> tuple[Floats, Floats]:
        """The standard error and its degrees of freedom, as (outputs, sums), for each row of `sums` times the weights.

        Degrees of 0 mean that no interval can be given.
        """
        rows, columns = np.ix_(features, features)
        variance = _variances(sums, self.from_model[:, rows, columns])
        degrees = np.full(variance.shape, self.degrees)
        if self.from_groups is not None and self.n_holders is not None:
            # A level that few groups hold is judged by those alone. The degrees are Satterthwaite's.
            count = np.where(sums != 0, self.n_holders[features], self.n_holders[-1]).min(axis=1)
            noise = _variances(sums, self.from_groups[:, rows, columns]) * count / np.maximum(count - 1, 1)
            variance = variance + noise
            share = np.divide(noise, variance, out=np.ones(noise.shape), where=variance > 0)
            degrees = np.minimum(np.maximum(count - 1, 0) / np.maximum(share**2, 1 / NORMAL), NORMAL)
        along = np.sum((sums @ self.undecided[:, features]) ** 2, axis=-1)
        whole = np.sum((sums / self.units[features]) ** 2, axis=-1)
        return np.sqrt(variance), np.where(along > _UNDECIDED * whole, 0, degrees)


def uncertainty(
    evidence: Evidence, parameters: Floats, fitted: Floats, precision: Floats, *, intercept: bool
) -> Uncertainty:
    """The `parameters` are the minimum under the `fitted` penalty, and `precision` is the weaker one.

    Each is a second derivative by each of one output's parameters, against the summed loss.
    """
    n_outputs = len(parameters)
    prior = np.tile(precision, n_outputs)
    hessian = evidence.information + np.diag(prior)
    free = np.ones((n_outputs, len(precision)), bool)
    free[:, -1] = intercept
    if n_outputs > 1:  # Adding one number to every class's weight changes nothing, so some are held still.
        free[0] &= precision > 0
    lengths = np.sqrt(hessian.diagonal().reshape(free.shape).max(axis=0))
    units = np.where(lengths > 0, lengths, 1)
    inverse, undecided = _inverse(hessian, np.tile(units, n_outputs), free.ravel(), definite=all(precision[:-1]))
    step = inverse @ ((fitted - precision) * parameters).ravel()
    weights = _against_first(parameters + step.reshape(parameters.shape))[:, :-1]
    left_over = evidence.n_rows - np.vdot(inverse, evidence.information)  # The rows less the weights that they decide.
    left_over = max(round(float(left_over), 6), 0)
    dispersion = evidence.least_dispersion
    degrees = NORMAL
    if evidence.pearson is not None:
        gain = 2 * np.vdot(fitted * parameters, step) - step @ evidence.information @ step
        dispersion = max(dispersion, (evidence.pearson - gain) / (left_over or 1))
        degrees = left_over if left_over >= 1 else 0
    directions = _against_first(undecided.reshape(*free.shape, -1))[:, :-1]
    if evidence.scatter is None:
        return Uncertainty(weights, _by_output(dispersion * inverse, n_outputs), degrees, None, None, directions, units)
    from_prior = dispersion * (inverse * prior) @ inverse
    from_groups = inverse @ evidence.scatter.matrix @ inverse * (evidence.n_rows - 1) / (left_over or 1)
    n_holders = evidence.scatter.n_holders * (left_over >= 1)
    return Uncertainty(
        weights,
        _by_output(from_prior, n_outputs),
        degrees,
        _by_output(from_groups, n_outputs),
        n_holders,
        directions,
        units,
    )


def _inverse(hessian: Floats, units: Floats, free: Floats, *, definite: bool) -> tuple[Floats, Floats]:
    """The pseudo-inverse over the `free` parameters, and as columns the directions that have no curvature."""
    places = np.flatnonzero(free)
    scales = np.outer(units[places], units[places])
    matrix = hessian[np.ix_(places, places)] / scales
    inverse = np.zeros(hessian.shape)
    if definite and matrix.diagonal().all():  # This is several times quicker.
        inverse[np.ix_(places, places)] = np.linalg.inv(matrix) / scales
        return inverse, np.zeros((len(hessian), 0))
    values, vectors = np.linalg.eigh(matrix)
    curved = values > _NO_CURVATURE * values[-1]
    inverse[np.ix_(places, places)] = (vectors[:, curved] / values[curved]) @ vectors[:, curved].T / scales
    flat = np.zeros((len(hessian), np.count_nonzero(~curved)))
    flat[places] = vectors[:, ~curved] / units[places, np.newaxis]
    return inverse, flat


def _against_first(by_output: Floats) -> Floats:
    return by_output if len(by_output) == 1 else by_output - by_output[0]


def _by_output(covariance: Floats, n_outputs: int) -> Floats:
    """The covariance of each output's weights, less the first output's if there are several."""
    size = len(covariance) // n_outputs
    blocks = _against_first(covariance.reshape(n_outputs, size, n_outputs, size))
    blocks = _against_first(blocks.transpose(2, 1, 0, 3))
    return np.array([blocks[output, :-1, output, :-1] for output in range(n_outputs)])


def _variances(sums: Floats, covariances: Floats) -> Floats:
    return np.asarray(np.sum((sums @ covariances) * sums, axis=-1).clip(min=0))
