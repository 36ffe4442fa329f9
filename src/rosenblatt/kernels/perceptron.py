"""The perceptron rule, for dense and sparse rows and any number of classes.

A row's lead is its own class's score minus the best rival's. If the row is a mistake, or its lead is under the
margin, then with a = rate * weight:

    w[own] += a * x        w[rival] -= a * x

Two classes share one row of weights. To train as if on z = (x - shift) / spread while the weights stay in the
input's units, x above becomes gain * (x - shift), with gain = 1 / spread**2, and the bias gives back
shift . (change in w). So the data is never copied, and scoring costs nothing more.

`bank[0]` holds the running weights, a row an output, `padded` and with the bias in the last place. `bank[1]`,
if it is there, sums each change times the rows seen before it, so that the average is bank[0] - bank[1] / CLOCK.
"""

import math
from typing import Any

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.kernels.operations import (
    NEAR_TIE,
    Csr,
    add,
    dot,
    dot_in_order,
    dot_keeps_up,
    fetch,
    fetch_distance,
    four_dots,
    or_if_sparse,
    score,
    stored,
)
from rosenblatt.kernels.simd.compile import compiled, inlined
from rosenblatt.kernels.simd.lanes import LANES, broadcast, fma, load, load_first, seldom, store, total

# The places in `rule`. One array of numbers is the cheapest thing that Python can hand to a kernel.
RATE, MARGIN, INTERCEPT, TIE, CLOCK, MISTAKES, UPDATES, CHECKSUM, DRIFT, DRIFT_LIMIT = range(10)
FIRST_WINS, LAST_WINS, NOBODY_WINS = range(3)
# The rows of `scaling`, which has no columns if nothing is scaled. SCRATCH is zero between updates.
SHIFT, GAIN, SCRATCH = range(3)


@compiled
def run_epoch(
    rows: Any,
    codes: Array,
    row_weights: Floats,
    order: Array,
    start: int,
    stop: int,
    bank: Floats,
    scaling: Floats,
    centred: Array,
    rule: Floats,
    reference: Floats,
) -> int:
    """Visit `order[start:stop]`, or rows `start` to `stop` if there is no order, and give the next place.

    That comes early if there are `reference` weights, and the weights drift further from them than the limit.
    """
    weights, margin, checksum = bank[0], rule[MARGIN], 0.0
    ahead, last = np.uint64(fetch_distance(rows)), np.uint64(stop - 1)
    fetching = len(order) > 0 or len(weights) > 1 or not dot_keeps_up(rows)
    for place in range(np.uint64(start), np.uint64(stop)):
        i: Any = place
        if fetching:
            coming = min(place + ahead, last)
            if len(order):
                i, coming = np.uint64(order[i]), np.uint64(order[coming])
            fetch(rows, coming)
        lead, rival = judge(rows, i, codes[i], weights)
        checksum += lead  # NaN or infinity in a row always reaches its lead.
        if seldom(lead <= margin):
            weight = row_weights[i] if len(row_weights) else 1.0
            clock = rule[CLOCK] + (np.int64(place) - start)
            correct(rows, i, codes[i], rival, lead, weight, clock, bank, scaling, centred, rule)
            if len(reference):
                rule[DRIFT] = max(rule[DRIFT], _drift(weights, reference))
                if rule[DRIFT] > rule[DRIFT_LIMIT]:
                    stop = int(np.int64(place) + 1)
                    break
    rule[CLOCK] += stop - start
    rule[CHECKSUM] += checksum
    return stop


@inlined
def judge(rows: Any, i: Any, code: Any, weights: Floats) -> tuple[float, int]:
    """Row i's lead, and its best rival."""
    own, bias = np.int64(code), np.uint64(weights.shape[1] - 1)
    if len(weights) == 1:
        return score(rows, i, weights[0], weights[0, bias]) * (2 * own - 1), int(1 - own)
    own_score, best, second, rival = 0.0, -math.inf, -math.inf, int(own == 0)
    last = len(weights) - 1
    for turn in range(0, len(weights), 4):
        # Back and forth, so that weights which overflow the cache are not all evicted before their next use.
        k = turn if np.int64(i) & 1 else (last & -4) - turn
        b, c, d = weights[min(k + 1, last)], weights[min(k + 2, last)], weights[min(k + 3, last)]
        for product in four_dots(rows, i, weights[k], b, c, d):
            if k <= last:
                value = product + weights[k, bias]
                own_score, value = (value, -math.inf) if k == own else (own_score, value)
                second, rival = max(second, min(value, best)), k if value > best else rival
                best = max(best, value)
            k += 1
    if seldom(min(best - second, abs(own_score - best)) <= NEAR_TIE * abs(best)):
        return _judge_in_order(rows, i, own, weights)
    return own_score - best, rival


