"""To and from Arrow's arrays. Its own converters import pandas, which would double a command's start-up."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Array
from rosenblatt.data.sampling import sampled_by_part

_arrow_type = cache(pa.from_numpy_dtype)


def as_numpy(array: Any, empty: Any = 0) -> Array:
    """Numbers or booleans, with `empty` in place of each null."""
    array = in_one_chunk(array)
    if isinstance(array, pa.BooleanArray):
        return as_numpy(array.cast(pa.uint8()), int(empty)).view(np.bool_)
    if array.null_count:
        array = pc.coalesce(array, from_numpy(np.array([empty])).cast(array.type)[0])
    return np.from_dlpack(array)


def from_numpy(values: Array, empty: Array | None = None) -> Any:
    """Numbers, booleans or times, with a null wherever `empty` is true."""
    content = np.packbits(values, bitorder="little") if values.dtype.kind == "b" else np.ascontiguousarray(values)
    array = pa.Array.from_buffers(_arrow_type(values.dtype), len(values), [None, pa.py_buffer(content.view(np.uint8))])
    return array if empty is None else without(array, empty)


def strings(texts: Sequence[str]) -> Any:
    """Python's strings as an Arrow array."""
    joined = "".join(texts)
    # In ASCII a character is a byte, so no cell need be encoded on its own to be measured.
    measured = texts if joined.isascii() else [text.encode(errors="replace") for text in texts]
    ends = np.cumsum([0, *map(len, measured)], dtype=np.int32)
    return with_bytes(np.frombuffer(joined.encode(errors="replace"), np.uint8), ends)


def in_one_chunk(array: Any) -> Any:
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else pa.concat_arrays(array.chunks or [pa.nulls(0, array.type)])


def some_cells(column: Any, count: int) -> Any:
    """`count` cells from all over a column. Arrow's own `take` would first join all the chunks."""
    if len(column) <= count:
        return in_one_chunk(column)
    chunks = getattr(column, "chunks", [column])
    places = sampled_by_part(list(map(len, chunks)), count)
    return pa.concat_arrays([chunk.take(from_numpy(rows)) for chunk, rows in zip(chunks, places, strict=True)])


def distinct(array: Any) -> tuple[Any, Array]:
    """The distinct cells of an array that has no nulls, and each cell's place among them."""
    encoded = array.dictionary_encode()
    return encoded.dictionary, as_numpy(encoded.indices)


def bytes_of(text: pa.Array) -> tuple[Array, Array]:
    """The bytes of all the cells, one after another, and the offsets at which the cells begin and end."""
    if not len(text):
        return np.empty(0, np.uint8), np.zeros(1, np.int32)
    _, offsets, content = text.buffers()
    ends = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return np.frombuffer(content or b"", np.uint8)[ends[0] : ends[-1]], ends - ends[0] if ends[0] else ends


def with_bytes(content: Array, ends: Array) -> Any:
    """The reverse of `bytes_of`."""
    return pa.StringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(content))


NOTHING = strings([""])[0]


def lengths(text: pa.Array) -> Array:
    """Each cell's length in bytes."""
    ends = bytes_of(text)[1]
    return np.asarray(ends[1:] - ends[:-1])


def matching(text: pa.Array, pattern: str) -> Array:
    """Which cells hold a match of the regular expression."""
    return as_numpy(pc.match_substring_regex(text, pattern), False)


def without(array: Any, empty: Array) -> Any:
    """With a null wherever `empty` is true. The cells are not copied."""
    if not empty.any():
        return array
    if array.null_count:
        empty = empty | as_numpy(array.is_null())
    empty = np.append(np.zeros(array.offset, bool), empty)  # A slice's bitmap starts where its parent's does.
    buffers = [pa.py_buffer(np.packbits(~empty, bitorder="little")), *array.buffers()[1:]]
    return pa.Array.from_buffers(array.type, len(array), buffers, offset=array.offset)


def _as_python_writes(column: Any) -> Any:
    return strings(["" if cell is None else str(cell) for cell in column.to_pylist()])


def as_text(column: Any) -> Any:
    """A column of any type as text, with nothing for a null."""
    column = in_one_chunk(column)
    kind = column.type
    if type(column) is pa.StringArray:
        text = column
    elif pa.types.is_dictionary(kind):
        text = as_text(column.dictionary).take(column.indices)
    elif pa.types.is_boolean(kind):
        text = strings(["False", "True"]).take(column.cast(pa.int8()))
    elif kind == pa.uuid():
        text = _as_python_writes(column)
    elif isinstance(kind, pa.BaseExtensionType) or pa.types.is_duration(kind):  # Arrow would write a bare count.
        cells = column.to_pandas()
        text = strings(["" if empty else str(cell) for cell, empty in zip(cells, cells.isna(), strict=True)])
    else:
        try:
            if pa.types.is_floating(kind):
                column = without(column, as_numpy(pc.is_nan(column)))
            text = column.cast("utf8")
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists, records and bytes.
            text = _as_python_writes(column)
    return pc.coalesce(text, NOTHING) if text.null_count else text
