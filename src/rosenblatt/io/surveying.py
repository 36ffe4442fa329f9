"""One pass over all the pieces of a table, which keeps their cells in memory for as long as they fit."""

import math
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import chain, pairwise
from typing import Any, NamedTuple

import pyarrow as pa

from rosenblatt.core.extras import require
from rosenblatt.core.progress import progress_bar
from rosenblatt.core.threads import streamed
from rosenblatt.io.files import Files
from rosenblatt.io.layout import Layout
from rosenblatt.io.pieces import Findings, Piece, Survey, Surveyed

_ALWAYS_FITS = 2**28
_MOST_HELD = 2**30


class Budget(NamedTuple):
    """The bytes of cells to hold in memory. By default, a fifth of the memory, from 256 MiB to 1 GiB."""

    limit: float | None = None
    client: Any = None
    """With a Dask client, the rows always stay with its workers."""

    def exceeded_by(self, size: float) -> bool:
        limit = -1 if self.client else self.limit
        # Without Dask, memory is the only place. If it runs out, the error names the extra.
        if limit is None and size > _ALWAYS_FITS and find_spec("distributed"):
            from distributed.system import MEMORY_LIMIT  # The machine's memory, or its container's.

            limit = min(_MOST_HELD, MEMORY_LIMIT / 5)
        if exceeded := limit is not None and size > limit:
            require("dask")
        return exceeded


IN_MEMORY = Budget(float("inf"))


def survey_all(
    files: Files, layouts: Sequence[Layout], survey: Survey, budget: Budget, n_jobs: int | None, *, show_progress: bool
) -> tuple[list[Surveyed], Findings, bool]:
    """The pieces, their findings merged, and whether their cells are in memory."""
    pieces = list[Surveyed]()
    findings = Findings()
    foot = None
    size = 0
    n_spilled = 0
    client = budget.client
    rows_declared = sum(layout.source.n_rows for layout in layouts)
    rows_read = 0
    surveys = streamed(survey.of_a_bookmark if client else survey.of, _pieces(layouts, bool(client)), n_jobs, client)
    with progress_bar("Reading rows", None, show=show_progress) as advance:
        for surveyed, found, own_foot in surveys:
            foot = foot.then(own_foot) if foot else own_foot
            if surveyed.piece.last:
                if count := foot.n_totals():
                    surveyed, found, _ = survey.of(surveyed.piece._replace(unlabelled=count))
                foot = None
            findings.add(found)
            pieces.append(surveyed)
            size += 0 if client else surveyed.cells.nbytes + surveyed.lines.nbytes
            rows_read += getattr(surveyed.piece.part, "n_rows", 0)
            # Where the rows to come are known, there is no need to fill the memory to find that it is too small.
            if n_spilled or budget.exceeded_by(size * max(1, rows_declared / (rows_read or math.inf))):
                for number in range(n_spilled, len(pieces)):
                    pieces[number] = pieces[number].spilled(None if client else files.scratch / str(number))
                if not n_spilled:
                    pa.default_memory_pool().release_unused()
                n_spilled = len(pieces)
            advance(surveyed.n_rows)
    return pieces, findings, not n_spilled


def _pieces(layouts: Sequence[Layout], bookmarks: bool) -> Iterator[Piece]:
    for layout in layouts:
        for part, following in pairwise(chain(layout.source.pieces(bookmarks=bookmarks), [None])):
            yield Piece(layout, part, following is None)
