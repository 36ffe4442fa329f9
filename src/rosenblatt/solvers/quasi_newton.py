"""L-BFGS, for any loss and penalty (Nocedal, 1980). With L1 it keeps to one orthant a step (Andrew and Gao, 2007)."""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.history import Recorder
from rosenblatt.solvers.hessian import Hessian
from rosenblatt.solvers.objective import Objective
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
    hessian = hessian or Hessian(objective)
    selects = objective.penalty.selects
    bounded = not objective.loss.is_quadratic
    space = hessian.space
    recorder = Recorder("costs", start.shape)
    tol = limits.tol or 0.0
    l1 = objective.penalty.l1 * space.per_unit
    l2 = objective.penalty.l2 * space.per_unit**2
    hessian.adapt(l2)

    def evaluate(point: Floats) -> Position:
        parameters = space.parameters(point)
        pull = l2 * point
        loss, weight, slope, gradient = objective.loss.sums(objective.parts, parameters)
        cost = loss / weight + float(np.vdot(pull, point)) / 2 + (selects and (np.abs(point) @ l1).sum())
        pull += space.gradient(gradient) / weight
        return Position(point, parameters, cost, pull, slope / weight / len(point) + 1e-20 if bounded else 1.0, weight)

    def newton_step(now: Position) -> tuple[Floats, float]:
        """The step to take off the point, and what the cost's slope along it promises."""
        uphill = now.gradient
        free = None
        if selects:
            uphill = np.where(now.point, uphill + l1 * np.sign(now.point), shrink(uphill, l1))
            free = (now.point != 0) | (uphill != 0)
        step = hessian.solve(uphill, now.slope, free)
        if selects:  # A weight may leave zero only downhill.
            step *= (now.point != 0) | (step * uphill > 0)
        return step, float(np.vdot(step, uphill))

    def moved(point: Floats, step: Floats) -> Floats:
        following = point - step
        return np.where((following * point < 0) & (l1 > 0), 0, following) if selects else following

    def is_sure(step: Floats, gain: float, steady: bool) -> bool:
        """A gain is an estimate, and a mean. One odd row's probability may still be far from its own optimum.

        So the last gain must be small too, and no weight may still be moving the scores of rows that have its column.
        """
        moments = objective.moments
        resting = not bounded or (3 * step**2 <= tol * np.append(moments.filled, 1)).all()
        return bool(steady and resting) or gain * moments.n_rows <= tol / 10 * bounded

    def ended(point: Floats, *, converged: bool = True) -> Descent:
        if len(point) > 1:  # Adding one vector to all of softmax's weights changes no probability. Only L1 minds.
            point = point - point.mean(axis=0) * (l1 == 0)
        return finished(space.parameters(point), recorder, converged=converged)

    now = evaluate(space.point(start))
    last_gain = np.inf
    for _ in range(limits.max_iter):
        recorder.add(objective.loss.reported * now.cost, now.parameters)
        limits.advance(1)
        (step, gain) = newton_step(now)
        rounding = 1e-15 * (now.cost + bounded)
        enough = tol * (now.cost + _SMALL_COST * bounded)
        if gain <= rounding or (gain <= enough and (limits.rough or is_sure(step, gain, last_gain <= 100 * enough))):
            return ended(moved(now.point, step))
        if hessian.is_due and gain > _SLOW * last_gain:
            hessian.refresh(objective, now.parameters, now.weight, now.slope)
            step, gain = newton_step(now)
        promise = gain
        if bounded and np.vdot(step, step) > _LONG_STEP**2:
            share = min(1, (_LONG_STEP + np.abs(now.point).max()) / np.abs(step).max())
            step = share * step
            promise = share * promise
        while not (trial := evaluate(moved(now.point, step))).cost <= now.cost - 1e-4 * promise:
            rise = trial.cost - now.cost + promise
            share = min(0.5, max(0.1, promise / (2 * rise))) if rise < np.inf else 0.1
            step = share * step
            promise = share * promise
            if not promise > rounding:  # All that is left to gain is lost in rounding.
                return ended(now.point)
        step = trial.point - now.point
        change = trial.gradient - now.gradient
        hessian.learn(step, change * (step != 0) if selects else change)
        now = trial
        last_gain = gain
    return ended(now.point, converged=False)
