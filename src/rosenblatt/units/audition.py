"""Choosing among units by the weights that a perceptron gives them on the sample.

Most random units add little to the others. A long table pays for each in every row, so it is worth trying them first.
"""

import numpy as np

from rosenblatt.arrays import Array, read_only
from rosenblatt.data.parts import Part
from rosenblatt.epochs.relay import epoch_on_part
from rosenblatt.epochs.state import RowState
from rosenblatt.units.layer import Wiring
from rosenblatt.units.sample import Sample

_ROWS_AT_A_TIME = 1024


def weights_earned(sample: Sample, wiring: Wiring, floors: Array) -> Array:
    """The size of each unit's weights after one epoch of the averaged rule, on the signals and the units."""
    n_signals = len(sample.signals)
    state = RowState.starting_at(np.zeros((len(sample.targets), n_signals + len(floors) + 1)), averaged=True)
    for start in range(0, len(sample.y), _ROWS_AT_A_TIME):
        some = sample.some(slice(start, start + _ROWS_AT_A_TIME))
        wide = wiring.outputs(some.signals, floors, after=n_signals)
        wide[:, :n_signals] = some.signals.T.clip(-5, 5)
        if not start:
            state.live.rule.margin = np.vdot(wide, wide) / len(wide)
        epoch_on_part(Part(read_only(wide), read_only(some.y)), 0, state, shuffled=False)
    return np.asarray(np.linalg.norm(state.model()[:, n_signals:-1], axis=0))
