"""The perceptron rule for many wide rows of weights, which are read once for every four rows.

Such weights overflow the first-level cache, so reading them is most of the work. After an update, only the two
scores that changed are computed again for the rows that wait. The result is that of `run_epoch`.
"""

import math
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.operations import NEAR_TIE, Order, fetch, rarely, weight_of
from rosenblatt.kernels.outputs import best_rival
from rosenblatt.kernels.perceptron import correct
from rosenblatt.kernels.scores import BLOCK, score_pair
from rosenblatt.kernels.simd.compile import compiled, inlined
from rosenblatt.kernels.state import BIAS, State


@compiled
def run_in_blocks(scores: Floats, rows: Array, targets: Array, row_weights: Floats, order: Order, state: State) -> None:
    """`scores` is spare room, of shape (BLOCK, outputs)."""
    weights = state.weights
    last = len(state.weights) - 1
    for first in range(order.start, order.stop, BLOCK):
        block = _row(order, first), _row(order, first + 1), _row(order, first + 2), _row(order, first + 3)
        for k in range(0, len(weights), 2):
            if k < 2 * BLOCK:
                fetch(rows, _row(order, first + BLOCK + k // 2))
            score_pair(rows, block, weights, weights[:, BIAS], k, min(k + 1, last), scores)
        for place in range(min(BLOCK, order.stop - first)):
            i = block[place]
            updates = state.tally.updates
            target = np.int64(targets[i])
            margin, rival, near_tie = _best_rival_among(scores[place], target, state.rule.margin)
            if rarely(near_tie):
                margin, rival = best_rival(rows, i, target, weights)
            correct(rows, i, target, rival, margin, weight_of(row_weights, i), state)
            state.tally.checksum += margin
            if state.tally.updates != updates and place < BLOCK - 1:
                score_pair(rows, block, weights, weights[:, BIAS], target, rival, scores)


@inlined
def _row(order: Order, turn: int) -> Any:
    turn = min(turn, order.stop - 1)
    return np.uint64(order.picks[turn]) if order.listed else np.uint64(turn)


@inlined
def _best_rival_among(scores: Floats, target: Any, required: float) -> tuple[float, Any, bool]:
    """The target's margin, its best rival, and whether rounding could have changed what follows from them."""
    best = -math.inf
    second = -math.inf
    rival = np.int64(1 if target == 0 else 0)
    for k in range(len(scores)):
        if k != target:
            second = max(second, min(scores[k], best))
            rival = np.int64(k) if scores[k] > best else rival
            best = max(best, scores[k])
    margin = scores[target] - best
    return margin, rival, min(best - second, abs(margin), abs(margin - required)) <= NEAR_TIE * abs(best)
