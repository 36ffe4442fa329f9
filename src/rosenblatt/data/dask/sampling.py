"""Some rows of Dask collections, in memory."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from dask.delayed import delayed

from rosenblatt.core.arrays import Array, Integers, is_sparse
from rosenblatt.data.dask.blocks import aligned_blocks, blocks_of, series_of
from rosenblatt.data.dask.cluster import compute
from rosenblatt.data.labels import as_column
from rosenblatt.data.sampling import sampled_by_part


def sample_of(*collections: Any, count: int, n_jobs: int | None = None) -> list[Any]:
    """The same rows of each collection, which must be cut alike. Put the lightest last: it is read twice."""
    lengths = lengths_of(collections[-1], n_jobs)
    rows_by_part = sampled_by_part(lengths, count)
    samples = []
    for collection in collections:
        pieces = [delayed(_taken)(block, rows) for block, rows in zip(blocks_of(collection), rows_by_part, strict=True)]
        samples.append(delayed(_joined)(pieces))
    return compute(samples, n_jobs)


def lengths_of(collection: Any, n_jobs: int | None = None) -> list[int]:
    """The number of rows in each part."""
    return compute((block.shape[0] for block in blocks_of(collection)), n_jobs)


def thinned(frame: Any, share: float) -> Any:
    """A Dask frame of the rows that `thinned_rows` takes. It can be computed in a pass that is made anyway."""
    return series_of(_thinned_blocks(blocks_of(frame), share), frame._meta)


def thinned_rows(X: Any, y: Any, share: float, thinned_X: Any = None) -> tuple[Any, Array]:
    """A random share of the rows, each drawn regardless of the others, and their targets."""
    blocks, targets = zip(*aligned_blocks(X, y=y), strict=True)
    rows = _thinned_blocks(blocks, share) if thinned_X is None else blocks_of(thinned_X)
    pieces = compute([delayed(_joined)(rows), delayed(_joined)(_thinned_blocks(targets, share))], None)
    return pieces[0], as_column(pieces[1])


def _thinned_blocks(blocks: Iterable[Any], share: float) -> list[Any]:
    return [delayed(_thinned)(block, share, seed) for seed, block in enumerate(blocks)]


def _thinned(block: Any, share: float, seed: int) -> Any:
    return _taken(block, np.flatnonzero(np.random.default_rng([seed, 2]).random(block.shape[0]) < share))


def _taken(block: Any, rows: Integers) -> Any:
    if hasattr(block, "iloc"):
        return block.iloc[rows]
    return block.tocsr()[rows] if is_sparse(block) else block[rows]


def _joined(pieces: list[Any]) -> Any:
    if hasattr(pieces[0], "iloc"):
        import pandas as pd

        return pd.concat(pieces, ignore_index=True)
    if is_sparse(pieces[0]):
        from scipy.sparse import vstack

        return vstack(pieces, format="csr")
    return np.concatenate(pieces)
