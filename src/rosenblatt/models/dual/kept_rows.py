"""What a kernel perceptron holds in place of weights: the rows that it learned from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.data.parts import OVERFLOW
from rosenblatt.data.scoring import Finish
from rosenblatt.errors import DataError
from rosenblatt.kernels.dual import count_votes
from rosenblatt.kernels.rows import Rows, as_rows, check_finite
from rosenblatt.models.dual.similarity import Kernel, Points, as_matrix
from rosenblatt.models.dual.training import Updates
from rosenblatt.neuron import Tie
from rosenblatt.system.threads import on_threads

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
    def _points(self) -> Points:
        return self.kernel.points(self.rows)

    def output(
        self, weights: Floats, biases: Floats, rows: Rows, finish: Finish, n_jobs: int | None = 1, names: Any = None
    ) -> Array:
        """`finish` of the scores of new rows, a few at a time."""
        check_finite(rows := as_rows(rows), names)
        table, kept = as_matrix(rows), self._points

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
        rows, targets, rivals, _, rates, times = self.voters
        scores, votes = (np.zeros((len(weights), similarity.shape[1])) for _ in range(2))
        similarity += self.intercept
        count_votes(
            similarity, rows, targets, rivals, rates, np.diff(times, append=1), self.tie == "positive", scores, votes
        )
        return votes

    def export(self) -> dict[str, Array]:
        """The arrays for a model file."""
        state = {"gamma": np.array(self.kernel.gamma), "shift": self.kernel.shift, "scale": self.kernel.scale}
        if isinstance(self.rows, np.ndarray):
            state["rows"] = self.rows
        else:
            state |= {"values": self.rows.data, "columns": self.rows.indices, "row_starts": self.rows.indptr}
        if self.voters is not None:
            state |= {f"update_{name}": values * 1 for name, values in self.voters._asdict().items()}
        return state

    @classmethod
    def imported(cls, state: Mapping[str, Floats], model: Any, shape: tuple[int, int]) -> "KeptRows":
        """What `export` gave, with the model's settings. KeyError or ValueError unless the rows fit `shape`."""
        scaling = (state[key].reshape(shape[1]) for key in ("shift", "scale"))
        kernel = Kernel(model.kernel, model.degree, float(state["gamma"]), model.coef0, *scaling)
        voters = _imported_voters(state, shape[0], len(model.classes_)) if "update_rows" in state else None
        return cls(kernel, _imported_rows(state, shape), voters, model.fit_intercept, model.tie)


def _imported_rows(state: Mapping[str, Floats], shape: tuple[int, int]) -> Any:
    if "rows" in state:
        return state["rows"].reshape(shape)
    from scipy.sparse import csr_array

    places = (state[name].astype(np.int64) for name in ("columns", "row_starts"))
    return as_matrix(as_rows(csr_array((state["values"], *places), shape=shape)))


def _imported_voters(state: Mapping[str, Floats], n_rows: int, n_classes: int) -> Updates:
    """The compiled vote checks no bounds, so this does."""
    *places, mistaken, rates, times = (
        state[f"update_{key}"].reshape(state["update_rows"].size) for key in Updates._fields
    )
    for values, count in zip(places, (n_rows, n_classes, n_classes), strict=True):
        if not ((values >= 0) & (values < count)).all():
            raise ValueError("its updates name rows or classes that it lacks")
    rows, targets, rivals = (values.astype(np.int64) for values in places)
    return Updates(rows, targets, rivals, mistaken > 0, rates, times)
