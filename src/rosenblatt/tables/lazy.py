"""A table that stays on disk, as a Dask frame."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, groupby
from typing import Any

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from dask.delayed import delayed

from rosenblatt.tables.pieces import Assembly, Surveyed

_CELLS_A_PART = 2**22


def lazy_frame(assembly: Assembly, pieces: Sequence[Surveyed]) -> Any:
    """Small pieces share a part."""
    ends = accumulate(piece.n_rows * len(assembly.survey.types) for piece in pieces)
    groups = [list(group) for _, group in groupby(pieces, lambda _: next(ends) // _CELLS_A_PART)]
    parts = [delayed(partial(_part, assembly, group))() for group in groups]
    return dd.from_delayed(parts, meta=_part(assembly, []), verify_meta=False)


def _part(assembly: Assembly, group: list[Surveyed]) -> Any:
    table = pa.Table.from_batches([assembly.batch(piece)[0] for piece in group], assembly.survey.schema())
    kinds = {pa.string(): pd.StringDtype("pyarrow"), pa.bool_(): pd.BooleanDtype()}
    frame = table.to_pandas(types_mapper=kinds.get, use_threads=False)
    frame[assembly.survey.names[-1]] = assembly.target(table)
    return frame
