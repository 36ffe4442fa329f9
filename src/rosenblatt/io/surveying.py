"""One pass over all the pieces of a table, which keeps their cells in memory for as long as they fit."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import chain, pairwise
from typing import Any, NamedTuple

import pyarrow as pa

from rosenblatt.core.extras import require
from rosenblatt.core.progress import progress_bar
from rosenblatt.core.threads import streamed
from rosenblatt.io.files import Files
from rosenblatt.io.findings import Findings
from rosenblatt.io.layout import Layout
from rosenblatt.io.pieces import Piece, PieceReader, SurveyedPiece

_ALWAYS_FITS = 2**28
"""Bytes of cells that any machine can hold, so there is no need to ask how much memory it has."""
_MOST_HELD = 2**30
"""Beyond this many bytes, cells stay on disk however large the memory is."""


class Budget(NamedTuple):
    """The bytes of cells to hold in memory. By default, a fifth of the memory, from 256 MiB to 1 GiB."""

    limit: float | None = None
    client: Any = None
    """With a Dask client, the rows always stay with its workers."""

    def exceeded_by(self, size: float) -> bool:
        """Whether cells of this many bytes must stay out of memory."""
        limit = -1 if self.client else self.limit
        # Without Dask, memory is the only place. If it runs out, the error names the extra.
        if limit is None and size > _ALWAYS_FITS and find_spec("distributed"):
            from distributed.system import MEMORY_LIMIT  # The machine's memory, or its container's.

            limit = min(_MOST_HELD, MEMORY_LIMIT / 5)
        if limit is None or size <= limit:
            return False
        require("dask")
        return True


IN_MEMORY = Budget(float("inf"))


def survey_all(
    files: Files,
    layouts: Sequence[Layout],
    reader: PieceReader,
    budget: Budget,
    n_jobs: int | None,
    *,
    show_progress: bool,
) -> tuple[list[SurveyedPiece], Findings, bool]:
    """The pieces, their findings merged, and whether their cells are in memory."""
    pieces: list[SurveyedPiece] = []
    findings = Findings()
    rows_declared = sum(layout.source.n_rows for layout in layouts)
    rows_read = 0
    n_bytes = 0
    n_spilled = 0
    with progress_bar("Reading rows", None, show=show_progress) as advance:
        for surveyed, piece_findings in _surveys(layouts, reader, budget.client, n_jobs):
            findings.add(piece_findings)
            pieces.append(surveyed)
            n_bytes += surveyed.n_bytes
            rows_read += getattr(surveyed.piece.part, "n_rows", 0)
            # Where the rows to come are known, there is no need to fill the memory to find that it is too small.
            growth = max(1, rows_declared / rows_read) if rows_read else 1
            if n_spilled or budget.exceeded_by(n_bytes * growth):
                for number in range(n_spilled, len(pieces)):
                    pieces[number] = pieces[number].spilled(None if budget.client else files.scratch / str(number))
                if not n_spilled:
                    pa.default_memory_pool().release_unused()
                n_spilled = len(pieces)
            advance(surveyed.n_rows)
    return pieces, findings, not n_spilled


def _surveys(
    layouts: Sequence[Layout], reader: PieceReader, client: Any, n_jobs: int | None
) -> Iterator[tuple[SurveyedPiece, Findings]]:
    """Each piece's survey, in order. A file whose last rows turn out to be sums has its last piece read again."""
    survey = reader.survey_on_worker if client else reader.survey
    foot = None
    for surveyed, findings, piece_foot in streamed(survey, _pieces(layouts, bookmarks=bool(client)), n_jobs, client):
        foot = foot.then(piece_foot) if foot else piece_foot
        if surveyed.piece.last:
            if n_totals := foot.n_totals():
                surveyed, findings, _ = reader.survey(surveyed.piece._replace(unlabelled=n_totals))
            foot = None
        yield surveyed, findings


def _pieces(layouts: Sequence[Layout], *, bookmarks: bool) -> Iterator[Piece]:
    for layout in layouts:
        for part, following in pairwise(chain(layout.source.pieces(bookmarks=bookmarks), [None])):
            yield Piece(layout, part, last=following is None)
