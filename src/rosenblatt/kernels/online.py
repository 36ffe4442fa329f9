"""The two rules on a stream: the perceptron's, and stochastic descent for the linear and the logistic neuron."""

import math
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.losses import Loss, RegressionLoss
from rosenblatt.kernels.operations import dot, row_in_order, weight_of, weighted_sum
from rosenblatt.kernels.passes import split_room
from rosenblatt.kernels.perceptron import learn
from rosenblatt.kernels.rows import LARGEST
from rosenblatt.kernels.simd.compile import compiled, inlined
from rosenblatt.kernels.state import BIAS, LAST_WINS, State, average_share, update
from rosenblatt.kernels.stream import Stream, auto_margin, compare_on_label, compare_with_average, mean_weight, observe

_ONLY = np.uint64(0)  # The row of a table that has one.

# The step starts to shrink once the average has this many rows for each weight. A label says less than a number.
_REGRESSION_PATIENCE = 5
_CLASSIFICATION_PATIENCE = 50
_CLASSIFICATION_STEP = 3  # Times a regression's, since the sigmoid's slope is at most 1/4.
_ROWS_FOR_CURVATURE = 100


@compiled
def perceptron_on_stream(
    rows: Any, targets: Array, row_weights: Floats, state: State, stream: Stream, columns: Floats
) -> None:
    """The perceptron's rule on each row in turn."""
    for place in range(len(targets)):
        i = row_in_order(rows, place, len(targets))
        weight = weight_of(row_weights, i)
        if weight != 0:
            _visit(rows, i, np.int64(targets[i]), weight, state, stream, columns)


@compiled
def learn_one(arrays: Any, holders: Any, columns: Floats, x: Floats, target: int, weight: float) -> bool:
    """The same for one row, unless that is bad. The state's records come in their `holder`s."""
    weights, sums, scaling = arrays
    rule, tally, stream = holders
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
    """Tell the stream whether the running weights, and whether their average, give row `i` its class."""
    share = average_share(state)
    # With two classes the only output speaks for the second, and the first has a score of 0.
    first_class = 1 if len(state.weights) == 1 else 0
    top = 0.0 if first_class else -math.inf
    averaged_top = top
    output = 0
    averaged_output = 0
    for k in range(len(state.weights)):
        score, averaged = _both_scores(rows, i, state.weights[k], state.sums[k], share)
        if score > top:
            top = score
            output = first_class + k
        if averaged > averaged_top:
            averaged_top = averaged
            averaged_output = first_class + k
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
        if score > best:
            best = score
            chosen = k
    if len(weights) > 1:
        return chosen
    return int(best > cut or (best == cut and tie == LAST_WINS))


@compiled
def regression_on_stream(
    loss: RegressionLoss, rows: Any, targets: Floats, row_weights: Floats, state: State, stream: Stream, columns: Floats
) -> None:
    """Averaged stochastic descent (Polyak and Juditsky, 1992). The checksum gains the rows' weighted losses."""
    for place in range(len(targets)):
        i = row_in_order(rows, place, len(targets))
        weight = weight_of(row_weights, i)
        if weight == 0:
            continue
        target = targets[i]
        square, damped_weight = observe(rows, i, weight, state, stream, columns)
        score, averaged = _both_scores(rows, i, state.weights[0], state.sums[0], average_share(state))
        row_loss = loss.value(score, target)
        shortfall = np.sign(loss.value(averaged, target) - row_loss) * loss.vote(averaged, target)
        compare_with_average(shortfall, state, stream)
        state.tally.checksum += weight * row_loss
        usual_curvature = _usual_curvature(loss.curvature(averaged, target), stream)
        if state.rule.fit_intercept:
            # The bias first follows the targets' mean. A large offset would otherwise leak into every weight.
            residual = -loss.gradient(score, target) / max(loss.secant(score, target), usual_curvature)
            offset = residual * weight / (mean_weight(stream) * stream.rows_seen)
            state.weights[0, BIAS] += offset
            state.sums[0, BIAS] += offset * state.tally.visits
            score += offset
        secant = loss.secant(score, target)
        step = _step(square, damped_weight / usual_curvature, secant, _REGRESSION_PATIENCE, state, stream)
        update(state, 0, -step * loss.gradient(score, target), rows, i)
        state.tally.visits += 1


@compiled
def classification_on_stream(
    loss: Loss,
    room: Floats,
    rows: Any,
    targets: Array,
    row_weights: Floats,
    state: State,
    stream: Stream,
    columns: Floats,
) -> None:
    """The same for classes. `room` is the `block_room` for one row."""
    block_target, block_weight, errors, curvatures = split_room(room)
    for place in range(len(targets)):
        i = row_in_order(rows, place, len(targets))
        weight = weight_of(row_weights, i)
        if weight == 0:
            continue
        square, damped_weight = observe(rows, i, weight, state, stream, columns)
        _compare_outputs(rows, i, np.int64(targets[i]), state, stream)
        block_target[0] = targets[i]
        block_weight[0] = weight
        for k in range(len(errors)):
            errors[k, 0] = dot(rows, i, state.weights[k])[0] + state.weights[k, BIAS]
        state.tally.checksum += loss.evaluate(errors, block_target, block_weight, curvatures, 1)
        step = _CLASSIFICATION_STEP * _step(square, damped_weight, 1.0, _CLASSIFICATION_PATIENCE, state, stream)
        for k in range(len(errors)):
            update(state, k, -step * errors[k, 0], rows, i)
        state.tally.visits += 1


@inlined
def _usual_curvature(curvature: float, stream: Stream) -> float:
    """The latest rows' mean curvature, with this row's, or 1 if that is more. Steps are divided by it."""
    # One outlier's curvature could be so large that it would halt the stream.
    curvature = min(curvature, _ROWS_FOR_CURVATURE * (1 + max(0.0, stream.extra_curvature)))
    stream.extra_curvature += (curvature - 1 - stream.extra_curvature) / min(stream.rows_seen, _ROWS_FOR_CURVATURE)
    return 1 + max(0.0, stream.extra_curvature)


@inlined
def _step(square: float, weight: float, curvature: float, patience: int, state: State, stream: Stream) -> float:
    """A row's learning rate. At first it fits an average row, and it shrinks after `patience` rows a weight."""
    constant = 1.0 if state.rule.fit_intercept else 0.0
    if square + constant == 0:
        return 0.0
    step = weight / mean_weight(stream) / max(stream.mean_square + constant, 1e-300)
    step /= math.sqrt(1 + state.tally.visits / (patience * (state.weights.shape[1] + stream.n_unlisted)))
    longest = 1.5 / (square + constant) / curvature  # A longer one would leave this row further off than it was.
    return min(step, longest)
