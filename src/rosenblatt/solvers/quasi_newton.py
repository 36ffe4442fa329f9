"""L-BFGS, for any loss and penalty (Nocedal, 1980). With L1 it keeps to one orthant a step (Andrew and Gao, 2007)."""

from typing import NamedTuple

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.history import Recorder
from rosenblatt.solvers.hessian import Hessian
from rosenblatt.solvers.objective import Objective, Standardised
from rosenblatt.solvers.penalty import shrink
from rosenblatt.solvers.runs import Descent, Limits, finished

# Progress is slow when a step leaves more than this share of what there was to gain.
_SLOW = 0.05

# Far from the boundary cross-entropy is nearly straight, and the curvature there would call for an enormous step.
_LONG_STEP = 20

# Where cross-entropy can be brought as near to zero as one likes, `tol` is a share of this instead.
_SMALL_COST = 1e-3
_SHORT_TABLE = 1000


class Position(NamedTuple):
    """`cost` is the mean loss plus the penalty. `gradient` leaves out L1, and `slope` is the activation's mean."""

    point: Floats
    parameters: Floats
    cost: float
    gradient: Floats
    slope: float
    weight: float


class _Stop:
    """The cost is a mean, so it can be near its minimum while one odd row's probability is still far from its own.

    A longer table has odder rows, so there the gain must be smaller. And no weight may still be moving the score of
    a row that has its column, however few such rows there are.
    """

    def __init__(self, objective: Objective, limits: Limits) -> None:
        self._tol, self._longest_step = limits.tol or 0.0, np.array(np.inf)
        self._bounded = not objective.loss.is_quadratic
        if self._bounded and not limits.rough:
            self._longest_step = 2 * np.sqrt(self._tol * np.append(objective.moments.filled, 1))
            self._tol *= min(1, _SHORT_TABLE / objective.moments.n_rows) ** 0.5

    def rounding(self, cost: float) -> float:
        return 1e-15 * (cost + self._bounded)

    def is_due(self, cost: float, step: Floats, gain: float, last_gain: float) -> bool:
        """A step's `gain` is only an estimate. It is trusted if the last was small too, or if it is very small."""
        enough = max(self._tol * (cost + _SMALL_COST * self._bounded), self.rounding(cost), 1e-300)
        settled = gain <= enough and last_gain <= 100 * enough and (np.abs(step) <= self._longest_step).all()
        return bool(settled or gain <= enough / 1000)


def quasi_newton(objective: Objective, start: Floats, limits: Limits, hessian: Hessian | None = None) -> Descent:
    """Stop once the next step would gain less than `tol` of the cost. A `hessian` may come from an earlier run."""
    space, recorder = Standardised(objective), Recorder("costs", start.shape)
    hessian, selects = hessian or Hessian(objective), objective.penalty.selects
    hessian.adapt(objective.penalty)
    stop = _Stop(objective, limits)
    # Adding one vector to all of softmax's weights changes no probability. Only L1 prefers other than a sum of zero.
    balanced = slice(0) if len(start) == 1 else slice(-1, None) if selects else slice(None)

    def evaluate(point: Floats) -> Position:
        parameters, pull = space.parameters(point), space.l2 * point
        sums = objective.loss.sums(objective.parts, parameters)
        cost = sums.loss / sums.weight + np.vdot(pull, point) / 2 + (selects and (np.abs(point) @ space.l1).sum())
        slope = 1.0 if objective.loss.is_quadratic else sums.slope / sums.weight / len(point) + 1e-20
        gradient = space.gradient(sums.gradient) / sums.weight + pull
        return Position(point, parameters, cost, gradient, slope, sums.weight)

    def newton_step(now: Position) -> tuple[Floats, Floats]:
        uphill, free = now.gradient, None
        if selects:
            uphill = np.where(now.point, uphill + space.l1 * np.sign(now.point), shrink(uphill, space.l1))
            free = (now.point != 0) | (uphill != 0)
        step = hessian.solve(uphill, space, now.slope, free)
        if selects:  # A weight may leave zero only downhill.
            step *= (now.point != 0) | (step * uphill > 0)
        if len(step) > 1:
            step[:, balanced] -= step[:, balanced].sum(axis=0) / len(step)
        return step, uphill

    def moved(point: Floats, step: Floats) -> Floats:
        following = point - step
        return np.where((following * point < 0) & (space.l1 > 0), 0, following) if selects else following

    point = space.point(start)
    point[:, balanced] -= point[:, balanced].mean(axis=0)
    now, last_gain = evaluate(point), np.inf
    for _ in range(limits.max_iter):
        recorder.add(objective.loss.reported * now.cost, now.parameters)
        limits.advance(1)
        step, uphill = newton_step(now)
        gain = float(np.vdot(step, uphill))
        if stop.is_due(now.cost, step, gain, last_gain):
            return finished(space.parameters(moved(now.point, step)), recorder, converged=True)
        if hessian.is_due and gain > _SLOW * last_gain:
            hessian.refresh(objective, space, now.point, now.weight, now.slope)
            step, uphill = newton_step(now)
            gain = float(np.vdot(step, uphill))
        length = 1.0
        if not objective.loss.is_quadratic and (longest := np.abs(step).max()) > _LONG_STEP:
            length = min(1, (_LONG_STEP + np.abs(now.point).max()) / longest)
        while not (trial := evaluate(moved(now.point, length * step))).cost <= now.cost - 1e-4 * length * gain:
            rise = trial.cost - now.cost + length * gain
            length *= min(0.5, max(0.1, length * gain / (2 * rise))) if rise < np.inf else 0.1
            if not length * gain > stop.rounding(now.cost):  # All that is left to gain is lost in rounding.
                return finished(now.parameters, recorder, converged=True)
        step, change = trial.point - now.point, trial.gradient - now.gradient
        hessian.learn(step, change * (step != 0) if selects else change)
        now, last_gain = trial, gain
    return finished(now.parameters, recorder, converged=False)
