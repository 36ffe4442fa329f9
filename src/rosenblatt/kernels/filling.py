"""Forward selection of the columns that predict another, from their products. `preprocessing/filling.py` says why.

Each chosen column is swept out of the others, as a step of Cholesky's method does. No row is read again.
"""

from typing import NamedTuple

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.kernels.simd.compile import compiled, inlined

FEWEST_ROWS = 20
MOST_SOURCES = 8
LEAST_GAIN = 0.1
"""A source must explain so much of the variance that is left,"""
LEAST_F = 25
"""and have an F statistic this large, which chance does not give even the best of many."""
NOTHING = 1e-10
"""A smaller share of a column's variance is rounding error."""


class Regressors(NamedTuple):
    """Standardised columns, of which the last is all ones, for the bias."""

    rows: Floats
    """With 0 in each gap."""
    known: Array
    """For each column, which rows have a number."""
    products: Floats
    links: Array
    """The pairs of columns in which either may be the other's source, however little it explains alone."""


@inlined
def _best_source(target: int, n_rows: int, links: Array, squares: Floats, products: Floats) -> int:
    """The column that explains most of what is left of the target, or -1 if none explains enough."""
    best = -1
    most = 0.0
    left = squares[target]
    if n_rows < FEWEST_ROWS or left <= NOTHING * n_rows:
        return best
    enough = left * max(LEAST_GAIN, LEAST_F / (LEAST_F + n_rows - MOST_SOURCES))
    for j in range(len(squares) - 1):
        gain = products[j] * products[j] / squares[j]
        is_wanted = (links[j] or gain > enough) and j != target and squares[j] > NOTHING * n_rows
        if is_wanted and gain > most * (1 + NOTHING):  # Of columns that tie but for rounding, the first is taken.
            best = j
            most = gain
    return best


@inlined
def _sweep(source: int, step: int, gaps: Integers, regressors: Regressors, factor: Floats) -> None:
    """Row `step` of the Cholesky factor of the products over the rows that are not `gaps`."""
    rows = regressors.rows
    new = factor[step]
    for j in range(len(new)):
        new[j] = regressors.products[source, j]
    for row in gaps:
        cell = rows[row, source]
        for j in range(len(new)):
            new[j] -= cell * rows[row, j]
    for earlier in range(step):
        share = factor[earlier, source]
        for j in range(len(new)):
            new[j] -= share * factor[earlier, j]
    scale = new[source] ** -0.5
    for j in range(len(new)):
        new[j] *= scale


@inlined
def _solve(target: int, n_chosen: int, factor: Floats, sources: Integers, weights: Floats) -> None:
    """The least-squares weights, by back substitution."""
    for step in range(n_chosen - 1, -1, -1):
        weight = factor[step, target]
        for later in range(step + 1, n_chosen):
            weight -= factor[step, sources[later]] * weights[later]
        weights[step] = weight / factor[step, sources[step]]


@compiled
def select_sources(
    regressors: Regressors, targets: Integers, gaps: Integers, room: Floats, sources: Integers, weights: Floats
) -> None:
    """For each target, the bias and its `sources`, which start as -1, and their `weights`, from the rows it knows.

    `gaps` is room for a number a row, and `room` for `MOST_SOURCES + 3` a column.
    """
    rows = regressors.rows
    squares = room[-1]
    products = room[-2]
    for k in range(len(targets)):
        target = targets[k]
        for j in range(len(squares)):
            squares[j] = regressors.products[j, j]
            products[j] = regressors.products[target, j]
        n_gaps = 0
        for row in range(len(rows)):
            if not regressors.known[target, row]:
                gaps[n_gaps] = row
                n_gaps += 1
                for j in range(len(squares)):
                    squares[j] -= rows[row, j] * rows[row, j]
        source = len(squares) - 1
        step = 0
        while source >= 0 and step <= MOST_SOURCES:
            sources[k, step] = source
            _sweep(source, step, gaps[:n_gaps], regressors, room)
            explained = room[step, target]
            for j in range(len(squares)):
                squares[j] -= room[step, j] * room[step, j]
                products[j] -= room[step, j] * explained
            source = _best_source(target, len(rows) - n_gaps, regressors.links[target], squares, products)
            step += 1
        _solve(target, step, room, sources[k], weights[k])
