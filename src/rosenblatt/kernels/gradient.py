"""Gradient descent's loops. For every activation, a row adds (output - target) * x to the gradient.

Class numbers as targets mean cross-entropy, by the sigmoid for one output and softmax for several.
float64 targets mean squared error. Weights are laid out as in `kernels.perceptron`.
"""

import math
from typing import Any

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.kernels.online import MEAN_SQUARE, MEAN_WEIGHT, SEEN, follow
from rosenblatt.kernels.operations import add, dot, fetch, fetch_distance, four_dots
from rosenblatt.kernels.perceptron import CHECKSUM, CLOCK, INTERCEPT, move
from rosenblatt.kernels.simd.compile import compiled, inlined


@inlined
def _errors(rows: Any, i: Any, target: Any, weights: Floats, errors: Floats) -> tuple[float, float]:
    """Fill `errors` with output minus target. The row's loss is the first result plus the log of the second."""
    bias = weights.shape[1] - 1
    fours = len(weights) & -4
    for k in range(0, fours, 4):
        products = four_dots(rows, i, weights[k], weights[k + 1], weights[k + 2], weights[k + 3])
        for place in range(4):
            errors[k + place] = products[place] + weights[k + place, bias]
    for k in range(fours, len(weights)):
        errors[k] = dot(rows, i, weights[k])[0] + weights[k, bias]
    if isinstance(target, float):
        errors[0] -= target
        return errors[0] * errors[0], 1.0
    if len(weights) == 1:
        sign = 2 * np.int64(target) - 1
        lead = sign * errors[0]
        odds = math.exp(-abs(lead))
        errors[0] = -sign * (odds if lead > 0 else 1.0) / (1 + odds)
        return (abs(lead) - lead) / 2, 1 + odds
    top, total = errors[0], 0.0
    for k in range(len(weights)):
        top = max(top, errors[k])
    shortfall = top - errors[target]
    for k in range(len(weights)):
        errors[k] = math.exp(errors[k] - top)
        total += errors[k]
    for k in range(len(weights)):
        errors[k] /= total
    errors[target] -= 1
    return shortfall, total


@compiled
def sum_gradient(
    rows: Any, targets: Array, row_weights: Floats, weights: Floats, errors: Floats, gradient: Floats
) -> float:
    """Add the rows' gradients to `gradient`, and give their summed loss. `errors` is spare room."""
    loss, product, ahead = 0.0, 1.0, fetch_distance(rows)
    for i in range(len(targets)):
        fetch(rows, np.uint64(min(i + ahead, len(targets) - 1)))
        weight = row_weights[i] if len(row_weights) else 1.0
        if not weight:
            continue
        plain, factor = _errors(rows, np.uint64(i), targets[i], weights, errors)
        loss += weight * plain
        if weight != 1:
            loss += weight * math.log(factor)
        elif (product := product * factor) > 1e200:  # One logarithm serves hundreds of rows.
            loss, product = loss + math.log(product), 1.0
        for k in range(len(weights)):
            add(rows, np.uint64(i), weight * errors[k], gradient[k])
            gradient[k, gradient.shape[1] - 1] += weight * errors[k]
    return loss + math.log(product)


@compiled
def descend_rows(
    errors: Floats,
    rows: Any,
    targets: Array,
    row_weights: Floats,
    bank: Floats,
    scaling: Floats,
    centred: Array,
    rule: Floats,
) -> None:
    """Averaged stochastic descent, on rows standardised as they come. CHECKSUM gains their mean loss times weight.

    The step shrinks slowly from what suits an average row, and never passes the row's own target.
    """
    boldness = 0.5 if isinstance(targets[0], float) else 3.0
    for place in range(len(targets)):
        i, weight = np.uint64(place), row_weights[place] if len(row_weights) else 1.0
        if not weight:
            continue
        square = follow(rows, i, weight, bank, scaling, rule) + rule[INTERCEPT]
        plain, factor = _errors(rows, i, targets[i], bank[0], errors)
        rule[CHECKSUM] += weight * (plain + math.log(factor))
        if square:
            usual = max(rule[MEAN_SQUARE] + rule[INTERCEPT], 1e-300)
            step = weight / rule[MEAN_WEIGHT] / usual / (1 + rule[SEEN] / (50 * bank.shape[2])) ** 0.5
            step = boldness * min(step, 2 / square)
            for k in range(len(errors)):
                move(rows, i, k, -step * errors[k], rule[CLOCK], bank, scaling, centred, rule)
        rule[CLOCK] += 1


@compiled(reassociate=True)
def descend_matrix(matrix: Floats, targets: Floats, rates: Floats, path: Floats, costs: Floats) -> None:
    """Plain descent on |matrix @ p - targets|^2 from `path[0]`. `path` has a row more than `costs`."""
    for step in range(len(costs)):
        now, following, cost = path[step], path[step + 1], 0.0
        following[:] = 0
        for i in range(len(matrix)):
            error = -targets[i]
            for j in range(len(now)):
                error += matrix[i, j] * now[j]
            cost += error * error
            for j in range(len(now)):
                following[j] += error * matrix[i, j]
        for j in range(len(now)):
            following[j] = now[j] - rates[j] * following[j]
        costs[step] = cost
