"""The way to an objective's minimum, with no learning rate: which solver suits which problem."""

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.history import Recorder
from rosenblatt.data.parts import LocalParts, Part
from rosenblatt.kernels.rows import take_columns
from rosenblatt.solvers.conjugate import conjugate_gradients
from rosenblatt.solvers.hessian import Hessian, pass_cost, refresh_cost
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import Penalty
from rosenblatt.solvers.quasi_newton import quasi_newton
from rosenblatt.solvers.runs import Descent, Limits, at_once, finished

_FIRST_WORKING_SET = 128  # The columns that an L1 fit of a wide table begins with.

# A long table is first fitted roughly on a sample, of at most one row in this many. The others bound its size.
_SAMPLE_SHARE = 8
_SAMPLE_ROWS_A_PARAMETER = 10
_FEWEST_SAMPLE_ROWS = 2000
_MOST_SAMPLE_VALUES = 2**23


def minimise(
    objective: Objective, start: Floats | None = None, limits: Limits | None = None, hessian: Hessian | None = None
) -> Descent:
    """Find the minimum, from `start` or from zero. A `hessian` is kept up to date, for a later run on like rows."""
    start = objective.zeros() if start is None else start
    limits = limits or Limits()
    if objective.penalty.selects and objective.parts.local and objective.parts.shape[1] > 2 * _FIRST_WORKING_SET:
        return _on_working_sets(objective, objective.parts.local, start, limits)
    return _on_all_columns(objective, start, limits, hessian)


def _on_all_columns(objective: Objective, start: Floats, limits: Limits, hessian: Hessian | None = None) -> Descent:
    """Squared error is solved directly or by conjugate gradients where it can be. All else goes to L-BFGS."""
    penalty = objective.penalty
    if objective.factor:
        answer = objective.factor.solve(intercept=objective.intercept)
        return at_once((start, answer), [objective.factor.cost(each) for each in (start, answer)[: limits.max_iter]])
    if objective.known_covariance or (penalty.strength and objective.suits_covariance):
        covariance = objective.covariance
        answer = objective.quadratic(covariance).solve(penalty, start, (limits.tol or 0) / 1e4)
        costs = [covariance.squared_error(each) + 2 * penalty.cost(each) for each in (start, answer)]
        return at_once((start, answer), costs[: limits.max_iter])
    if objective.loss.is_quadratic and not penalty.selects:
        return conjugate_gradients(objective, start, limits)
    hessian = hessian or Hessian(objective)
    if start.any():
        return quasi_newton(objective, start, limits, hessian)
    start = objective.first_guess()
    sample = _sample(objective)
    if sample:
        rough = limits._replace(max_iter=30, tol=1e-4, rough=True)
        start = quasi_newton(sample, start, rough, hessian).parameters
        if refresh_cost(sample) <= 2 * pass_cost(objective):  # On all the rows it would take a pass more.
            sums = sample.sums(start)
            hessian.refresh(sample, start, sums.weight, sums.curvature / sums.weight / len(start))
    return quasi_newton(objective, start, limits, hessian)


def _sample(objective: Objective) -> Objective | None:
    """Some rows of a long table. The first steps are rough anyway, and far cheaper on these."""
    n_rows, width = objective.parts.shape
    needed = _FEWEST_SAMPLE_ROWS + _SAMPLE_ROWS_A_PARAMETER * objective.loss.outputs * width
    if objective.moments.n_rows < _SAMPLE_SHARE * needed:
        return None
    sample = objective.parts.sample(min(n_rows // _SAMPLE_SHARE, 4 * needed, _MOST_SAMPLE_VALUES // width))
    return objective.on(LocalParts(sample, 1), objective.penalty) if 2 * sample.n_used() >= needed else None


def _on_working_sets(objective: Objective, whole: Part, start: Floats, limits: Limits) -> Descent:
    """A working-set method for L1: solve for the likeliest columns alone, and add any other that is not yet optimal."""
    space = objective.space
    recorder = Recorder("costs", start.shape)
    penalty = objective.penalty
    now = start * objective.movable if start.any() else objective.first_guess()
    columns = np.empty(0, np.intp)
    size = max(_FIRST_WORKING_SET, len(penalty.scale) // 16)
    while len(recorder.values) < limits.max_iter:
        cost, gradient = objective.cost_and_gradient(now)
        recorder.add(cost, now)
        # A weight stays at zero as long as L1 outweighs its gradient, which is while its pressure is at most 1.
        pressure = (np.abs(space.gradient(gradient)).max(axis=0) / (penalty.l1 * space.per_unit + 1e-300))[:-1]
        if len(columns) and np.delete(pressure, columns).max(initial=0) <= 1 + 1e-9:
            return finished(now, recorder, converged=True)
        active = now[:, :-1].any(axis=0)
        if len(columns):
            size *= 2
        size = max(size, 3 * active.sum())
        pressure[active] = np.inf
        wanted = np.count_nonzero(pressure > 0.5)  # Taking in the near misses often spares a round.
        if 2 * min(size, wanted) > len(pressure):
            return _on_all_columns(objective, now, limits)
        columns = np.sort(np.argsort(-pressure)[: max(1, min(size, wanted))])
        places = np.append(columns, -1)
        run = _on_all_columns(_restricted(objective, whole, columns), now[:, places], limits)
        now = objective.zeros()
        now[:, places] = run.parameters
        if run.warning:
            return run._replace(parameters=now, history=recorder.history())
    return finished(now, recorder, converged=False)


def _restricted(objective: Objective, whole: Part, columns: Array) -> Objective:
    """The objective on a copy of these columns."""
    moments = objective.moments
    penalty = objective.penalty
    return Objective(
        LocalParts(whole._replace(X=take_columns(whole.X, columns)), getattr(objective.parts, "n_jobs", 1)),
        objective.loss,
        Penalty(penalty.strength, penalty.l1_ratio, penalty.scale[columns]),
        intercept=objective.intercept,
        moments=moments.select(columns),
    )
