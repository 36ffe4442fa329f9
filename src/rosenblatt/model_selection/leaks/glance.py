"""One look at all the columns of numbers at once, which clears nearly all of them before any is read alone.

It takes a few rows from each of two sides: the two commonest classes, or the lowest and the highest targets. A column
that fixes the target must keep those sides apart.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.kernels.rows import as_dense, as_rows
from rosenblatt.model_selection.leaks.sample import Sample

_ROWS_A_SIDE = 100
_MOST_CROSSINGS = 0.4
"""Neighbours may be of different sides this often, as a share of how often chance would have it."""
_CROSSINGS_BY_LUCK = 3


class Cleared(NamedTuple):
    """The columns that need no closer look."""

    as_giveaways: set[str]
    as_subjects: set[str]


def glance(sample: Sample) -> Cleared:
    """Clear the columns in which neighbouring values, or equal ones, are often of both sides. Fractions name nobody."""
    frame = sample.rows
    names = [name for name in sample.names if name in frame.number_kinds]
    if not names:
        return Cleared(set(), set())
    rows, sides = _two_sides(sample)
    if len(rows) < 2:
        return Cleared(set(), set())
    values = np.ascontiguousarray(as_dense(as_rows(frame.take(rows).numbers(names), any_order=True)).T)
    ordered = np.sort(values)
    sides_in_order = sides.take(values.argsort())
    crosses = sides_in_order[:, 1:] != sides_in_order[:, :-1]
    is_equal = ordered[:, 1:] == ordered[:, :-1]
    share = np.count_nonzero(sides) / len(sides)
    allowed = _MOST_CROSSINGS * 2 * share * (1 - share)
    mixes = crosses.sum(axis=1) > allowed * len(rows) + _CROSSINGS_BY_LUCK
    equals_mix = (crosses & is_equal).sum(axis=1) > allowed * is_equal.sum(axis=1) + _CROSSINGS_BY_LUCK
    has_fractions = (values > np.floor(values)).any(axis=1)
    # Numbers that are read as categories have no order, so their neighbours show nothing.
    giveaways = {name for name in compress(names, mixes) if sample.kind(name) != "text"}
    return Cleared(giveaways, set(compress(names, equals_mix | has_fractions)))


def _two_sides(sample: Sample) -> tuple[Array, Array]:
    """Some rows in a random order, and whether each is of the second side."""
    bands = sample.bands.take(sample.shuffled)
    first, second = np.bincount(bands, minlength=2).argsort()[-2:] if sample.classifies else (bands.min(), bands.max())
    places = np.sort(np.concatenate([np.flatnonzero(bands == band)[:_ROWS_A_SIDE] for band in {first, second}]))
    return sample.shuffled.take(places), bands.take(places) == second
