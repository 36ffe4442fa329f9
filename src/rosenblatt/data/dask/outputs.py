"""A model's lazy output on Dask's arrays and frames."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed

from rosenblatt.core.arrays import Array, column_names
from rosenblatt.data.dask.blocks import aligned_blocks, array_of, blocks_of
from rosenblatt.data.dask.cluster import compute
from rosenblatt.data.labels import as_column
from rosenblatt.data.scoring import Finish
from rosenblatt.kernels.rows import as_rows


def lazy_output(X: Any, scorer: Callable[..., Array], finish: Finish, n_outputs: int) -> Any:
    """A Dask array with a chunk for each part of `X`."""
    example = finish(np.zeros((1, n_outputs)))[:0]
    function = delayed(partial(_output, scorer, finish, example, column_names(X)))
    blocks = blocks_of(X)
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(blocks)
    return array_of(map(function, blocks), lengths, example, *example.shape[1:])


def joined_in_step(predicted: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> tuple[Any, Any, Any]:
    """A lazy output and its rows' targets and weights, from one run of the steps that they share."""
    blocks = compute(map(delayed, aligned_blocks(predicted, y=y, sample_weight=sample_weight)), n_jobs)
    outputs, targets, weights = zip(*blocks, strict=True)
    return _joined(outputs), _joined(targets), _joined(weights)


def _joined(blocks: Sequence[Any]) -> Array | None:
    return None if blocks[0] is None else np.concatenate([as_column(block) for block in blocks])


def _output(scorer: Callable[..., Array], finish: Finish, empty: Array, names: Any, block: Any) -> Array:
    return scorer(as_rows(block, any_order=True), finish, 1, names) if block.shape[0] else empty
