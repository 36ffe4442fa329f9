"""Which class a row is given, and which rows are given the wrong one."""

import math
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.operations import (
    NEAR_TIE,
    Rows,
    dot_in_order,
    four_dots,
    rarely,
    row_in_order,
    weight_of,
    weighted_sum,
)
from rosenblatt.kernels.simd.compile import compiled, inlined
from rosenblatt.kernels.state import BIAS, FIRST_WINS, NOBODY_WINS


@inlined
def winner(target: Any, rival: Any, margin: float, tie: int) -> Any:
    """The output: the target's class if its margin is positive, and if not its rival's."""
    if margin != 0:
        return rival if margin < 0 else target
    if tie == NOBODY_WINS:
        return rival
    return min(target, rival) if tie == FIRST_WINS else max(target, rival)


@inlined
def best_rival(rows: Rows, i: Any, target: Any, weights: Floats) -> tuple[float, Any]:
    """Among several classes, the target's margin over the best of the others, and which that is."""
    target_score = 0.0
    best = -math.inf
    second = -math.inf
    rival = np.int64(1 if target == 0 else 0)
    last = len(weights) - 1
    last_four = last // 4 * 4
    for turn in range(0, len(weights), 4):
        # Back and forth, so that weights which overflow the cache are not all evicted before their next use.
        k = turn if np.int64(i) & 1 else last_four - turn
        b = weights[min(k + 1, last)]
        c = weights[min(k + 2, last)]
        d = weights[min(k + 3, last)]
        for product in four_dots(rows, i, weights[k], b, c, d):
            if k <= last:
                score = product + weights[k, BIAS]
                if k == target:
                    target_score = score
                    score = -math.inf  # It is not a rival.
                second = max(second, min(score, best))
                rival = np.int64(k) if score > best else rival
                best = max(best, score)
            k += 1
    if rarely(min(best - second, abs(target_score - best)) <= NEAR_TIE * abs(best)):
        return _best_rival_in_order(rows, i, target, weights)
    return target_score - best, rival


@inlined
def _best_rival_in_order(rows: Rows, i: Any, target: Any, weights: Floats) -> tuple[float, Any]:
    """Settles a near tie in one way on every machine, dense or sparse."""
    target_score = 0.0
    best = -math.inf
    rival = np.int64(1 if target == 0 else 0)
    for k in range(len(weights)):
        score = dot_in_order(rows, i, weights[k]) + weights[k, BIAS]
        if k == target:
            target_score = score
        elif score > best:
            best = score
            rival = np.int64(k)
    return target_score - best, rival


@compiled
def weigh_errors(rows: Rows, targets: Array, row_weights: Floats, weights: Floats, tie: int, enough: float) -> float:
    """The summed weight of the misclassified rows, counted only until it passes `enough`."""
    errors = 0.0
    for place in range(len(targets)):
        i = row_in_order(rows, place, len(targets))
        target: Any = np.int64(targets[i])
        if len(weights) == 1:
            margin = weighted_sum(rows, i, weights[0], weights[0, BIAS]) * (2 * target - 1)
            rival = 1 - target
        else:
            margin, rival = best_rival(rows, i, target, weights)
        if winner(target, rival, margin, tie) != target:
            errors += weight_of(row_weights, i)
            if errors > enough:
                break
    return errors
