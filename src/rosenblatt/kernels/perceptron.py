"""The perceptron rule. On a mistake, `weights += rate * (target - output) * x` and `bias += rate * (target - output)`.

A row's lead is by how much its target's score wins. With a margin, a row that wins by too little is learned too.
"""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.operations import Order, rarely, row_at, weight_of, weighted_sum
from rosenblatt.kernels.outputs import best_rival, winner
from rosenblatt.kernels.simd.compile import compiled, inlined
from rosenblatt.kernels.state import BIAS, State, update


@compiled
def run_epoch(rows: Any, targets: Array, row_weights: Floats, order: Order, state: State) -> None:
    """Learn from each row in turn."""
    checksum = 0.0
    for turn in range(order.start, order.stop):
        i = row_at(rows, order, turn)
        checksum += learn(rows, i, np.int64(targets[i]), weight_of(row_weights, i), state)
    state.tally.checksum += checksum


@inlined
def learn(rows: Any, i: Any, target: Any, row_weight: float, state: State) -> float:
    """Score row `i`, correct the weights if it calls for that, and give its lead."""
    weights = state.weights
    if len(weights) == 1:  # Two classes, 0 and 1, share one neuron.
        score = weighted_sum(rows, i, weights[0], weights[0, BIAS])
        lead = score * (2 * target - 1)
        rival = 1 - target
    else:  # More classes have a neuron each.
        lead, rival = best_rival(rows, i, target, weights)
    correct(rows, i, target, rival, lead, row_weight, state)
    return float(lead)


@inlined
def correct(rows: Any, i: Any, target: Any, rival: Any, lead: float, row_weight: float, state: State) -> None:
    rule = state.rule
    tally = state.tally
    if rarely(lead <= rule.margin):
        output = winner(target, rival, lead, rule.tie)
        if output != target or lead < rule.margin:
            rate = rule.rate * row_weight
            if len(state.weights) == 1:  # On a mistake the rival is the output, so this is rate * (target - output).
                update(state, 0, rate * (target - rival), rows, i)
            else:
                update(state, target, rate, rows, i)
                update(state, rival, -rate, rows, i)
            tally.mistakes += output != target
            tally.updates += 1
    tally.visits += 1
