"""A training table that stays in its files, as Dask arrays."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import delayed

from rosenblatt.arrays import Array, Floats
from rosenblatt.system.atomic import atomic_write
from rosenblatt.tables.pieces import Builder, Surveyed
from rosenblatt.tables.recipe import Recipe

_VALUES_A_PART = 2**22


def lazy_arrays(builder: Builder, pieces: Sequence[Surveyed], *, gaps: bool, cache: Path | None) -> tuple[Any, Any]:
    """X and y. Where the files are slow to read again on every pass, the numbers go to the `cache` folder."""
    X, y = builder.empty(0)
    groups: list[list[Surveyed]] = [[]]
    for piece in pieces:
        if sum(other.n_rows for other in [*groups[-1], piece]) * X.shape[1] > _VALUES_A_PART and groups[-1]:
            groups.append([])
        groups[-1].append(piece._replace(cells=[]))
    parts = [
        delayed(partial(_part, builder, group, gaps, cache and cache / f"part-{number}"), nout=2)()
        for number, group in enumerate(groups)
    ]
    lengths = [sum(piece.n_rows for piece in group) for group in groups]
    if gaps:
        lengths = list(compute(*(delayed(len)(part[1]) for part in parts)))
    # Without gaps the target stands alone, so counting the classes need not read the features.
    alone = builder._replace(recipe=Recipe(), used=[])
    targets = parts if gaps or cache else [delayed(partial(_part, alone, g, gaps, None))() for g in groups]
    return (
        da.concatenate([da.from_delayed(p[0], (n, X.shape[1]), meta=X) for p, n in zip(parts, lengths, strict=True)]),
        da.concatenate([da.from_delayed(p[1], (n,), meta=y) for p, n in zip(targets, lengths, strict=True)]),
    )


def _part(builder: Builder, group: list[Surveyed], gaps: bool, cache: Path | None) -> tuple[Floats, Array]:
    if cache and cache.exists():
        with cache.open("rb") as file:
            return np.load(file), np.load(file)
    X, y = builder.empty(sum(piece.n_rows for piece in group))
    start = 0
    for piece, cells in zip(group, builder.read_again(piece.piece for piece in group), strict=True):
        rows = slice(start, start + piece.n_rows)
        builder.fill(cells, X[rows], y[rows])
        start = rows.stop
    if gaps:
        kept = builder.complete(X, y)
        X, y = X[kept], y[kept]
    if cache:
        with atomic_write(cache) as file:
            np.save(file, X)
            np.save(file, y)
    return X, y
