"""Rows that are close in time, and so alike that a model can fill in between them but not go beyond them."""

import numpy as np

from rosenblatt.model_selection.leaks.pairs import Measure, Pairs
from rosenblatt.model_selection.leaks.sample import Sample

_FEWEST_TIMES = 20
_MOST_EMPTY = 0.1
_NAMES_OF_TIME = frozenset(("time", "timestamp", "date", "day", "week", "month", "quarter", "year", "period"))
_EARLIEST_YEAR = 1000


def closest_in_time(sample: Sample, measure: Measure, least: float) -> str | None:
    """The column of dates by which neighbours correlate most in this measure, if by `least` or more, and not by luck.

    This is Durbin and Watson's test. Rows of the very same time are no pair, since they may be one person's.
    """
    correlations = {}
    for name in date_columns(sample):
        times = sample.values(name)
        pairs = Pairs.of_neighbours(sample.in_order_of(times))
        pairs = pairs.where(times[pairs.first] < times[pairs.second])
        n_pairs = len(pairs.first)
        correlation = 1 - measure.disagreement(pairs)
        if n_pairs >= _FEWEST_TIMES and correlation >= max(least, 4 / np.sqrt(n_pairs)):  # Four standard errors.
            correlations[name] = correlation
    return max(correlations, key=correlations.__getitem__, default=None)


def date_columns(sample: Sample) -> list[str]:
    """The features that give nearly every row a time. A forward score leaves out the rows that have none."""
    dates = [name for name in sample.features if sample.kind(name) == "date" or _numbers_a_series(sample, name)]
    return [name for name in dates if np.isnan(sample.values(name)).mean() <= _MOST_EMPTY]


def _numbers_a_series(sample: Sample, name: str) -> bool:
    """Whether it gives each row a time of its own, as a count or a year such as 1998.25. A duration would repeat."""
    if name.strip().casefold() not in _NAMES_OF_TIME or sample.kind(name) != "number":
        return False
    values = sample.values(name)
    times = values[~np.isnan(values)]
    is_calendar = (times % 1 == 0).all() or (times >= _EARLIEST_YEAR).all()
    return bool(is_calendar) and bool(np.diff(np.sort(times)).all())
