"""Dask's arrays and frames as delayed blocks of rows, with X, y and the weights kept in step."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.delayed import delayed
from dask.utils import key_split

from rosenblatt.core.arrays import is_dask
from rosenblatt.core.errors import DataError
from rosenblatt.data.dask.cluster import compute
from rosenblatt.data.labels import as_column

_UNORDERED = "diskshuffle", "p2p"
"""Dask's names for the steps that leave rows in the order in which they happen to arrive."""


def width_of(X: Any) -> int:
    """The number of columns. Raises unless `X` has rows and columns."""
    if X.ndim != 2:
        raise DataError(f"X must have rows and columns, but it has {X.ndim} dimension(s).")
    return len(X.columns) if hasattr(X, "columns") else int(X.shape[1])


def blocks_of(collection: Any) -> list[Any]:
    """A delayed block of whole rows for each part.

    They are not optimised. Dask would give X and y a copy each of every step that they share, and two runs of a
    step that moves rows need not agree. For the same reason, a shuffle is asked to keep one order.
    """
    if isinstance(collection, da.Array):
        whole = collection.rechunk({1: -1}) if collection.ndim == 2 and collection.numblocks[1] > 1 else collection
        return list(whole.to_delayed(optimize_graph=False).ravel())
    with dask.config.set({"dataframe.shuffle.method": "tasks"}):
        return list(collection.to_delayed(optimize_graph=False))


def array_of(blocks: Iterable[Any], lengths: Iterable[float], meta: Any, *width: int) -> Any:
    """A Dask array from delayed blocks. A length that is not known is NaN."""
    chunks = [da.from_delayed(block, (n, *width), meta=meta) for block, n in zip(blocks, lengths, strict=True)]
    return da.concatenate(chunks, allow_unknown_chunksizes=True)


def series_of(blocks: Iterable[Any], meta: Any) -> Any:
    """A Dask series from delayed blocks."""
    import dask.dataframe as dd

    return dd.from_delayed(list(blocks), meta=meta, verify_meta=False)


def aligned_blocks(X: Any, **columns: Any) -> list[tuple[Any, ...]]:
    """For each part of `X`, its rows and their values in each of the `columns`. A column of None stays None."""
    rows = blocks_of(X)
    cut = [
        [None] * len(rows) if values is None else _cut_like(X, rows, values, name) for name, values in columns.items()
    ]
    return list(zip(rows, *cut, strict=True))


def _cut_like(X: Any, rows: list[Any], column: Any, name: str) -> list[Any]:
    """A column, or one number for every row, as a delayed block for each of the blocks of `X`."""
    if is_dask(column):
        blocks = blocks_of(column)
        both_frames = not (isinstance(X, da.Array) or isinstance(column, da.Array))
        _check_in_step(rows, blocks, name)
        if both_frames and len(blocks) == len(rows):
            return blocks
    lengths = _computed_lengths(X)
    if isinstance(column, int | float):
        column = da.full(sum(lengths), column, chunks=(lengths,))
    elif not is_dask(column):
        _check_in_step(rows, None, name)
        column = da.from_array(as_column(column, name), chunks=-1, name=False)
    column_lengths = _computed_lengths(column)
    if sum(column_lengths) != sum(lengths):
        counts = f"X has {sum(lengths)} rows and {name} has {sum(column_lengths)}"
        raise DataError(f"{counts}: inconsistent numbers of samples.")
    if column_lengths == lengths:
        return blocks_of(column)
    if not _known_lengths(column):
        arrays = [delayed(as_column)(block, name) for block in blocks_of(column)]
        column = array_of(arrays, column_lengths, np.empty(0))
    spans = pairwise(accumulate(lengths, initial=0))
    return [delayed(np.concatenate)(blocks_of(column[start:end])) for start, end in spans]


def _check_in_step(rows: list[Any], blocks: list[Any] | None, name: str) -> None:
    """Raise if a shuffle may have left the rows and a column in different orders."""
    if blocks is None:  # The column is in memory, and nothing tells in which order a shuffle left the rows.
        out_of_step = bool(_steps(rows, "shuffle", "p2p"))
    else:
        out_of_step = _steps(rows, *_UNORDERED) != _steps(blocks, *_UNORDERED)
    if out_of_step:
        raise _out_of_step(name)


def check_indexes(X: Any, **columns: Any) -> None:
    """Raise if a column's index has the rows in another order. Frames that were persisted apart show no other sign."""
    for name, column in columns.items():
        frames = all(is_dask(each) and not isinstance(each, da.Array) for each in (X, column))
        if frames and X.npartitions == column.npartitions and _persisted(X) != _persisted(column):
            pairs = zip(blocks_of(X), blocks_of(column), strict=True)
            if any(compute((delayed(_is_reordered)(*pair) for pair in pairs), None)):
                raise _out_of_step(name)


def _persisted(frame: Any) -> set[str]:
    return {step._name for step in frame.expr.walk() if type(step).__name__ == "FromGraph"}


def _is_reordered(rows: Any, column: Any) -> bool:
    return not rows.index.equals(column.index) and bool(rows.index.sort_values().equals(column.index.sort_values()))


def _out_of_step(name: str) -> DataError:
    return DataError(
        f"X and {name} do not come from the same run of a sort, merge or shuffle, so their rows may be in "
        "different orders. Pass both as columns of one Dask frame, or persist that frame before you split it."
    )


def _steps(blocks: Iterable[Any], *kinds: str) -> set[Any]:
    """The steps of these kinds that lie behind the blocks."""
    graph: Any = next((block.__dask_graph__() for block in blocks), {})
    names = {key[0] if isinstance(key, tuple) else key for key in graph}
    return {name for name in names if any(kind in key_split(name) for kind in kinds)}


def _known_lengths(collection: Any) -> tuple[int, ...] | None:
    """Each part's number of rows, if that is known without computing."""
    known = isinstance(collection, da.Array) and not np.isnan(collection.shape[0])
    return collection.chunks[0] if known else None


def _computed_lengths(collection: Any) -> tuple[int, ...]:
    known = _known_lengths(collection)
    return known or tuple(compute((block.shape[0] for block in blocks_of(collection)), None))
