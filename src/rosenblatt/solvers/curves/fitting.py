"""Fitting a design's weights and, by marginal likelihood, the variance of each term's prior."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.losses import Loss
from rosenblatt.kernels.solving import two_loops
from rosenblatt.solvers.curves import sums
from rosenblatt.solvers.curves.design import Design
from rosenblatt.solvers.curves.monotone import Monotone
from rosenblatt.solvers.curves.sums import CurveRows
from rosenblatt.solvers.curves.variances import next_variances, sharing_rows
from rosenblatt.solvers.curves.whitening import Curvature, Whitening

_JOINT_WEIGHTS = 320
_LEAST_SIGNAL = 0.1
"""The Hessian is exact among at most so many weights, for each of which the rows count this much beside the prior."""
_EVIDENCE_AGAINST = -0.2
_NEGLIGIBLE = 1e-10
_FIRST_SHARES = {"bend": 1.0, "detail": 1.0, "pair": 0.01}
_STRAIGHT_SHARE = 0.4
"""A term's variance is first guessed as such a share of the target's, divided among the columns."""
_USUAL_LOGIT_VARIANCE = 4.0
"""What stands for the target's variance where the targets are classes."""
_MOST_STEPS = 6
_CLOSE_ENOUGH = 0.1
_CLOSE_ENOUGH_AT_LAST = 1e-3
"""Descent stops when a step promises less than this gain in log-likelihood, which no test could detect."""
_ROWS_FOR_ROUGHER = 10_000
"""Beyond so many rows that gain is allowed for each so many, since the last digits would cost many passes."""
_MOST_HALVINGS = 20
_LEAST_DISPERSION = 1e-12
"""As a share of the target's variance. An exact fit would otherwise divide by 0."""
_LEAST_STRENGTH = 1e-9
"""Even with no penalty, a category's levels need a little to be told from the bias."""


class Point(NamedTuple):
    """Weights, with the rows' loss there, its gradient, and Pearson's sum of squares."""

    weights: Floats
    loss: float
    gradient: Floats
    squares: float


class Wishes(NamedTuple):
    """What the user asks of the weights."""

    monotone: Mapping[str, int]
    strength: float | None
    """The regularisation strength of all but bends and pairs, or None to estimate that too."""


