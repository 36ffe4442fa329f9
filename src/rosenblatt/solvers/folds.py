"""The folds on which a penalty is tried. They are masks over the rows, which are never copied."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Protocol

import numpy as np

from rosenblatt.arrays import Array, Floats, read_only
from rosenblatt.data.folds import group_folds, part_folds, random_folds
from rosenblatt.data.parts import LocalParts, Part, Parts, block_spans
from rosenblatt.solvers.covariance import Covariance, merged, part_covariance, used_rows
from rosenblatt.solvers.hessian import Hessian
from rosenblatt.solvers.minimise import minimise
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import Penalty
from rosenblatt.solvers.quadratic import Quadratic
from rosenblatt.solvers.runs import Limits
from rosenblatt.system.threads import on_threads

FOLDS = 5

# Once this many rows have been held out, further folds would hardly change the choice.
_ENOUGH_HELD_OUT, _ENOUGH_IF_QUICK = 2500, 400
_ROUGH = Limits(max_iter=200, tol=1e-4, rough=True)


class Fold(Protocol):
    """Each trial starts from the `parameters` that the last one left."""

    parameters: Floats
    hessian: Hessian | None

    def trial(self, penalty: Penalty) -> tuple[float, float]:
        """Train on the other rows. Give the held-out rows' summed loss and summed weight."""
        ...


class _CovarianceFold:
    hessian: Hessian | None = None

    def __init__(self, objective: Objective, scale: Floats, others: list[Covariance], held_out: Covariance) -> None:
        self._quadratic = Quadratic(merged(others), scale, intercept=objective.intercept)
        self._held_out, self.parameters = held_out, objective.zeros()

    def trial(self, penalty: Penalty) -> tuple[float, float]:
        self.parameters = self._quadratic.solve(penalty, self.parameters, tol=1e-8)
        return self._held_out.weight * self._held_out.squared_error(self.parameters), self._held_out.weight


class AllRows:
    """Stands in for the folds of a ridge regression. It holds nothing out, and so costs a fifth as much."""

    hessian: Hessian | None = None

    def __init__(self, objective: Objective) -> None:
        self._quadratic = Quadratic(objective.covariance, objective.penalty.scale, intercept=objective.intercept)
        self._n_rows, self.parameters = objective.moments.n_rows, objective.zeros()

    def trial(self, penalty: Penalty) -> tuple[float, float]:
        error, self.parameters = self._quadratic.expected_error(penalty, self._n_rows)
        return error, 1


class _RowsFold:
    hessian: Hessian | None

    def __init__(self, objective: Objective, others: Parts, held_out: Parts) -> None:
        self._objective, self._others, self._held_out = objective, others, held_out
        self.hessian, self.parameters = Hessian(objective), objective.zeros()

    def trial(self, penalty: Penalty) -> tuple[float, float]:
        training = self._objective.on(self._others, penalty)
        self.parameters = minimise(training, self.parameters, _ROUGH, self.hessian).parameters
        sums = training.loss.sums(self._held_out, self.parameters)
        return sums.loss, sums.weight


def make_folds(
    objective: Objective, scale: Floats, groups: Array | None, seed: int, n_jobs: int | None, *, quick: bool
) -> list[Fold]:
    """There are none if the rows cannot be split. `groups` numbers the rows of a table in memory."""
    parts, whole, n_rows = objective.parts, objective.parts.local, objective.moments.n_rows
    enough = _ENOUGH_IF_QUICK if quick else _ENOUGH_HELD_OUT
    stratified, wanted = not objective.loss.is_quadratic, -(-enough * FOLDS // n_rows)
    if whole:
        numbers = _fold_numbers(whole, groups, stratified, seed)
        numbering: Callable[[Part], Array] = lambda _: numbers  # noqa: E731
    else:
        numbering = partial(part_folds, count=FOLDS, stratified=stratified, seed=seed)
    if objective.suits_covariance:
        found = _by_fold_on_threads(whole, numbers, n_jobs) if whole else parts.map(_by_fold, numbering)
        each = [merged(fold) for fold in zip(*found, strict=True) if any(fold)]
        objective.known_covariance = merged(each)
        # Beside the pass, a fold costs nothing if there are many rows to a column.
        wanted = max(wanted, n_rows // (20 * parts.shape[1])) * (len(each) > 1)
        return [_CovarianceFold(objective, scale, each[:k] + each[k + 1 :], each[k]) for k in range(len(each))[:wanted]]
    sizes = _sizes(whole, numbering) if whole else np.sum(parts.map(_sizes, numbering), axis=0)
    usable = np.flatnonzero((sizes[:FOLDS] > 0) & (sizes[:FOLDS] < sizes.sum()))[:wanted]

    def masked(fold: int, *, held_out: bool) -> Parts:
        mask = partial(_masked, numbering, fold, held_out)
        return LocalParts(mask(whole), n_jobs if len(usable) == 1 else 1) if whole else parts.apply(mask)

    return [_RowsFold(objective, masked(fold, held_out=False), masked(fold, held_out=True)) for fold in usable]


def _fold_numbers(whole: Part, groups: Array | None, stratified: bool, seed: int) -> Array:
    """Rows of weight zero count as absent. They get a number past the last fold, as do rows that are never held out."""
    used, numbers = used_rows(whole), np.full(len(whole.y), FOLDS, np.uint8)
    classes = whole.y[used] if stratified else None
    if groups is None:
        numbers[used] = random_folds(len(used), FOLDS, classes, seed)
    else:
        numbers[used] = group_folds(np.unique(groups[used], return_inverse=True)[1], FOLDS, classes, seed)
    if classes is not None:  # A class that lies in one fold could not be learned there, whatever the penalty.
        present = np.zeros((classes.max() + 1, FOLDS), bool)
        present[classes, numbers[used]] = True
        numbers[used[present.sum(axis=1)[classes] < 2]] = FOLDS
    return numbers


def _covariance_of(part: Part, in_fold: Array) -> Covariance | None:
    return part_covariance(part, np.flatnonzero(in_fold & (part.weight != 0) if len(part.weight) else in_fold))


def _by_fold(part: Part, numbering: Callable[[Part], Array]) -> list[Covariance | None]:
    numbers = numbering(part)
    return [_covariance_of(part, numbers == fold) for fold in range(FOLDS)]


def _by_fold_on_threads(whole: Part, numbers: Array, n_jobs: int | None) -> list[list[Covariance | None]]:
    """A task takes one fold's share of several blocks, and so is about as long as a block."""
    edges = [start for start, _ in block_spans(whole.X)[::FOLDS]] + [len(numbers)]
    tasks = [(whole.between(*span), numbers[slice(*span)] == fold) for span in pairwise(edges) for fold in range(FOLDS)]
    found = on_threads(lambda task: _covariance_of(*task), tasks, n_jobs if whole.X.shape[0] > _ENOUGH_HELD_OUT else 1)
    return [found[first : first + FOLDS] for first in range(0, len(found), FOLDS)]


def _sizes(part: Part, numbering: Callable[[Part], Array]) -> Array:
    return np.bincount(numbering(part)[used_rows(part)], minlength=FOLDS + 1)


def _masked(numbering: Callable[[Part], Array], fold: int, held_out: bool, part: Part) -> Part:
    weights = part.weight if len(part.weight) else 1.0
    return part._replace(weight=read_only(np.where((numbering(part) == fold) == held_out, weights, 0.0)))
