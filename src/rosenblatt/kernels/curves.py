"""Loops for curves and pairs, which are tables of values at knots with straight lines in between.

A row lies in one stretch of each axis, so it touches two values of a curve and four of a pair, however many knots
there are. Scores have the shape (outputs, rows), and parameters (outputs, features + table values + 1).
"""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.kernels.losses import Loss
from rosenblatt.kernels.operations import entry, places
from rosenblatt.kernels.simd.compile import compiled, inlined

NO_AXIS = -1
"""The first axis of a curve, which has only a second."""


class Located(NamedTuple):
    """For each axis and row: the knot at which the row's stretch starts, and how far along it the row is."""

    stretches: Array
    fractions: Floats


class Wiring(NamedTuple):
    """For each table: its two axes, where its values start among the parameters, and how many knots each axis has."""

    first: Integers
    second: Integers
    start: Integers
    height: Integers
    width: Integers


class Shapes(NamedTuple):
    """Shape `k` is `functions[first[k]]` along one axis of its `table`, times `functions[second[k]]` on the other.

    The shapes of a table lie together, and so do those among them that have the same first function.
    """

    functions: Floats
    table: Integers
    first: Integers
    second: Integers


@compiled
def read_positions(rows: Any, lines: Integers, factors: Floats, positions: Floats) -> None:
    """Add each feature, times its factor, to its line of `positions`. A feature with none has the line -1."""
    for i in range(np.uint64(positions.shape[1])):
        for place in places(rows, i):
            j, x = entry(rows, i, place)
            if lines[j] >= 0:
                positions[np.uint64(lines[j]), i] += factors[j] * x


@compiled
def locate(positions: Floats, lines: Integers, knots: Floats, ends: Integers, located: Located) -> None:
    """Axis `a` reads `positions[lines[a]]`, and has `knots[ends[a] : ends[a + 1]]`. Beyond them a row is at the end."""
    for axis in range(len(lines)):
        own = knots[ends[axis] : ends[axis + 1]]
        values = positions[lines[axis]]
        stretches = located.stretches[axis]
        fractions = located.fractions[axis]
        for i in range(len(values)):
            stretches[i] = 0
        # Counting has no branch and runs on vectors, so it is quicker than a binary search.
        for knot in own[1:-1]:
            for i in range(len(values)):
                stretches[i] += values[i] >= knot
        for i in range(len(values)):
            low = own[stretches[i]]
            high = own[stretches[i] + np.uint8(1)]
            fractions[i] = min(max((values[i] - low) / (high - low), 0.0), 1.0)


@inlined
def _between(values: Floats, at: Any, fraction: float) -> float:
    return float(values[at] + fraction * (values[at + np.uint64(1)] - values[at]))


@inlined
def _share_out(amount: float, at: Any, fraction: float, values: Floats) -> None:
    values[at] += amount - amount * fraction
    values[at + np.uint64(1)] += amount * fraction


@compiled(reassociate=True)
def score_features(rows: Any, parameters: Floats, scores: Floats) -> None:
    """Fill `scores` with the features' weighted sum and the bias."""
    for k in range(len(scores)):
        weights = parameters[k]
        for i in range(np.uint64(scores.shape[1])):
            score = weights[-1]
            for place in places(rows, i):
                j, x = entry(rows, i, place)
                score += weights[j] * x
            scores[k, i] = score


@compiled
def add_table_scores(located: Located, wiring: Wiring, parameters: Floats, scores: Floats) -> None:
    """Add each table's value at each row."""
    for k in range(len(scores)):
        out = scores[k]
        for table in range(len(wiring.start)):
            values = parameters[k, wiring.start[table] :]
            columns = located.stretches[wiring.second[table]]
            across = located.fractions[wiring.second[table]]
            if wiring.first[table] == NO_AXIS:
                for i in range(len(out)):
                    out[i] += _between(values, np.uint64(columns[i]), across[i])
                continue
            lines = located.stretches[wiring.first[table]]
            down = located.fractions[wiring.first[table]]
            width = np.uint64(wiring.width[table])
            for i in range(len(out)):
                corner = lines[i] * width + columns[i]
                upper = _between(values, corner, across[i])
                lower = _between(values, corner + width, across[i])
                out[i] += upper + down[i] * (lower - upper)


