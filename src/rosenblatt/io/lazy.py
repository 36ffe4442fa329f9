"""A table in files that stays on disk, as batches that are read again for each pass."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import pandas as pd
import pyarrow as pa

from rosenblatt.io.dask_batches import DaskBatches
from rosenblatt.io.pieces import PieceReader, SurveyedPiece

_CELLS_A_PART = 2**22
"""Small pieces share a batch of about this many cells, since each batch costs Dask a task."""


def lazy_batches(reader: PieceReader, pieces: Sequence[SurveyedPiece]) -> DaskBatches:
    """The pieces' typed columns, with the target's labels in place of their text."""
    groups = defaultdict(list)
    n_cells = 0
    for piece in pieces:
        n_cells += piece.n_rows * len(reader.types)
        groups[n_cells // _CELLS_A_PART].append(piece)
    return DaskBatches.made_by([partial(_read, reader, group) for group in groups.values()], _read(reader, []))


def _read(reader: PieceReader, pieces: list[SurveyedPiece]) -> pd.DataFrame:
    table = pa.Table.from_batches([reader.typed(piece).batch for piece in pieces], reader.schema())
    pandas_types = {pa.string(): pd.StringDtype("pyarrow"), pa.bool_(): pd.BooleanDtype()}
    frame: pd.DataFrame = table.to_pandas(types_mapper=pandas_types.get, use_threads=False)
    frame[reader.names[-1]] = reader.targets(table)
    return frame
