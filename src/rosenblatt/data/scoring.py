"""A linear model's output on rows in memory."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, all_finite, read_only
from rosenblatt.core.threads import on_threads
from rosenblatt.data.parts import block_spans, refuse_rows
from rosenblatt.kernels.rows import Rows, as_rows, row_range
from rosenblatt.kernels.scores import score_blocks, score_columns, score_rows

Finish = Callable[[Floats], Array]
"""Turns scores of shape (rows, outputs) into an entry a row. It must pickle, to run on a cluster."""


def linear_output(
    table: Rows, weights: Floats, biases: Floats, finish: Finish, n_jobs: int | None = 1, names: Any = None
) -> Array:
    """`finish(table @ weights.T + biases)`, a block at a time. The table may be in either memory order."""
    weights = read_only(weights)
    biases = read_only(biases)

    def block(span: tuple[int, int]) -> Array:
        start, stop = span
        dense = isinstance(table, np.ndarray)
        scores = np.empty((stop - start, len(weights)))
        if not isinstance(table, np.ndarray) or table.flags.c_contiguous:
            kernel: Any = score_blocks if dense and len(weights) > 1 else score_rows
            kernel(row_range(table, start, stop), weights, biases, scores)
        elif len(weights) == 1:
            score_columns(table.T, start, weights[0], float(biases[0]), scores[:, 0])
        else:
            with np.errstate(all="ignore"):
                np.add(np.matmul(table[start:stop], weights.T, out=scores), biases, out=scores)
        # NaN or infinity in a row always reaches its score, so the rows need no check of their own.
        if not all_finite(scores):
            refuse_rows(as_rows(table), names)
        return finish(scores)

    blocks = on_threads(block, block_spans(table), n_jobs)
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
