"""Faster twins of two plain loops in `kernels/units.py`, which says what each one does. They work in float32."""

from typing import Any

from llvmlite import ir

from rosenblatt.arrays import Array
from rosenblatt.kernels.simd.lanes import LANES, address, instruction, repeated

_AT_ONCE = 8 * LANES


def add_wire(sums: Array, signal: Array, count: int, low: Any, high: Any, weight: Any) -> None:
    for start in range(0, count, _AT_ONCE):
        _add_clipped(sums, signal, start, low, high, weight)


def turn(sums: Array, first: int, outputs: Array, row: int, column: int) -> None:
    if first + LANES <= sums.shape[1] and len(sums) == LANES:
        _turn_square(sums, first, sums.shape[1], outputs, row * outputs.shape[1] + column, outputs.shape[1])
