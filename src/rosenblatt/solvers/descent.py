"""Plain gradient descent at a fixed rate, with the lesson's rule for stopping."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.history import Recorder
from rosenblatt.core.wording import option
from rosenblatt.kernels.solving import descend_matrix
from rosenblatt.solvers.minibatches import MiniBatches
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import shrink
from rosenblatt.solvers.rates import is_stable, safe_rate, stable_limit
from rosenblatt.solvers.runs import Descent, Limits, out_of_iterations

Verdict = Literal["slow", "converges", "oscillates", "diverges"]

Steps = Callable[[Floats, Floats], None]
"""Given `path[0]`, fills the rest of `path`, and `costs` for all of it but the last."""

_BLOWN_UP = 1e12  # A cost of this many times the first has diverged.
_WORK_AT_ONCE = 2**22  # Multiplications between two looks at the cost.

# Past this share of the stable limit, each step overshoots by more than half of the way that it had to go.
_OSCILLATES_FROM = 0.75


def descend(
    objective: Objective, rate: float, start: Floats, limits: Limits, batches: MiniBatches | None = None
) -> Descent:
    """Descend at this rate. An iteration is a step on all the rows' summed gradient or, with `batches`, an epoch."""
    run = _iterate(*steps_of(objective, rate, batches), start, limits)
    if run.stop_reason == "diverged" or _is_diverging(objective, rate, run, batches):
        limit = safe_rate(stable_limit(objective, batches.size if batches else None))
        return run._replace(
            stop_reason="diverged",
            warning=f"Training diverged: the learning rate {rate:g} is too high for this data. "
            f"The largest safe rate is {limit:g}; {option('learning_rate', 'auto')} needs none.",
        )
    # Batches never settle to within tol, so for them, as with no tol, it is enough to be near least squares.
    cannot_settle = limits.tol is None or batches is not None
    excused = cannot_settle and objective.factor is not None and _has_arrived(objective, run)
    if run.stop_reason == "max_iter" and not excused:
        return run._replace(warning=out_of_iterations(limits.max_iter))
    if objective.factor and not _has_arrived(objective, run):
        if batches:
            cure = "try another rate"
        else:
            cure = f"use a rate nearer to half of the stable limit, {safe_rate(stable_limit(objective)):g}"
        return run._replace(
            warning=f"The cost changed by less than {option('tol', limits.tol)}, but it is "
            f"{objective.cost(run.parameters):.6g} and least squares reaches {_lowest_cost(objective):.6g}. "
            f"Lower {option('tol')}, or {cure}."
        )
    return run


def steps_of(objective: Objective, rate: float, batches: MiniBatches | None = None) -> tuple[Steps, int]:
    """The iterations, and about how many multiplications each takes."""
    rates = rate * objective.weight * objective.movable
    if objective.factor and not batches:
        system = objective.factor.system()
        return lambda path, costs: descend_matrix(*system, rates, path.reshape(len(path), -1), costs), system[0].size

    def steps(path: Floats, costs: Floats) -> None:
        for index in range(len(costs)):
            if batches:
                costs[index] = objective.cost(path[index])
                path[index + 1] = batches.run_epoch(rate, path[index])
            else:
                costs[index], gradient = objective.cost_and_gradient(path[index])
                path[index + 1] = shrink(path[index] - rates * gradient, rates * objective.penalty.l1)

    return steps, objective.parts.shape[0] * objective.zeros().size


def _iterate(steps: Steps, work: int, start: Floats, limits: Limits) -> Descent:
    """Take the cost, stop if it is within `tol` of the last or has blown up, record, update, and repeat.

    Cheap iterations run many at once, and any past the stop are dropped.
    """
    recorder = Recorder("costs", start.shape)
    now = start
    before = np.nan
    ceiling = np.inf
    while len(recorder.values) < limits.max_iter:
        done = len(recorder.values)
        count = min(limits.max_iter - done, max(1, min(32 + done // 2, _WORK_AT_ONCE // work)))
        path = np.empty((count + 1, *start.shape))
        costs = np.empty(count)
        path[0] = now
        with np.errstate(invalid="ignore", over="ignore"):
            steps(path, costs)
            if not done:
                ceiling = min(_BLOWN_UP * (costs[0] + 1), 1e300)
            blown = ~(costs <= ceiling)
            stops = blown
            if limits.tol is not None:
                stops = blown | (np.abs(np.diff(costs, prepend=before)) <= limits.tol)
        n_steps = int(stops.argmax()) if stops.any() else count
        recorder.extend(costs[:n_steps], path[:n_steps])
        limits.advance(n_steps)
        if n_steps < count:
            return Descent(path[n_steps], "diverged" if blown[n_steps] else "converged", recorder.history())
        now = path[-1]
        before = costs[-1]
    return Descent(now, "max_iter" if np.isfinite(now).all() else "diverged", recorder.history())


def _is_diverging(objective: Objective, rate: float, run: Descent, batches: MiniBatches | None) -> bool:
    """Whether the rate is too high, though the cost has not blown up.

    On squared error, a rate past the limit diverges even if the run ends before that shows. On other losses too high
    a rate need overflow nothing: the cost leaps about, above where it began.
    """
    if objective.loss.is_quadratic and not batches:
        return not is_stable(objective, rate) and not (objective.factor and _has_arrived(objective, run))
    costs = np.append(np.asarray(run.history.costs), objective.cost(run.parameters))
    late = costs[-1:] if batches or run.stop_reason == "converged" else costs[-(2 + len(costs) // 4) :]
    # Batches leave the cost jittering, so a start near the minimum proves nothing. They must do worse than no model.
    began = max(costs[0], objective.cost(objective.zeros())) if batches else costs[0]
    return not late.max() <= began * (1 + 1e-9) and rate > stable_limit(objective, batches.size if batches else None)


def verdict(objective: Objective, rate: float, run: Descent, *, limit: float, lowest_cost: float) -> Verdict:
    """What a run on squared error shows, judged against the stable limit and least squares."""
    if run.stop_reason == "diverged":
        return "diverges"
    if rate >= _OSCILLATES_FROM * limit:
        return "oscillates"
    return "converges" if _has_arrived(objective, run, lowest_cost) else "slow"


def _has_arrived(objective: Objective, run: Descent, lowest_cost: float | None = None) -> bool:
    """Within 1% of the least-squares cost, or within 0.001 of its R squared."""
    lowest = _lowest_cost(objective) if lowest_cost is None else lowest_cost
    return objective.cost(run.parameters) <= lowest + max(0.01 * lowest, 1e-3 * objective.target_variance)


def _lowest_cost(objective: Objective) -> float:
    assert objective.factor
    return objective.cost(objective.factor.solve(intercept=objective.intercept))
