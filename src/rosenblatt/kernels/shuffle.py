"""A fresh order of the rows for each epoch, from a seed and the epoch's number alone.

A large table is cut into runs of 16 rows, and the runs are shuffled. Then 128 of them at a time are interleaved,
each starting from a random place. Neighbours in the order still come from all over the
table, so a file sorted by class trains as well as under a full shuffle, with far fewer misses in the cache.
"""

import math
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.kernels.simd.compile import compiled, inlined

_FULL_SHUFFLE_BELOW = 2**15
_RUN = 16
_RUNS_INTERLEAVED = 128
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # SplitMix64's increment.


def spare_length(n_rows: int) -> int:
    """How long `shuffle`'s spare array must be."""
    return 0 if n_rows < _FULL_SHUFFLE_BELOW else math.ceil(n_rows / _RUN)


@compiled
def shuffle(order: Array, runs: Array, seed: int, epoch: int) -> None:
    """Fill `order` with a permutation of its own places. `runs` is spare room."""
    key = _scramble(_scramble(np.uint64(seed)) + np.uint64(epoch))
    if not len(runs):
        _permute(order, key)
        return
    _permute(runs, key)
    for place in range(len(runs)):  # Each run's number becomes the row that it starts from.
        runs[place] = runs[place] * _RUN + (_scramble(key - np.uint64(place) * _GOLDEN) & np.uint64(_RUN - 1))
    filled = 0
    for first in range(0, len(runs), _RUNS_INTERLEAVED):
        starts = runs[first : first + _RUNS_INTERLEAVED]
        highest = 0
        for start in starts:
            highest = max(highest, start | (_RUN - 1))
        for turn in range(_RUN):
            if highest < len(order):
                interleaved = order[filled : filled + len(starts)]
                for place in range(len(starts)):
                    interleaved[place] = _row_in_run(starts[place], turn)
                filled += len(starts)
                continue
            for start in starts:  # The table's last run may be short.
                if _row_in_run(start, turn) < len(order):
                    order[filled] = _row_in_run(start, turn)
                    filled += 1


@inlined
def _row_in_run(start: Any, turn: int) -> Any:
    """The row that comes `turn` places after `start`, wrapping round within its run."""
    return (start & -_RUN) | ((start + turn) & (_RUN - 1))


@inlined
def _permute(values: Array, key: Any) -> None:
    """Fisher and Yates's shuffle, inside out."""
    for place in range(np.uint64(len(values))):
        count = place + np.uint64(1)
        other = ((_scramble(key + count * _GOLDEN) >> np.uint64(32)) * count) >> np.uint64(32)
        values[place] = values[other]
        values[other] = place


@inlined
def _scramble(bits: Any) -> Any:
    """The mixing function of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
