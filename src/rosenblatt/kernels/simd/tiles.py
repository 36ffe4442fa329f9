"""Vectorised variants of two plain loops in `kernels/units.py`, which says what each one does."""

from typing import Any

from rosenblatt.core.arrays import Array
from rosenblatt.kernels.simd.lanes import SINGLES, add_clipped, transpose


def add_input(sums: Array, signal: Array, count: int, low: Any, high: Any, weight: Any) -> None:
    for start in range(0, count, SINGLES):
        add_clipped(sums, signal, start, low, high, weight)


def transpose_square(sums: Array, first: int, outputs: Array, row: int, column: int) -> None:
    transpose(sums, first, sums.shape[1], outputs, row * outputs.shape[1] + column, outputs.shape[1])
