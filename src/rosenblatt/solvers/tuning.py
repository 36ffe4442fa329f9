"""Choosing a penalty's strength by cross-validation."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.threads import on_threads
from rosenblatt.data.folds import FOLDS
from rosenblatt.data.parts import LocalParts, Parts
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.kernels.rows import stored_values
from rosenblatt.solvers.folds import Fold, FoldResult, make_folds
from rosenblatt.solvers.hessian import Hessian
from rosenblatt.solvers.objective import Objective

_MOST_STEPS = 20  # Along the regularisation path, either way.
_WORTHWHILE = 1e-3  # The path goes on while a step gains this share of the held-out loss,
_WORTHWHILE_IF_CHEAP = 1e-5  # or this share, where a trial needs no pass over the rows.
_WORTH_THREADS = 2**18  # Multiplications in a pass.
_MOST_SAMPLE_VALUES = 2**24  # Held in memory, of a table that is not.

# In a regression, a column with outliers counts for at most this variance when the first strength is set.
_MOST_VARIANCE = 16

TOL_AFTER_CHOICE = 1e-5
"""A strength chosen from the rows is known to a factor of two or so. Solving more closely than this buys nothing."""


class ChosenPenalty(NamedTuple):
    """A strength, with parameters near the minimum that it gives, and what the trials learned of the curvature."""

    strength: float
    start: Floats
    hessian: Hessian | None
    least_cost: float | None = None
    """The cost at `start`, if that is the minimum itself."""


class _Trial(NamedTuple):
    """One strength's mean held-out loss, and its result on each fold."""

    loss: float
    results: list[FoldResult]


def choose_strength(objective: Objective, groups: Array | None, seed: int, n_jobs: int | None) -> ChosenPenalty | None:
    """The strength with the lowest held-out loss for the objective's kind of penalty. None with too few rows."""
    share = 1.0
    parts = objective.parts
    n_rows = objective.moments.n_rows
    if parts.local is None:  # Each pass would read or make the rows anew, so some are held instead.
        count = rows_to_hold(parts)
        rows = parts.sample(count)
        if not rows.n_used():
            return None
        objective = Objective(
            LocalParts(rows, n_jobs), objective.loss, objective.penalty, intercept=objective.intercept
        )
        if groups is not None:
            groups = groups[sampled_rows(parts.shape[0], count)]
        # L2 is worth a fixed number of rows. L1 must outweigh a gradient's noise, which falls with their square root.
        share = (objective.moments.n_rows / n_rows) ** (1 - objective.penalty.l1_ratio / 2)
    folds = make_folds(objective, groups, seed, n_jobs)
    if not folds:
        return None
    share *= (1 - 1 / FOLDS) ** (1 - objective.penalty.l1_ratio)  # A fold, too, trains on only some of the rows.
    threads = n_jobs if objective.moments.n_rows * objective.zeros().size > _WORTH_THREADS else 1
    choice = _search_path(objective, folds, threads, share=share)
    # A sample's Hessian knows nothing of the columns that it lacks.
    return choice if parts.local else choice._replace(hessian=None)


def rows_to_hold(parts: Parts) -> int:
    """How many rows to bring into memory, of a table that is not there."""
    probe = parts.sample(100)
    return int(1 + _MOST_SAMPLE_VALUES * len(probe.y) // (1 + stored_values(probe.X).size))


def _search_path(objective: Objective, folds: list[Fold], n_jobs: int | None, *, share: float) -> ChosenPenalty:
    """Follow the regularisation path while the held-out loss falls. The choice is this `share` of the best strength."""

    def trial(strength: float, near: _Trial | None) -> _Trial:
        penalty = replace(objective.penalty, strength=strength)
        starts = [each.parameters for each in near.results] if near else [objective.zeros() for _ in folds]
        results = on_threads(lambda k: folds[k](penalty, starts[k]), range(len(folds)), n_jobs)
        return _Trial(sum(each.loss for each in results) / sum(each.weight for each in results), results)

    first = _first_strength(objective)
    ratio = _step_ratio(objective)
    trials = _follow_path(objective, lambda step, near: trial(first * ratio**step, near))
    best = min(trials, key=lambda step: trials[step].loss)
    around = [trials[step].loss for step in range(best - 1, best + 2) if step in trials]
    strength = float(f"{share * first * ratio ** (best + _vertex(around)):.3g}")
    first_fold = trials[best].results[0]
    return ChosenPenalty(strength, first_fold.parameters, first_fold.hessian)


def _step_ratio(objective: Objective) -> int:
    """The ratio of one strength to the next. It is finer where a trial needs no pass over the rows, and for L1."""
    ratio = 4
    if objective.suits_covariance:
        ratio -= 1
    if objective.penalty.selects:
        ratio -= 1
    return ratio


def _follow_path(objective: Objective, trial_at: Callable[[int, _Trial | None], _Trial]) -> dict[int, _Trial]:
    """The trials by their step from the first. A step up is a stronger penalty, and each starts from its neighbour."""
    patience = 2 if objective.penalty.selects else 1  # L1's loss has bumps to get past.
    worthwhile = _WORTHWHILE_IF_CHEAP if objective.suits_covariance else _WORTHWHILE
    trials = {0: trial_at(0, None)}
    for direction in (-1, 1):  # If a weaker penalty never helps, a stronger one may.
        step = 0
        last_improved = 0
        while abs(step - last_improved) < patience and abs(step) < _MOST_STEPS:
            to_beat = min(each.loss for each in trials.values()) * (1 - worthwhile)
            if direction < 0 and objective.loss.classifies:
                # On separated classes the loss falls for ever, but n rows cannot vouch for an error rate under 1 / n.
                to_beat -= 1 / objective.moments.n_rows
            step += direction
            trials[step] = trial_at(step, trials[step - direction])
            if trials[step].loss < to_beat:
                last_improved = step
        if last_improved:
            break
    return trials


def _first_strength(objective: Objective) -> float:
    """Where the path starts: L2 that expects scores of about 2 or, if weaker, L1 that just keeps a weight."""
    penalty = objective.penalty
    moments = objective.moments
    used = penalty.scale > 0
    # A regression keeps its outliers whole. They would start the path where every weight is 0 and no step tells.
    most = np.inf if objective.loss.classifies else _MOST_VARIANCE
    squared_length = np.minimum(moments.variance[used] / penalty.scale[used] ** 2, most).sum()
    strength = max(squared_length, 1) / 4 / moments.n_rows / max(1 - penalty.l1_ratio, 1e-300)
    if penalty.l1_ratio:
        space = objective.space
        gradient = (space.gradient(objective.cost_and_gradient(objective.first_guess())[1]) * space.unit)[:, :-1]
        emptying = np.max(np.abs(gradient[:, used]) / penalty.scale[used], initial=0) / penalty.l1_ratio
        strength = min(strength, emptying / 4 or 1)
    return float(strength)


def _vertex(losses: list[float]) -> float:
    """Where the parabola through three evenly spaced losses is lowest, in steps from the middle one."""
    bend = losses[0] - 2 * losses[1] + losses[2] if len(losses) == 3 else 0
    return (losses[0] - losses[2]) / (2 * bend) if bend > 0 else 0.0
