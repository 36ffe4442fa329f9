"""Association units' part of a score, handed back to the features that feed them.

A unit's output differs from its output on the mean row. Each input gets a part of that in proportion to how far it
moved the unit's sum. This is DeepLIFT's rescale rule (Shrikumar, Greenside and Kundaje, 2017).
"""

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.rows import Rows, as_rows, row_range
from rosenblatt.preprocessing.units.layer import Units, column_values, signals_of

_INPUTS_AT_A_TIME = 2**18  # Rows times the units' inputs, which fits the processor's cache.


def unit_shares(units: Units, weights: Floats, rows: Rows, outputs: Array, means: Floats) -> tuple[Floats, Floats]:
    """Each row's share for each of `units.columns`, and the units' part of each output's score on the mean row.

    `weights` are the units', with a line for each output, and `outputs` says which to explain in each row.
    """
    from scipy.sparse import csr_array

    inputs = units.inputs
    places = np.arange(len(inputs.sources))
    unit_of_input = np.repeat(np.arange(len(units)), inputs.fan_ins)
    by_unit = csr_array((np.ones(len(places)), (unit_of_input, places)))
    by_signal = csr_array((np.ones(len(places)), (inputs.sources, places)), (len(units.columns), len(places)))
    floors = units.floors[:, np.newaxis]

    def weighted_inputs(values: Array) -> Floats:
        signals = signals_of(values, units.centres, units.scales)[inputs.sources]
        clipped = signals.clip(inputs.lows[:, np.newaxis], inputs.highs[:, np.newaxis])
        return np.asarray(clipped * inputs.weights[:, np.newaxis], np.float64)

    usual_inputs = weighted_inputs(means[units.columns, np.newaxis])
    usual_sums = by_unit @ usual_inputs + inputs.biases[:, np.newaxis]
    usual_outputs = np.maximum(usual_sums, floors)
    shares = np.empty((rows.shape[0], len(units.columns)))
    step = max(1, _INPUTS_AT_A_TIME // len(places))
    for start in range(0, rows.shape[0], step):
        moves = weighted_inputs(column_values(as_rows(row_range(rows, start, start + step)), units.columns))
        moves -= usual_inputs
        sum_moves = by_unit @ moves
        output_moves = np.maximum(usual_sums + sum_moves, floors) - usual_outputs
        slopes = np.divide(output_moves, sum_moves, out=np.zeros(sum_moves.shape), where=sum_moves != 0)
        moves *= (slopes * weights[outputs[start : start + step]].T)[unit_of_input]
        shares[start : start + step] = (by_signal @ moves).T
    return shares, weights @ usual_outputs[:, 0]
