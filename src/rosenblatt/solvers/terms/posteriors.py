"""What the rows make of a trial penalty: the best weights, and how far the rows and not the penalty decide each.

A narrow table's Hessian is factored, which tells that exactly. A wide one's is probed, which tells it roughly.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.solvers.cholesky import cholesky, inverse_of_triangle
from rosenblatt.solvers.covariance import Covariance
from rosenblatt.solvers.hessian import Hessian
from rosenblatt.solvers.loss_sums import LossSums
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import Penalty
from rosenblatt.solvers.quadratic import Quadratic
from rosenblatt.solvers.quasi_newton import quasi_newton
from rosenblatt.solvers.runs import Limits

ROUGH = Limits(max_iter=200, tol=3e-4, rough=True)
"""Close enough to the minimum to judge a strength."""

_ROUGHER = Limits(max_iter=50, tol=3e-3, rough=True)  # A probe is no more exact than this anyway.
_NUDGE = 1e-4  # Of a probe, by which the gradient's change gives the Hessian's product with it.


class Posterior(NamedTuple):
    """`weights` has a line for each output, and `loss` is the rows' mean there."""

    weights: Floats
    effective: Floats
    """Each feature's effective number of weights: from 0 if the penalty decides it, to 1 an output if the rows do."""
    loss: float


def free_outputs(objective: Objective) -> int:
    """How many of a row's scores matter. Softmax heeds only their differences."""
    return objective.loss.outputs - objective.loss.is_shift_invariant


class Factored:
    """The loss as a quadratic in the weights, which is exact for squared error. A trial costs no pass over the rows."""

    def __init__(self, objective: Objective, scale: Floats, covariance: Covariance) -> None:
        quadratic = Quadratic(covariance, scale, intercept=objective.intercept)
        self._outputs = free_outputs(objective)
        self._used = quadratic.used
        self._scale = scale[self._used]
        self._width = len(scale)
        self._matrix = quadratic.matrix
        self._linear = quadratic.with_target[np.newaxis]
        self._at_zero = quadratic.target_square / 2

    @classmethod
    def around(
        cls, objective: Objective, scale: Floats, parameters: Floats, sums: LossSums, curvature: Covariance
    ) -> "Factored":
        """Any loss near these parameters (Laplace's approximation). Several outputs share their mean `curvature`."""
        self = cls(objective, scale, curvature)
        self._matrix *= curvature.weight / sums.weight * objective.loss.outputs / self._outputs
        gradient = sums.gradient[:, :-1]
        if objective.intercept:
            gradient = gradient - sums.gradient[:, -1:] * curvature.mean[:-1]
        gradient = gradient[:, self._used] / self._scale / sums.weight
        weights = parameters[:, self._used] * self._scale
        bent = weights @ self._matrix
        self._linear = bent - gradient
        self._at_zero = sums.loss / sums.weight + float(np.vdot(bent / 2 - gradient, weights))
        return self

    def __call__(self, penalty: Penalty) -> Posterior:
        used = self._used
        relative = penalty.scale[used] / self._scale
        hessian = self._matrix.copy()
        hessian.flat[:: len(used) + 1] += relative**2
        coupled = penalty.coupling_matrix(used) * np.outer(relative, relative) if penalty.couplings else None
        if coupled is not None:
            hessian += coupled
        root = inverse_of_triangle(cholesky(hessian))
        standardised = self._linear @ root.T @ root
        # The penalty's share in each weight is the diagonal of the Hessian's inverse times the penalty's part of it.
        held_back = np.einsum("ij,ij->j", root, root) * relative**2
        if coupled is not None:
            held_back += np.einsum("ij,ij->j", root, root @ coupled)
        weights = np.zeros((len(standardised), self._width))
        weights[:, used] = standardised / self._scale
        effective = np.zeros(self._width)
        effective[used] = self._outputs * (1 - held_back)
        loss = self._at_zero + np.vdot(standardised @ self._matrix / 2 - self._linear, standardised)
        return Posterior(weights, effective, float(loss))

    def distance(self, weights: Floats, others: Floats) -> float:
        """The mean squared change in the rows' scores between two sets of weights, weighted by curvature."""
        change = (weights - others)[:, self._used] * self._scale
        return float(np.vdot(change @ self._matrix, change))


class Probed:
    """Each trial is a rough fit, and a second that shows how far the rows undo a random push on the weights.

    That is Hutchinson's (1989) estimate of a trace. Its error is about the square root of the effective number of
    weights, so it is good for just those terms that are too wide to factor.
    """

    def __init__(self, objective: Objective, hessian: Hessian, start: Floats) -> None:
        self.parameters = start
        self._objective = objective
        self._hessian = hessian
        self._signs = np.random.default_rng(0).choice([-1.0, 1.0], start.shape)
        self._undone = np.zeros(start.shape)  # As a share of the push. The next trial starts from it.

    def __call__(self, penalty: Penalty) -> Posterior:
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
        return Posterior(self.parameters[:, :-1], effective, loss)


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

    def curvature(self, parameters: Floats, threshold: float = 0.0) -> Covariance | None:
        return self._objective.curvature(self._fitted, threshold)
