"""Whether a line leaves anything that units could explain.

This is a score test. Fit the line, and see whether its residuals go with some random hinges more than chance would
have it. That uses every row and trains no unit, where a comparison of held-out mistakes would have a few dozen
rows to go by on a small table, and would cost a second fit.
"""

import math
from typing import Any

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.units.layer import Wiring
from rosenblatt.units.sample import Sample

_MOST_ROWS = 2048
_FEWEST_ROWS, _ROWS_A_WEIGHT = 100, 5
_CLEAR = 2.5  # Standard deviations of the statistic where a line is right.
_RIDGE = 0.3


def line_suffices(sample: Sample, hinges: Wiring) -> bool:
    """True only if there are rows enough to tell, and they show no curve."""
    n_columns, n_rows = sample.signals.shape
    if n_rows < max(_FEWEST_ROWS, _ROWS_A_WEIGHT * (n_columns + 1) * len(sample.targets)):
        return False
    if not sample.classifies:
        return _evidence(sample, np.arange(n_rows), sample.targets[0], hinges) < _CLEAR
    # If lines suit all the classes then they suit any two, and a curve is likeliest between neighbours.
    pairs, total = _neighbouring_classes(sample), 0.0
    for first, second in pairs:
        total += _evidence(
            sample, np.flatnonzero((sample.y == first) | (sample.y == second)), sample.y == first, hinges
        )
        if total >= _CLEAR * math.sqrt(len(pairs)):
            return False
    return True


def _neighbouring_classes(sample: Sample) -> list[tuple[int, int]]:
    """Each class with the one whose mean is nearest."""
    classes, counts = np.unique(sample.y, return_counts=True)
    if len(classes) <= 2:
        return [(classes[0], classes[-1])]
    means = (sample.y == classes[:, np.newaxis]) @ sample.signals.T / counts[:, np.newaxis]
    distances = (means**2).sum(axis=1) - 2 * means @ means.T
    np.fill_diagonal(distances, np.inf)
    return sorted({(min(pair), max(pair)) for pair in zip(classes, classes[distances.argmin(axis=1)], strict=True)})


def _evidence(sample: Sample, rows: Array, target: Array, hinges: Wiring) -> float:
    """By how many standard deviations the hinges' products with the line's residuals exceed what noise gives."""
    rows = rows[:_MOST_ROWS]
    signals, target = sample.signals.take(rows, axis=1), target[rows].astype(np.float32)
    line = np.ones((len(rows), len(signals) + 1), np.float32)
    line[:, 1:] = signals.T.clip(-1e3, 1e3)
    residuals, weighted, hessian = _fit_line(line, target, logistic=sample.classifies)
    if not sample.classifies and residuals.var() < 1e-5 * target.var():
        return 0.0
    outputs = hinges.outputs(signals, np.zeros(len(hinges.biases), np.float32))
    outputs -= line @ np.linalg.solve(hessian, weighted @ outputs).astype(np.float32)  # The line can do that much.
    outputs *= residuals[:, np.newaxis]
    sums, covariance = outputs.sum(axis=0, dtype=np.float64), (outputs.T @ outputs).astype(np.float64)
    return float((sums @ sums - np.trace(covariance)) / (math.sqrt(2) * np.linalg.norm(covariance) or 1))


def _fit_line(line: Array, target: Array, *, logistic: bool) -> tuple[Array, Array, Floats]:
    """Newton's method, with a slight ridge. It gives the residuals, the weighted columns, and the Hessian."""
    weights, ridge = np.zeros(line.shape[1], np.float32), _RIDGE * np.eye(line.shape[1])

    def output() -> Any:
        return 0.5 + 0.5 * np.tanh(0.5 * (line @ weights)) if logistic else line @ weights

    now = output()
    for _ in range(7 if logistic else 1):
        weighted = line.T * (now * (1 - now)) if logistic else line.T
        hessian = weighted @ line + ridge
        gradient = (target - now) @ line - _RIDGE * weights
        step = np.linalg.solve(hessian, gradient)
        weights += step
        now = output()
        if step @ gradient < 1:
            break
    return target - now, weighted, hessian
