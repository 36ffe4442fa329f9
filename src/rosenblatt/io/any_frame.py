"""The door for frames: whatever holds the rows, they leave here as `Batches`."""

from typing import Any

from rosenblatt.core.arrays import is_dask
from rosenblatt.io.batches import Batches, LocalBatches


def batches_of(table: Any) -> Batches:
    """A pandas, Polars, Arrow or Dask frame as batches. Nothing is read or copied."""
    if isinstance(table, Batches):
        return table
    if is_dask(table):
        from rosenblatt.io.dask_batches import DaskBatches

        return DaskBatches(table)
    return LocalBatches(table)
