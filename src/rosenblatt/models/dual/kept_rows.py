"""What a kernel perceptron holds in place of weights: the rows that it learned from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import DataError
from rosenblatt.core.neuron import Tie
from rosenblatt.core.threads import on_threads
from rosenblatt.data.parts import OVERFLOW
from rosenblatt.data.scoring import Finish
from rosenblatt.kernels.dual import count_votes
from rosenblatt.kernels.rows import Rows, as_matrix, as_rows, check_finite
from rosenblatt.models.dual.similarity import Kernel, KernelRows
from rosenblatt.models.dual.training import Updates

_TILE = 64


@dataclass(frozen=True)
class KeptRows:
    """Dense or CSR rows in the input's units. There are `voters` only if the run's perceptrons are to vote."""

    kernel: Kernel
    rows: Any
    voters: Updates | None
    intercept: bool
    tie: Tie

    @cached_property
    def _points(self) -> KernelRows:
        return self.kernel.points(self.rows)

    def output(
        self, weights: Floats, biases: Floats, rows: Rows, finish: Finish, n_jobs: int | None = 1, names: Any = None
    ) -> Array:
        """`finish` of the scores of new rows, a few at a time."""
        check_finite(rows := as_rows(rows), names)
        table = as_matrix(rows)
        kept = self._points

        def block(start: int) -> Array:
            points = self.kernel.points(self._in_own_form(table[start : start + 16 * _TILE]))
            with np.errstate(over="ignore", invalid="ignore"):
                tiles = (self.kernel.between(kept, tile) for _, tile in points.tiles(_TILE))
                scores = np.hstack([self._scores(similarity, weights, biases) for similarity in tiles])
            if not np.isfinite(scores).all():
                raise DataError(OVERFLOW)
            return finish(np.ascontiguousarray(scores.T))

        return np.concatenate(on_threads(block, range(0, table.shape[0], 16 * _TILE), n_jobs))

    def _in_own_form(self, table: Any) -> Any:
        if isinstance(self.rows, np.ndarray):
            return table if isinstance(table, np.ndarray) else table.toarray()
        return type(self.rows)(table)

    def _scores(self, similarity: Floats, weights: Floats, biases: Floats) -> Floats:
        if self.voters is None:
            return weights @ similarity + biases[:, np.newaxis]
        scores, votes = np.zeros((2, len(weights), similarity.shape[1]))
        count_votes(similarity + self.intercept, self.voters, self.tie == "positive", scores, votes)
        return votes

    def check(self, shape: tuple[int, int], n_classes: int) -> None:
        """Raise ValueError unless all fits rows of this `shape`. A file may not, and the vote checks no bounds."""
        if not (self.rows.shape == shape and self.kernel.shift.shape == self.kernel.scale.shape == shape[1:]):
            raise ValueError("its kept rows do not fit its weights and features")
        if (voters := self.voters) is not None:
            limits = zip(voters[:3], (shape[0], n_classes, n_classes), strict=True)
            inside = all(own.dtype == np.int64 and ((own >= 0) & (own < count)).all() for own, count in limits)
            if not (inside and all(own.shape == (voters.rows.size,) for own in voters)):
                raise ValueError("its updates name rows or classes that it lacks")
