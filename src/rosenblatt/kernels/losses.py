"""The losses. Each is one class, which serves every solver, streams, prediction and export.

A kernel is compiled for each class, so the methods here are written as kernels are: on numbers, with no allocation.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.links import Exponential, Identity, InverseLink, Sigmoid, Softmax
from rosenblatt.kernels.elementary import exp, log
from rosenblatt.kernels.simd.compile import inlined
from rosenblatt.kernels.simd.objects import passed_to_kernels

_TINY = 1e-300


@passed_to_kernels("evaluate")
@dataclass(frozen=True, kw_only=True)
class Loss(ABC):
    """What a row costs, as a convex function of its scores. A subclass may add fields of `int` or `float`."""

    outputs: int = 1
    """The number of scores that a row has."""

    inverse_link: ClassVar[InverseLink]
    """How scores become predictions or probabilities."""
    max_curvature: ClassVar[float]
    """The largest second derivative by the score. Learning rates and the solvers' units are set by it."""
    cost_factor: ClassVar[float] = 1.0
    """The cost in a model's history is this times the mean loss and penalty."""
    classifies: ClassVar[bool] = False
    """Whether targets are class numbers. The loss is then a log-probability, which has no unit."""
    is_quadratic: ClassVar[bool] = False
    """Whether it is squared error, whose minimum follows from the rows' covariance alone."""
    is_shift_invariant: ClassVar[bool] = False
    """Whether adding one number to all of a row's scores changes nothing."""

    @abstractmethod
    def evaluate(self, scores: Floats, targets: Floats, row_weights: Floats, curvatures: Floats, count: int) -> float:
        """The weighted loss of a block's first `count` rows. It fills `curvatures`, and turns `scores` into gradients.

        Both have the shape (outputs, rows), so that loops over the rows run on vectors.
        """


@passed_to_kernels("value", "gradient", "curvature", "secant", "vote")
@dataclass(frozen=True, kw_only=True)
class RegressionLoss(Loss):
    """A loss on one score and a numeric target. A subclass describes a single row."""

    @abstractmethod
    def value(self, score: float, target: float) -> float:
        """The row's loss."""

    @abstractmethod
    def gradient(self, score: float, target: float) -> float:
        """The loss's derivative by the score."""

    @abstractmethod
    def curvature(self, score: float, target: float) -> float:
        """The second derivative or, where that is 0, a positive stand-in. It sizes steps, and moves no minimum."""

    def secant(self, score: float, target: float) -> float:
        """The mean curvature from this score to the one that fits the target. It keeps a stream from overshooting."""
        return self.curvature(score, target)

    def vote(self, score: float, target: float) -> float:
        """How much the row counts, from 0 to 1, when a stream asks which of two models is nearer on most rows."""
        return 1.0

    def evaluate(self, scores: Floats, targets: Floats, row_weights: Floats, curvatures: Floats, count: int) -> float:
        loss = 0.0
        for i in range(count):
            score = scores[0, i]
            target = targets[i]
            loss += row_weights[i] * self.value(score, target)
            scores[0, i] = self.gradient(score, target)
            curvatures[0, i] = self.curvature(score, target)
        return loss


@dataclass(frozen=True, kw_only=True)
class SquaredError(RegressionLoss):
    """(score - target)^2 / 2. It is halved so that its gradient is the plain error, but histories show it whole."""

    inverse_link = Identity()
    max_curvature = 1.0
    cost_factor = 2.0
    is_quadratic = True

    def value(self, score: float, target: float) -> float:
        return (score - target) ** 2 / 2

    def gradient(self, score: float, target: float) -> float:
        return score - target

    def curvature(self, score: float, target: float) -> float:
        return 1.0


@dataclass(frozen=True, kw_only=True)
class Deviance(RegressionLoss):
    """Half the deviance of a generalised linear model with a log link, which predicts exp(score).

    Its curvature is the expected one (Fisher's), from which a statistician takes a weight's standard error.
    """

    inverse_link = Exponential()
    max_curvature = 1.0  # Where the prediction is 1.
    cost_factor = 2.0

    variance_power: ClassVar[int]
    """The target's variance grows as this power of its mean."""
    takes_zero: ClassVar[bool]

    def takes(self, target: float) -> bool:
        """Whether this target has a deviance."""
        return bool(target > 0 or (target == 0 and self.takes_zero))

    @abstractmethod
    def deviances(self, targets: Floats, predictions: Floats) -> Floats:
        """Each row's deviance. This alone is not compiled."""

    def exposure_weights(self, exposures: Floats) -> Floats:
        """With these weights, the loss on targets per unit of exposure is that on the targets themselves."""
        return exposures ** (2 - self.variance_power)


