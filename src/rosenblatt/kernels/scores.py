"""Scores for prediction."""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.operations import fetch, row_in_order, weighted_sum
from rosenblatt.kernels.simd.compile import compiled

BLOCK = 4
"""The rows that `score_pair` takes."""

_ROWS_IN_CACHE = 2048


@compiled
def score_rows(rows: Any, weights: Floats, biases: Floats, scores: Floats) -> None:
    """Fill `scores`, of shape (rows, outputs)."""
    n_rows, n_outputs = scores.shape
    for place in range(n_rows):
        i = row_in_order(rows, place, n_rows)
        for k in range(n_outputs):
            scores[i, k] = weighted_sum(rows, i, weights[k], biases[k])


@compiled
def score_blocks(rows: Array, weights: Floats, biases: Floats, scores: Floats) -> None:
    """The same for dense rows and several outputs, where reading the weights would be most of the work."""
    last_row, last = len(rows) - 1, len(weights) - 1
    for i in range(0, len(rows), BLOCK):
        block = i, min(i + 1, last_row), min(i + 2, last_row), min(i + 3, last_row)
        for k in range(0, len(weights), 2):
            if k < 2 * BLOCK:
                fetch(rows, np.uint64(min(i + BLOCK + k // 2, last_row)))
            score_pair(rows, block, weights, biases, k, min(k + 1, last), scores[i : i + BLOCK])


@compiled(reassociate=True)
def score_pair(rows: Array, block: Any, weights: Floats, biases: Floats, one: Any, other: Any, scores: Floats) -> None:
    """Two outputs' scores for a block of rows. Each value that is read serves several sums."""
    a, b, c, d, u, v = rows[block[0]], rows[block[1]], rows[block[2]], rows[block[3]], weights[one], weights[other]
    au = bu = cu = du = av = bv = cv = dv = 0.0
    for j in range(np.uint64(rows.shape[1])):
        au, bu, cu, du = au + a[j] * u[j], bu + b[j] * u[j], cu + c[j] * u[j], du + d[j] * u[j]
        av, bv, cv, dv = av + a[j] * v[j], bv + b[j] * v[j], cv + c[j] * v[j], dv + d[j] * v[j]
    for place, (first, second) in enumerate(((au, av), (bu, bv), (cu, cv), (du, dv))):
        if place < len(scores):
            scores[place, one], scores[place, other] = first + biases[one], second + biases[other]


@compiled
def score_columns(columns: Array, first: int, weights: Floats, bias: float, scores: Floats) -> None:
    """One output's `scores`, from row `first` on of a table held by columns, as frames are."""
    fours = len(columns) & -4
    for start in range(0, len(scores), _ROWS_IN_CACHE):
        sums, top = scores[start : start + _ROWS_IN_CACHE], first + start
        sums[:] = 0
        for j in range(0, fours, 4):  # Memory is faster when several columns are read at once.
            a, b, c, d = columns[j, top:], columns[j + 1, top:], columns[j + 2, top:], columns[j + 3, top:]
            p, q, r, s = weights[j], weights[j + 1], weights[j + 2], weights[j + 3]
            for i in range(len(sums)):
                sums[i] = sums[i] + p * a[i] + q * b[i] + r * c[i] + s * d[i]
        for j in range(fours, len(columns)):
            a, p = columns[j, top:], weights[j]
            for i in range(len(sums)):
                sums[i] += p * a[i]
        for i in range(len(sums)):
            sums[i] += bias
