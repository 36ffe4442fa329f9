"""Cells that a library has typed, as text again, so that one set of rules reads every format."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Floats
from rosenblatt.io.arrow import as_numpy, as_text, from_numpy, strings

_POSITIONAL = 1e-4, 1e10
"""Between these sizes, neither Python nor Arrow writes a number with an exponent, so the two write it alike."""


def spelt(value: Any, mark: str | None) -> str:
    """A cell as Python writes it, but with no fraction after a whole number, and with nothing for None."""
    if type(value) is float:
        return repr(value).removesuffix(".0").replace(".", mark or ".")
    return "" if value is None else str(value)


def spelt_column(values: Sequence[Any], mark: str | None) -> Any:
    """All the cells `spelt`, as an Arrow array."""
    kinds = set(map(type, values))
    if kinds <= {str}:
        return strings(values)
    if kinds <= {str, NoneType}:
        return strings([value or "" for value in values])
    if kinds <= {int, float, NoneType}:
        with suppress(OverflowError):
            return _spelt_numbers(np.array(values, np.float64), values.__getitem__, mark)
    return strings([spelt(value, mark) for value in values])


def spelt_array(column: pa.Array, mark: str | None) -> Any:
    """The same for cells that are in Arrow already: text, booleans or finite floats."""
    if column.type != pa.float64():
        return as_text(column)
    numbers = as_numpy(column, np.nan)
    return _spelt_numbers(numbers, lambda row: None if math.isnan(numbers[row]) else float(numbers[row]), mark)


def _spelt_numbers(numbers: Floats, value_in: Callable[[int], float | None], mark: str | None) -> Any:
    """Arrow writes numbers several times as fast as Python, which is left the very large and the very small."""
    sizes = np.abs(numbers)
    is_usual = (sizes == 0) | ((_POSITIONAL[0] <= sizes) & (sizes < _POSITIONAL[1]))
    text = as_text(from_numpy(numbers))
    if mark == ",":
        text = pc.replace_substring(text, ".", mark)
    if is_usual.all():
        return text
    others = strings([spelt(value_in(row), mark) for row in np.flatnonzero(~is_usual).tolist()])
    return pc.replace_with_mask(text, from_numpy(~is_usual), others)
