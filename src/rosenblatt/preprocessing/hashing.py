"""Hashes of cells, by which rows are compared across the parts of a table and the batches of a stream.

A column and a single value hash alike, and an empty cell's hash is 0.
"""

import math
import struct
from typing import Any
from zlib import crc32

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.io.arrow import as_text
from rosenblatt.io.column import Column

_GOLDEN_RATIO = 0x9E3779B97F4A7C15
"""2**64 divided by the golden ratio: the multiplier of Knuth's multiplicative hashing."""


def number_hashes(numbers: Floats) -> Array:
    numbers = numbers.astype(np.float64)
    numbers[np.isnan(numbers)] = 0
    return numbers.view(np.uint64)


def number_hash(value: object) -> int:
    if not isinstance(value, int | float) or math.isnan(value):
        return 0
    return int.from_bytes(struct.pack("<d", value), "little")


def text_hashes(texts: Any) -> Integers:
    """Of an Arrow array, or of a list."""
    encoded = map(str.encode, texts) if isinstance(texts, list) else texts.cast(pa.large_binary()).to_pylist()
    return np.fromiter(map(crc32, encoded), np.int64, len(texts))


def text_hash(value: object) -> int:
    return 0 if value is None else crc32(str(value).encode(errors="replace"))


def column_hashes(column: Column, end: int) -> Integers:
    """The hashes of the cells before `end`, as text. The column keeps them, since each fold asks again."""
    key = (column_hashes, end)
    if key not in column.readings:
        column.readings[key] = text_hashes(as_text(column.chunks[:end]))
    return np.asarray(column.readings[key])


def share_of_row(hashes: Any, column: str) -> Any:
    """What a cell's hash, or each of an array, adds to its row's hash. Equal cells of two columns add differently."""
    odd_number = 2 * crc32(column.encode(errors="replace")) + 1
    return (hashes ^ (hashes >> 32)) * (odd_number * _GOLDEN_RATIO % 2**64)
