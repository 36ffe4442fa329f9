"""Squared error with no L1 on a wide table, by SciPy's conjugate gradients."""

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.history import Recorder
from rosenblatt.solvers.objective import Objective, Standardised, gram_product
from rosenblatt.solvers.runs import Descent, Limits, finished


def conjugate_gradients(objective: Objective, start: Floats, limits: Limits) -> Descent:
    """Minimise until the standardised gradient is under `tol` times the target's standard deviation."""
    from scipy.sparse.linalg import LinearOperator, cg

    space = Standardised(objective)
    recorder = Recorder("costs", start.shape)
    if objective.moments.n_rows < start.size and not objective.penalty.strength:
        # Many weights fit alike here. One unit for all the columns leads to the shortest.
        space.unit[:-1] = np.sqrt(np.mean(space.unit[:-1] ** 2)) or 1
        space.per_unit[:-1] = np.where(space.per_unit[:-1] > 0, 1 / space.unit[:-1], 0)
    start = space.parameters(space.point(start))
    cost, gradient = objective.cost_and_gradient(start)
    downhill = -space.gradient(gradient)[0]
    curvature = gram_product(objective.parts, objective.penalty)
    recorder.add(cost, start)

    def hessian_times(direction: Floats) -> Floats:
        return space.gradient(curvature(space.parameters(direction.reshape(1, -1)))).ravel()

    def record(step: Floats) -> None:
        """Each iterate is the lowest point along its own line from the start, which gives its cost."""
        limits.advance(1)
        if len(recorder.values) < limits.max_iter:
            recorder.add(max(cost - step @ downhill, 0), start + space.parameters(step[np.newaxis]))

    tol = limits.tol or 0
    if objective.penalty.strength:  # The minimum is no further away than the gradient over the least curvature.
        least = np.min((objective.penalty.l2 * space.per_unit**2)[:-1], initial=1, where=space.per_unit[:-1] > 0)
        tol = tol**0.5 * (0.1 if limits.rough else min(0.1, 100 * least))
    flat = max(tol, 1e-15) * np.sqrt(objective.target_variance)
    hessian = LinearOperator((start.size, start.size), hessian_times, dtype=np.float64)
    step, unfinished = cg(hessian, downhill, rtol=0, atol=flat, maxiter=limits.max_iter, callback=record)
    return finished(start + space.parameters(step[np.newaxis]), recorder, converged=not unfinished)
