"""Scores for prediction."""

from typing import Any

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.kernels.operations import dot_keeps_up, fetch, fetch_distance, score
from rosenblatt.kernels.simd.compile import compiled

_ROWS_IN_CACHE = 2048


@compiled
def score_rows(rows: Any, weights: Floats, biases: Floats, scores: Floats) -> None:
    """Fill `scores`, of shape (rows, outputs)."""
    n_rows, n_outputs = scores.shape
    ahead = fetch_distance(rows)
    for i in range(n_rows):
        if not dot_keeps_up(rows):
            fetch(rows, np.uint64(min(i + ahead, n_rows - 1)))
        for k in range(n_outputs):
            scores[i, k] = score(rows, np.uint64(i), weights[k], biases[k])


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
