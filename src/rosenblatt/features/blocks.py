"""The features that encoders give, and how they are joined into one matrix."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats


class Values(NamedTuple):
    """One feature: a number a row."""

    values: Floats
    width: int = 1


class Indicators(NamedTuple):
    """`width` features. In each row the one at `places` is 1, or none is where that is -1."""

    places: Array
    width: int


class Entries(NamedTuple):
    """`width` features, as the three arrays of a CSR matrix."""

    data: Array
    indices: Array
    indptr: Array
    width: int


Block = Values | Indicators | Entries

_ROWS_AT_ONCE = 2048  # Writing column by column is quick while the rows stay in the cache.


def joined(blocks: Sequence[Block], n_rows: int, *, sparse: bool | None = None) -> Any:
    """The blocks side by side. Unless told, the matrix is dense where that takes little more memory than CSR."""
    blocks = [block for block in blocks if block.width]
    if sparse is None:
        wide = sum(block.width for block in blocks) > 32 + 3 * len(blocks)
        sparse = wide or any(isinstance(block, Entries) for block in blocks)
    if not sparse and not any(isinstance(block, Entries) for block in blocks):
        return _dense(blocks, n_rows)  # type: ignore[arg-type]
    from scipy.sparse import csr_array, hstack

    pieces = []
    for several_a_row, run in groupby(blocks, lambda block: isinstance(block, Entries)):
        for entries in run if several_a_row else [_entries(list(run), n_rows)]:  # type: ignore[arg-type]
            pieces.append(csr_array(entries[:3], shape=(n_rows, entries.width)))
    matrix = pieces[0] if len(pieces) == 1 else hstack(pieces, format="csr")
    return matrix if sparse else matrix.toarray()


def _dense(blocks: Sequence[Values | Indicators], n_rows: int) -> Floats:
    starts = np.cumsum([0, *(block.width for block in blocks)]).tolist()
    matrix = np.zeros((n_rows, starts[-1]))
    for first in range(0, n_rows, _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        some = matrix[rows]
        flat, row_starts = some.reshape(-1), np.arange(0, some.size, starts[-1])
        for block, start in zip(blocks, starts, strict=False):
            if isinstance(block, Values):
                some[:, start] = block.values[rows]
            else:
                places = block.places[rows]
                flat[row_starts + start + np.maximum(places, 0)] = places >= 0
    return matrix


def _entries(blocks: Sequence[Values | Indicators], n_rows: int) -> Entries:
    """Blocks that have at most one entry a row."""
    starts = np.cumsum([0, *(block.width for block in blocks)]).tolist()
    size = n_rows * len(blocks)
    index: Any = np.int32 if max(size, starts[-1]) < 2**31 else np.int64
    only_indicators = all(isinstance(block, Indicators) for block in blocks)
    data = np.ones((n_rows, len(blocks)), np.float32 if only_indicators else np.float64)
    indices, firsts = np.empty(data.shape, index), np.array(starts[:-1], index)
    places = np.zeros((len(blocks), _ROWS_AT_ONCE), index)
    # An indicator that every row has leaves its ones as they are.
    varying = [isinstance(block, Values) or block.places.min(initial=0) < 0 for block in blocks]
    for first in range(0, n_rows, _ROWS_AT_ONCE):
        rows, count = slice(first, first + _ROWS_AT_ONCE), min(_ROWS_AT_ONCE, n_rows - first)
        for j, block in enumerate(blocks):
            if isinstance(block, Indicators):
                places[j, :count] = block.places[rows]
            if varying[j]:
                data[rows, j] = block.values[rows] if isinstance(block, Values) else block.places[rows] >= 0
        np.add(places.T[:count], firsts, out=indices[rows])
    if not any(varying) or data.all():
        return Entries(
            data.reshape(-1), indices.reshape(-1), np.arange(0, size + 1, len(blocks), dtype=index), starts[-1]
        )
    stored = data != 0
    indptr = np.concatenate([[0], stored.sum(axis=1)]).cumsum(dtype=index)
    return Entries(data[stored], indices[stored], indptr, starts[-1])