@dataclass(frozen=True, kw_only=True)
class Poisson(Deviance):
    """For counts: prediction - target + target * log(target / prediction)."""

    variance_power = 1
    takes_zero = True

    def value(self, score: float, target: float) -> float:
        log_target = log(target + _TINY)  # A branch on zeros would be slower.
        return _bounded_exp(score) - target + target * (log_target - score)

    def gradient(self, score: float, target: float) -> float:
        return _bounded_exp(score) - target

    def curvature(self, score: float, target: float) -> float:
        return _bounded_exp(score)

    def secant(self, score: float, target: float) -> float:
        return target * _chord_slope(score - math.log(target)) if target > 0 else _bounded_exp(score)

    def vote(self, score: float, target: float) -> float:
        """Where counts are rare, the zeros would otherwise elect whichever model predicts less."""
        return min(1.0, abs(self.gradient(score, target)))

    def deviances(self, targets: Floats, predictions: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            surprises = np.where(targets > 0, targets * np.log(targets / predictions), 0)
        return np.asarray(2 * (predictions - targets + surprises))


@dataclass(frozen=True, kw_only=True)
class Gamma(Deviance):
    """For amounts above 0: ratio - 1 - log(ratio), where the ratio is target / prediction."""

    variance_power = 2
    takes_zero = False

    def value(self, score: float, target: float) -> float:
        return target * _bounded_exp(-score) - 1 + score - log(target)

    def gradient(self, score: float, target: float) -> float:
        return 1 - target * _bounded_exp(-score)

    def curvature(self, score: float, target: float) -> float:
        return 1.0

    def secant(self, score: float, target: float) -> float:
        return _chord_slope(math.log(target) - score)

    def deviances(self, targets: Floats, predictions: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = targets / predictions
            return np.asarray(2 * (ratios - 1 - np.log(ratios)))


@dataclass(frozen=True, kw_only=True)
class BinaryCrossEntropy(Loss):
    """log(1 + exp(-margin)), where the margin is the score as the true class sees it."""

    inverse_link = Sigmoid()
    max_curvature = 1 / 4
    classifies = True

    def evaluate(self, scores: Floats, targets: Floats, row_weights: Floats, curvatures: Floats, count: int) -> float:
        # The loss is max(-margin, 0) + log(1 + exp(-|margin|)), which cannot overflow.
        totals = curvatures[0]  # Borrowed until the end.
        loss = 0.0
        for i in range(count):
            sign = 2 * targets[i] - 1
            margin = sign * scores[0, i]
            odds = _odds(-abs(margin))
            totals[i] = 1 + odds
            scores[0, i] = -sign * (odds if margin > 0 else 1.0) / (1 + odds)
            loss += row_weights[i] * (0.0 if margin > 0 else -margin)
        loss += _weighted_logs(totals, row_weights, count)
        _fill_variances(scores, curvatures, count)
        return loss


@dataclass(frozen=True, kw_only=True)
class SoftmaxCrossEntropy(Loss):
    """log(sum(exp(scores))) - the true class's score."""

    inverse_link = Softmax()
    max_curvature = 1 / 2
    classifies = True
    is_shift_invariant = True

    def evaluate(self, scores: Floats, targets: Floats, row_weights: Floats, curvatures: Floats, count: int) -> float:
        # The top score is taken off first, so that exp cannot overflow.
        tops = curvatures[0]  # Both are borrowed until the end.
        totals = curvatures[1]
        loss = 0.0
        for i in range(count):
            tops[i] = scores[0, i]
            totals[i] = 0
        for k in range(1, len(scores)):
            for i in range(count):
                tops[i] = scores[k, i] if scores[k, i] > tops[i] else tops[i]
        for i in range(count):
            loss += row_weights[i] * (tops[i] - scores[int(targets[i]), i])
        for k in range(len(scores)):
            for i in range(count):
                scores[k, i] = _odds(scores[k, i] - tops[i])
                totals[i] += scores[k, i]
        loss += _weighted_logs(totals, row_weights, count)
        for i in range(count):
            totals[i] = 1 / totals[i]
        for k in range(len(scores)):
            for i in range(count):
                scores[k, i] = scores[k, i] * totals[i] - (1.0 if targets[i] == k else 0.0)
        _fill_variances(scores, curvatures, count)
        return loss


@inlined
def _bounded_exp(x: float) -> float:
    """exp(x), kept from overflowing and from reaching 0, so that a step that goes much too far can be taken back."""
    return exp(300.0 if x > 300 else -300.0 if x < -300 else x)


@inlined
def _odds(x: float) -> float:
    """exp(x) for x <= 0, kept far from the smallest numbers, on which a processor is slow."""
    return exp(-60.0 if x < -60 else x)


@inlined
def _chord_slope(x: float) -> float:
    """The mean slope of exp between 0 and x."""
    return 1.0 if abs(x) < 1e-6 else (_bounded_exp(x) - 1) / x


@inlined
def _fill_variances(gradients: Floats, curvatures: Floats, count: int) -> None:
    """Cross-entropy's curvature is p * (1 - p), and the size of its gradient is either p or 1 - p."""
    for k in range(len(gradients)):
        for i in range(count):
            curvatures[k, i] = abs(gradients[k, i]) * (1 - abs(gradients[k, i]))


@inlined
def _weighted_logs(values: Floats, row_weights: Floats, count: int) -> float:
    """The sum of weight * log(value). Where the weights are equal, one logarithm serves the whole block."""
    product = 1.0
    unequal = 0
    for i in range(count):
        product *= values[i]
        unequal += row_weights[i] != row_weights[0]
    if not unequal and product < math.inf:
        return float(row_weights[0] * math.log(product))
    total = 0.0
    for i in range(count):
        total += row_weights[i] * log(values[i])
    return total
