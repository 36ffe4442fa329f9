"""L-BFGS, for any loss and penalty (Nocedal, 1980). With L1 it is OWL-QN (Andrew and Gao, 2007)."""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, appended
from rosenblatt.core.history import Recorder
from rosenblatt.solvers.hessian import Hessian
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import shrink
from rosenblatt.solvers.runs import Descent, Limits, finished

# Progress is slow when a step leaves more than this share of what there was to gain.
_SLOW = 0.05

# Far from its minimum a loss may be nearly straight, and the curvature there would call for an enormous step.
_LONG_STEP = 20
_SHORT_STEP = 0.1  # Over such a change of the scores, the curvature holds.

# Where cross-entropy can be brought as near to zero as one likes, `tol` is a share of this instead.
_SMALL_COST = 1e-3

# A step is taken if it gains this share of what the gradient promised (Armijo's rule).
_SUFFICIENT_GAIN = 1e-4


class Position(NamedTuple):
    """A point and what is known there. `cost` is the mean loss plus the penalty, and `gradient` leaves out L1."""

    point: Floats
    parameters: Floats
    cost: float
    gradient: Floats
    curvature: float
    """The loss's mean over the rows and outputs."""
    weight: float


def quasi_newton(objective: Objective, start: Floats, limits: Limits, hessian: Hessian | None = None) -> Descent:
    """Minimise until the next step would gain less than `tol` of the cost. A `hessian` may come from an earlier run."""
    hessian = hessian or Hessian(objective)
    search = _QuasiNewtonRun(objective, limits, hessian)
    recorder = Recorder("costs", start.shape)
    now = search.evaluate(search.centred(hessian.space.point(start)))
    last_gain = np.inf
    for _ in range(limits.max_iter):
        recorder.add(objective.loss.cost_factor * now.cost, now.parameters)
        limits.advance(1)
        step, gain = search.newton_step(now)
        if search.has_converged(now, step, gain, last_gain):
            return finished(search.answer(search.polished(now.point, step)), recorder, converged=True)
        if hessian.is_due(slow=gain > _SLOW * last_gain):
            hessian.refresh(objective, now.parameters, now.weight, now.curvature)
            step, gain = search.newton_step(now)
        following = search.backtrack(now, step, gain)
        if following is None:
            return finished(search.answer(now.point), recorder, converged=True)
        step = following.point - now.point
        change = following.gradient - now.gradient
        if objective.penalty.selects:
            change[step == 0] = 0
        hessian.learn(step, change)
        now = following
        last_gain = gain
    return finished(search.answer(now.point), recorder, converged=False)


class _QuasiNewtonRun:
    """The steps of one run, in the Hessian's standardised coordinates."""

    def __init__(self, objective: Objective, limits: Limits, hessian: Hessian) -> None:
        self._objective = objective
        self._loss = objective.loss
        self._has_l1 = objective.penalty.selects
        self._limits = limits
        self._hessian = hessian
        self._space = hessian.space
        self._l1 = objective.penalty.l1 * self._space.per_unit
        self._l2 = objective.penalty.l2 * self._space.per_unit**2
        hessian.adapt(self._l2)

    def evaluate(self, point: Floats) -> Position:
        """One pass over the rows."""
        parameters = self._space.parameters(point)
        sums = self._objective.sums(parameters)
        gradient = self._l2 * point
        cost = sums.loss / sums.weight + float(np.vdot(gradient, point)) / 2
        if self._has_l1:
            cost += (np.abs(point) @ self._l1).sum()
        gradient += self._space.gradient(sums.gradient) / sums.weight
        curvature = sums.curvature / sums.weight / len(point) + 1e-20  # Steps are divided by it.
        return Position(point, parameters, cost, gradient, curvature, sums.weight)

    def newton_step(self, now: Position) -> tuple[Floats, float]:
        """The step to subtract from the point, and the gain that the gradient promises for it."""
        if not self._has_l1:
            step = self._hessian.solve(now.gradient, now.curvature)
            return step, float(np.vdot(step, now.gradient))
        nonzero = now.point != 0
        uphill = np.where(nonzero, now.gradient + self._l1 * np.sign(now.point), shrink(now.gradient, self._l1))
        step = self._hessian.solve(uphill, now.curvature, free=nonzero | (uphill != 0))
        step = np.where(nonzero | (step * uphill > 0), step, 0)  # A weight may leave zero only downhill.
        return step, float(np.vdot(step, uphill))

    def moved(self, point: Floats, step: Floats) -> Floats:
        """The point after a step. Under L1, a weight that would change its sign stops at zero."""
        following = point - step
        if self._has_l1:
            following[(following * point < 0) & (self._l1 > 0)] = 0
        return following

    def polished(self, point: Floats, step: Floats) -> Floats:
        """The point after the last step, which no pass checks. A long one, as on a flat loss, is left out."""
        if self._loss.is_quadratic or self._is_within(step, _SHORT_STEP):
            return self.moved(point, step)
        return point

    def backtrack(self, now: Position, step: Floats, gain: float) -> Position | None:
        """Shorten the step until it lowers the cost enough. None if all that is left to gain is lost in rounding."""
        if not self._loss.is_quadratic and np.vdot(step, step) > _LONG_STEP**2:
            share = min(1, (_LONG_STEP + np.abs(now.point).max()) / np.abs(step).max())
            step = share * step
            gain = share * gain
        while True:
            trial = self.evaluate(self.moved(now.point, step))
            if trial.cost <= now.cost - _SUFFICIENT_GAIN * gain:
                return trial
            # Go to the lowest point of the parabola that fits both costs and the gradient, within limits.
            rise = trial.cost - now.cost + gain
            share = min(0.5, max(0.1, gain / (2 * rise))) if rise < np.inf else 0.1
            step = share * step
            gain = share * gain
            if not gain > self._rounding(now):
                return None

    def has_converged(self, now: Position, step: Floats, gain: float, last_gain: float) -> bool:
        """Whether the gain is small enough. Where it is a crude estimate, the last must have been small too."""
        tol = self._limits.tol or 0.0
        enough = tol * (now.cost + _SMALL_COST) if self._loss.classifies else tol * now.cost
        if gain <= self._rounding(now):
            return True
        if not gain <= enough:
            return False
        if self._limits.rough:
            return True
        steady = last_gain <= 100 * enough
        if not self._loss.classifies:
            return steady or not self._hessian.is_diagonal
        # The gain is a mean, and one odd row's probability may still be far from its optimum. So either no weight
        # still moves the scores of the rows that have its column, or the gain is small even if one row has all of it.
        resting = steady and self._is_within(step, (tol / 3) ** 0.5)
        return resting or gain * self._objective.moments.n_rows <= tol / 10

    def centred(self, point: Floats) -> Floats:
        """Where only the outputs' differences count, the point with no mean over the outputs, unless L1 minds."""
        return point - np.where(self._l1 == 0, point.mean(axis=0), 0) if self._loss.is_shift_invariant else point

    def answer(self, point: Floats) -> Floats:
        """The parameters at a point."""
        return self._space.parameters(self.centred(point))

    def _is_within(self, step: Floats, distance: float) -> bool:
        """Whether no weight's step moves the scores of the rows that have its column by more than about this."""
        return bool((step**2 <= distance**2 * appended(self._objective.moments.filled, 1)).all())

    def _rounding(self, now: Position) -> float:
        """The cost's rounding error. A log-probability has that of the 1 in log(1 + odds)."""
        return 1e-15 * (now.cost + 1 if self._loss.classifies else now.cost)