class CurveFit:
    """The state of a fit, which goes on as tables are added and as a sample gives way to all the rows."""

    curvature: Curvature
    whitening: Whitening
    spare_rows: float
    """The rows less the effective number of weights."""

    def __init__(self, loss: Loss, start: Floats, design: Design, rows: CurveRows, wishes: Wishes) -> None:
        """`start` is each output's best constant score."""
        self.loss = loss
        self.wishes = wishes
        self.costs: list[float] = []
        self.variances = np.empty(0)
        self._take(design, rows, start[:, np.newaxis])
        if loss.classifies:
            self.dispersion = rows.mean_weight
            self._unit = _USUAL_LOGIT_VARIANCE
        else:
            self.dispersion = self.point.squares / rows.count or 1.0
            self._unit = self.dispersion * rows.count / self._curvature_at_knots()[0, -1]
        self._least_dispersion = _LEAST_DISPERSION * self.dispersion
        self._unit /= max(1, sum(kind in ("line", "levels") for kind in design.kinds))
        self.variances = self._first_guesses()

    def go_on(self, design: Design, rows: CurveRows, new_variances: Sequence[float] | None = ()) -> None:
        """Take up other rows, or a design with more terms. Those start at these variances, or else at a guess."""
        self._take(design, rows, self.point.weights)
        added = self._first_guesses()[len(self.variances) :] if new_variances is None else new_variances
        self.variances = np.append(self.variances, added)

    def keep_terms(self, is_kept: Array, design: Design) -> None:
        """Go on with a design that has only some of the terms."""
        by_weight = np.append(True, is_kept[self.design.terms])
        self.variances = self.variances[is_kept]
        self.curvature = self.curvature.among(by_weight)
        self._take(design, self.rows, self.point.weights[:, by_weight])

    def sizes(self) -> Floats:
        """How far each weight moves the rows' scores, as a sum of squares in units of the noise."""
        return np.asarray((self.point.weights**2).sum(axis=0) * self.curvature.diagonal / self.dispersion)

    def straighten(self) -> None:
        """Switch off each bend that the rows speak against, which its kind's strength would still let wiggle.

        The evidence for a weight is its prior's density at 0 over its posterior's (Savage and Dickey's ratio).
        """
        ridges = self.ridges()
        spreads = self.curvature.whitening(ridges).diagonal()[1:]
        squares = (self.point.weights[:, 1:] ** 2).sum(axis=0) / spreads / self.dispersion
        evidence = (
            np.bincount(self.design.terms, squares + sums.free_outputs(self.loss) * np.log(ridges[1:] * spreads)) / 2
        )
        is_bend = np.array([kind in ("bend", "detail") for kind in self.design.kinds], bool)
        self.variances[is_bend & (evidence < _EVIDENCE_AGAINST)] *= _NEGLIGIBLE

    def _take(self, design: Design, rows: CurveRows, weights: Floats) -> None:
        self.design = design
        self.rows = rows
        self.monotone = Monotone(design.curves, self.wishes.monotone) if self.wishes.monotone else None
        padded = np.zeros((self.loss.outputs, design.size))
        padded[:, : weights.shape[1]] = weights
        self.point = self._at(padded)

    def _first_guesses(self) -> Floats:
        return np.array([self._unit * _FIRST_SHARES.get(kind, _STRAIGHT_SHARE) for kind in self.design.kinds])

    def parameters(self) -> Floats:
        """The model as it stands."""
        return self.design.parameters(self.point.weights)

    def improve(self, rounds: int) -> None:
        """Measure the Hessian, and then by turns fit the weights and the variances."""
        self._measure()
        for _ in range(rounds):
            ridges = self._fit_weights(_MOST_STEPS, _CLOSE_ENOUGH)
            self._estimate_variances(ridges)

    def finish(self) -> Floats:
        """Fit the weights to the last variances, and give the parameters."""
        self._fit_weights(2 * _MOST_STEPS, _CLOSE_ENOUGH_AT_LAST)
        if not self.monotone:
            return self.parameters()
        parameters = self.design.parameters(self.monotone.nearest(self.design, self.point.weights, self.whitening)[0])
        # The projection stops short where pairs fight hard against a constraint. Smaller pairs then fit better.
        curves = self.design.curves
        trials = [self.monotone.mended(curves, parameters, share) for share in (1, 0.5, 0)]
        return min(trials, key=lambda trial: self.rows.total(sums.sum_gradient, curves, self.loss, trial)[0])

    def _at(self, weights: Floats) -> Point:
        parameters = self.design.parameters(weights)
        loss, gradient, squares = self.rows.total(sums.sum_gradient, self.design.curves, self.loss, parameters)
        return Point(weights, loss, self.design.gradient(gradient), squares)

    def _curvature_at_knots(self) -> Floats:
        return np.asarray(self.rows.total(sums.sum_curvature, self.design.curves, self.loss, self.parameters())[0])

    def ridges(self) -> Floats:
        """The penalty's second derivative by each weight."""
        design = self.design
        ridges = np.append(0.0, (self.dispersion / self.variances)[design.terms])
        if self.wishes.strength is None:
            return ridges
        given = max(self.wishes.strength, _LEAST_STRENGTH) * self.rows.weight * design.penalty_scales()
        return np.where(given > 0, given, ridges)

    def typical_strength(self) -> float:
        """The regularisation strength that the user gave, or else the geometric mean of the terms' own."""
        if self.wishes.strength is not None or not len(self.variances):
            return self.wishes.strength or 0.0
        return float(self.dispersion / np.exp(np.log(self.variances).mean()) / self.rows.weight)

    def _measure(self) -> None:
        """Choose the weights that the rows determine best, and find the loss's Hessian at the present ones."""
        diagonal = self.design.diagonal(self._curvature_at_knots())
        signals = diagonal[1:] / self.ridges()[1:]
        count = min(_JOINT_WEIGHTS, np.count_nonzero(signals > _LEAST_SIGNAL))
        joint = np.append(0, 1 + np.sort((-signals).argsort()[:count]))
        (matrix,) = self.rows.total(sums.sum_hessian, self.design, joint, self.loss, self.parameters())
        self.curvature = Curvature(joint, matrix, diagonal)

    def _fit_weights(self, most_steps: int, tol: float) -> Floats:
        """Give the ridges that they were fitted to."""
        ridges = self.ridges()
        whitening = self.whitening = self.curvature.whitening(ridges)
        push = np.zeros(self.point.weights.shape)
        if self.monotone:  # Find what would hold a Newton step back, and descend against that.
            gradient = self.point.gradient + ridges * self.point.weights
            unheld = self.point.weights - whitening.step(whitening.gradient(gradient))
            push = self.monotone.nearest(self.design, unheld, whitening)[1]
        self._descend(ridges, push, most_steps, tol)
        weights = self.point.weights
        cost = self.point.loss + np.vdot(weights * ridges, weights) / 2
        self.costs.append(float(self.loss.cost_factor * cost / self.rows.weight))
        return ridges

    def _descend(self, ridges: Floats, push: Floats, most_steps: int, tol: float) -> None:
        """L-BFGS on the loss and the ridges, less `push` times the weights. A step is cut until it lowers that."""
        whitening = self.whitening

        def cost(point: Point) -> float:
            return float(point.loss + np.vdot(point.weights * ridges / 2 - push, point.weights))

        def white_gradient(point: Point) -> Floats:
            return whitening.gradient(point.gradient + ridges * point.weights - push)

        memory = np.empty((most_steps, 2, push.size))
        n_remembered = 0
        identity = np.ones((1, 1, push.size))
        spare = np.empty(push.size + most_steps)
        gradient = white_gradient(self.point)
        for _ in range(most_steps):
            step = -gradient
            two_loops(step.ravel(), memory, n_remembered, identity, spare)
            if -np.vdot(step, gradient) < 2 * tol * self.dispersion * max(1, self.rows.count / _ROWS_FOR_ROUGHER):
                return
            for _ in range(_MOST_HALVINGS):
                trial = self._at(self.point.weights + whitening.step(step))
                rise = cost(trial) - cost(self.point)
                if rise < 0:
                    break
                slope = float(np.vdot(step, gradient))
                step *= max(0.1, -slope / (2 * (rise - slope)))  # To the lowest point of a parabola.
            else:
                return
            self.point = trial
            change = white_gradient(trial) - gradient
            gradient = gradient + change
            product = np.vdot(step, change)
            if product > 0:
                memory[n_remembered, 0] = step.ravel() * product**-0.5
                memory[n_remembered, 1] = change.ravel() * product**-0.5
                n_remembered += 1

    def _estimate_variances(self, ridges: Floats) -> None:
        terms = self.design.terms
        effective = np.maximum(1 - ridges[1:] * self.whitening.diagonal()[1:], 1e-12)
        effective = sharing_rows(effective, self.curvature.joint[1:] - 1, self.rows.count)
        self.spare_rows = max(self.rows.count - 1 - effective.sum(), self.rows.count / 10)
        if not self.loss.classifies:
            self.dispersion = max(self.point.squares / self.spare_rows, self._least_dispersion)
        if not len(terms):
            return
        counts = sums.free_outputs(self.loss) * np.bincount(terms, effective)
        squares = np.bincount(terms, (self.point.weights[:, 1:] ** 2).sum(axis=0))
        self.variances = next_variances(
            self.variances, squares, counts, self.design.kind_numbers, self._first_guesses()
        )
