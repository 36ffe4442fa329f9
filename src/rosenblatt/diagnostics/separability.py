"""Whether a linear model can classify every row, with a proof either way."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, islice
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.core.errors import DataError
from rosenblatt.core.neuron import Neuron
from rosenblatt.core.settings import check_flag
from rosenblatt.diagnostics.boundary import Separability, decide
from rosenblatt.diagnostics.sides import Sides, checked_table
from rosenblatt.kernels.rows import as_rows
from rosenblatt.models.perceptron import PerceptronModel

__all__ = ["Separability", "decide", "quick_separability", "separability"]

MOST_CLASSES = 200
"""Each class is checked against the rest, so more would take too long."""

# The largest table whose verdict comes at once.
_QUICK_FEATURES = 100
_QUICK_VALUES = 2_000_000
_QUICK_CLASSES = 30
_QUICK_WORK = 30_000  # Pairs of classes, times the width squared.

_MOST_PAIRS = 300
"""How many pairs of classes are searched for a witness."""
_TRIAL_WORK = 3e9
"""The multiplications that a perceptron may spend on finding a joint model."""

# The largest table that Kesler's construction may make.
_MOST_STACKED_WIDTH = 300
_MOST_STACKED_VALUES = 5_000_000

Proof = tuple[Floats | None, Integers | None]
"""The joint model's parameters, with a row a class and the bias last, or a witness, or neither."""


def separability(X: Any, y: Any, *, fit_intercept: bool = True) -> Separability:
    """Find a linear model that classifies every row, or a few rows that none does.

    Parameters
    ----------
    X
        Rows of numbers, dense or sparse.
    y
        A label for each row.
    fit_intercept
        With False the model has no bias, so its boundaries pass through the origin.

    Returns
    -------
    Separability
        The verdict and its proof.

    Examples
    --------
    >>> separability([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).witness.tolist()
    [0, 1, 2, 3]
    >>> separability([[1], [2], [3]], ["no", "no", "yes"]).neuron.predict([[1], [2], [3]]).tolist()
    [0, 0, 1]
    >>> result = separability([[1], [2], [3]], ["low", "middle", "high"])
    >>> result.separable, result.by_class["middle"].separable
    (True, False)
    """
    check_flag("fit_intercept", fit_intercept)
    rows, classes, codes = checked_table(X, y)
    if len(classes) == 2:
        return decide(Sides(rows, codes == 1, intercept=fit_intercept))
    if len(classes) > MOST_CLASSES:
        raise DataError(f"Separability is checked for up to {MOST_CLASSES} classes, and there are {len(classes):,}.")
    alone = [decide(Sides(rows, codes == code, intercept=fit_intercept)) for code in range(len(classes))]
    by_class = dict(zip(classes.tolist(), alone, strict=True))
    parameters, witness = _joint(Sides(rows, codes == 0, intercept=fit_intercept), codes, alone)
    if parameters is not None:
        neurons = {label: Neuron(row[:-1], row[-1]) for label, row in zip(by_class, parameters, strict=True)}
        verdict = Separability(
            True, "In every row, the neuron of its own class has the highest score.", neurons=neurons
        )
    elif witness is not None:
        model = "linear model" if fit_intercept else "linear model without a bias"
        verdict = Separability(False, f"No {model} gets these {len(witness)} rows right.", witness=witness)
    else:
        verdict = Separability(None, "No model was found that gets every row right, and no proof against one.")
    return replace(verdict, by_class=by_class, fit_intercept=fit_intercept)


def quick_separability(X: Any, y: Any, classes: Array, fit_intercept: bool) -> Separability | None:
    """The verdict, on a table in memory that is small enough for it to come at once."""
    if len(classes) > _QUICK_CLASSES:
        return None
    n_rows, width = X.shape
    small = width <= _QUICK_FEATURES and n_rows * width * (len(classes) - 1) <= _QUICK_VALUES
    small &= math.comb(len(classes), 2) * width**2 <= _QUICK_WORK  # Each pair of classes may need a proof.
    short = n_rows <= 200 and width <= 5000
    return separability(X, y, fit_intercept=fit_intercept) if small or short else None


def _joint(sides: Sides, codes: Array, alone: Sequence[Separability]) -> Proof:
    """The proof for the joint model, given each class's verdict `alone` against the rest.

    A class that no boundary parts from all the rest proves nothing here. Two that none parts from each other do.
    """
    doubtful = [code for code, verdict in enumerate(alone) if not verdict.separable]
    if len(doubtful) < 2:  # The doubtful class can score 0, and win where no other claims the row.
        neurons = [verdict.neuron or Neuron(np.zeros(sides.width)) for verdict in alone]
        return np.array([np.append(neuron.weights, neuron.bias) for neuron in neurons]), None
    for pair in islice(combinations(doubtful, 2), _MOST_PAIRS):
        some = np.flatnonzero((codes == pair[0]) | (codes == pair[1]))
        witness = decide(Sides(as_rows(sides.table[some]), codes[some] == pair[0], intercept=sides.intercept)).witness
        if witness is not None:
            return None, some[witness]
    epochs = int(np.clip(_TRIAL_WORK / (sides.table.size * len(alone) + 1), 10, 5000))
    trial = PerceptronModel(
        keep="last", margin=0, tol=None, max_iter=epochs, tie="mistake", fit_intercept=sides.intercept
    )
    with warnings.catch_warnings(action="ignore"):
        trial.fit(sides.table, codes)
    if trial.stop_reason_ == "converged":
        return trial.parameters(), None
    return _stacked(sides, codes, len(alone))


def _stacked(sides: Sides, codes: Array, n_classes: int) -> Proof:
    """Kesler's construction: a long row for each row and rival, with x at its own class and -x at the rival."""
    width = n_classes * (sides.width + 1)
    if width > _MOST_STACKED_WIDTH or sides.n_rows * n_classes * width > _MOST_STACKED_VALUES:
        return None, None
    owners, rivals = np.nonzero(codes[:, np.newaxis] != np.arange(n_classes))
    signs = np.eye(n_classes)[codes[owners]] - np.eye(n_classes)[rivals]
    values = np.column_stack([sides.take(owners), np.full(len(owners), sides.bias_input)])
    stacked = (signs[:, :, np.newaxis] * values[:, np.newaxis]).reshape(len(owners), width)
    verdict = decide(Sides(as_rows(stacked), np.ones(len(owners), bool), intercept=False))
    if verdict.neuron is not None:
        return verdict.neuron.weights.reshape(n_classes, -1), None
    return None, None if verdict.witness is None else np.unique(owners[verdict.witness])
