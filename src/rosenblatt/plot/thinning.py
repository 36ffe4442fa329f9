"""Choosing which of many values to draw."""

import math
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Integers


def envelope(values: Any, bins: int = 1000) -> Integers:
    """The places of the ends, and of each bin's lowest and highest value, so that no spike or zigzag is lost.

    >>> envelope([5, 5, 9, 5, 5, 5, 5, 1, 5, 5], bins=2).tolist()
    [0, 2, 5, 7, 9]
    """
    count = len(values)
    if count <= 4 * bins:
        return np.arange(count)
    size = math.ceil(count / bins)
    blocks = np.pad(values, (0, -count % size), mode="edge").reshape(-1, size)
    starts = np.arange(0, count, size)
    places = starts + blocks.argmin(axis=1), starts + blocks.argmax(axis=1), [0, count - 1]
    return np.unique(np.concatenate(places))


def evenly(count: int, at_most: int) -> Integers:
    """Evenly spaced places among `count`, with the first and the last.

    >>> evenly(101, 3).tolist()
    [0, 50, 100]
    """
    return np.linspace(0, count - 1, min(count, at_most)).round().astype(np.int64)
