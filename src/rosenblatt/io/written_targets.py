"""A regressor's `y` as a caller of `fit` or `score` may have it: durations that are written as text."""

import re
from typing import Any

import numpy as np

from rosenblatt.core.arrays import is_dask
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import quoted
from rosenblatt.data.labels import as_column
from rosenblatt.io.arrow import strings
from rosenblatt.io.durations import may_be_durations, read_durations

_CELLS_SAMPLED = 20


def in_seconds(y: Any) -> Any:
    """Durations that are written as text, in seconds. Any other `y` is given back as it is."""
    is_numeric = getattr(getattr(y, "dtype", None), "kind", "O") in "biufm"
    if is_numeric or y is None or np.isscalar(y) or is_dask(y):
        return y
    values = as_column(y)
    if values.dtype.kind not in "OUT" or not may_be_durations([str(cell).strip() for cell in values[:_CELLS_SAMPLED]]):
        return y
    cells = [str(cell).strip() for cell in values]
    if all(re.fullmatch(r"[\d.,]+ ?[a-zA-Z.]+", cell) for cell in cells):  # A file's "36 min" is 36, not seconds.
        return y
    seconds = read_durations(strings(cells))
    if np.isnan(seconds).any():
        row = np.isnan(seconds).argmax()
        raise DataError(f"y holds {quoted(cells[row])} at row {row} (counted from 0), which is not a duration.")
    return seconds
