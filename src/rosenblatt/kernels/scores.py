"""Scores for prediction."""

from typing import Any

from rosenblatt.arrays import Array, Floats
from rosenblatt.kernels.operations import row_in_order, weighted_sum
from rosenblatt.kernels.simd.compile import compiled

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
def score_columns(columns: Array, first: int, weights: Floats, biases: Floats, scores: Floats) -> None:
    """Fill `scores`, of shape (outputs, rows), from row `first` on of a table held by columns, as frames are."""
    for start in range(0, scores.shape[1], _ROWS_IN_CACHE):
        for k in range(len(scores)):
            sums = scores[k, start : start + _ROWS_IN_CACHE]
            sums[:] = 0
            for j in range(len(columns)):
                column, weight = columns[j, first + start :], weights[k, j]
                for i in range(len(sums)):
                    sums[i] += weight * column[i]
            for i in range(len(sums)):
                sums[i] += biases[k]
