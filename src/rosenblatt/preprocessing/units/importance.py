"""Choosing among units by the weights that they earn on the sample.

Most random units add little to the others. A long table pays for each in every row, so it is worth trying them first.
"""

import numpy as np

from rosenblatt.core.arrays import Array, read_only
from rosenblatt.data.parts import Part
from rosenblatt.kernels.outliers import UNITS_LIMIT
from rosenblatt.preprocessing.units.layer import UnitInputs
from rosenblatt.preprocessing.units.sample import UnitSample
from rosenblatt.solvers.epochs.relay import epoch_on_part
from rosenblatt.solvers.epochs.state import RowState

_ROWS_AT_A_TIME = 1024  # Whose outputs are held for the perceptron.
_ROWS_REGRESSED = 8192  # The most that the ridge regression takes.
_RIDGE = 0.01  # Its penalty, as a share of a column's mean sum of squares.


def weights_earned(sample: UnitSample, inputs: UnitInputs, floors: Array) -> Array:
    """The size of each unit's weights after one epoch of the averaged perceptron, or in a ridge regression."""
    if sample.classifies:
        return _perceptron_weights(sample, inputs, floors)
    return _ridge_weights(sample.some(slice(_ROWS_REGRESSED)), inputs, floors)


def _perceptron_weights(sample: UnitSample, inputs: UnitInputs, floors: Array) -> Array:
    n_signals = len(sample.signals)
    state = RowState.starting_at(np.zeros((len(sample.targets), n_signals + len(floors) + 1)), averaged=True)
    for start in range(0, len(sample.y), _ROWS_AT_A_TIME):
        block = sample.some(slice(start, start + _ROWS_AT_A_TIME))
        rows = _signals_and_outputs(block, inputs, floors)
        if start == 0:
            state.live.rule.margin = np.vdot(rows, rows) / len(rows)
        epoch_on_part(Part(rows, read_only(block.y)), 0, state, shuffled=False)
    return np.asarray(np.linalg.norm(state.model()[:, n_signals:-1], axis=0))


def _ridge_weights(sample: UnitSample, inputs: UnitInputs, floors: Array) -> Array:
    rows = _signals_and_outputs(sample, inputs, floors)
    gram = (rows.T @ rows).astype(np.float64)
    gram[np.diag_indices_from(gram)] += _RIDGE * gram.diagonal().mean() + 1e-6
    weights = np.linalg.solve(gram, sample.targets[0] @ rows)
    return np.abs(weights[len(sample.signals) :])


def _signals_and_outputs(sample: UnitSample, inputs: UnitInputs, floors: Array) -> Array:
    n_signals = len(sample.signals)
    rows = inputs.outputs(sample.signals, floors, after=n_signals)
    rows[:, :n_signals] = sample.signals.T.clip(-UNITS_LIMIT, UNITS_LIMIT)
    return read_only(rows)
