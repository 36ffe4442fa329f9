"""Rows that would fill too much memory once they are widened, and so are made anew, block by block, on each pass."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain
from typing import Any, NoReturn

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.core.threads import on_threads, thread_count
from rosenblatt.data.parts import LocalParts, Part, Parts, Result

_MOST_THREADS = 6  # Each holds a block.
_SHORTER_IN_TURN = 8
"""Blocks that are visited one after another are this many times shorter."""


@dataclass(frozen=True)
class Blocks:
    """Cuts a part into blocks of up to `length` rows, and puts each through the `changes`.

    If `mixed`, each block has rows from all over the part, so that to shuffle within blocks is shuffling enough.
    """

    length: int
    changes: tuple[Callable[[Part], Part], ...]
    mixed: bool

    def __call__(self, part: Part) -> Iterator[Part]:
        """One block after another. None leaves a result to keep, so they can be short and stay in the cache."""
        return (self.build(part, rows) for rows in self.rows_of(part, math.ceil(self.length / _SHORTER_IN_TURN)))

    def map(self, part: Part, function: Callable[..., Result], arguments: Any, threads: int = 1) -> list[Result]:
        spans = self.rows_of(part, self.length)
        return on_threads(lambda rows: function(self.build(part, rows), *arguments), spans, threads)

    def fold(self, function: Callable[[Part, Result], Result], part: Part, start: Result) -> Result:
        return reduce(lambda state, block: function(block, state), self(part), start)

    def rows_of(self, part: Part, length: int) -> Sequence[slice | Array]:
        """Each block's rows."""
        n_rows = len(part.y)
        count = math.ceil(n_rows / length)
        if self.mixed and count > 1:
            return np.array_split(np.random.default_rng(0).permutation(n_rows), count)
        return [slice(n_rows * block // count, n_rows * (block + 1) // count) for block in range(count)]

    def build(self, part: Part, rows: slice | Array) -> Part:
        """The block of these rows, after the changes."""
        block = part.between(rows.start, rows.stop) if isinstance(rows, slice) else part.at(rows)
        for change in self.changes:
            block = change(block)
        return block


@dataclass(frozen=True)
class BlockwiseParts:
    """The `Parts` that `blocks` makes of the `narrow` ones."""

    narrow: Parts
    blocks: Blocks
    shape: tuple[int, int]
    sparse: bool
    local: None = None

    @property
    def distributed(self) -> bool:
        return self.narrow.distributed

    def map(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        narrow = self.narrow
        if isinstance(narrow, LocalParts):
            return self.blocks.map(narrow.whole, function, arguments, min(_MOST_THREADS, thread_count(narrow.n_jobs)))
        return list(chain.from_iterable(narrow.map(self.blocks.map, function, arguments)))

    def fold(self, function: Callable[[Part, Result], Result], start: Result) -> Result:
        return self.narrow.fold(partial(self.blocks.fold, function), start)

    def apply(self, change: Callable[[Part], Part]) -> "BlockwiseParts":
        return replace(self, blocks=replace(self.blocks, changes=(*self.blocks.changes, change)))

    def sample(self, count: int) -> Part:
        part = self.narrow.sample(count)
        return self.blocks.build(part, slice(0, len(part.y)))

    def refuse(self) -> NoReturn:
        self.narrow.refuse()
