"""What training minimises: a loss, averaged over a table's rows, plus a penalty."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, appended, read_only
from rosenblatt.data.moments import ColumnMoments, column_moments, part_moments
from rosenblatt.data.parts import Part, Parts
from rosenblatt.data.sampling import times_drawn
from rosenblatt.kernels.losses import Deviance, Loss, SquaredError
from rosenblatt.solvers.covariance import Covariance, merged, part_covariance, pivot_of
from rosenblatt.solvers.factor import WIDEST_DENSE, Factor, factor_of
from rosenblatt.solvers.loss_sums import LossSums, row_curvatures, sum_loss
from rosenblatt.solvers.penalty import Penalty
from rosenblatt.solvers.quadratic import Quadratic

_SAMPLE_ROWS = 2048  # Enough to tell what share of a column is not zero.
_LEAST_MEAN = 1e-12  # It stands in for the mean of counts that are all 0, which has no logarithm.


class CurvaturePlan(NamedTuple):
    """Whether each output's curvature is wanted apart, and what share of the rows may stand for all, if any."""

    by_output: bool
    share: float | None


class Objective:
    """A loss on a table's rows, with a penalty: the function that every solver minimises.

    Parameters are (outputs, features + 1) arrays in the input's units, with the bias last.
    Summaries of the rows are taken when a solver first asks for them, unless they are given.
    """

    def __init__(
        self,
        parts: Parts,
        loss: Loss,
        penalty: Penalty | None = None,
        *,
        intercept: bool = True,
        moments: ColumnMoments | None = None,
    ) -> None:
        self.parts = parts
        self.loss = loss
        self.intercept = intercept
        self.penalty = penalty or Penalty(0.0, 0.0, np.ones(parts.shape[1]))
        self.known_covariance: Covariance | None = None
        if moments:
            self.moments = moments

    def with_strength(self, strength: float) -> "Objective":
        """The same objective with another regularisation strength."""
        return self.with_penalty(replace(self.penalty, strength=strength))

    def with_penalty(self, penalty: Penalty) -> "Objective":
        """The same loss and rows with another penalty."""
        other = copy.copy(self)
        other.penalty = penalty
        for name in ("factor", "space"):  # These depend on the penalty.
            vars(other).pop(name, None)
        return other

    def on(self, parts: Parts, penalty: Penalty) -> "Objective":
        """The same loss on some of the rows, whose columns are taken to have the same moments."""
        return Objective(parts, self.loss, penalty, intercept=self.intercept, moments=self.moments)

    @cached_property
    def moments(self) -> ColumnMoments:
        """Each column's mean and variance."""
        if self.parts.sparse or self.parts.local is None or not self.factor:
            return column_moments(self.parts)
        # The factor has them but for how full each column is, which a sample tells well enough.
        filled = part_moments(self.parts.sample(_SAMPLE_ROWS)).filled.clip(min=1 / _SAMPLE_ROWS)
        mean = self.factor.mean[:-1]
        variance = self.factor.variance[:-1]
        return ColumnMoments(self.factor.weight, sum(self.parts.map(Part.n_used)), mean, variance, filled)

    @cached_property
    def factor(self) -> Factor | None:
        """What stands in for the rows, if the cost is squared error alone and the table is narrow enough."""
        if self.loss.is_quadratic and not self.penalty.strength:
            return factor_of(self.parts, self.known_covariance)
        return None

    @cached_property
    def space(self) -> "Standardised":
        """The coordinates in which solvers work."""
        return Standardised(self)

    @property
    def suits_covariance(self) -> bool:
        """Whether the loss depends on the rows only through their `covariance`, and that is small enough to use."""
        widest = WIDEST_DENSE if self.parts.sparse else 2 * WIDEST_DENSE
        return self.loss.is_quadratic and self.parts.shape[1] <= widest

    @property
    def covariance(self) -> Covariance:
        """The covariance of the columns and the target."""
        if self.known_covariance is None:
            self.known_covariance = merged(self.parts.map(part_covariance))
        if not np.isfinite(self.known_covariance.matrix).all():
            self.parts.refuse()
        return self.known_covariance

    def quadratic(self, covariance: Covariance) -> Quadratic:
        """The cost on rows of this covariance."""
        return Quadratic(covariance, self.penalty.scale, intercept=self.intercept)

    @property
    def weight(self) -> float:
        """The rows' summed weight."""
        return self.factor.weight if self.factor else self.moments.weight

    @cached_property
    def means(self) -> Floats:
        """The columns' plain means. Those in `moments` may have been given with outliers clipped."""
        return self.factor.mean[:-1] if self.factor else self.moments.mean

    @cached_property
    def movable(self) -> Floats:
        """1 for each parameter that training may change, and 0 for a bias that it may not."""
        return appended(np.ones(self.parts.shape[1]), self.intercept)

    @cached_property
    def target_mean(self) -> float:
        """The targets' weighted mean."""
        return self._mean_of_targets(0.0, 1)

    def _mean_of_targets(self, centre: float, power: int) -> float:
        totals, weights = zip(*self.parts.map(_target_sums, centre, power), strict=True)
        return float(sum(totals) / sum(weights))

    @cached_property
    def usual_curvature(self) -> float:
        """The loss's largest curvature or, where it has no bound, that at the `first_guess`."""
        if isinstance(self.loss, Deviance):
            return float((self.target_mean or _LEAST_MEAN) ** (2 - self.loss.variance_power))
        return self.loss.max_curvature

    def first_guess(self) -> Floats:
        """Where a solver starts: at zero, but with a log link at the bias that predicts the targets' mean."""
        parameters = self.zeros()
        if isinstance(self.loss, Deviance) and self.intercept:
            parameters[0, -1] = math.log(self.target_mean or _LEAST_MEAN)
        return parameters

    @cached_property
    def target_variance(self) -> float:
        """The squared error of the best constant. Where that is 0, it gives the target's square instead, or 1."""
        if self.factor:
            mean = self.factor.mean[-1]
            variance = self.factor.variance[-1]
        elif self.suits_covariance:
            mean = self.covariance.mean[-1]
            variance = max(self.covariance.matrix[-1, -1], 0)
        else:
            mean = self.target_mean
            variance = self._mean_of_targets(mean, 2)
        if variance:
            return float(variance)
        return float(mean**2 or 1)

    def zeros(self) -> Floats:
        """Parameters that are all zero."""
        return np.zeros((self.loss.outputs, self.parts.shape[1] + 1))

    def cost(self, parameters: Floats) -> float:
        """As the history shows it: the mean loss and the penalty, times the loss's `cost_factor`."""
        with np.errstate(invalid="ignore", over="ignore"):
            return self.factor.cost(parameters) if self.factor else self.cost_and_gradient(parameters)[0]

    def cost_and_gradient(self, parameters: Floats) -> tuple[float, Floats]:
        """The cost, and the gradient of the mean loss and L2. L1 has none at zero, and is left to the solver."""
        sums = self.sums(parameters)
        cost = sums.loss / sums.weight + self.penalty.cost(parameters)
        return self.loss.cost_factor * cost, sums.gradient / sums.weight + self.penalty.l2_gradient(parameters)

    def sums(self, parameters: Floats) -> LossSums:
        """The loss and its gradient over all the rows. A subclass may know a quicker way to this and to `curvature`."""
        return sum_loss(self.parts, self.loss, parameters)

    def curvature(self, parameters: Floats, plan: CurvaturePlan) -> list[Covariance | None]:
        """The covariance with each row weighted by its curvature, which is the loss's Hessian. None if it is flat.

        There is one for each output, or one for their mean curvature.
        """
        by_part = self.parts.map(_weighted_covariances, self.loss, parameters, plan)
        return [merged(covariances) if any(covariances) else None for covariances in zip(*by_part, strict=True)]


