"""Columns of Python's objects, as Arrow arrays."""

import sys
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import option, quoted
from rosenblatt.io.arrow import distinct, from_numpy, strings

_FEWEST_PROBED = 256
"""A shorter column is converted as quickly cell by cell."""
_PARTS = 16
"""Of a longer one, the first of so many parts shows whether its objects repeat."""


def repeated_objects(values: Array) -> tuple[Array, Array] | None:
    """The distinct objects in order of appearance, and each cell's place among them. None if few cells share one.

    Readers make one string for each level of a column, and point many cells at it. Those pointers are the bytes of
    the array, and are several times quicker to compare than the texts are.

    >>> objects, places = repeated_objects(np.array(["b", "a"] * 200, object))
    >>> objects.tolist(), places[:3].tolist()
    (['b', 'a'], [0, 1, 0])
    """
    if len(values) < _FEWEST_PROBED:
        return None
    probed = np.sort(_addresses(values[: max(_FEWEST_PROBED, len(values) // _PARTS)]))
    if 2 * np.count_nonzero(probed[1:] == probed[:-1]) < len(probed):
        return None
    addresses, places = distinct(from_numpy(_addresses(values)))
    # A new object is numbered one higher than any before it.
    first_rows = np.maximum.accumulate(places).searchsorted(np.arange(len(addresses), dtype=places.dtype))
    return values.take(first_rows), places


def _addresses(objects: Array) -> Array:
    return np.frombuffer(objects.tobytes(), np.intp)


def from_objects(values: Any, name: str) -> Any:
    """Values of mixed types become text, which is then read as a file's cells would be."""
    with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):
        cells = pa.array(values, from_pandas=True)
        if not (pa.types.is_timestamp(cells.type) and _mixes_zones(values)):
            return cells
    pandas = sys.modules["pandas"]  # Arrow has imported it.
    kinds = set[Any](map(type, values))
    if pandas.Period in kinds:
        with suppress(TypeError, ValueError):
            return pa.array(pandas.array(values, dtype=pandas.PeriodIndex(values).dtype))
    for kind in kinds:
        if kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__:  # Its text is its address in memory.
            raise DataError(
                f"The column {quoted(name)} holds objects of the type {kind.__name__}, which have no value to learn "
                f"from. Convert them to text or numbers, or name the column in {option('ignore')}."
            )
    return strings(["" if pandas.isna(value) is True else str(value) for value in values])


def _mixes_zones(times: Any) -> bool:
    """Arrow would give all such times the zone of the first."""
    if getattr(times, "dtype", object) != np.dtype(object):
        return False
    return len({str(time.tzinfo) for time in times if isinstance(time, datetime) and time == time}) > 1
