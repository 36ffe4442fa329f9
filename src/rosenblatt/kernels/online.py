"""The perceptron on a stream: the scaling and the margin follow each row, so batch size cannot matter."""

import math
from typing import Any

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.kernels.columns import CONSTANT_BELOW
from rosenblatt.kernels.operations import add, dot, score, squared_norm
from rosenblatt.kernels.perceptron import (
    CHECKSUM,
    CLOCK,
    DRIFT_LIMIT,
    GAIN,
    INTERCEPT,
    MARGIN,
    RATE,
    SCRATCH,
    SHIFT,
    correct,
    judge,
)
from rosenblatt.kernels.rows import LARGEST
from rosenblatt.kernels.simd.compile import compiled, inlined

# More places in `rule`: whether the moments still move, whether the margin is "auto", and the rows' number,
# mean weight and mean squared norm.
FOLLOWING, AUTO_MARGIN, SEEN, MEAN_WEIGHT, MEAN_SQUARE, RULE_SIZE = range(DRIFT_LIMIT + 1, DRIFT_LIMIT + 7)
# More rows of `scaling`.
VARIANCE, _STRETCH, _SLIDE, SCALING_SIZE = range(SCRATCH + 1, SCRATCH + 5)


@compiled
def learn_rows(
    rows: Any, codes: Array, row_weights: Floats, bank: Floats, scaling: Floats, centred: Array, rule: Floats
) -> None:
    """Visit the rows in order."""
    for i in range(len(codes)):
        weight = row_weights[i] if len(row_weights) else 1.0
        _learn_row(rows, np.uint64(i), codes[i], weight, bank, scaling, centred, rule)


@compiled
def learn_one(
    x: Array,
    code: int,
    weight: float,
    bank: Floats,
    scaling: Floats,
    centred: Array,
    rule: Floats,
    old_coef: Floats,
    old_intercept: Floats,
    coef: Floats,
    intercept: Floats,
) -> bool:
    """Learn from one row and read the model out. Do nothing if the row is bad or the old model was edited."""
    rows, first = x[np.newaxis], np.uint64(0)
    read_out(bank, rule, coef, intercept)
    edits = 0
    for k in range(len(coef)):
        edits += intercept[k] != old_intercept[k]
        for j in range(len(x)):
            edits += coef[k, j] != old_coef[k, j]
    if edits or not squared_norm(rows, first) <= LARGEST**2:
        return False
    _learn_row(rows, first, code, weight, bank, scaling, centred, rule)
    read_out(bank, rule, coef, intercept)
    return True


@compiled
def predict_one(x: Array, coef: Floats, intercept: Floats, last_wins: bool) -> int:
    """One row's class number, or -1 if the row is bad or the shapes do not agree."""
    if coef.shape[1] != len(x) or len(coef) != len(intercept):
        return -1
    best, chosen = -math.inf, 0
    for k in range(len(coef)):
        value = score(x[np.newaxis], np.uint64(0), coef[k], intercept[k])
        if not math.isfinite(value):
            return -1
        if value > best:
            best, chosen = value, k
    return chosen if len(coef) > 1 else int(best > 0 or (best == 0 and last_wins))


@compiled
def read_out(bank: Floats, rule: Floats, coef: Floats, intercept: Floats) -> None:
    """Fill in the averaged weights, or the running ones if the bank keeps no sums."""
    sums, bias = bank[len(bank) - 1], bank.shape[2] - 1
    share = 1 / rule[CLOCK] if len(bank) > 1 and rule[CLOCK] else 0.0
    for k in range(len(coef)):
        for j in range(coef.shape[1]):
            coef[k, j] = bank[0, k, j] - share * sums[k, j]
        intercept[k] = bank[0, k, bias] - share * sums[k, bias]


@inlined
def auto_margin(rule: Floats) -> float:
    """What one update adds to an average row's own lead."""
    return float(rule[RATE] * rule[MEAN_WEIGHT] * (rule[MEAN_SQUARE] + rule[INTERCEPT]))


@inlined
def _learn_row(
    rows: Any, i: Any, code: Any, weight: float, bank: Floats, scaling: Floats, centred: Array, rule: Floats
) -> None:
    if not weight:
        return
    if rule[FOLLOWING]:
        follow(rows, i, weight, bank, scaling, rule)
        if rule[AUTO_MARGIN]:
            rule[MARGIN] = auto_margin(rule)
    lead, rival = judge(rows, i, code, bank[0])
    if lead <= rule[MARGIN]:
        correct(rows, i, code, rival, lead, weight, rule[CLOCK], bank, scaling, centred, rule)
    rule[CLOCK] += 1
    rule[CHECKSUM] += lead


@inlined
def follow(rows: Any, i: Any, weight: float, bank: Floats, scaling: Floats, rule: Floats) -> float:
    """Take row i into the moments, and give its squared norm as training sees it."""
    rule[SEEN] += 1
    rule[MEAN_WEIGHT] += (weight - rule[MEAN_WEIGHT]) / rule[SEEN]
    share = min(1.0, weight / (rule[MEAN_WEIGHT] * rule[SEEN]))
    if scaling.shape[1]:
        add(rows, i, 1.0, scaling[SCRATCH])
        rule[MEAN_SQUARE], square = _follow_columns(share, rule[INTERCEPT], bank, scaling)
    else:
        square = squared_norm(rows, i)
        rule[MEAN_SQUARE] += share * (square - rule[MEAN_SQUARE])
    return square


@compiled
def _follow_columns(share: float, centring: float, bank: Floats, scaling: Floats) -> tuple[int, float]:
    """Move the moments toward the row in SCRATCH. Give the number of columns that vary, and the row's square.

    The weights keep their standardised values, which stay moderate even while a spread rests on two rows.
    """
    varying, square = 0, 0.0
    for j in range(scaling.shape[1]):
        shift, gain = scaling[SHIFT, j], scaling[GAIN, j]
        gap = scaling[SCRATCH, j] - shift
        new_shift = shift + centring * share * gap
        variance = (1 - share) * scaling[VARIANCE, j] + share * (1 - centring * share) * gap * gap
        new_gain = 1 / variance if variance > CONSTANT_BELOW * new_shift * new_shift + 1e-300 else 0.0
        stretch = math.sqrt(new_gain * scaling[VARIANCE, j]) if gain else 1.0
        scaling[SHIFT, j], scaling[GAIN, j], scaling[VARIANCE, j] = new_shift, new_gain, variance
        scaling[SCRATCH, j], scaling[_STRETCH, j] = 0, stretch
        scaling[_SLIDE, j] = shift - stretch * new_shift
        varying += new_gain > 0
        square += new_gain * gap * gap
    for plane in range(len(bank)):
        for k in range(bank.shape[1]):
            weights = bank[plane, k]
            weights[len(weights) - 1] += dot(scaling, np.uint64(_SLIDE), weights)[0]
            for j in range(scaling.shape[1]):
                weights[j] *= scaling[_STRETCH, j]
    return varying, square * (1 - centring * share) ** 2
