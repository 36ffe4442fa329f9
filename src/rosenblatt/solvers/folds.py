"""The folds on which a penalty is tried. They are masks over the rows, which are never copied."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, read_only
from rosenblatt.core.threads import on_threads
from rosenblatt.data.folds import FOLDS, Splitter
from rosenblatt.data.parts import LocalParts, Part
from rosenblatt.solvers.covariance import Covariance, merged, part_covariance
from rosenblatt.solvers.hessian import Hessian
from rosenblatt.solvers.loss_sums import sum_loss
from rosenblatt.solvers.minimise import minimise
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import Penalty
from rosenblatt.solvers.quadratic import Quadratic
from rosenblatt.solvers.runs import Limits

# Once this many rows have been held out, further folds would hardly change the choice.
_ENOUGH_HELD_OUT = 1200

_ROUGH = Limits(max_iter=200, tol=3e-4, rough=True)  # Close enough to rank strengths.


class FoldResult(NamedTuple):
    """The held-out rows' summed loss and summed weight, and what training on the others found."""

    loss: float
    weight: float
    parameters: Floats
    hessian: Hessian | None = None


Fold = Callable[[Penalty, Floats], FoldResult]
"""Tries a penalty, starting from the given parameters."""


def make_folds(objective: Objective, groups: Array | None, seed: int, n_jobs: int | None) -> list[Fold]:
    """Folds of a table in memory, whose rows `groups` labels. There are none if the rows cannot be split."""
    whole = objective.parts.local
    n_rows = objective.moments.n_rows
    assert whole
    numbers = _fold_numbers(whole, groups, objective.loss.classifies, seed)
    sizes = np.bincount(numbers, minlength=FOLDS)[:FOLDS]
    usable = np.flatnonzero((sizes > 0) & (sizes < n_rows)).tolist()
    wanted = math.ceil(_ENOUGH_HELD_OUT * FOLDS / n_rows)
    if not (usable and objective.suits_covariance):
        threads = n_jobs if wanted == 1 else 1  # Several folds take the threads themselves.
        return [_fold_on_rows(objective, whole, numbers == fold, threads) for fold in usable[:wanted]]
    threads = n_jobs if n_rows > _ENOUGH_HELD_OUT * FOLDS else 1
    by_fold = on_threads(lambda fold: part_covariance(whole, np.flatnonzero(numbers == fold)), usable, threads)
    covariances = [covariance for covariance in by_fold if covariance]
    objective.known_covariance = merged(covariances)
    folds: list[Fold] = []
    for k, held_out in enumerate(covariances[:wanted]):
        training = merged(covariances[:k] + covariances[k + 1 :])
        folds.append(partial(_on_covariance, objective.quadratic(training), held_out))
    return folds


def _on_covariance(training: Quadratic, held_out: Covariance, penalty: Penalty, start: Floats) -> FoldResult:
    parameters = training.solve(penalty, start, tol=1e-8)
    return FoldResult(held_out.weight * held_out.squared_error(parameters), held_out.weight, parameters)


def _fold_on_rows(objective: Objective, whole: Part, in_fold: Array, n_jobs: int | None) -> Fold:
    weights = whole.weight if whole.weighted else 1.0
    hessian = Hessian(objective)
    training = LocalParts(whole._replace(weight=read_only(np.where(in_fold, 0.0, weights))), n_jobs)
    held_out = LocalParts(whole._replace(weight=read_only(np.where(in_fold, weights, 0.0))), n_jobs)

    def attempt(penalty: Penalty, start: Floats) -> FoldResult:
        parameters = minimise(objective.on(training, penalty), start, _ROUGH, hessian).parameters
        sums = sum_loss(held_out, objective.loss, parameters)
        return FoldResult(sums.loss, sums.weight, parameters, hessian)

    return attempt


def _fold_numbers(whole: Part, groups: Array | None, stratified: bool, seed: int) -> Array:
    """Each row's fold. Rows of weight zero get a number past the last, as do rows that are never held out."""
    used = whole.used_rows()
    numbers = np.full(len(whole.y), FOLDS, np.uint8)
    y = whole.y[used]
    if groups is not None:
        groups = np.unique(groups[used], return_inverse=True)[1]
    numbers[used] = Splitter(stratified=stratified, seed=seed).folds(y, groups)
    if stratified:  # A class that lies in one fold could not be learned there, whatever the penalty.
        present = np.zeros((y.max() + 1, FOLDS), bool)
        present[y, numbers[used]] = True
        numbers[used[present.sum(axis=1)[y] < 2]] = FOLDS
    return numbers
