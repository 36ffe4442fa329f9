"""Squared error with no L1 on a wide table, by SciPy's conjugate gradients."""

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.data.parts import Part
from rosenblatt.history import Recorder
from rosenblatt.solvers.losses import gram_times
from rosenblatt.solvers.objective import Objective, Standardised
from rosenblatt.solvers.runs import Descent, Limits, finished


def conjugate_gradients(objective: Objective, start: Floats, limits: Limits) -> Descent:
    """Stop once the standardised gradient is within `tol` of zero, as a share of the target's standard deviation."""
    from scipy.sparse.linalg import LinearOperator, cg

    space, penalty = Standardised(objective), objective.penalty
    if objective.moments.n_rows < start.size and not penalty.strength:
        # Many weights fit alike here. One unit for all the columns leads to the shortest.
        space.unit[:-1] = np.sqrt(np.mean(space.unit[:-1] ** 2)) or 1
        space.per_unit[:-1] = (space.per_unit[:-1] > 0) / space.unit[:-1]
    start = space.parameters(space.point(start))
    sums = objective.loss.sums(objective.parts, start)
    cost = objective.loss.reported * (sums.loss / sums.weight + penalty.cost(start))
    downhill = -space.gradient(sums.gradient / sums.weight + penalty.l2 * start)[0]
    recorder = Recorder("costs", start.shape)
    recorder.add(cost, start)

    def hessian_times(direction: Floats) -> Floats:
        change = space.parameters(direction.reshape(1, -1))
        return np.asarray(space.gradient(gram_times(objective.parts, change[0]) / sums.weight + penalty.l2 * change)[0])

    def record(step: Floats) -> None:
        limits.advance(1)
        if (
            len(recorder.values) < limits.max_iter
        ):  # Each iterate is the lowest point along its own line from the start.
            recorder.add(max(cost - step @ downhill, 0), start + space.parameters(step[np.newaxis]))

    flat = max(limits.tol or 0, 1e-15) * np.sqrt(target_variance(objective))
    hessian = LinearOperator((start.size, start.size), hessian_times, dtype=np.float64)
    step, unfinished = cg(hessian, downhill, rtol=0, atol=flat, maxiter=limits.max_iter, callback=record)
    return finished(start + space.parameters(step[np.newaxis]), recorder, converged=not unfinished)


def target_variance(objective: Objective) -> float:
    """The cost of the best constant. Where that is 0, it gives the target's square instead, or 1."""
    if objective.factor:
        mean, variance = float(objective.factor.mean[-1]), float(np.sum(objective.factor.root[:, -1] ** 2))
    else:
        mean = sum(objective.parts.map(_target_sum, 0.0, 1)) / objective.weight
        variance = sum(objective.parts.map(_target_sum, mean, 2)) / objective.weight
    return float(variance or mean**2 or 1)


def _target_sum(part: Part, centre: float, power: int) -> float:
    values = (part.y - centre) ** power
    return float(values @ part.weight if len(part.weight) else values.sum())
