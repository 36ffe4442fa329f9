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

# So many new rows are compared with the kept rows at a time, which keeps their kernel in the processor's cache.
_TILE = 64
# So many make one thread's task.
_BLOCK = 16 * _TILE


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
        rows = as_rows(rows)
        check_finite(rows, names)
        table = as_matrix(rows)
        kept = self._points

        def block(start: int) -> Array:
            points = self.kernel.points(self._like_kept_rows(table[start : start + _BLOCK]))
            with np.errstate(over="ignore", invalid="ignore"):
                tiles = (self.kernel.between(kept, tile) for _, tile in points.tiles(_TILE))
                scores = np.hstack([self._scores(similarity, weights, biases) for similarity in tiles])
            if not np.isfinite(scores).all():
                raise DataError(OVERFLOW)
            return finish(np.ascontiguousarray(scores.T))

        return np.concatenate(on_threads(block, range(0, table.shape[0], _BLOCK), n_jobs))

    def _like_kept_rows(self, table: Any) -> Any:
        """Dense if they are, and otherwise CSR. One dense row stays so, since SciPy is slow to start."""
        if isinstance(self.rows, np.ndarray):
            return table if isinstance(table, np.ndarray) else table.toarray()
        return table if isinstance(table, np.ndarray) and len(table) == 1 else type(self.rows)(table)

    def _scores(self, similarity: Floats, weights: Floats, biases: Floats) -> Floats:
        if self.voters is None:
            return weights @ similarity + biases[:, np.newaxis]
        scores = np.zeros((len(weights), similarity.shape[1]))
        votes = np.zeros_like(scores)
        count_votes(similarity + self.intercept, self.voters, self.tie == "positive", scores, votes)
        return votes

    def check(self, shape: tuple[int, int], n_classes: int) -> None:
        """Raise ValueError unless all fits rows of this `shape`. A file may not, and the vote checks no bounds."""
        if not (self.rows.shape == shape and self.kernel.shift.shape == self.kernel.scale.shape == shape[1:]):
            raise ValueError("its kept rows do not fit its weights and features")
        voters = self.voters
        if voters is None:
            return
        in_range = (
            _are_indexes(voters.rows, shape[0])
            and _are_indexes(voters.targets, n_classes)
            and _are_indexes(voters.rivals, n_classes)
        )
        if not (in_range and all(column.shape == (voters.rows.size,) for column in voters)):
            raise ValueError("its updates name rows or classes that it lacks")


def _are_indexes(values: Array, count: int) -> bool:
    return bool(values.dtype == np.int64 and ((values >= 0) & (values < count)).all())