@compiled(reassociate=True)
def sum_features(rows: Any, amounts: Floats, sums: Floats) -> None:
    """Add each row's features and its 1, times the row's amount, to `sums`, which are laid out as parameters."""
    for k in range(len(amounts)):
        out = sums[k]
        total = 0.0
        for i in range(np.uint64(amounts.shape[1])):
            amount = amounts[k, i]
            total += amount
            for place in places(rows, i):
                j, x = entry(rows, i, place)
                out[j] += amount * x
        out[-1] += total


@compiled(reassociate=True)
def sum_at_knots(located: Located, wiring: Wiring, amounts: Floats, sums: Floats) -> None:
    """Share each row's amount among the knots around it in each table. This is the gradient of `add_table_scores`."""
    for k in range(len(amounts)):
        own = amounts[k]
        for table in range(len(wiring.start)):
            values = sums[k, wiring.start[table] :]
            columns = located.stretches[wiring.second[table]]
            across = located.fractions[wiring.second[table]]
            if wiring.first[table] == NO_AXIS:
                for i in range(len(own)):
                    _share_out(own[i], np.uint64(columns[i]), across[i], values)
                continue
            lines = located.stretches[wiring.first[table]]
            down = located.fractions[wiring.first[table]]
            width = np.uint64(wiring.width[table])
            for i in range(len(own)):
                corner = lines[i] * width + columns[i]
                lower = own[i] * down[i]
                _share_out(own[i] - lower, corner, across[i], values)
                _share_out(lower, corner + width, across[i], values)


@compiled
def evaluate_loss(loss: Loss, scores: Floats, targets: Floats, row_weights: Floats, curvatures: Floats) -> float:
    """The rows' summed loss. It turns `scores` into gradients and fills `curvatures`, neither of them weighted."""
    return loss.evaluate(scores, targets, row_weights, curvatures, len(targets))


@inlined
def _ends_run(shapes: Shapes, k: int) -> bool:
    """Whether the next shape has another table or another first function."""
    if k + 1 == len(shapes.table):
        return True
    return bool(shapes.table[k + 1] != shapes.table[k] or shapes.first[k + 1] != shapes.first[k])


@compiled(reassociate=True)
def add_shapes(shapes: Shapes, wiring: Wiring, weights: Floats, line: Floats, parameters: Floats) -> None:
    """Add each shape, times its weight, to its table. `line` is room for one line of a table, and starts as zeros."""
    for output in range(len(weights)):
        for k in range(len(shapes.table)):
            table = shapes.table[k]
            width = wiring.width[table]
            weight = weights[output, k]
            second = shapes.functions[shapes.second[k]]
            for j in range(width):
                line[j] += weight * second[j]
            if _ends_run(shapes, k):
                for i in range(wiring.height[table]):
                    values = parameters[output, wiring.start[table] + i * width :]
                    factor = shapes.functions[shapes.first[k], i]
                    for j in range(width):
                        values[j] += factor * line[j]
                for j in range(width):
                    line[j] = 0


@compiled(reassociate=True)
def project_on_shapes(shapes: Shapes, wiring: Wiring, sums: Floats, line: Floats, products: Floats) -> None:
    """Fill `products` with each shape's dot product with its table in `sums`. This is the gradient of `add_shapes`."""
    for output in range(len(sums)):
        for k in range(len(shapes.table)):
            table = shapes.table[k]
            width = wiring.width[table]
            if k == 0 or _ends_run(shapes, k - 1):
                for j in range(width):
                    line[j] = 0
                for i in range(wiring.height[table]):
                    values = sums[output, wiring.start[table] + i * width :]
                    factor = shapes.functions[shapes.first[k], i]
                    for j in range(width):
                        line[j] += factor * values[j]
            second = shapes.functions[shapes.second[k]]
            product = 0.0
            for j in range(width):
                product += second[j] * line[j]
            products[output, k] = product


@compiled(reassociate=True)
def fill_shapes(located: Located, shapes: Shapes, wiring: Wiring, factors: Floats, out: Floats) -> None:
    """Fill `out[k]` with shape `k`'s value at each row, times the row's factor."""
    for k in range(len(shapes.table)):
        table = shapes.table[k]
        values = out[k]
        second = shapes.functions[shapes.second[k]]
        columns = located.stretches[wiring.second[table]]
        across = located.fractions[wiring.second[table]]
        for i in range(len(values)):
            values[i] = factors[i] * _between(second, np.uint64(columns[i]), across[i])
        if wiring.first[table] != NO_AXIS:
            first = shapes.functions[shapes.first[k]]
            lines = located.stretches[wiring.first[table]]
            down = located.fractions[wiring.first[table]]
            for i in range(len(values)):
                values[i] *= _between(first, np.uint64(lines[i]), down[i])
