"""How well a model does on its own rows, and on rows that it has not seen."""

import copy
import warnings
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats, Integers
from rosenblatt.data.inputs import regression_data
from rosenblatt.data.parts import Part
from rosenblatt.data.scaling import ColumnMoments, part_moments
from rosenblatt.data.scoring import linear_output
from rosenblatt.neuron import Tie, choose_class
from rosenblatt.system.threads import on_threads
from rosenblatt.tables.table import Table

_FOLDS, _FEWEST_ROWS, _MOST_WORK = 5, 20, 5_000_000
MOST_CONFUSED_CLASSES = 200


class ClassScores(NamedTuple):
    """Counts by class. `confusion[actual, predicted]` is left empty where there are very many classes."""

    right: Integers
    actual: Integers
    predicted: Integers
    confusion: Integers

    @classmethod
    def of(cls, actual: Array, predicted: Array, count: int) -> "ClassScores":
        actual = actual.astype(np.intp)
        by_class = (np.bincount(codes, minlength=count) for codes in (actual[actual == predicted], actual, predicted))
        if count > MOST_CONFUSED_CLASSES:
            return cls(*by_class, np.zeros((0, 0), np.int64))  # type: ignore[call-arg]
        return cls(*by_class, np.bincount(actual * count + predicted, minlength=count**2).reshape(count, count))  # type: ignore[call-arg]

    def merge(self, other: Any) -> "ClassScores":
        return ClassScores(*map(np.add, self, other))

    def as_json(self) -> dict[str, Any]:
        with np.errstate(invalid="ignore"):
            return {
                "accuracy": self.right.sum() / self.actual.sum(),
                "precision": self.right / self.predicted,
                "recall": self.right / self.actual,
                "confusion": self.confusion if self.confusion.size else None,
            }


class ValueScores(NamedTuple):
    """The summed squared error, and the target's moments."""

    error: float
    target: ColumnMoments

    @classmethod
    def of(cls, actual: Floats, predicted: Floats) -> "ValueScores":
        moments = np.array([[actual.mean()], [actual.var()], [1]])
        return cls(float(np.sum((actual - predicted) ** 2)), ColumnMoments(len(actual), len(actual), *moments))

    def merge(self, other: Any) -> "ValueScores":
        return ValueScores(self.error + other.error, self.target.merge(other.target))

    def as_json(self) -> dict[str, Any]:
        mse, variance = self.error / self.target.n_rows, float(self.target.variance[0])
        return {"mse": mse, "r2": 1 - mse / variance if variance else np.nan}


Scores = ClassScores | ValueScores


def training_scores(models: list[Floats], tie: Tie, table: Table, n_jobs: int | None) -> tuple[list[Scores], Floats]:
    """The scores of each set of parameters, and each feature's standard deviation, from one pass."""
    parts = regression_data(table.X, table.y, None, n_jobs).parts
    scores, moments = zip(*parts.map(_score_part, models, tie, len(table.classes or ())), strict=True)
    merged = [reduce(lambda one, other: one.merge(other), pieces) for pieces in zip(*scores, strict=True)]
    return merged, np.sqrt(reduce(ColumnMoments.merge, moments).variance)


def _score_part(part: Part, models: list[Floats], tie: Tie, n_classes: int) -> tuple[list[Scores], ColumnMoments]:
    each = (linear_output(part.X, p[:, :-1].copy(), p[:, -1].copy(), np.asarray) for p in models)
    scores: list[Scores] = [
        ClassScores.of(part.y, choose_class(s, tie), n_classes) if n_classes else ValueScores.of(part.y, s[:, 0])
        for s in each
    ]
    return scores, part_moments(part)


def fold_count(table: Table, asked: int | None) -> int:
    """How many folds to use, or 0. Each must leave two classes to train on."""
    if not table.in_memory:
        return 0
    n_rows, n_classes = len(table.y), len(table.classes or ())
    if n_rows < 2 or (n_classes and np.sort(np.bincount(table.y))[-2] < 2):
        return 0
    cheap = (table.X.size + 20 * table.X.shape[1]) * max(1, n_classes / 4) <= _MOST_WORK
    return min(n_rows, asked) if asked is not None else _FOLDS * (cheap and n_rows >= _FEWEST_ROWS)


def held_out_scores(untrained: Any, table: Table, folds: int) -> Scores | None:
    """Each row is predicted by a model that did not see it. Every fold has its share of each class."""
    order = np.random.default_rng(0).permutation(len(table.y))
    order = order[np.argsort(table.y[order], kind="stable")] if table.classes else order
    fold_of = np.argsort(order) % folds
    predicted: Array = np.empty(len(order), np.intp if table.classes else np.float64)

    def predict(fold: int) -> bool:
        unseen = fold_of == fold
        model = copy.copy(untrained).fit(table.X[~unseen], table.y[~unseen])
        if model.stop_reason_ != "diverged":
            predicted[unseen] = model.predict(table.X[unseen])
        return bool(model.stop_reason_ != "diverged")

    with warnings.catch_warnings(action="ignore"):
        if not all(on_threads(predict, range(folds), untrained.n_jobs)):
            return None
    if table.classes:
        return ClassScores.of(table.y, predicted, len(table.classes))
    return ValueScores.of(table.y, predicted)
