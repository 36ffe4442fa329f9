"""Choosing a penalty's strength by cross-validation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.threads import on_threads
from rosenblatt.data.folds import FOLDS
from rosenblatt.data.parts import LocalParts
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.kernels.rows import stored_values
from rosenblatt.solvers.folds import Fold, FoldResult, make_folds
from rosenblatt.solvers.hessian import Hessian
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import Penalty

_MOST_STEPS = 20
_WORTH_THREADS = 2**18
_MOST_SAMPLE_VALUES = 2**24

# With no penalty, least squares loses about columns / rows of its error, so shorter tables surely gain from one.
_ROWS_A_COLUMN_FOR_NONE = 10
_CLEAR_GAIN = 0.01
_SURE_GAIN = 0.1


class ChosenPenalty(NamedTuple):
    """A strength, with parameters near the minimum that it gives, and what the trials learned of the curvature."""

    strength: float
    start: Floats
    hessian: Hessian | None


class _Trial(NamedTuple):
    loss: float
    outcomes: list[FoldResult]


def choose_strength(
    objective: Objective, groups: Array | None, seed: int, n_jobs: int | None, *, or_none: bool, quick: bool
) -> ChosenPenalty | None:
    """The strength with the lowest held-out loss for the objective's kind of penalty. None if there are too few rows.

    With `or_none` it is 0 unless that is clearly worse. A `quick` choice holds out fewer rows, or none for a ridge.
    """
    if quick and objective.suits_covariance and groups is None and not objective.penalty.selects:
        return _walk(objective, [_likelihood(objective)], 1, share=1, or_none=or_none)
    share = 1.0
    parts = objective.parts
    n_rows = objective.moments.n_rows
    if parts.local is None:  # Each pass would read or make the rows anew, so some are held instead.
        probe = parts.sample(100)
        count = 1 + _MOST_SAMPLE_VALUES * len(probe.y) // (1 + stored_values(probe.X).size)
        if not (rows := parts.sample(count)).n_used():
            return None
        objective = Objective(
            LocalParts(rows, n_jobs), objective.loss, objective.penalty, intercept=objective.intercept
        )
        groups = None if groups is None else groups[sampled_rows(parts.shape[0], count)]
        # L2 is worth a fixed number of rows. L1 must outweigh a gradient's noise, which falls with their square root.
        share = (objective.moments.n_rows / n_rows) ** (1 - objective.penalty.l1_ratio / 2)
    folds = make_folds(objective, groups, seed, n_jobs, quick=quick)
    share *= (1 - 1 / FOLDS) ** (1 - objective.penalty.l1_ratio)  # A fold, too, trains on only some of the rows.
    threads = n_jobs if objective.moments.n_rows * objective.zeros().size > _WORTH_THREADS else 1
    choice = _walk(objective, folds, threads, share=share, or_none=or_none) if folds else None
    # A sample's Hessian knows nothing of the columns that it lacks.
    return choice if parts.local or not choice else choice._replace(hessian=None)


def _likelihood(objective: Objective) -> Fold:
    """Stands in for the folds of a ridge regression. It holds nothing out, and so costs a fifth as much."""
    quadratic = objective.quadratic(objective.covariance)

    def attempt(penalty: Penalty, _: Floats) -> FoldResult:
        error, parameters = quadratic.expected_error(penalty, objective.moments.n_rows)
        return FoldResult(error, 1, parameters)

    return attempt


def _walk(objective: Objective, folds: list[Fold], n_jobs: int | None, *, share: float, or_none: bool) -> ChosenPenalty:
    """Go from strength to strength while the loss falls. The choice is this `share` of the best."""
    penalty = objective.penalty
    n_rows = objective.moments.n_rows
    width = objective.parts.shape[1]

    def trial(strength: float, near: _Trial | None) -> _Trial:
        tried = replace(penalty, strength=strength)
        starts = [each.parameters for each in near.outcomes] if near else [objective.zeros()] * len(folds)
        outcomes = on_threads(lambda k: folds[k](tried, starts[k]), range(len(folds)), n_jobs)
        return _Trial(sum(each.loss for each in outcomes) / sum(each.weight for each in outcomes), outcomes)

    # Where a trial needs no pass over the rows, the walk can afford to be finer. L1's loss has bumps to get past.
    cheap = objective.suits_covariance
    ratio = 4 - cheap - penalty.selects
    patience = 1 + penalty.selects
    worthwhile = 1e-5 if cheap else 1e-3
    # On separated classes the loss falls for ever, but n rows cannot vouch for a chance of error far below 1 / n.
    least_gain = 1 / n_rows if objective.loss.classifies else 0
    first = _first_strength(objective)
    trials = {0: trial(first, None)}
    likely = 1 if sum(each.excess for each in trials[0].outcomes) > 0 else -1
    for direction in (likely, -likely):  # A step up is a stronger penalty. If one way never helps, the other may.
        step = improved = 0
        while abs(step - improved) < patience and abs(step) < _MOST_STEPS:
            to_beat = min(each.loss for each in trials.values()) * (1 - worthwhile) - least_gain * (direction < 0)
            step += direction
            trials[step] = trial(first * ratio**step, trials[step - direction])
            improved = step if trials[step].loss < to_beat else improved
        if improved:
            break
    best = min(trials, key=lambda step: trials[step].loss)
    around = [trials[step].loss for step in range(best - 1, best + 2) if step in trials]
    strength = float(f"{share * first * ratio ** (best + _vertex(around)):.3g}")
    may_do_without = or_none and (cheap or n_rows > _ROWS_A_COLUMN_FOR_NONE * width)
    if may_do_without and not _clearly_better(trials[best], trial(0, trials[min(trials)])):
        strength = 0.0
    return ChosenPenalty(strength, trials[best].outcomes[0].parameters, trials[best].outcomes[0].hessian)


def _first_strength(objective: Objective) -> float:
    """L2 that expects scores of about plus or minus 2, or L1 a little short of leaving no weight, if that is weaker."""
    penalty = objective.penalty
    moments = objective.moments
    used = penalty.scale > 0
    # A regression keeps its wild values whole. They would start the walk where every weight is 0 and no step tells.
    most = np.inf if objective.loss.classifies else 16
    squared_length = np.minimum(moments.variance[used] / penalty.scale[used] ** 2, most).sum()
    strength = max(squared_length, 1) / 4 / moments.n_rows / max(1 - penalty.l1_ratio, 1e-300)
    if penalty.l1_ratio:
        space = objective.space
        gradient = (space.gradient(objective.cost_and_gradient(objective.zeros())[1]) * space.unit)[:, :-1]
        emptying = np.max(np.abs(gradient[:, used]) / penalty.scale[used], initial=0) / penalty.l1_ratio
        strength = min(strength, emptying / 4 or 1)
    return float(strength)


def _vertex(losses: list[float]) -> float:
    """Where the parabola through three evenly spaced losses is lowest, in steps from the middle one."""
    bend = losses[0] - 2 * losses[1] + losses[2] if len(losses) == 3 else 0
    return (losses[0] - losses[2]) / (2 * bend) if bend > 0 else 0.0


def _clearly_better(trial: _Trial, other: _Trial) -> bool:
    """By a margin that matters, and that is either large or more than its standard error over the folds."""
    ours, theirs = (np.array([outcome.loss + 1e-300 for outcome in each.outcomes]) for each in (trial, other))
    gains = np.log(theirs / ours)
    steady = gains.mean() * np.sqrt(len(gains) - 1) >= gains.std()
    return not other.loss <= trial.loss * (1 + (_CLEAR_GAIN if steady else _SURE_GAIN))
