"""Between Arrow and NumPy by their buffers. Arrow's own ways import pandas, which a command cannot wait for."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.arrays import Array


def values_of(array: Any, null: float = np.nan) -> Array:
    """An Arrow array of numbers or booleans, with `null` for each null. It is read-only where it is shared."""
    if pa.types.is_boolean(array.type):
        return values_of(array.cast(pa.uint8()), 0).view(np.bool_)
    if not len(array):
        return np.empty(0, _dtype(array.type))
    values = np.frombuffer(array.buffers()[1], _dtype(array.type), array.offset + len(array))[array.offset :]
    return np.where(values_of(array.is_valid()), values, null) if array.null_count else values


def _dtype(kind: Any) -> str:
    letter = "f" if pa.types.is_floating(kind) else "u" if pa.types.is_unsigned_integer(kind) else "i"
    return f"{letter}{kind.bit_width // 8}"


def from_numpy(values: Array) -> Any:
    """Numbers as an Arrow array."""
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def bytes_of(texts: Any) -> tuple[Array, Array]:
    """Where each text of a `large_string` array starts and the last one ends, and the bytes that those refer to."""
    _, offsets, data = texts.buffers()
    if not len(texts):
        return np.zeros(1, np.int64), np.empty(0, np.uint8)
    starts = np.frombuffer(offsets, np.int64, texts.offset + len(texts) + 1)[texts.offset :]
    return starts, np.frombuffer(data or b"", np.uint8)


def from_bytes(starts: Array, data: Any) -> Any:
    """The reverse of `bytes_of`."""
    return pa.Array.from_buffers(pa.large_string(), len(starts) - 1, [None, pa.py_buffer(starts), pa.py_buffer(data)])


def from_texts(texts: Iterable[str]) -> Any:
    """Python's strings as a `large_string` array."""
    encoded = [text.encode(errors="replace") for text in texts]
    return from_bytes(np.cumsum([0, *map(len, encoded)], dtype=np.int64), b"".join(encoded))


def without_nulls(texts: Any) -> Any:
    """Any array of text as `large_string`, with nothing for a null."""
    texts = texts.cast(pa.large_string())
    return texts.fill_null(from_texts([""])[0]) if texts.null_count else texts
