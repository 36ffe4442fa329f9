"""The two rules on a stream: the perceptron's, and stochastic descent for the linear and the logistic neuron."""

import math
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.operations import dot, row_in_order, weight_of, weighted_sum
from rosenblatt.kernels.perceptron import learn
from rosenblatt.kernels.rows import LARGEST
from rosenblatt.kernels.simd.compile import compiled, inlined
from rosenblatt.kernels.state import BIAS, LAST_WINS, State, average_share, update
from rosenblatt.kernels.stream import Stream, auto_margin, compare_on_label, compare_with_average, mean_weight, observe

_ONLY = np.uint64(0)  # The row of a table that has one.


@compiled
def perceptron_on_stream(
    rows: Any, targets: Array, row_weights: Floats, state: State, stream: Stream, columns: Floats
) -> None:
    for place in range(len(targets)):
        i = row_in_order(rows, place, len(targets))
        weight = weight_of(row_weights, i)
        if weight != 0:
            _visit(rows, i, np.int64(targets[i]), weight, state, stream, columns)


@compiled
def learn_one(arrays: Any, holders: Any, columns: Floats, x: Floats, target: int, weight: float) -> bool:
    """The same for one row, unless that is bad. The state's records come in their `holder`s."""
    (weights, sums, scaling) = arrays
    (rule, tally, stream) = holders
    state = State(weights, sums, rule[0], tally[0], scaling)
    row = x[np.newaxis, :]
    if not dot(row, _ONLY, row[0])[0] * max(1.0, weight * state.rule.rate) <= LARGEST:
        return False
    _visit(row, _ONLY, np.int64(target), weight, state, stream[0], columns)
    return True


@inlined
def _visit(rows: Any, i: Any, target: Any, weight: float, state: State, stream: Stream, columns: Floats) -> None:
    if stream.measuring:
        weight = observe(rows, i, weight, state, stream, columns)[1]
        if stream.auto_margin:
            state.rule.margin = auto_margin(state, stream)
    if stream.forgetful:
        _compare_outputs(rows, i, target, state, stream)
    state.tally.checksum += learn(rows, i, target, weight, state)


@inlined
def _compare_outputs(rows: Any, i: Any, target: Any, state: State, stream: Stream) -> None:
    share = average_share(state)
    two = len(state.weights) == 1
    top = averaged_top = 0.0 if two else -math.inf
    output = averaged_output = 0
    for k in range(len(state.weights)):
        score, averaged = _both_scores(rows, i, state.weights[k], state.sums[k], share)
        top, output = (score, k + two) if score > top else (top, output)
        averaged_top, averaged_output = (
            (averaged, k + two) if averaged > averaged_top else (averaged_top, averaged_output)
        )
    compare_on_label(target, output == target, averaged_output == target, state, stream)


@inlined
def _both_scores(rows: Any, i: Any, weights: Floats, sums: Floats, share: float) -> tuple[float, float]:
    """Row `i`'s score by the running weights, and by their average."""
    score = weighted_sum(rows, i, weights, weights[BIAS])
    return score, score - share * (dot(rows, i, sums)[0] + sums[BIAS])


@compiled
def predict_one(weights: Floats, biases: Floats, sums: Floats, tally: Any, cut: float, tie: int, x: Floats) -> int:
    """One row's class number, or -1 if the row is bad. Weights that have `sums` stand for their average."""
    row = x[np.newaxis, :]
    best = -math.inf
    chosen = 0
    for k in range(len(weights)):
        score = weighted_sum(row, _ONLY, weights[k], biases[k])
        if len(sums) and tally[0].visits:
            score -= (dot(row, _ONLY, sums[k])[0] + sums[k, BIAS]) / tally[0].visits
        if not math.isfinite(score):
            return -1
        best, chosen = (score, k) if score > best else (best, chosen)
    return chosen if len(weights) > 1 else int(best > cut or (best == cut and tie == LAST_WINS))


@compiled
def line_on_stream(
    rows: Any, targets: Floats, row_weights: Floats, state: State, stream: Stream, columns: Floats
) -> None:
    """Averaged stochastic descent on squared error. The checksum gains the rows' weighted losses."""
    for place in range(len(targets)):
        i = row_in_order(rows, place, len(targets))
        weight = weight_of(row_weights, i)
        if weight != 0:
            square, shortened = observe(rows, i, weight, state, stream, columns)
            score, averaged = _both_scores(rows, i, state.weights[0], state.sums[0], average_share(state))
            error = targets[i] - score
            compare_with_average(np.sign(abs(targets[i] - averaged) - abs(error)), state, stream)
            state.tally.checksum += weight * error * error
            # The bias first follows the targets' mean. A large offset would otherwise leak into every weight.
            offset = state.rule.fit_intercept * error * weight / (mean_weight(stream) * stream.rows_seen)
            state.weights[0, BIAS] += offset
            state.sums[0, BIAS] += offset * state.tally.visits
            update(state, 0, _step(square, shortened, 5, state, stream) * (error - offset), rows, i)
            state.tally.visits += 1


@compiled
def logistic_on_stream(
    odds: Floats, rows: Any, targets: Array, row_weights: Floats, state: State, stream: Stream, columns: Floats
) -> None:
    """The same on cross-entropy. `odds` has room for each class's, and the first of two has a score of 0."""
    first = len(odds) - len(state.weights)
    for place in range(len(targets)):
        i = row_in_order(rows, place, len(targets))
        weight = weight_of(row_weights, i)
        if weight != 0:
            target = np.int64(targets[i])
            square, shortened = observe(rows, i, weight, state, stream, columns)
            _compare_outputs(rows, i, target, state, stream)
            odds[0] = 0.0
            top = 0.0 if first else -math.inf
            total = 0.0
            for k in range(len(state.weights)):
                odds[first + k] = dot(rows, i, state.weights[k])[0] + state.weights[k, BIAS]
                top = max(top, odds[first + k])
            shortfall = top - odds[target]
            for k in range(len(odds)):
                odds[k] = math.exp(odds[k] - top)
                total += odds[k]
            state.tally.checksum += weight * (shortfall + math.log(total))
            step = 3 * _step(square, shortened, 50, state, stream)  # The sigmoid's slope is at most 1/4.
            for k in range(first, len(odds)):
                update(state, k - first, step * ((k == target) - odds[k] / total), rows, i)
            state.tally.visits += 1


@inlined
def _step(square: float, weight: float, patience: int, state: State, stream: Stream) -> float:
    """It begins as the step that fits an average row, and shrinks once the average has `patience` rows a weight."""
    constant = 1.0 if state.rule.fit_intercept else 0.0
    if square + constant == 0:
        return 0.0
    step = weight / mean_weight(stream) / max(stream.mean_square + constant, 1e-300)
    step /= math.sqrt(1 + state.tally.visits / (patience * state.weights.shape[1]))
    return min(step, 1.5 / (square + constant))  # A longer one would leave this row further off than it was.
