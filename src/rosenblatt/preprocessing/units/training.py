"""The `units` setting, and the wider table that the neuron trains on."""

from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import option
from rosenblatt.data.blockwise import Blocks, BlockwiseParts
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.moments import ColumnMoments, column_moments, part_moments
from rosenblatt.data.parts import LocalParts, Part, Parts
from rosenblatt.preprocessing.units.layer import Units

MOST_UNITS = 100_000
_HELD_BYTES = 2**28  # The most of the wider table to hold in memory.
_BLOCK_BYTES = 2**25  # A larger table is made in blocks of this size on each pass.
_ROWS_MEASURED = 2048  # For the units' moments.
_ROWS_PER_WEIGHT = 256  # With more, a perceptron seldom needs a second epoch.


def check_units(units: Any) -> None:
    """Refuse a `units` setting that is neither a count nor "auto"."""
    counted = isinstance(units, Integral) and not isinstance(units, bool) and 0 <= int(units) <= MOST_UNITS
    if not (counted or (isinstance(units, str) and units == "auto")):
        raise SettingError(
            f"{option('units')} must be a whole number from 0 to {MOST_UNITS:,}, or 'auto', not {units!r}."
        )


def with_units(data: TrainingData, units: Units | None, *, shuffled: bool, in_epochs: bool) -> TrainingData:
    """The table with the units' outputs beside it.

    Training `in_epochs` may need only one on a long table, whose outputs are then seldom worth holding.
    """
    if units is None:
        return data
    n_rows, width = data.parts.shape
    brief = in_epochs and n_rows > _ROWS_PER_WEIGHT * (width + len(units))
    parts = _widened(data.parts, units, _HELD_BYTES // 4 if brief else _HELD_BYTES, shuffled)
    prescaled = prescaled_beside(np.zeros(units.n_features, bool) if data.prescaled is None else data.prescaled, units)
    return data._replace(parts=parts, prescaled=prescaled, units=units, narrow=data.parts)


def quick_moments(data: TrainingData) -> ColumnMoments:
    """The features' moments, and then any units' in a sample. Those are scaled already, and not worth a pass."""
    if data.narrow is None or data.parts.shape[0] <= _ROWS_MEASURED:
        return column_moments(data.parts)
    exact = column_moments(data.narrow)
    sampled = part_moments(data.parts.sample(_ROWS_MEASURED))
    if not sampled.n_rows:
        return column_moments(data.parts)
    return exact.beside(sampled.select(slice(len(exact.mean), None)))


def prescaled_beside(prescaled: Array, units: Units | None) -> Array:
    """Which features and units a trainer must not scale. The units are centred and scaled already."""
    return np.append(prescaled, np.ones(len(units or ()), bool))


def _widened(parts: Parts, units: Units, held_bytes: int, shuffled: bool) -> Parts:
    sparse = units.keeps_sparse(parts.sparse)
    shape = (parts.shape[0], parts.shape[1] + len(units))
    # Sparse rows hold an index with each value, and take a copy or two to put together.
    row_bytes = 24 * len(units) if sparse else 4 * shape[1]
    if units.needs_float64:  # The outputs are then held in both precisions.
        row_bytes *= 3
    if isinstance(parts, LocalParts) and shape[0] * row_bytes <= held_bytes:
        return LocalParts(_beside(units, parts.whole), parts.n_jobs, parts.names)
    blocks = Blocks(max(1, _BLOCK_BYTES // row_bytes), (partial(_beside, units),), mixed=shuffled)
    return BlockwiseParts(parts, blocks, shape, sparse)


def _beside(units: Units, part: Part) -> Part:
    return part._replace(X=units.beside(part.X))