def gram_product(parts: Parts, penalty: Penalty | None = None) -> Callable[[Floats], Floats]:
    """Multiplies by [X 1]'[X 1] / n and any L2, which is the gradient of squared error on targets of zero."""
    objective = Objective(parts.apply(_without_targets), SquaredError(), penalty)
    return lambda parameters: objective.cost_and_gradient(parameters)[1]


def _weighted_covariances(part: Part, loss: Loss, parameters: Floats, plan: CurvaturePlan) -> list[Covariance | None]:
    n_used = part.n_used()
    if not n_used:
        return [None] * (loss.outputs if plan.by_output else 1)
    lines = part.every_weight()[np.newaxis] if loss.is_quadratic else row_curvatures(part, loss, parameters)
    if len(lines) > 1 and not plan.by_output:
        lines = lines.mean(axis=0, keepdims=True)
    if plan.share:
        # Half a row more keeps rounding from changing the count of draws, so that all the lines share them.
        lines = np.array([_thinned(weights, int(plan.share * n_used) + 0.5) for weights in lines])
    pivot = pivot_of(part, part.used_rows())
    return [part_covariance(Part(part.X, part.y, read_only(weights)), pivot=pivot) for weights in lines]


def _thinned(weights: Floats, count: float) -> Floats:
    """Weights of which at most about `count` are not zero: light rows are sampled, and stand for the rest."""
    threshold = weights.sum() / count
    if not threshold > 0:
        return weights
    return np.where(weights < threshold, threshold * times_drawn(weights / threshold), weights)


def _target_sums(part: Part, centre: float, power: int) -> tuple[float, float]:
    values = (part.y - centre) ** power
    if part.weighted:
        return float(values @ part.weight), float(part.weight.sum())
    return float(values.sum()), len(values)


def _without_targets(part: Part) -> Part:
    return part._replace(y=read_only(np.zeros(len(part.y), part.y.dtype)))


class Standardised:
    """Coordinates in which the columns are centred and the cost curves about alike along each. Solvers work in them.

    A point is (weights * unit, score at the mean row). A column that can add nothing to the bias keeps a weight of 0.
    """

    def __init__(self, objective: Objective) -> None:
        moments = objective.moments
        penalty = objective.penalty
        self.shift = np.zeros(len(moments.mean) + 1)
        if objective.intercept:
            self.shift[:-1] = moments.mean
        square = appended(moments.variance + (moments.mean - self.shift[:-1]) ** 2, objective.intercept)
        # Rare columns owe most of their curvature to the penalty, so that counts toward their unit.
        self.unit = np.sqrt(square + penalty.l2 / objective.usual_curvature)
        self.per_unit = np.divide(1, self.unit, out=np.zeros(len(square)), where=square > 0)
        self.square = square * self.per_unit**2

    def point(self, parameters: Floats) -> Floats:
        """Parameters in these coordinates."""
        point = parameters * self.unit
        point[:, -1] += parameters @ self.shift
        return np.where(self.per_unit > 0, point, 0)

    def parameters(self, point: Floats) -> Floats:
        """A point in the input's units."""
        parameters = point * self.per_unit
        parameters[:, -1] -= parameters.dot(self.shift)
        return np.asarray(parameters)

    def gradient(self, gradient: Floats) -> Floats:
        """A gradient with respect to the parameters, which is overwritten, as one with respect to the point."""
        gradient -= self.shift * gradient[:, -1:]
        gradient *= self.per_unit
        return gradient
