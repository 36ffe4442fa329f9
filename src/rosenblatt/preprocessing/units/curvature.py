"""Whether a line leaves anything that units could explain.

This is Rao's score test: fit the line, and see whether its residuals go with some units' outputs more than chance would
have it. It uses every row and trains no unit. A comparison of held-out mistakes would cost a second fit, and on a
small table it would have only a few dozen rows to go by.
"""

import math

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.preprocessing.units.layer import UnitInputs
from rosenblatt.preprocessing.units.sample import UnitSample

SLIGHT = 3
"""Less evidence than this calls for no units."""
PLAIN = 15
"""More evidence than this calls for all the units."""

_MOST_ROWS = 2048  # That one test takes.
_FEWEST_ROWS = 100  # That can show a line to be enough.
_ROWS_PER_WEIGHT = 10  # The same, for each weight of the line.
_RIDGE = 0.3  # Keeps the line's weights finite where the classes lie apart.
_NEWTON_STEPS = 7  # The most for a logistic line.
_LARGEST_SIGNAL = 1e3  # In standard deviations. Larger outliers would spoil sums in float32.


def evidence_of_a_curve(sample: UnitSample, relu_features: UnitInputs, corners: UnitInputs, first_unseen: int) -> float:
    """The test's statistic, in standard deviations of what noise gives.

    It is infinite where the rows are too few to show that a line is enough.
    The corners were fitted to some rows, so they are tested on those from `first_unseen` on.
    """
    n_columns, n_rows = sample.signals.shape
    if n_rows < max(_FEWEST_ROWS, _ROWS_PER_WEIGHT * (n_columns + 1) * len(sample.targets)):
        return math.inf
    evidence = _in_all_classes(sample, relu_features)
    if evidence >= PLAIN:
        return evidence
    return max(evidence, _in_all_classes(sample.some(slice(first_unseen, None)), corners))


def _in_all_classes(sample: UnitSample, inputs: UnitInputs) -> float:
    if not sample.classifies:
        return _evidence(sample.signals[:, :_MOST_ROWS].copy(), sample.targets[0, :_MOST_ROWS], inputs, logistic=False)
    # If lines suit all the classes then they suit any two, and a curve is likeliest between neighbours.
    pairs = _neighbouring_classes(sample)
    total = 0.0
    for first, second in pairs:
        rows = np.flatnonzero((sample.y == first) | (sample.y == second))[:_MOST_ROWS]
        signals = sample.signals.take(rows, axis=1)
        target = sample.y[rows] == first
        total += max(0, _evidence(signals, target, inputs, logistic=True)) / math.sqrt(len(pairs))
        if total >= PLAIN:
            break
    return total


def _neighbouring_classes(sample: UnitSample) -> list[tuple[int, int]]:
    """Each class with the one whose mean is nearest."""
    counts = np.bincount(sample.y)
    classes = np.flatnonzero(counts)
    if len(classes) <= 2:
        return [(classes[0], classes[-1])]
    members = sample.y == classes[:, np.newaxis]
    means = members @ sample.signals.T.clip(-_LARGEST_SIGNAL, _LARGEST_SIGNAL) / counts[classes, np.newaxis]
    distances = (means**2).sum(axis=1) - 2 * means @ means.T
    np.fill_diagonal(distances, np.inf)
    nearest = classes[distances.argmin(axis=1)]
    return sorted({(min(pair), max(pair)) for pair in zip(classes.tolist(), nearest.tolist(), strict=True)})


def _evidence(signals: Array, target: Array, inputs: UnitInputs, *, logistic: bool) -> float:
    """By how many standard deviations the outputs' products with the line's residuals exceed what noise gives."""
    clipped = signals.clip(-_LARGEST_SIGNAL, _LARGEST_SIGNAL)
    design = np.vstack([np.ones(len(target), np.float32), clipped]).T  # By columns, it is quick to weigh.
    residuals, weighted, hessian = _fit_line(design, target.astype(np.float32), logistic=logistic)
    if not len(inputs.biases) or (not logistic and residuals.var() <= 1e-5 * target.var()):
        return 0.0
    outputs = inputs.outputs(signals, np.zeros(len(inputs.biases), np.float32))
    # Take out what the line can do itself.
    outputs -= design @ np.linalg.solve(hessian, weighted @ outputs).astype(np.float32)
    sums = residuals @ outputs
    # A row's own residual speaks for its noise, but would understate it where the classes lie apart.
    model_variance = weighted[0] if logistic else residuals.var()
    outputs *= np.sqrt(0.75 * residuals**2 + 0.25 * model_variance)[:, np.newaxis]
    covariance = (outputs.T @ outputs).astype(np.float64)
    # Units are much alike. Whitening them in part lets fine curves count beside the broad ones that they all share.
    whitening = np.linalg.inv(covariance + (2 * np.trace(covariance) / len(sums) + 1e-9) * np.eye(len(sums)))
    shared = whitening @ covariance
    null_mean = np.trace(shared)
    null_deviation = math.sqrt(2 * np.sum(shared * shared.T))
    return float((sums @ whitening @ sums - null_mean) / (null_deviation or 1))


def _fit_line(design: Array, target: Array, *, logistic: bool) -> tuple[Array, Array, Floats]:
    """Newton's method, with a slight ridge. It gives the residuals, the weighted columns, and the Hessian."""
    weights = np.zeros(design.shape[1], np.float32)
    ridge = _RIDGE * np.eye(design.shape[1])

    def predict() -> Array:
        scores: Array = design @ weights
        return 0.5 + 0.5 * np.tanh(0.5 * scores) if logistic else scores

    predictions = predict()
    for _ in range(_NEWTON_STEPS if logistic else 1):
        weighted = design.T * (predictions * (1 - predictions)) if logistic else design.T
        hessian = weighted @ design + ridge
        gradient = (target - predictions) @ design - _RIDGE * weights
        step = np.linalg.solve(hessian, gradient)
        weights += step
        predictions = predict()
        if step @ gradient < 1:  # The Newton decrement: the deviance has less than 1 left to fall.
            break
    return target - predictions, weighted, hessian
