"""Which columns a straight model's residuals bend along. It is a test on a sample, and no second fit."""

from typing import Any

import numpy as np

from rosenblatt.data.inputs import classification_data, regression_data
from rosenblatt.data.parts import Part
from rosenblatt.diagnostics.platt import calibrated_residuals
from rosenblatt.kernels.losses import BinaryCrossEntropy, SoftmaxCrossEntropy
from rosenblatt.kernels.rows import as_rows
from rosenblatt.models.base import Model
from rosenblatt.preprocessing.axes import ColumnAxes
from rosenblatt.solvers.curves.screening import bend_evidence
from rosenblatt.solvers.curves.search import MOST_CURVES
from rosenblatt.solvers.curves.sums import free_outputs

_CLEAR_EVIDENCE = 8
"""Chance does not give this much, even to the best of a hundred straight columns."""
_WORTHWHILE = 0.01
"""The evidence for each row at which a bend would save about 2% of the squared error."""
_FEWEST_MISTAKES = 10
"""With fewer rows wrong, a handful of them make up all the evidence, and there is little to mend."""
_ROUNDING = 1e-9
_MOST_CLASSES = 20


def clear_bends(model: Model, X: Any, y: Any, rows_per_group: float = 1) -> list[str]:
    """The columns along which a fitted straight model clearly misses a bend in these rows, the clearest first.

    Rows that belong together repeat each other's evidence, so `rows_per_group` times as much is asked of them.
    Of a table that is wider than curves allow, only the first columns are tested.
    """
    axes = ColumnAxes(model.encoding_, model.n_encoded).numbers()[:MOST_CURVES]
    if not (axes and model.is_linear) or model.n_outputs > _MOST_CLASSES:
        return []
    if model.learns_from_mistakes and model.stop_reason_ == "converged":  # A line gets every row right.
        return []
    rows = as_rows(model.encode(X))
    scores = model.encoded_scores(rows)
    if model.classifies:
        loss = BinaryCrossEntropy() if model.n_outputs == 1 else SoftmaxCrossEntropy(outputs=model.n_outputs)
        classes = classification_data(scores, y, None, 1, None, model.classes_).parts.sample(len(scores)).y
        residuals = calibrated_residuals(scores, classes, loss)  # A perceptron's scores are no probabilities.
        n_outputs = free_outputs(loss)
        if np.square(residuals).sum() < _FEWEST_MISTAKES:
            return []
    else:
        targets = regression_data(rows, y, None, 1).parts.sample(len(scores)).y
        residuals = (model.inverse_link.in_numpy(scores) - targets)[np.newaxis]
        residuals -= residuals.mean()
        n_outputs = 1
        if np.abs(residuals).max() <= _ROUNDING * np.abs(targets).max():
            return []
    evidence = bend_evidence(axes, Part(rows, residuals[0]), residuals, n_outputs)
    least = max(_CLEAR_EVIDENCE * rows_per_group, _WORTHWHILE * len(scores))
    return sorted((name for name in evidence if evidence[name] > least), key=lambda name: -evidence[name])
