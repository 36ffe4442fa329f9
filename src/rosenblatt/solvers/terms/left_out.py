"""How a classifier would do on each row had that row been left out, from the one fit to them all.

A row pulls its own scores toward its class, by its gradient times the variance that the other rows leave in those
scores. Taking that pull back is approximate leave-one-out (Rad and Maleki, 2020). One variance serves for all the
rows: the one that accounts for the model's effective number of weights.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.data.parts import Part
from rosenblatt.kernels.rows import as_matrix

_MOST_STEPS = 30


class LeftOut(NamedTuple):
    """The mean cross-entropy of rows that were left out, and how much of it bolder scores would save."""

    loss: float
    timidity: float


def left_out(rows: Part, parameters: Floats, effective_a_row: float) -> LeftOut:
    """For a fit to these rows that has so many effective weights for each of them."""
    shares = rows.every_weight() / rows.every_weight().sum()
    scores = np.ascontiguousarray((as_matrix(rows.X) @ parameters[:, :-1].T + parameters[:, -1]).T)
    if len(scores) == 1:  # Two classes are softmax on a score and its opposite.
        scores = np.vstack([-scores, scores]) / 2
    n_classes = len(scores)
    truth = rows.y == np.arange(n_classes)[:, np.newaxis]
    probabilities = np.exp(_log_probabilities(scores))
    # Each of a row's classes stands for this share of a direction, since only the scores' differences count.
    free = (n_classes - 1) / n_classes
    variance = _variance_left(probabilities * (1 - probabilities) / free, shares * free, effective_a_row)
    scores += variance * (probabilities - truth)
    logs = _log_probabilities(scores)
    probabilities = np.exp(logs)
    # The loss's first two derivatives by a factor on all the scores.
    expected = (probabilities * scores).sum(axis=0)
    slope = shares @ (expected - (truth * scores).sum(axis=0))
    bend = shares @ (probabilities * (scores - expected) ** 2).sum(axis=0)
    return LeftOut(float(-shares @ (truth * logs).sum(axis=0)), float(min(slope, 0) ** 2 / (2 * bend + 1e-300)))


def _log_probabilities(scores: Floats) -> Floats:
    lowered = scores - scores.max(axis=0)
    return np.asarray(lowered - np.log(np.exp(lowered).sum(axis=0)))


def _variance_left(curvatures: Floats, shares: Floats, effective_a_row: float) -> float:
    """The q at which the rows' mean leverage, c q / (1 + c q), is as given. Newton's method nears it from below."""
    variance = 0.0
    for _ in range(_MOST_STEPS):
        spared = 1 / (1 + curvatures * variance)
        missing = effective_a_row - (1 - spared).sum(axis=0) @ shares
        if missing <= 0.01 * effective_a_row:
            break
        variance = min(variance + missing / ((curvatures * spared**2).sum(axis=0) @ shares + 1e-30), 1e30)
    return variance
