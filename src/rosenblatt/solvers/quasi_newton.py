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


class Position(NamedTuple):
    """`cost` is the mean loss plus the penalty. `gradient` leaves out L1, and `slope` is the activation's mean."""

    point: Floats
    parameters: Floats
    cost: float
    gradient: Floats
    slope: float
    weight: float


def quasi_newton(objective: Objective, start: Floats, limits: Limits, hessian: Hessian | None = None) -> Descent:
    """Stop once the next step would gain less than `tol` of the cost. A `hessian` may come from an earlier run."""
    space, recorder = Standardised(objective), Recorder("costs", start.shape)
    hessian, selects = hessian or Hessian(objective), objective.penalty.selects
    hessian.adapt(objective.penalty)
    small = 1e-30 if objective.loss.is_quadratic else _SMALL_COST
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
        rounding = 1e-15 * (now.cost + (not objective.loss.is_quadratic))
        gain, enough = float(np.vdot(step, uphill)), max((limits.tol or 0) * (now.cost + small), rounding)
        if gain <= enough and (last_gain <= 100 * enough or gain <= 1e-3 * enough):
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
            if not length * gain > rounding:  # All that is left to gain is lost in rounding.
                return finished(now.parameters, recorder, converged=True)
        step, change = trial.point - now.point, trial.gradient - now.gradient
        hessian.learn(step, change * (step != 0) if selects else change)
        now, last_gain = trial, gain
    return finished(now.parameters, recorder, converged=False)
