"""The features that encoders give, and how they are joined into one matrix."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, groupby
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.blocks import estimate_gaps, fill_dense, fill_sparse, screen_numbers

_ROWS_AT_ONCE = 2000  # Few enough to stay in the cache. At a power of two, the columns would crowd each other out.
_RULE_SIZE = 6
_BLOCKS_AT_ONCE = 128  # The same for a wide table.


class Values(msgspec.Struct, gc=False):
    """One feature: a number a row."""

    cells: Array
    width: int = 1


class Screened(msgspec.Struct, gc=False):
    """`width` features of a column of numbers: itself once screened and filled, and indicators of what was changed.

    They are worked out only as the blocks are joined, for all such columns in one compiled pass.
    """

    cells: Floats
    width: int
    rule: tuple[float, ...]
    """The filling, the two edges, the number of markers, and whether extremes and gaps are marked."""
    markers: tuple[float, ...]
    estimate: tuple[float, Sequence[float], Sequence["Screened"]] | None = None
    """An intercept, slopes and the columns that they multiply. These take the place of a filling that is NaN."""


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


Block = Values | Screened | Indicators | Entries

Row = dict[int, float]
"""One row's features by their places. The others are 0."""


def write_row(blocks: Sequence[Block], row: Row, start: int) -> None:
    """Put blocks of one row side by side, from the place `start` on."""
    for block in blocks:
        if isinstance(block, Values):
            row[start] = block.cells.item()
        elif isinstance(block, Screened):
            row.update(enumerate(by_feature([block]).ravel().tolist(), start))
        elif isinstance(block, Entries):
            row.update(zip((block.indices + start).tolist(), block.data.tolist(), strict=True))
        elif (place := int(block.cells.item())) >= 0:
            row[start + place] = 1.0
        start += block.width


def by_feature(blocks: Sequence[Screened]) -> Floats:
    """The blocks' features, each as a row of the array."""
    stack = _Stack(blocks)
    n_rows = len(blocks[0].cells)
    return stack.of_rows(0, n_rows, np.empty((stack.height, n_rows)))


def joined(blocks: Sequence[Any], n_rows: int) -> Any:
    """The blocks side by side. The matrix is dense where that takes little more memory than CSR."""
    if Entries in map(type, blocks):
        return _joined_sparse([block for block in blocks if block.width], n_rows)
    width = sum([block.width for block in blocks])
    n_idle = sum([block.width - 1 for block in blocks if type(block) is Indicators and block.width])
    if width > 32 + 3 * (width - n_idle):
        return _as_csr(_entries(_Stack(blocks), n_rows))
    rows = np.zeros((n_rows, width))
    start = 0
    for place in range(0, len(blocks), _BLOCKS_AT_ONCE):
        stack = _Stack(blocks[place : place + _BLOCKS_AT_ONCE])
        for first, last, cells in stack.runs(n_rows):
            fill_dense(cells, start + stack.starts, stack.indicates, rows[first:last])
        start += stack.width
    return rows


def _joined_sparse(blocks: Sequence[Any], n_rows: int) -> Any:
    from scipy.sparse import hstack

    pieces = []
    for several_a_row, run in groupby(blocks, lambda block: isinstance(block, Entries)):
        if several_a_row:
            pieces += [_as_csr(entries) for entries in run]
        else:
            pieces.append(_as_csr(_entries(_Stack(list(run)), n_rows)))
    for piece in pieces:
        piece.sort_indices()
    return pieces[0] if len(pieces) == 1 else hstack(pieces, format="csr")


def _as_csr(entries: Entries) -> Any:
    from scipy.sparse import csr_array

    return csr_array(entries[:3], shape=(len(entries.indptr) - 1, entries.width))


def _entries(stack: "_Stack", n_rows: int) -> Entries:
    """A stack's features, of which each of its rows gives a row of the table one at most."""
    size = n_rows * len(stack.indicates)
    index = np.int32 if max(size, stack.width) < 2**31 else np.int64
    data = np.empty(size, np.float32 if stack.indicates.all() else np.float64)
    indices = np.empty(size, index)
    indptr = np.zeros(n_rows + 1, index)
    for first, last, cells in stack.runs(n_rows):
        fill_sparse(cells, stack.starts, stack.indicates, data, indices, indptr[first : last + 1])
    return Entries(data[: indptr[-1]], indices[: indptr[-1]], indptr, stack.width)


class _Stack:
    """Blocks as the kernels take them: an array with a row for each feature, or for all the indicators of a block.

    Below those rows come the columns that estimates read.
    """

    def __init__(self, blocks: Sequence[Values | Screened | Indicators]) -> None:
        self._blocks: dict[int, Values | Screened | Indicators] = {}
        self.height = 0
        self._add(blocks)
        widths = [1] * self.height
        indicates = [False] * self.height
        for place, block in self._blocks.items():
            if type(block) is Indicators:
                widths[place] = block.width
                indicates[place] = True
        self.starts = np.array(list(accumulate(widths, initial=0)))
        self.indicates = np.array(indicates, bool)
        self.width = sum(widths)
        self._estimates = self._add_estimates()
        screened = self._screened()
        rules = np.array([figure for block in screened.values() for figure in block.rule], np.float64)
        markers = np.array([marker for block in screened.values() for marker in block.markers], np.float64)
        self._screens = (np.array(list(screened)), rules.reshape(-1, _RULE_SIZE), markers) if screened else ()

    def _add(self, blocks: Sequence[Values | Screened | Indicators]) -> None:
        """Give each block its place."""
        for block in blocks:
            if block.width:
                self._blocks[self.height] = block
                self.height += block.width if type(block) is Screened else 1

    def _screened(self) -> dict[int, Screened]:
        return {place: block for place, block in self._blocks.items() if type(block) is Screened}

    def _add_estimates(self) -> tuple[Array, ...]:
        """Give each source a place, however many estimates read it. They come as `estimate_gaps` takes them."""
        estimates = {place: block.estimate for place, block in self._screened().items() if block.estimate}
        if not estimates:
            return ()
        intercepts, slopes, sources = zip(*estimates.values(), strict=True)
        places: dict[Any, int] = {}
        reads = []
        for source in chain.from_iterable(sources):
            key = id(source.cells), source.rule, source.markers
            if key not in places:
                places[key] = self.height
                self._add([source])
            reads.append(places[key])
        ends = np.cumsum([0, *map(len, sources)])
        all_slopes = np.fromiter(chain.from_iterable(slopes), np.float64)
        return np.array(list(estimates)), np.array(intercepts, np.float64), ends, np.array(reads), all_slopes

    def runs(self, n_rows: int) -> Iterator[tuple[int, int, Floats]]:
        """Each run of the table's rows, with its cells."""
        cells = np.empty((self.height, min(n_rows, _ROWS_AT_ONCE)))
        for first in range(0, n_rows, _ROWS_AT_ONCE):
            last = min(first + _ROWS_AT_ONCE, n_rows)
            yield first, last, self.of_rows(first, last, cells)

    def of_rows(self, first: int, last: int, cells: Floats) -> Floats:
        """Write those of some of the table's rows into the first columns of `cells`."""
        run = cells[:, : last - first]
        for place, block in self._blocks.items():
            run[place] = block.cells[first:last]
        if self._screens:
            screen_numbers(cells, *self._screens)
        if self._estimates:
            estimate_gaps(cells, *self._estimates)
        return cells[: len(self.indicates)]
