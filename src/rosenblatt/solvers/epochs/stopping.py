"""How many epochs are worth running: enough for a good average, and then more only if they may solve the table."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rosenblatt.core.neuron import choose_class
from rosenblatt.data.hull import nearest_shares
from rosenblatt.data.inputs import TRUTH_TABLE_ROWS
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.data.scoring import linear_output
from rosenblatt.kernels.rows import as_dense, as_matrix
from rosenblatt.solvers.epochs.local import EpochResult
from rosenblatt.solvers.epochs.run import Epochs
from rosenblatt.solvers.epochs.state import RowState

Keep = Literal["last", "average", "best", "auto"]

_VISITS = 1_000_000  # Visits to rows that a stage of training may spend.
_FEWEST_EPOCHS = 3  # Averaged, however long the table.
_MOST_EPOCHS = 15  # Averaged, however short the table.
_CLEAR_CUT = 0.85  # With units, go on while the updates fall to this share of those halfway through the run.
_UPDATES_PER_WEIGHT = 100  # With units, an epoch that makes more is the last.
_TRUTH_TABLE_EPOCHS = 500  # With units, what a truth table is given.
_CLASSROOM_ROWS = 120  # People expect to see a table of up to so many rows solved.
_ROWS_PER_WEIGHT = 20  # With fewer, rows are often separable by chance.


@dataclass
class StoppingRule:
    """Decides after each epoch whether to stop. Units could fit every row, noise and all, so they stop sooner."""

    epochs: Epochs
    keep: Keep
    tol: float | None
    has_units: bool
    last_epoch: int | None = None
    """Set once the mistakes have stopped falling."""

    def __post_init__(self) -> None:
        self.enough = enough_epochs(self.epochs)

    def is_met(self, epoch: int, result: EpochResult, state: RowState) -> bool:
        if not result.updates:
            # The weights are final. An average goes on moving toward them, so it may need longer.
            return self.keep != "average" or (self.tol is not None and self.epochs.solved_by(state.kept()))
        if self.tol is None or not self._has_run_enough(epoch, state):
            return False
        if self.keep == "auto":
            return True
        if self.last_epoch is None:
            if not has_stalled(self.epochs, self.tol):
                return False
            self.last_epoch = epoch + (epochs_to_solve(self.epochs, state) if result.mistakes else 0)
        return epoch >= self.last_epoch or not result.mistakes

    def _has_run_enough(self, epoch: int, state: RowState) -> bool:
        return units_have_enough(self.epochs, state) if self.has_units else epoch >= self.enough


def enough_epochs(epochs: Epochs) -> int:
    """How many epochs to average. Parts that train side by side each get less far in one, so they need more."""
    alone = min(_MOST_EPOCHS, _VISITS / epochs.n_rows)
    return round(max(_FEWEST_EPOCHS, alone * math.sqrt(epochs.epoch.side_by_side)))


def units_have_enough(epochs: Epochs, state: RowState) -> bool:
    """Whether to stop a run with association units.

    Units soon start to fit a noisy table's noise, yet need long to fit a clean table closely.
    So go on only while the later half of the run has clearly cut the updates. A truth table is there to be solved.
    A table that is long enough to update every weight many times over has taught what it can in one epoch.
    """
    if epochs.updates[-1] > _UPDATES_PER_WEIGHT * state.live.weights.size * epochs.epoch.side_by_side:
        return True
    done = len(epochs.updates)
    usual = enough_epochs(epochs)
    fewest = _TRUTH_TABLE_EPOCHS if epochs.n_rows <= TRUTH_TABLE_ROWS else max(_FEWEST_EPOCHS, 0.4 * usual)
    if done < fewest:
        return False
    return done >= 2 * usual or epochs.updates[-1] > _CLEAR_CUT * epochs.updates[done // 2 - 1]


def has_stalled(epochs: Epochs, tol: float) -> bool:
    """Whether the later half of the run has cut the share of mistakes by no more than `tol`."""
    half = len(epochs.mistakes) // 2
    return half > 0 and min(epochs.mistakes[half:]) >= min(epochs.mistakes[:half]) - tol * epochs.n_rows


def separable_by_chance(epochs: Epochs, state: RowState) -> bool:
    """Whether to solve this table would more likely fit its noise than find its rule."""
    n_weights = (state.n_features + 1) * max(1, len(state.live.weights) - 1)
    return _CLASSROOM_ROWS < epochs.n_rows < _ROWS_PER_WEIGHT * n_weights


def epochs_to_solve(epochs: Epochs, state: RowState, *, briefly: bool = False) -> int:
    """How many more epochs to spend on the last mistakes: none if they are many, or if no boundary can correct them."""
    affordable = 2 * _VISITS // epochs.n_rows
    mistakes = epochs.mistakes[-1]
    if mistakes > min(affordable, _FEWEST_EPOCHS + epochs.n_rows / 10):
        return 0
    if briefly:
        return min(affordable, _MOST_EPOCHS // 2)
    # The check costs about as much as an epoch for each feature.
    if state.n_features < affordable / 2 and _confused_classes_overlap(epochs, state):
        return 0
    return affordable


def _confused_classes_overlap(epochs: Epochs, state: RowState) -> bool:
    """Whether the hulls meet of two classes that the model mixes up. `separability` gives the same, with a proof."""
    part = epochs.parts.sample(epochs.parts.shape[0])
    parameters = state.model()
    used = part.weight > 0 if part.weighted else True
    scores = linear_output(part.X, parameters[:, :-1].copy(), parameters[:, -1].copy(), np.asarray)
    outputs = choose_class(scores, "negative")
    wrong = np.flatnonzero((outputs != part.y) & used)
    if not len(wrong):
        return False
    first = (part.y == part.y[wrong[0]]) & used
    second = (part.y == outputs[wrong[0]]) & used
    # Rows that overlap are proof enough, so the mistakes and a sample of the others will do.
    both = np.zeros(len(outputs), bool)
    both[sampled_rows(len(both), _ROWS_PER_WEIGHT * parameters.size)] = True
    both[wrong] = True
    both &= first | second
    rows = as_dense(as_matrix(part.X)[both])
    # The hulls meet if some mix of the rows, each with a 1 appended and signed by its class, is 0 (Gordan's theorem).
    offsets = np.subtract(rows, rows[0], dtype=np.float64)
    signed = np.column_stack([offsets / (np.abs(offsets).max(axis=0) + 1e-300), np.ones(len(rows))])
    signed[first[both]] *= -1
    return bool(np.abs(nearest_shares(signed) @ signed).max() < 1e-9)
