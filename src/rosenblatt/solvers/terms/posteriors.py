"""What the rows make of a trial penalty: the best weights, and how far the rows and not the penalty decide each.

A narrow table's Hessian is factored, which tells that exactly. A wide one's is probed, which tells it roughly.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.strengths import sum_by_term
from rosenblatt.solvers.cholesky import inverse_root
from rosenblatt.solvers.covariance import Covariance
from rosenblatt.solvers.hessian import Hessian
from rosenblatt.solvers.loss_sums import LossSums
from rosenblatt.solvers.objective import CurvaturePlan, Objective
from rosenblatt.solvers.quadratic import Quadratic
from rosenblatt.solvers.quasi_newton import quasi_newton
from rosenblatt.solvers.runs import Limits
from rosenblatt.solvers.terms.priors import Priors

ROUGH = Limits(max_iter=200, tol=3e-4, rough=True)
"""Close enough to the minimum to judge a strength."""

_ROUGHER = Limits(max_iter=50, tol=3e-3, rough=True)  # A probe is no more exact than this anyway.
_NUDGE = 1e-4  # Of a probe, by which the gradient's change gives the Hessian's product with it.


class Posterior(NamedTuple):
    """What each term's weights are like at the minimum, and the rows' mean `loss` there."""

    squares: Array
    """The summed squares of its scaled weights."""
    effective: Array
    """Its effective number of weights. One that the rows decide counts 1, and one that the penalty decides 0."""
    loss: float


def solve_ridge(matrix: Floats, ridges: Floats, linear: Floats) -> tuple[Floats, Floats]:
    """The minimum of a quadratic plus these ridges, and the `inverse_root`. `linear` has a line for each output."""
    root = inverse_root(matrix, ridges)
    return linear.dot(root.T).dot(root), root


class Factored:
    """Squared error as a quadratic in the scaled weights. A trial costs no pass over the rows."""

    def __init__(self, objective: Objective, priors: Priors, covariance: Covariance) -> None:
        self._quadratic = quadratic = Quadratic(covariance, priors.scale, intercept=objective.intercept)
        self._outputs = objective.loss.outputs - objective.loss.is_shift_invariant  # Softmax heeds only differences.
        self._owners = priors.owners[quadratic.used]
        self._matrix = quadratic.matrix
        self._linear = quadratic.with_target[np.newaxis]
        self._at_zero = float(quadratic.target_square) / 2

    def __call__(self, strengths: Floats) -> Posterior:
        ridges = strengths[self._owners]
        self._weights, root = solve_ridge(self._matrix, ridges, self._linear)
        squares = np.zeros(len(strengths))
        effective = np.zeros(len(strengths))
        sum_by_term(root, ridges, self._weights, self._owners, squares, effective)
        explained = np.vdot(self._linear, self._weights) + strengths.dot(squares)
        return Posterior(squares, self._outputs * effective, self._at_zero - float(explained) / 2)

    @property
    def parameters(self) -> Floats:
        """The minimum of the last trial."""
        return self._quadratic.parameters(self._weights[0])


class Expanded(Factored):
    """Any loss as a quadratic near some parameters (Laplace's approximation). Outputs share their mean `curvature`."""

    def __init__(
        self, objective: Objective, priors: Priors, around: Floats, sums: LossSums, curvature: Covariance
    ) -> None:
        super().__init__(objective, priors, curvature)
        used = self._quadratic.used
        self._scale = priors.scale[used]
        self._around = around
        total_curvature = curvature.weight * objective.loss.outputs / self._outputs
        self._matrix *= total_curvature / sums.weight
        # Measured from the mean that the curvature weighs, the weights and the bias do not affect each other.
        self._centre = curvature.mean[:-1] * objective.intercept
        self._bias_step = -sums.gradient[:, -1] / total_curvature * objective.intercept
        gradient = sums.gradient[:, :-1] - sums.gradient[:, -1:] * self._centre
        gradient = gradient.take(used, axis=1) / (self._scale * sums.weight)
        self._start = around.take(used, axis=1) * self._scale
        bent = self._start.dot(self._matrix)
        self._linear = bent - gradient
        self._bias_move = -float(self._bias_step.dot(sums.gradient[:, -1])) / sums.weight
        self._at_zero = sums.loss / sums.weight - self._bias_move / 2 + float(np.vdot(bent / 2 - gradient, self._start))

    @property
    def parameters(self) -> Floats:
        """The minimum of the last trial, which is a Newton step away."""
        parameters = np.zeros(self._around.shape)
        parameters[:, self._quadratic.used] = self._weights / self._scale
        change = (parameters - self._around)[:, :-1]
        parameters[:, -1] = self._around[:, -1] + self._bias_step - change.dot(self._centre)
        return parameters

    @property
    def move(self) -> float:
        """The mean squared change in the rows' scores over that step, weighted by curvature."""
        change = self._weights - self._start
        return float(np.vdot(change.dot(self._matrix), change)) + self._bias_move


class Probed:
    """Each trial is a rough fit, and a second that shows how far the rows undo a random push on the weights.

    That is Hutchinson's (1989) estimate of a trace. Its error is about the square root of the effective number of
    weights, so it is good for just those terms that are too wide to factor.
    """

    def __init__(self, objective: Objective, priors: Priors, hessian: Hessian, start: Floats) -> None:
        self.parameters = start
        self._objective = objective
        self._priors = priors
        self._hessian = hessian
        self._undone = np.zeros(start.shape)  # As a share of the push. The next trial starts from it.

    @cached_property
    def _signs(self) -> Floats:
        return np.random.default_rng(0).choice([-1.0, 1.0], self.parameters.shape)

    def __call__(self, strengths: Floats) -> Posterior:
        priors = self._priors
        penalty = priors.penalty(strengths)
        objective = self._objective.with_penalty(penalty)
        self.parameters = quasi_newton(objective, self.parameters, ROUGH, self._hessian).parameters
        sums = objective.sums(self.parameters)
        loss = sums.loss / sums.weight
        # The push is as large as the prior expects the weights to be.
        size = np.sqrt((1 if objective.loss.classifies else loss + 1e-300) / sums.weight)
        spread = np.divide(size, np.sqrt(penalty.l2), out=np.zeros(len(penalty.l2)), where=penalty.l2 > 0)
        push = self._signs * spread
        push[:, -1] = -push @ objective.space.shift
        pushed = _Pushed(objective, self.parameters, sums, push)
        start = self._undone * spread
        start[:, -1] = -start @ objective.space.shift
        undone = quasi_newton(pushed, start, _ROUGHER, self._hessian).parameters
        self._undone = np.divide(undone, spread, out=np.zeros(undone.shape), where=spread > 0)
        effective = -(self._signs * self._undone).sum(axis=0)[:-1]
        squares = ((self.parameters[:, :-1] * priors.scale) ** 2).sum(axis=0)
        return Posterior(np.bincount(priors.owners, squares), np.bincount(priors.owners, effective), loss)


class _Pushed(Objective):
    """What it costs, to second order, to move fitted parameters by a push plus a penalised correction."""

    def __init__(self, objective: Objective, fitted: Floats, sums: LossSums, push: Floats) -> None:
        super().__init__(
            objective.parts, objective.loss, objective.penalty, intercept=objective.intercept, moments=objective.moments
        )
        self._objective = objective
        self._fitted = fitted
        self._sums = sums
        self._push = push

    def sums(self, parameters: Floats) -> LossSums:
        move = self._push + parameters
        nudged = self._objective.sums(self._fitted + _NUDGE * move)
        gradient = (nudged.gradient - self._sums.gradient) / _NUDGE
        return self._sums._replace(loss=float(np.vdot(gradient, move)) / 2, gradient=gradient)

    def curvature(self, parameters: Floats, plan: CurvaturePlan) -> list[Covariance | None]:
        return self._objective.curvature(self._fitted, plan)
