"""The groups of a regular expression, found in a column's shapes, which are few, and cut from its cells."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Array
from rosenblatt.io.arrow import as_numpy, bytes_of, distinct, from_numpy, matching, with_bytes


def is_digit(content: Array) -> Array:
    return content - np.uint8(ord("0")) <= 9  # Lower bytes wrap round to high ones.


def groups_of(text: pa.Array, pattern: str) -> list[Any]:
    """What each named group matches in each cell, or a null where the cell does not match.

    To find a match's groups takes many times as long as to find that there is one. So they are found once for each
    shape, which has a 2 for every digit. The pattern must take a 2 wherever it takes any digit.

    >>> from rosenblatt.io.arrow import strings
    >>> [group.to_pylist() for group in groups_of(strings(["9:30", "9:75", "11"]), "^(?P<h>[0-9]+)(?P<m>:[0-5].)?$")]
    [['9', None, '11'], [':30', None, '']]
    """
    content, ends = bytes_of(text)
    shapes, places = distinct(with_bytes(np.where(is_digit(content), np.uint8(ord("2")), content), ends))
    # Each cell is cut in two, the group and what follows until the next cell's, so every other piece is taken.
    every_other = from_numpy(np.arange(0, 2 * len(text), 2), empty=~matching(text, pattern))
    groups = []
    for spans in pc.extract_regex_span(shapes, pattern).flatten():
        starts, sizes = (as_numpy(pc.list_element(spans, field)) for field in from_numpy(np.arange(2)))
        edges = np.empty(2 * len(text) + 1, np.int32)
        edges[0:-1:2] = ends[:-1] + starts.take(places)
        edges[1::2] = edges[0:-1:2] + sizes.take(places)
        edges[-1] = ends[-1]
        groups.append(with_bytes(content, edges).take(every_other))
    return groups
