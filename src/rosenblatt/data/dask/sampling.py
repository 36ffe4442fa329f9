"""Some rows of Dask collections, in memory."""

from typing import Any

import numpy as np
from dask.delayed import delayed

from rosenblatt.core.arrays import Integers, is_sparse
from rosenblatt.data.dask.blocks import blocks_of
from rosenblatt.data.dask.cluster import compute
from rosenblatt.data.sampling import sampled_by_part


def sample_of(*collections: Any, count: int, n_jobs: int | None = None) -> list[Any]:
    """The same rows of each collection, which must be cut alike. Put the lightest last: it is read twice."""
    lengths = compute((block.shape[0] for block in blocks_of(collections[-1])), n_jobs)
    rows_by_part = sampled_by_part(lengths, count)
    samples = []
    for collection in collections:
        pieces = [delayed(_taken)(block, rows) for block, rows in zip(blocks_of(collection), rows_by_part, strict=True)]
        samples.append(delayed(_joined)(pieces))
    return compute(samples, n_jobs)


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
