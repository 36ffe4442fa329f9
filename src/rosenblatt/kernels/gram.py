"""Loops for a Gram matrix: the sum over rows of weight * z z', where z is [x, target, 1] - pivot."""

import math
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.operations import Csr, fetch, fetch_distance, or_if_sparse, stored, weight_of
from rosenblatt.kernels.simd.compile import compiled


def _sparse_centre(rows: Csr, i: Any, pivot: Floats, factor: float, out: Floats) -> None:
    for j in range(rows.n_columns):
        out[j] = -factor * pivot[j]
    for place in stored(rows, i):
        out[rows.indices[place]] = factor * (rows.data[place] - pivot[rows.indices[place]])


@or_if_sparse(_sparse_centre)
def _centre(rows: Any, i: Any, pivot: Floats, factor: float, out: Floats) -> None:
    for j in range(rows.shape[1]):
        out[j] = factor * (rows[i, j] - pivot[j])


@compiled
def centre_rows(rows: Any, targets: Array, row_weights: Floats, chosen: Array, pivot: Floats, out: Floats) -> None:
    """Fill `out` with sqrt(weight) * z for the chosen rows, for BLAS to multiply."""
    ahead = fetch_distance(rows)
    for r in range(len(chosen)):
        fetch(rows, np.uint64(chosen[min(r + ahead, len(chosen) - 1)]))
        i = np.uint64(chosen[r])
        root = math.sqrt(weight_of(row_weights, i))
        _centre(rows, i, pivot, root, out[r])
        out[r, -2] = root * (targets[i] - pivot[-2])
        out[r, -1] = root


@compiled
def add_sparse_products(
    rows: Csr,
    targets: Array,
    row_weights: Floats,
    chosen: Array,
    pivot: Floats,
    room: tuple[Array, Floats],
    half: Floats,
) -> None:
    """Add the chosen rows to `half`, so that half + half' is their Gram matrix. Zeros with no pivot cost nothing."""
    (columns, z) = room
    always = 0
    for j in range(len(pivot)):
        if pivot[j] or j >= rows.n_columns:
            columns[always] = j
            always += 1
    for i in chosen:
        weight = weight_of(row_weights, i)
        count = always
        for j in columns[:always]:
            z[j] = -pivot[j]
        z[-2] = targets[i] - pivot[-2]
        z[-1] = 1
        for place in stored(rows, np.uint64(i)):
            j = rows.indices[place]
            z[j] = rows.data[place] - pivot[j]
            if not pivot[j]:
                columns[count] = j
                count += 1
        for a in range(count):
            sums = half[columns[a]]
            factor = weight * z[columns[a]]
            sums[columns[a]] += factor * z[columns[a]] / 2
            for b in range(a):
                sums[columns[b]] += factor * z[columns[b]]
