"""A table that stays on disk, as a Dask frame."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, groupby
from typing import Any

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from dask.delayed import delayed

from rosenblatt.io.pieces import Survey, Surveyed

_CELLS_A_PART = 2**22


def lazy_frame(survey: Survey, pieces: Sequence[Surveyed]) -> Any:
    """Small pieces share a part."""
    ends = accumulate(piece.n_rows * len(survey.types) for piece in pieces)
    groups = [list(group) for _, group in groupby(pieces, lambda _: next(ends) // _CELLS_A_PART)]
    parts = [delayed(partial(_part, survey, group))() for group in groups]
    return dd.from_delayed(parts, meta=_part(survey, []), verify_meta=False)


def _part(survey: Survey, group: list[Surveyed]) -> Any:
    table = pa.Table.from_batches([survey.finished(piece)[0] for piece in group], survey.schema())
    kinds = {pa.string(): pd.StringDtype("pyarrow"), pa.bool_(): pd.BooleanDtype()}
    frame = table.to_pandas(types_mapper=kinds.get, use_threads=False)
    frame[survey.names[-1]] = survey.targets(table)
    return frame
