"""The features that encoders give, and how they are joined into one matrix."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.blocks import estimate_gaps, fill_dense, fill_sparse, screen_numbers

_ROWS_AT_ONCE = 2000  # Few enough to stay in the cache. At a power of two, the columns would crowd each other out.
_RULE_SIZE = 8


class Values(NamedTuple):
    """One feature: a number a row."""

    cells: Array
    width: int = 1


class Screened(NamedTuple):
    """`width` features of a column of numbers: itself once screened and filled, and indicators of what was changed.

    They are worked out only as the blocks are joined, for all such columns in one compiled pass.
    """

    cells: Floats
    width: int
    rule: tuple[float, ...]
    """The filling, the least and greatest number that is not extreme, what one beyond each counts as, the number of
    markers, and whether extremes and gaps are marked."""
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
    stack = _Stack(blocks)
    if stack.width > 32 + 3 * len(stack.indicates):
        return _as_csr(_entries(stack, n_rows))
    rows = np.zeros((n_rows, stack.width))
    for first, last, cells in stack.runs(n_rows):
        fill_dense(cells, stack.starts, stack.indicates, rows[first:last])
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
        self._columns: list[Array] = []
        self._places: list[int] = []
        self._screened: dict[int, Screened] = {}
        self.height = 0
        widths = {}
        for block in blocks:
            if type(block) is not Indicators:
                self._add(block)
            elif block.width:
                widths[self._add(block)] = block.width
        self.indicates = np.zeros(self.height, bool)
        self.indicates[list(widths)] = True
        steps = np.ones(self.height + 1, np.int64)
        steps[list(widths)] = list(widths.values())
        self.starts = steps.cumsum() - steps
        self.width = int(self.starts[-1])
        self._estimates = self._add_estimates()
        screened = self._screened.values()
        rules = np.fromiter(chain.from_iterable([block.rule for block in screened]), np.float64).reshape(-1, _RULE_SIZE)
        markers = np.array([marker for block in screened for marker in block.markers], np.float64)
        self._screens = np.array(list(self._screened), np.int64), rules, markers

    def _add(self, block: Values | Screened | Indicators) -> int:
        """Give the block its place."""
        place = self.height
        self._columns.append(block.cells)
        self._places.append(place)
        if type(block) is Screened:
            self._screened[place] = block
            self.height += block.width
        else:
            self.height += 1
        return place

    def _add_estimates(self) -> tuple[Array, ...]:
        """Give each source a place, however many estimates read it. They come as `estimate_gaps` takes them."""
        estimates = {place: block.estimate for place, block in self._screened.items() if block.estimate}
        if not estimates:
            return ()
        intercepts, slopes, sources = zip(*estimates.values(), strict=True)
        places: dict[Any, int] = {}
        reads = []
        for source in chain.from_iterable(sources):
            key = id(source.cells), source.rule, source.markers
            if key not in places:
                places[key] = self._add(source)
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
        for place, column in zip(self._places, self._columns, strict=True):
            run[place] = column[first:last]
        if self._screened:
            screen_numbers(cells, *self._screens)
        if self._estimates:
            estimate_gaps(cells, *self._estimates)
        return cells[: len(self.indicates)]
