"""Columns that alone give the target away, as a date of cancellation does for who cancelled."""

from itertools import filterfalse

from rosenblatt.model_selection.leaks.pairs import Pairs
from rosenblatt.model_selection.leaks.sample import Sample

_MOST_FOR_CLASSES = 0.08
"""For two equal classes, that is one row in fifty on the wrong side."""
_MOST_FOR_VALUES = 0.02
"""That is an R² of 0.98."""


def giveaway_columns(sample: Sample, cleared: set[str]) -> list[str]:
    """The features by which each row's nearest neighbour has nearly its target. Empty cells are neighbours too."""
    most = _MOST_FOR_CLASSES if sample.classifies else _MOST_FOR_VALUES
    found = []
    for name in filterfalse(cleared.__contains__, sample.features):
        neighbours = Pairs.of_neighbours(sample.in_order_of(sample.values(name)))
        if sample.target.disagreement(neighbours) <= most:
            found.append(name)
    return found
