"""The three losses, on a block of rows. For each of them, a row's gradient is (output - target) * x.

`scores` has a line for each output and a place in it for each row, so that these loops run on vectors.
"""

import math

from rosenblatt.core.arrays import Floats
from rosenblatt.kernels.simd.compile import inlined

IDENTITY, SIGMOID, SOFTMAX = range(3)


@inlined
def scores_to_errors(
    activation: int, scores: Floats, targets: Floats, row_weights: Floats, totals: Floats, count: int
) -> float:
    """Replace the first `count` rows' scores by output - target, and give their weighted loss. `totals` is spare."""
    if activation == IDENTITY:
        return _squared_error(scores[0], targets, row_weights, count)
    if activation == SIGMOID:
        loss = _sigmoid(scores[0], targets, row_weights, totals, count)
    else:
        loss = _softmax(scores, targets, row_weights, totals, count)
    product = 1.0
    unlike = 0
    for i in range(count):
        product *= totals[i]
        unlike += row_weights[i] != row_weights[0]
    if not unlike and product < math.inf:  # One logarithm serves the whole block.
        return float(loss + row_weights[0] * math.log(product))
    for i in range(count):
        loss += row_weights[i] * math.log(totals[i])
    return loss


@inlined
def _squared_error(scores: Floats, targets: Floats, row_weights: Floats, count: int) -> float:
    """(score - target)^2 / 2."""
    loss = 0.0
    for i in range(count):
        scores[i] -= targets[i]
        loss += row_weights[i] * scores[i] * scores[i]
    return loss / 2


@inlined
def _sigmoid(scores: Floats, targets: Floats, row_weights: Floats, totals: Floats, count: int) -> float:
    """log(1 + exp(-lead)) = max(-lead, 0) + log(total), where the lead is the score as the true class sees it."""
    loss = 0.0
    for i in range(count):
        sign = 2 * targets[i] - 1
        lead = sign * scores[i]
        odds = _exp(-abs(lead))
        totals[i] = 1 + odds
        scores[i] = -sign * (odds if lead > 0 else 1.0) / (1 + odds)
        loss += row_weights[i] * (0.0 if lead > 0 else -lead)
    return loss


@inlined
def _softmax(scores: Floats, targets: Floats, row_weights: Floats, totals: Floats, count: int) -> float:
    """log(sum(exp(scores))) - true score = top score - true score + log(total)."""
    loss = 0.0
    for i in range(count):
        totals[i] = scores[0, i]
    for k in range(1, len(scores)):
        for i in range(count):
            totals[i] = scores[k, i] if scores[k, i] > totals[i] else totals[i]
    for i in range(count):
        loss += row_weights[i] * (totals[i] - scores[int(targets[i]), i])
    for k in range(len(scores)):
        for i in range(count):
            scores[k, i] = _exp(scores[k, i] - totals[i])
    for i in range(count):
        totals[i] = 0
    for k in range(len(scores)):
        for i in range(count):
            totals[i] += scores[k, i]
    for k in range(len(scores)):
        for i in range(count):
            scores[k, i] = scores[k, i] / totals[i] - (1.0 if targets[i] == k else 0.0)
    return loss


@inlined
def _exp(x: float) -> float:
    """exp(x) for x <= 0, to 13 digits, as Taylor's exp(x / 256) squared eight times. `math.exp` takes no vectors."""
    t = (-60.0 if x < -60 else x) * (1 / 256)
    tail = 1 / 720 + t * (1 / 5040 + t * (1 / 40320 + t * (1 / 362880 + t * (1 / 3628800))))
    power = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * tail)))))
    for _ in range(8):
        power *= power
    return power
