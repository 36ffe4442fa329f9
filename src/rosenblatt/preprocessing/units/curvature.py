"""Whether a line leaves anything that units could explain.

This is a score test: fit the line, and see whether its residuals go with some units' outputs more than chance would
have it. It uses every row and trains no unit. A comparison of held-out mistakes would cost a second fit, and on a
small table it would have only a few dozen rows to go by.
"""

import math
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.preprocessing.units.layer import Wiring
from rosenblatt.preprocessing.units.sample import Sample

_MOST_ROWS = 2048
_FEWEST_ROWS = 100
_ROWS_A_WEIGHT = 10
SLIGHT = 3
PLAIN = 15
"""Less evidence than the first calls for no units, and more than the second for all."""
_RIDGE = 0.3


def evidence_of_a_curve(sample: Sample, hinges: Wiring, corners: Wiring, first_unseen: int) -> float:
    """In standard deviations of what noise gives. It is infinite where the rows are too few to speak for a line.

    The corners were fitted to some rows, so they are tested on those from `first_unseen` on.
    """
    n_columns, n_rows = sample.signals.shape
    if n_rows < max(_FEWEST_ROWS, _ROWS_A_WEIGHT * (n_columns + 1) * len(sample.targets)):
        return math.inf
    evidence = _in_all_classes(sample, hinges)
    if evidence >= PLAIN:
        return evidence
    return max(evidence, _in_all_classes(sample.some(slice(first_unseen, None)), corners))


def _in_all_classes(sample: Sample, wiring: Wiring) -> float:
    if not sample.classifies:
        return _evidence(sample.signals[:, :_MOST_ROWS].copy(), sample.targets[0, :_MOST_ROWS], wiring, logistic=False)
    # If lines suit all the classes then they suit any two, and a curve is likeliest between neighbours.
    pairs = _neighbouring_classes(sample)
    total = 0.0
    for first, second in pairs:
        rows = np.flatnonzero((sample.y == first) | (sample.y == second))[:_MOST_ROWS]
        signals = sample.signals.take(rows, axis=1)
        target = sample.y[rows] == first
        total += max(0, _evidence(signals, target, wiring, logistic=True)) / math.sqrt(len(pairs))
        if total >= PLAIN:
            break
    return total


def _neighbouring_classes(sample: Sample) -> list[tuple[Any, Any]]:
    """Each class with the one whose mean is nearest."""
    counts = np.bincount(sample.y)
    classes = np.flatnonzero(counts)
    if len(classes) <= 2:
        return [(classes[0], classes[-1])]
    means = (sample.y == classes[:, np.newaxis]) @ sample.signals.T.clip(-1e3, 1e3) / counts[classes, np.newaxis]
    distances = (means**2).sum(axis=1) - 2 * means @ means.T
    np.fill_diagonal(distances, np.inf)
    return sorted({(min(pair), max(pair)) for pair in zip(classes, classes[distances.argmin(axis=1)], strict=True)})


def _evidence(signals: Array, target: Array, wiring: Wiring, *, logistic: bool) -> float:
    """By how many standard deviations the outputs' products with the line's residuals exceed what noise gives."""
    line = np.vstack([np.ones(len(target), np.float32), signals.clip(-1e3, 1e3)]).T  # By columns, it is quick to weigh.
    residuals, weighted, hessian = _fit_line(line, target.astype(np.float32), logistic=logistic)
    if logistic and len(target) / 100 < np.count_nonzero(np.abs(residuals) > 0.5) < len(signals):
        return math.inf  # The line errs, but too seldom to show whether that is noise.
    if not len(wiring.biases) or (not logistic and residuals.var() <= 1e-5 * target.var()):
        return 0.0
    outputs = wiring.outputs(signals, np.zeros(len(wiring.biases), np.float32))
    outputs -= line @ np.linalg.solve(hessian, weighted @ outputs).astype(np.float32)  # The line can do that much.
    sums = residuals @ outputs
    # A row's own residual speaks for its noise, but would understate it where the classes lie apart.
    outputs *= np.sqrt(0.75 * residuals**2 + 0.25 * (weighted[0] if logistic else residuals.var()))[:, np.newaxis]
    covariance = (outputs.T @ outputs).astype(np.float64)
    # Units are much alike. Undoing some of that lets fine curves count beside the broad ones that they all share.
    undo = np.linalg.inv(covariance + (2 * np.trace(covariance) / len(sums) + 1e-9) * np.eye(len(sums)))
    shared = undo @ covariance
    return float((sums @ undo @ sums - np.trace(shared)) / (math.sqrt(2 * np.sum(shared * shared.T)) or 1))


def _fit_line(line: Array, target: Array, *, logistic: bool) -> tuple[Array, Array, Floats]:
    """Newton's method, with a slight ridge. It gives the residuals, the weighted columns, and the Hessian."""
    weights = np.zeros(line.shape[1], np.float32)
    ridge = _RIDGE * np.eye(line.shape[1])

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
