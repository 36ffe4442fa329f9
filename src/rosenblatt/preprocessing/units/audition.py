"""Choosing among units by the weights that they earn on the sample.

Most random units add little to the others. A long table pays for each in every row, so it is worth trying them first.
"""

import numpy as np

from rosenblatt.core.arrays import Array, read_only
from rosenblatt.data.parts import Part
from rosenblatt.preprocessing.units.layer import Wiring
from rosenblatt.preprocessing.units.sample import Sample
from rosenblatt.solvers.epochs.relay import epoch_on_part
from rosenblatt.solvers.epochs.state import RowState

_ROWS_AT_A_TIME = 1024
_ROWS_REGRESSED = 8192
_RIDGE = 0.01


def weights_earned(sample: Sample, wiring: Wiring, floors: Array) -> Array:
    """The size of each unit's weights after one epoch of the averaged perceptron, or in a ridge regression."""
    n_signals = len(sample.signals)

    def widened(start: int, count: int) -> tuple[Array, Sample]:
        some = sample.some(slice(start, start + count))
        wide = wiring.outputs(some.signals, floors, after=n_signals)
        wide[:, :n_signals] = some.signals.T.clip(-5, 5)
        return read_only(wide), some

    if not sample.classifies:
        wide, some = widened(0, _ROWS_REGRESSED)
        gram = (wide.T @ wide).astype(np.float64)
        gram.flat[:: len(gram) + 1] += _RIDGE * gram.diagonal().mean() + 1e-6
        return np.abs(np.linalg.solve(gram, some.targets[0] @ wide))[n_signals:]
    state = RowState.starting_at(np.zeros((len(sample.targets), n_signals + len(floors) + 1)), averaged=True)
    for start in range(0, len(sample.y), _ROWS_AT_A_TIME):
        wide, some = widened(start, _ROWS_AT_A_TIME)
        if not start:
            state.live.rule.margin = np.vdot(wide, wide) / len(wide)
        epoch_on_part(Part(wide, read_only(some.y)), 0, state, shuffled=False)
    return np.asarray(np.linalg.norm(state.model()[:, n_signals:-1], axis=0))
