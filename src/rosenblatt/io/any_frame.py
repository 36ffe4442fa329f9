"""The door for frames: whatever holds the rows, they leave here as `Batches`."""

from typing import Any

from rosenblatt.core.arrays import is_dask
from rosenblatt.data.lazy import count_rows
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.io.batches import Batches, LocalBatches
from rosenblatt.io.frame import take_rows


def batches_of(table: Any) -> Batches:
    """A pandas, Polars, Arrow or Dask frame as batches. Nothing is read or copied."""
    if isinstance(table, Batches):
        return table
    if is_dask(table):
        from rosenblatt.io.dask_batches import DaskBatches

        return DaskBatches(table)
    return LocalBatches(table)


def some_rows(X: Any, count: int, n_jobs: int | None) -> Any:
    """At most `count` rows from all over any frame or matrix, in memory."""
    if not is_dask(X):
        return take_rows(X, sampled_rows(count_rows(X), count))
    from rosenblatt.data.dask.sampling import sample_of

    return sample_of(X, count=count, n_jobs=n_jobs)[0]
