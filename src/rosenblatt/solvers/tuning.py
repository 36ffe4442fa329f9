"""Choosing a penalty's strength by cross-validation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.solvers.folds import FOLDS, AllRows, Fold, make_folds
from rosenblatt.solvers.hessian import Hessian
from rosenblatt.solvers.objective import Objective, Standardised
from rosenblatt.system.threads import on_threads

_MOST_STEPS = 20
_WORTH_THREADS = 2**18

# With no penalty, least squares loses about columns / rows of its error, so shorter tables surely gain from one.
_ROWS_A_COLUMN_FOR_NONE = 10
_CLEAR_GAIN, _SURE_GAIN = 0.01, 0.1


class Choice(NamedTuple):
    """A strength, with parameters near the minimum that it gives, and what the trials learned of the curvature."""

    strength: float
    start: Floats
    hessian: Hessian | None


class _Trial(NamedTuple):
    loss: float
    by_fold: Floats
    parameters: Floats


def choose_strength(
    objective: Objective,
    *,
    or_none: bool,
    quick: bool = False,
    groups: Array | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Choice | None:
    """The strength with the lowest held-out loss for the objective's kind of penalty. None if there are too few rows.

    With `or_none` it is 0 unless that is clearly worse. A `quick` choice holds out fewer rows, or none for a ridge.
    """
    penalty, (n_rows, width) = objective.penalty, (objective.moments.n_rows, objective.parts.shape[1])
    on_all_rows = quick and objective.suits_covariance and groups is None and not penalty.selects
    if on_all_rows:
        folds: list[Fold] = [AllRows(objective)]
    else:
        folds = make_folds(objective, penalty.scale, groups, seed, n_jobs, quick=quick)
    if not folds:
        return None
    threads = n_jobs if objective.parts.local and n_rows * objective.zeros().size > _WORTH_THREADS else 1

    def trial(strength: float) -> _Trial:
        tried = replace(penalty, strength=strength)
        losses, weights = np.transpose(on_threads(lambda fold: fold.trial(tried), folds, threads))
        return _Trial(losses.sum() / weights.sum(), losses, folds[0].parameters)

    # Where a trial needs no pass over the rows, the walk can afford to be finer and more patient.
    cheap = objective.suits_covariance
    ratio, patience, worthwhile = 4 - cheap - penalty.selects, 1 + (cheap or penalty.selects), 1e-5 if cheap else 1e-3
    first = _first_strength(objective)
    trials = {0: trial(first)}
    for direction in (-1, 1):  # Weaker and weaker. If that never helps, stronger and stronger.
        step = improved = 0
        while abs(step - improved) < patience and abs(step) < _MOST_STEPS:
            step, lowest = step + direction, min(each.loss for each in trials.values())
            trials[step] = trial(first * ratio**step)
            improved = step if trials[step].loss < lowest * (1 - worthwhile) else improved
        if improved:
            break
    best = min(trials, key=lambda step: trials[step].loss)
    if or_none and (cheap or n_rows > _ROWS_A_COLUMN_FOR_NONE * width) and not _clearly_better(trials[best], trial(0)):
        return Choice(0.0, trials[best].parameters, folds[0].hessian)
    around = [trials[step].loss for step in range(best - 1, best + 2) if step in trials]
    # L2 is worth a fixed number of rows, so on all of them it takes a smaller share than on a fold's training rows.
    share = 1 if on_all_rows else 1 - 1 / FOLDS
    strength = first * ratio ** (best + _vertex(around)) * share ** (1 - penalty.l1_ratio)
    return Choice(float(f"{strength:.3g}"), trials[best].parameters, folds[0].hessian)


def _first_strength(objective: Objective) -> float:
    """L2 that expects scores of about plus or minus 2, or L1 a little short of leaving no weight, if that is weaker."""
    penalty, moments = objective.penalty, objective.moments
    used = penalty.scale > 0
    squared_length = np.sum(moments.variance[used] / penalty.scale[used] ** 2)
    strength = max(squared_length, 1) / 4 / moments.n_rows / max(1 - penalty.l1_ratio, 1e-300)
    if penalty.l1_ratio:
        space = Standardised(objective)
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
    gains = np.log((other.by_fold + 1e-300) / (trial.by_fold + 1e-300))
    steady = gains.mean() * np.sqrt(len(gains) - 1) >= gains.std()
    return not other.loss <= trial.loss * (1 + (_CLEAR_GAIN if steady else _SURE_GAIN))
