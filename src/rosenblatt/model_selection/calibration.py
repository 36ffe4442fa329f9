"""Whether probabilities mean what they say: of the rows that are given 30%, about 30% should be events."""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.model_selection.outcomes import Outcomes

_KEPT_ROWS = 100_000
_MOST_BINS = 10
_ROWS_A_BIN = 20
"""The fewest, unless there is only one bin."""


class Bins(NamedTuple):
    """For each group of rows with like predictions, the two means, and the standard error of the observed one."""

    predicted: Floats
    observed: Floats
    error: Floats


class Calibration(NamedTuple):
    """Some rows' predictions, beside what happened: 1 or 0 for a probability, or the value of a quantity."""

    predicted: Floats
    observed: Floats
    weights: Floats

    @classmethod
    def of(cls, whole: Outcomes, positive: int | None) -> "Calibration | None":
        """For the positive class or, of more than two, for each row's predicted one. None without probabilities."""
        n_rows = len(whole.actual)
        rows = whole if n_rows <= _KEPT_ROWS else whole.take(sampled_rows(n_rows, _KEPT_ROWS))
        weights = np.ones(len(rows.actual)) if rows.weight is None else rows.weight
        if rows.classes is None:
            return cls(rows.predicted, rows.actual, weights)
        if rows.confidence is not None:
            return cls(rows.confidence, (rows.actual == rows.predicted).astype(np.float64), weights)
        if rows.loss is None or positive is None:
            return None
        is_event = rows.actual == positive
        return cls(np.where(is_event, np.exp(-rows.loss), -np.expm1(-rows.loss)), is_event.astype(np.float64), weights)

    def bins(self, most: int = _MOST_BINS) -> Bins:
        """Groups of about equal size. Rows with one prediction stay together."""
        count = min(most, len(self.predicted) // _ROWS_A_BIN)
        edges = np.quantile(self.predicted, np.arange(1, count) / max(count, 1))
        places = np.unique(np.searchsorted(edges, self.predicted), return_inverse=True)[1]
        shares = self.weights / np.bincount(places, self.weights).take(places)

        def means(values: Array) -> Floats:
            return np.asarray(np.bincount(places, shares * values), np.float64)

        observed = means(self.observed)
        squares = (self.observed - observed.take(places)) ** 2
        return Bins(means(self.predicted), observed, np.sqrt(means(shares * squares)))
