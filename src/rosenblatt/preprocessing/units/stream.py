"""Units on a stream, whose first batch may be a single row.

The stream's first rows are kept. Whenever they have doubled, the units are drawn anew and the model starts again
on those rows. The last draw goes by exactly `ROWS_KEPT` rows, so from then on the batches' size has not mattered.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.parts import LocalParts, Part
from rosenblatt.data.rearranging import NEW, Rearrangement
from rosenblatt.kernels.rows import Csr, as_rows
from rosenblatt.preprocessing.units.layer import Units

ROWS_KEPT = 2048
"""The units are final once a stream has had so many rows."""


class FirstRows(NamedTuple):
    """The rows so far whose weight is not zero, and how many of them the present units were drawn from."""

    part: Part | None = None
    drawn_from: int = 0

    def rearranged(self, features: Rearrangement) -> "FirstRows":
        """The same rows, for other features. A new feature has the value that earlier rows would have given it."""
        if self.part is None:
            return self
        X: Any = self.part.X
        if isinstance(X, Csr):
            from scipy.sparse import csr_array, hstack

            is_new = features.sources == NEW
            added = csr_array(np.ones((X.shape[0], 1))) @ csr_array(features.earlier[np.newaxis, is_new])
            places = np.where(is_new, features.n_before + np.cumsum(is_new) - 1, features.sources)
            X = hstack([X.to_scipy(), added], format="csr")[:, places]
        else:
            X = features.of(X, features.earlier)
        return self._replace(part=self.part._replace(X=as_rows(X)))


def follow_stream(
    data: TrainingData, kept: FirstRows, units: Units | None, draw: Callable[[TrainingData], Units | None]
) -> tuple[TrainingData, Units | None]:
    """What to train on now, and through which units. Its `first_rows` are None once the units are final."""
    parts = data.parts
    if not isinstance(parts, LocalParts):
        if units is None and any(parts.map(Part.n_used)):
            return data._replace(resumed=False), draw(data)
        return data, units
    if not parts.whole.n_used():
        return data._replace(first_rows=kept), units
    rows = _together(kept.part, parts.whole)
    n_rows = len(rows.y)
    if n_rows < min(ROWS_KEPT, 2 * kept.drawn_from):
        return data._replace(first_rows=FirstRows(rows, kept.drawn_from)), units
    first = LocalParts(rows.between(0, ROWS_KEPT), parts.n_jobs, parts.names)
    units = draw(data._replace(parts=first))
    replay = LocalParts(rows, parts.n_jobs, parts.names)
    still_kept = FirstRows(rows, n_rows) if n_rows < ROWS_KEPT else None
    return data._replace(parts=replay, resumed=False, first_rows=still_kept), units


def _together(earlier: Part | None, batch: Part) -> Part:
    """A copy of the rows that count, since the caller may refill the batch's memory."""
    if earlier is None and not batch.weighted and len(batch.y) >= ROWS_KEPT:
        return batch
    pieces: list[Any] = []
    for part in filter(None, (earlier, batch)):
        X, y, weight = part.taken(np.flatnonzero(part.weight) if part.weighted else slice(None))
        pieces.append((X, y, weight if len(weight) else np.ones(len(y))))
    if not all(isinstance(X, np.ndarray) for X, _, _ in pieces):
        from scipy.sparse import csr_array

        pieces = [(csr_array(X), y, weight) for X, y, weight in pieces]
    return Part.joined(pieces)
