"""Vectorised variants of two plain loops in `kernels/passes.py`, which says what each one does.

Four dense rows meet two outputs at a time, so that each value that is loaded serves several sums.
"""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.simd.compile import inlined
from rosenblatt.kernels.simd.lanes import LANES, broadcast, fma, load, load_first_and_one, store, store_totals

Four = tuple[Any, Any, Any, Any]


def score_four(rows: Array, block: Array, first: int, parameters: Floats, scores: Floats) -> None:
    starts, whole, ends = _locate(rows, block, first)
    zero = broadcast(0.0)
    zeros = (zero, zero, zero, zero)
    for k in range(0, len(scores) - 1, 2):
        sums = _add_products(ends, load(parameters[k], whole), zeros)
        next_sums = _add_products(ends, load(parameters[k + 1], whole), zeros)
        for j in range(0, whole, LANES):
            values = _load_four(rows, starts, j)
            sums = _add_products(values, load(parameters[k], j), sums)
            next_sums = _add_products(values, load(parameters[k + 1], j), next_sums)
        store_totals(scores[k], first, sums)
        store_totals(scores[k + 1], first, next_sums)
    if len(scores) % 2:
        sums = _add_products(ends, load(parameters[-1], whole), zeros)
        for j in range(0, whole, LANES):
            sums = _add_products(_load_four(rows, starts, j), load(parameters[-1], j), sums)
        store_totals(scores[-1], first, sums)


def add_four(rows: Array, block: Array, first: int, errors: Floats, gradient: Floats) -> None:
    starts, whole, ends = _locate(rows, block, first)
    for k in range(0, len(errors) - 1, 2):
        factors = _broadcast_four(errors[k], first)
        next_factors = _broadcast_four(errors[k + 1], first)
        for j in range(0, whole, LANES):
            values = _load_four(rows, starts, j)
            _add_mix(values, factors, gradient[k], j)
            _add_mix(values, next_factors, gradient[k + 1], j)
        _add_mix(ends, factors, gradient[k], whole)
        _add_mix(ends, next_factors, gradient[k + 1], whole)
    if len(errors) % 2:
        factors = _broadcast_four(errors[-1], first)
        for j in range(0, whole, LANES):
            _add_mix(_load_four(rows, starts, j), factors, gradient[-1], j)
        _add_mix(ends, factors, gradient[-1], whole)


@inlined
def _locate(rows: Array, block: Array, first: int) -> tuple[Four, int, Four]:
    """Where each row starts, how many of its values fill whole vectors, and the rest with a 1 for the bias."""
    width = rows.shape[1]
    whole = width & -LANES
    a = np.int64(block[first]) * width
    b = np.int64(block[first + 1]) * width
    c = np.int64(block[first + 2]) * width
    d = np.int64(block[first + 3]) * width
    ends = (
        load_first_and_one(rows, a + whole, width - whole),
        load_first_and_one(rows, b + whole, width - whole),
        load_first_and_one(rows, c + whole, width - whole),
        load_first_and_one(rows, d + whole, width - whole),
    )
    return (a, b, c, d), whole, ends


@inlined
def _load_four(rows: Array, starts: Four, j: int) -> Four:
    a, b, c, d = starts
    return load(rows, a + j), load(rows, b + j), load(rows, c + j), load(rows, d + j)


@inlined
def _broadcast_four(values: Floats, first: int) -> Four:
    a, b, c, d = values[first], values[first + 1], values[first + 2], values[first + 3]
    return broadcast(a), broadcast(b), broadcast(c), broadcast(d)


@inlined
def _add_products(values: Four, weights: Any, sums: Four) -> Four:
    a, b, c, d = values
    return fma(a, weights, sums[0]), fma(b, weights, sums[1]), fma(c, weights, sums[2]), fma(d, weights, sums[3])


@inlined
def _add_mix(values: Four, factors: Four, sums: Floats, j: int) -> None:
    mix = values[0] * factors[0]
    mix = fma(values[1], factors[1], mix)
    mix = fma(values[2], factors[2], mix)
    mix = fma(values[3], factors[3], mix)
    store(sums, j, load(sums, j) + mix)