@inlined
def _judge_in_order(rows: Any, i: Any, own: Any, weights: Floats) -> tuple[float, int]:
    """Settles a near tie in one way on every machine, dense or sparse."""
    own_score, best, rival = 0.0, -math.inf, int(own == 0)
    for k in range(len(weights)):
        value = dot_in_order(rows, i, weights[k]) + weights[k, -1]
        if k == own:
            own_score = value
        elif value > best:
            best, rival = value, k
    return own_score - best, rival


@inlined
def is_mistake(lead: float, code: Any, rival: int, tie: float) -> bool:
    """Whether a row with this lead is misclassified."""
    return lead < 0 or (lead == 0 and (tie == NOBODY_WINS or (rival < code) == (tie == FIRST_WINS)))


@inlined
def correct(
    rows: Any,
    i: Any,
    code: Any,
    rival: int,
    lead: float,
    weight: float,
    clock: float,
    bank: Floats,
    scaling: Floats,
    centred: Array,
    rule: Floats,
) -> None:
    """Update the weights if row i calls for it."""
    if is_mistake(lead, code, rival, rule[TIE]):
        rule[MISTAKES] += 1
    elif not lead < rule[MARGIN]:
        return
    rule[UPDATES] += 1
    step = rule[RATE] * weight
    if bank.shape[1] == 1:
        move(rows, i, np.uint64(0), step * (2 * np.int64(code) - 1), clock, bank, scaling, centred, rule)
    else:
        move(rows, i, np.uint64(code), step, clock, bank, scaling, centred, rule)
        move(rows, i, np.uint64(rival), -step, clock, bank, scaling, centred, rule)


@inlined
def move(
    rows: Any, i: Any, k: Any, factor: float, clock: float, bank: Floats, scaling: Floats, centred: Array, rule: Floats
) -> None:
    """Add `factor` times row i, as training sees it, to output k."""
    for plane in range(len(bank)):
        weights, constant = bank[plane, k], rule[INTERCEPT]
        if scaling.shape[1]:
            constant -= _add_scaled(rows, i, factor, weights, scaling, centred)
        else:
            add(rows, i, factor, weights)
        weights[np.uint64(len(weights) - 1)] += factor * constant
        factor *= clock


def _sparse_add_scaled(rows: Csr, i: Any, factor: float, weights: Floats, scaling: Floats, centred: Array) -> float:
    shift, gain, x = scaling[SHIFT], scaling[GAIN], scaling[SCRATCH]
    for place in stored(rows, i):
        x[rows.indices[place]] = rows.data[place]
    moved = 0.0
    for j in centred:
        change = gain[j] * (x[j] - shift[j])
        weights[j] += factor * change
        moved += change * shift[j]
        x[j] = 0
    for place in stored(rows, i):
        j = rows.indices[place]
        weights[j] += factor * (gain[j] * x[j])
        x[j] = 0
    return moved


@or_if_sparse(_sparse_add_scaled)
def _add_scaled(rows: Any, i: Any, factor: float, weights: Floats, scaling: Floats, centred: Array) -> float:
    """Add `factor * gain * (x - shift)`, and give `shift . gain * (x - shift)`.

    `centred` lists the columns that have a shift, which is all that a sparse row must touch beyond its own.
    """
    x, width, moved = rows[i], rows.shape[1], broadcast(0.0)
    for j in range(0, width, LANES):
        shift = load(scaling[SHIFT], j)
        values = load(x, j) if j + LANES <= width else load_first(x, j, width - j)
        change = load(scaling[GAIN], j) * (values - shift)
        store(weights, j, fma(broadcast(factor), change, load(weights, j)))
        moved = fma(change, shift, moved)
    return float(total(moved))


@inlined
def _drift(weights: Floats, reference: Floats) -> float:
    """|w / growth - reference|. Growth along the reference only lengthens leads, so it does not count.

    The weights are also added to `reference[1]`, whose direction is then their centre.
    """
    row = np.uint64(0)
    length, along = dot(reference, row, reference[0])[0], dot(weights, row, reference[0])[0]
    shrink = broadcast(length / max(along, length))
    square = broadcast(0.0)
    for j in range(0, weights.shape[1], LANES):
        gap = load(weights[0], j) * shrink - load(reference[0], j)
        square = fma(gap, gap, square)
        store(reference[1], j, load(reference[1], j) + load(weights[0], j))
    return math.sqrt(total(square))


@compiled
def weigh_errors(rows: Any, codes: Array, row_weights: Floats, weights: Floats, tie: float, enough: float) -> float:
    """The summed weight of the misclassified rows, counted only until it passes `enough`."""
    errors, ahead = 0.0, fetch_distance(rows)
    for i in range(len(codes)):
        fetch(rows, np.uint64(min(i + ahead, len(codes) - 1)))
        lead, rival = judge(rows, np.uint64(i), codes[i], weights)
        if is_mistake(lead, codes[i], rival, tie):
            errors += row_weights[i] if len(row_weights) else 1.0
            if errors > enough:
                break
    return errors
