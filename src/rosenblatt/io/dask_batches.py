"""`Batches` that Dask holds or makes: a batch for each partition of a Dask frame."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import delayed

from rosenblatt.core.arrays import Array
from rosenblatt.data.dask.blocks import aligned_blocks, array_of, blocks_of
from rosenblatt.data.dask.cluster import compute
from rosenblatt.data.dask.sampling import sample_of
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.io.batches import Batches, LocalBatches, Result
from rosenblatt.io.frame import Frame

_BATCHES_PREVIEWED = 4
"""A preview starts with this many batches, and takes as many times more until it has enough rows."""
_ROWS_PREVIEWED = 25_000
"""The most rows that a preview takes from one batch, and the fewest that it wants in all."""
_MERGED_AT_ONCE = 4
"""Results are merged in a tree with this many branches, so that no worker holds them all."""


class DaskBatches(Batches):
    """A Dask frame. Only `map`, `reduce`, `sample` and `preview` compute anything."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.schema = Frame(frame._meta)
        self.local = None

    @classmethod
    def made_by(cls, makers: Sequence[Callable[[], pd.DataFrame]], empty: pd.DataFrame) -> "DaskBatches":
        """Batches that these functions make whenever they are needed, each with the columns of `empty`."""
        return cls(dd.from_delayed([delayed(make)() for make in makers], meta=empty, verify_meta=False))

    def in_memory(self) -> Batches:
        return LocalBatches(self._frame.compute())

    @property
    def table(self) -> Any:
        return self._frame

    def map(self, function: Callable[[Frame], Result], n_jobs: int | None) -> list[Result]:
        return compute(self._tasks(function), n_jobs)

    def reduce(
        self,
        function: Callable[[Frame, Any, int | None], Result],
        merge: Callable[[Result, Result], Result],
        weights: Any,
        n_jobs: int | None,
    ) -> tuple[Result, list[int]]:
        measure = delayed(functools.partial(_with_length, function))
        level = [measure(*blocks) for blocks in aligned_blocks(self._frame, sample_weight=weights)]
        merge_some = delayed(functools.partial(_merged, merge))
        while len(level) > 1:
            starts = range(0, len(level), _MERGED_AT_ONCE)
            level = [merge_some(*level[start : start + _MERGED_AT_ONCE]) for start in starts]
        result, lengths = compute(level, n_jobs)[0]
        return result, lengths

    def to_array(
        self, function: Callable[[Frame, int | None], Any], n_jobs: int | None, lengths: Sequence[int] = ()
    ) -> Any:
        """A Dask array, with a dense or a sparse chunk for each batch."""
        example = function(Frame(pa.table({name: pa.nulls(0) for name in self.names})), 1)
        chunks = self._tasks(function, 1)
        return array_of(chunks, lengths or [np.nan] * len(chunks), example, example.shape[1])

    def to_column(self, function: Callable[[Frame], Array], name: str) -> Any:
        return self._frame.map_partitions(functools.partial(_as_series, function, name), meta=(name, float))

    def sample(self, count: int, n_jobs: int | None = None) -> Any:
        return sample_of(self._frame, count=count, n_jobs=n_jobs)[0]

    def preview(self, n_jobs: int | None) -> Frame:
        """Batches may be short, or emptied by a filter. A short table is read whole, as it would be in memory."""
        blocks = blocks_of(self._frame)
        n_batches = _BATCHES_PREVIEWED
        while True:
            heads = compute([delayed(_head)(blocks[place]) for place in sampled_rows(len(blocks), n_batches)], n_jobs)
            if n_batches >= len(blocks) or sum(map(len, heads)) >= _ROWS_PREVIEWED:
                return Frame(pd.concat(heads, ignore_index=True))
            n_batches *= _BATCHES_PREVIEWED

    def column(self, name: str) -> Any:
        return self._frame[self._frame.columns[self.schema.places[name]]]

    def select(self, names: Sequence[str]) -> "DaskBatches":
        return DaskBatches(self._frame.iloc[:, [self.schema.places[name] for name in names]])

    def narrowed(self, names: Sequence[str]) -> "DaskBatches":
        return self.select(names)  # Dask cannot see which columns a function of a batch reads, and would load them all.

    def rename(self, names: Sequence[str]) -> "DaskBatches":
        if list(names) == self.names:
            return self
        return DaskBatches(self._frame.rename(columns=dict(zip(self._frame.columns, names, strict=True))))

    def filter(self, is_kept: Callable[[Frame], Array]) -> "DaskBatches":
        return self._with_partitions(functools.partial(_kept_rows, is_kept), self._frame._meta)

    def transform(self, function: Callable[[Frame], pa.Table]) -> "DaskBatches":
        change = functools.partial(_as_pandas, function)
        return self._with_partitions(change, change(self._frame._meta))

    def _with_partitions(self, change: Callable[[pd.DataFrame], pd.DataFrame], meta: pd.DataFrame) -> "DaskBatches":
        return DaskBatches(self._frame.map_partitions(change, meta=meta, enforce_metadata=False))

    def _tasks(self, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        shared = delayed(function, traverse=False)  # It may hold a whole vocabulary, so the graph has it once.
        return [delayed(_on_batch)(shared, block, *arguments) for block in blocks_of(self._frame)]


def _on_batch(function: Callable[..., Result], partition: pd.DataFrame, *arguments: Any) -> Result:
    return function(Frame(partition), *arguments)


def _with_length(function: Callable[..., Result], partition: pd.DataFrame, weights: Any) -> tuple[Result, list[int]]:
    return function(Frame(partition), weights, 1), [len(partition)]


def _merged(merge: Callable[[Result, Result], Result], *results: tuple[Result, list[int]]) -> tuple[Result, list[int]]:
    merged = functools.reduce(merge, (result for result, _ in results))
    return merged, [length for _, lengths in results for length in lengths]


def _head(partition: pd.DataFrame) -> pd.DataFrame:
    return partition.iloc[:_ROWS_PREVIEWED].copy()


def _kept_rows(is_kept: Callable[[Frame], Array], partition: pd.DataFrame) -> pd.DataFrame:
    return partition[is_kept(Frame(partition))]


def _as_series(function: Callable[[Frame], Array], name: str, partition: pd.DataFrame) -> Any:
    return pd.Series(function(Frame(partition)), partition.index, name=name)


def _as_pandas(function: Callable[[Frame], pa.Table], partition: pd.DataFrame) -> Any:
    return function(Frame(partition)).to_pandas(use_threads=False).set_axis(partition.index)
