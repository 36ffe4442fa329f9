"""Lines of JSON that are a plain grid, which Arrow reads many times as fast as Python can."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from rosenblatt.io.arrow import as_numpy, in_one_chunk
from rosenblatt.io.streams import count_lines, count_of

_ARROW_TYPES = {str: pa.string(), int: pa.float64(), float: pa.float64(), bool: pa.bool_()}


def schema_of(rows: Sequence[Mapping[str, Any]]) -> pa.Schema:
    """The types of the first values in these rows. Left to itself, Arrow would take some text for dates."""
    types = dict[str, Any]()
    for row in rows:
        for key, value in row.items():
            types[key] = types.get(key) or _ARROW_TYPES.get(type(value))
    return pa.schema({key.encode(errors="replace"): kind or pa.null() for key, kind in types.items()})


def read_grid(content: bytes, schema: pa.Schema) -> dict[str, Any] | None:
    """The columns by key, or None unless each line is one flat object that fits the schema and loses nothing by it."""
    n_lines = _count_objects(content)
    if not n_lines:
        return None
    try:
        table = pyarrow.json.read_json(
            pa.py_buffer(content),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(content) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)  # Some versions let bytes through that are not UTF-8.
    except pa.ArrowException:
        return None
    numbers = [column for column in table.columns if column.type == pa.float64()]
    if len(table) != n_lines or not _are_exact(numbers, content):
        return None
    return dict(zip(table.column_names, map(in_one_chunk, table.columns), strict=True))


def _count_objects(content: bytes) -> int:
    """How many lines there are, if each begins and ends with a brace, and else 0. Arrow would pass over empty ones."""
    n_lines = count_lines(content)
    n_joints = count_of(b"}\n{", content) + count_of(b"}\r\n{", content)
    return n_lines if content.startswith(b"{") and n_joints == n_lines - 1 else 0


def _are_exact(numbers: Sequence[Any], content: bytes) -> bool:
    """Whether these floats stand for what was written. A long integer would be rounded, and -0 is the integer 0."""
    are_short = all((np.abs(as_numpy(column)) < 2**53).all() for column in numbers)
    return are_short and not re.search(rb"-0[\s,}]", content)
