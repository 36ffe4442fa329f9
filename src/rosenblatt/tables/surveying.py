"""One pass over all the pieces of a table, which keeps their cells in memory for as long as they fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from itertools import chain, pairwise
from typing import Any, NamedTuple

import pyarrow as pa

from rosenblatt.system.extras import require
from rosenblatt.system.progress import progress_bar
from rosenblatt.system.threads import streamed
from rosenblatt.tables.facts import Cell, Facts
from rosenblatt.tables.files import Files
from rosenblatt.tables.labels import MOST_CLASSES
from rosenblatt.tables.layout import Layout
from rosenblatt.tables.pieces import Piece, Survey, Surveyed, spilled

_ALWAYS_FITS, _MOST_HELD = 2**28, 2**30


class Budget(NamedTuple):
    """The bytes of cells to hold in memory. By default, a fifth of the memory, from 256 MiB to 1 GiB."""

    limit: float | None = None
    client: Any = None
    """With a Dask client, the rows always stay with its workers."""

    def exceeded_by(self, size: float) -> bool:
        if self.client or self.limit is not None:
            exceeded = bool(self.client) or size > (self.limit or 0)
        elif size <= _ALWAYS_FITS or not find_spec("distributed"):
            return False  # Without Dask, memory is the only place. If it runs out, the error names the extra.
        else:
            from distributed.system import MEMORY_LIMIT  # The machine's memory, or its container's.

            exceeded = size > min(_MOST_HELD, MEMORY_LIMIT / 5)
        if exceeded:
            require("dask")
        return exceeded


IN_MEMORY = Budget(float("inf"))


@dataclass
class Pass:
    """The pieces, and their findings merged."""

    files: Files
    layouts: Sequence[Layout]
    budget: Budget
    n_jobs: int | None
    pieces: list[Surveyed] = field(default_factory=list)
    facts: list[Facts] = field(default_factory=list)
    labels: dict[str, Cell] = field(default_factory=dict)
    totals: list[str] = field(default_factory=list)
    without_target: int = 0
    in_memory: bool = True

    def run(self, survey: Survey, *, show_progress: bool) -> None:
        self.facts, sums, size, client = [Facts() for _ in survey.names], None, 0, self.budget.client
        with progress_bar("Reading rows", None, show=show_progress) as advance:
            surveys = streamed(survey.of_a_bookmark if client else survey.of, self._pieces(), self.n_jobs, client)
            for piece, found in surveys:
                sums = sums.then(found.sums) if sums else found.sums
                if piece.piece.last and sums.end_in_totals():
                    piece, found = survey.of(piece.piece._replace(unlabelled=1))
                sums = None if piece.piece.last else sums
                for known, later in zip(self.facts, found.facts, strict=True):
                    known.add(later)
                if len(self.labels) <= MOST_CLASSES:
                    self.labels |= {text: cell for text, cell in found.labels.items() if text not in self.labels}
                self.totals += found.totals
                self.without_target += found.without_target
                self.pieces.append(piece)
                size += (
                    sum(column.nbytes for column in [*piece.cells, piece.lines]) if isinstance(piece.cells, list) else 0
                )
                if not self.in_memory:
                    self._spill(len(self.pieces) - 1)
                elif self.budget.exceeded_by(size):
                    self.in_memory = False
                    for number in range(len(self.pieces)):
                        self._spill(number)
                    pa.default_memory_pool().release_unused()
                advance(piece.n_rows)

    def restore_text(self, survey: Survey) -> None:
        """Read those pieces again that took for numbers a column which has since turned out to be text."""
        text = {index for index, kind in survey.types.items() if kind.kind == "text"}
        stale = [n for n, piece in enumerate(self.pieces) if piece.as_numbers & text and piece.cells is not None]
        again = (
            self.pieces[number].piece._replace(part=piece.part)
            for number, piece in zip(range(max(stale, default=-1) + 1), self._pieces(), strict=False)
            if number in stale
        )
        for number, (piece, _) in zip(stale, streamed(survey.of, again, self.n_jobs), strict=False):
            self.pieces[number] = piece
            if not self.in_memory:
                self._spill(number)

    def _spill(self, number: int) -> None:
        self.pieces[number] = spilled(
            self.pieces[number], None if self.budget.client else self.files.scratch / str(number)
        )

    def _pieces(self) -> Iterator[Piece]:
        for layout in self.layouts:
            for part, following in pairwise(chain(layout.source.pieces(bookmarks=bool(self.budget.client)), [None])):
                yield Piece(layout, part, following is None)
