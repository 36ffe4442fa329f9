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
    last_row = len(rows) - 1
    last = len(weights) - 1
    for i in range(0, len(rows), BLOCK):
        block = i, min(i + 1, last_row), min(i + 2, last_row), min(i + 3, last_row)
        for k in range(0, len(weights), 2):
            if k < 2 * BLOCK:
                fetch(rows, np.uint64(min(i + BLOCK + k // 2, last_row)))
            score_pair(rows, block, weights, biases, k, min(k + 1, last), scores[i : i + BLOCK])


@compiled(reassociate=True)
def score_pair(rows: Array, block: Any, weights: Floats, biases: Floats, one: Any, other: Any, scores: Floats) -> None:
    """Two outputs' scores for a block of rows. Each value that is read serves several sums."""
    a = rows[block[0]]
    b = rows[block[1]]
    c = rows[block[2]]
    d = rows[block[3]]
    u = weights[one]
    v = weights[other]
    au = bu = cu = du = av = bv = cv = dv = 0.0
    for j in range(np.uint64(rows.shape[1])):
        au = au + a[j] * u[j]
        bu = bu + b[j] * u[j]
        cu = cu + c[j] * u[j]
        du = du + d[j] * u[j]
        av = av + a[j] * v[j]
        bv = bv + b[j] * v[j]
        cv = cv + c[j] * v[j]
        dv = dv + d[j] * v[j]
    for place, (first, second) in enumerate(((au, av), (bu, bv), (cu, cv), (du, dv))):
        if place < len(scores):
            scores[place, one] = first + biases[one]
            scores[place, other] = second + biases[other]


@compiled
def score_columns(columns: Array, first: int, weights: Floats, bias: float, scores: Floats) -> None:
    """One output's `scores`, from row `first` on of a table held by columns, as frames are."""
    fours = len(columns) // 4 * 4
    for start in range(0, len(scores), _ROWS_IN_CACHE):
        sums = scores[start : start + _ROWS_IN_CACHE]
        top = first + start
        sums[:] = 0
        for j in range(0, fours, 4):  # Memory is faster when several columns are read at once.
            a = columns[j, top:]
            b = columns[j + 1, top:]
            c = columns[j + 2, top:]
            d = columns[j + 3, top:]
            p = weights[j]
            q = weights[j + 1]
            r = weights[j + 2]
            s = weights[j + 3]
            for i in range(len(sums)):
                sums[i] = sums[i] + p * a[i] + q * b[i] + r * c[i] + s * d[i]
        for j in range(fours, len(columns)):
            a = columns[j, top:]
            p = weights[j]
            for i in range(len(sums)):
                sums[i] += p * a[i]
        for i in range(len(sums)):
            sums[i] += bias
