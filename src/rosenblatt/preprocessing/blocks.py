"""The features that encoders give, and how they are joined into one matrix."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.blocks import fill_dense, fill_sparse

_ROWS_AT_ONCE = 2000  # Few enough to stay in the cache. At a power of two, the columns would crowd each other out.


class Values(NamedTuple):
    """One feature: a number a row."""

    cells: Array
    width: int = 1


class Indicators(NamedTuple):
    """`width` features. Each row's cell is the place of the one that is 1, or -1 for none."""

    cells: Array
    width: int


class Entries(NamedTuple):
    """`width` features, as the three arrays of a CSR matrix."""

    data: Array
    indices: Array
    indptr: Array
    width: int


Block = Values | Indicators | Entries

Row = dict[int, float]
"""One row's features by their places. The others are 0."""


def write_row(blocks: Sequence[Block], row: Row, start: int) -> None:
    """Put blocks of one row side by side, from the place `start` on."""
    for block in blocks:
        if isinstance(block, Values):
            row[start] = block.cells.item()
        elif isinstance(block, Entries):
            row.update(zip((block.indices + start).tolist(), block.data.tolist(), strict=True))
        elif (place := int(block.cells.item())) >= 0:
            row[start + place] = 1.0
        start += block.width


def joined(blocks: Sequence[Any], n_rows: int) -> Any:
    """The blocks side by side. The matrix is dense where that takes little more memory than CSR."""
    blocks = [block for block in blocks if block.width]
    width = sum(block.width for block in blocks)
    if width <= 32 + 3 * len(blocks) and not any(isinstance(block, Entries) for block in blocks):
        rows = np.zeros((n_rows, width))
        for first, last, stacked in _stacked(blocks, n_rows):
            fill_dense(*stacked, rows[first:last])
        return rows
    return _joined_sparse(blocks, n_rows)


def _joined_sparse(blocks: Sequence[Any], n_rows: int) -> Any:
    from scipy.sparse import csr_array, hstack

    pieces = []
    for several_a_row, run in groupby(blocks, lambda block: isinstance(block, Entries)):
        if several_a_row:
            for entries in run:
                piece = csr_array(entries[:3], shape=(n_rows, entries.width))
                piece.sort_indices()
                pieces.append(piece)
        else:
            entries = _entries(list(run), n_rows)
            pieces.append(csr_array(entries[:3], shape=(n_rows, entries.width)))
    return pieces[0] if len(pieces) == 1 else hstack(pieces, format="csr")


def _entries(blocks: Sequence[Values | Indicators], n_rows: int) -> Entries:
    """Blocks that have at most one entry a row, joined into one."""
    size = n_rows * len(blocks)
    width = sum(block.width for block in blocks)
    index = np.int32 if max(size, width) < 2**31 else np.int64
    only_indicators = all(isinstance(block, Indicators) for block in blocks)
    data = np.empty(size, np.float32 if only_indicators else np.float64)
    indices = np.empty(size, index)
    indptr = np.zeros(n_rows + 1, index)
    for first, last, stacked in _stacked(blocks, n_rows):
        fill_sparse(*stacked, data, indices, indptr[first : last + 1])
    return Entries(data[: indptr[-1]], indices[: indptr[-1]], indptr, width)


def _stacked(
    blocks: Sequence[Values | Indicators], n_rows: int
) -> Iterator[tuple[int, int, tuple[Floats, Array, Array]]]:
    """Each run of rows, with its cells as the kernels take them."""
    starts = np.cumsum([0, *(block.width for block in blocks)])
    indicates = np.array([isinstance(block, Indicators) for block in blocks], bool)
    cells: Floats = np.empty((len(blocks), min(n_rows, _ROWS_AT_ONCE)))
    for first in range(0, n_rows, _ROWS_AT_ONCE):
        last = min(first + _ROWS_AT_ONCE, n_rows)
        for j, block in enumerate(blocks):
            cells[j, : last - first] = block.cells[first:last]
        yield first, last, (cells, starts, indicates)
