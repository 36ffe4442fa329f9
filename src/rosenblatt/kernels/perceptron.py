"""The perceptron rule. On a mistake, `weights += rate * (target - output) * x` and `bias += rate * (target - output)`.

A row's margin is by how much its target's score wins. A row that wins by less than the rule's margin is learned too.
"""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.operations import Order, Rows, rarely, row_at, weight_of, weighted_sum
from rosenblatt.kernels.outputs import best_rival, winner
from rosenblatt.kernels.simd.compile import compiled, inlined
from rosenblatt.kernels.state import BIAS, State, update


@compiled
def run_epoch(rows: Rows, targets: Array, row_weights: Floats, order: Order, state: State) -> None:
    """Learn from each row in turn."""
    checksum = 0.0
    for turn in range(order.start, order.stop):
        i = row_at(rows, order, turn)
        checksum += learn(rows, i, np.int64(targets[i]), weight_of(row_weights, i), state)
    state.tally.checksum += checksum


@inlined
def learn(rows: Rows, i: Any, target: Any, row_weight: float, state: State) -> float:
    """Score row `i`, correct the weights if it calls for that, and give its margin."""
    weights = state.weights
    if len(weights) == 1:  # Two classes, 0 and 1, share one neuron.
        score = weighted_sum(rows, i, weights[0], weights[0, BIAS])
        margin = score * (2 * target - 1)
        rival = 1 - target
    else:  # More classes have a neuron each.
        margin, rival = best_rival(rows, i, target, weights)
    correct(rows, i, target, rival, margin, row_weight, state)
    return float(margin)


@inlined
def correct(rows: Rows, i: Any, target: Any, rival: Any, margin: float, row_weight: float, state: State) -> None:
    """Update the weights if the row is a mistake, or is right by too small a margin."""
    rule = state.rule
    tally = state.tally
    if rarely(margin <= rule.margin):
        output = winner(target, rival, margin, rule.tie)
        if output != target or margin < rule.margin:
            rate = rule.rate * row_weight
            if len(state.weights) == 1:  # On a mistake the rival is the output, so this is rate * (target - output).
                update(state, 0, rate * (target - rival), rows, i)
            else:
                update(state, target, rate, rows, i)
                update(state, rival, -rate, rows, i)
            tally.mistakes += output != target
            tally.updates += 1
    tally.visits += 1
