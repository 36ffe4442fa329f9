"""Repartitioning the rows at random, so that each part is like the whole table."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import dask
import numpy as np
from dask.delayed import delayed

from rosenblatt.data.dask.cluster import DaskParts, current_client
from rosenblatt.data.moments import ColumnMoments, part_moments
from rosenblatt.data.parts import Part

_TOLERATED_GAP = 0.05
"""A part's mean may differ from the whole table's by this many standard deviations, beyond what chance explains."""
_BY_CHANCE = 5
"""Chance explains this many standard errors."""
_LEAST_FILLED = 0.05
"""A column that is nonzero in a smaller share of the rows says nothing of how they were cut."""
_FEWEST_ROWS = 10_000
"""A new part should have about this many rows, so that it learns enough in an epoch."""
_MOST_VALUES = 2**22
"""But a new part of dense rows should have no more values than this."""


def parts_differ(parts: DaskParts) -> bool:
    """Whether some part's share of a class, or its mean of a column, is unlike the whole table's."""
    used = np.flatnonzero(parts.class_totals.any(axis=1))
    if len(used) < 2:
        return False
    moments_by_part = parts.map(part_moments)
    with np.errstate(invalid="ignore", over="ignore"):
        whole = reduce(ColumnMoments.merge, moments_by_part)
    shares = parts.class_totals.sum(axis=0) / parts.class_totals.sum()
    mean = np.append(shares, whole.mean)
    deviation = np.sqrt(np.append(shares * (1 - shares), whole.variance))
    varies = whole.variance > 1e-24 * whole.mean**2  # By more than rounding.
    is_compared = np.append(shares > 0, (whole.filled > _LEAST_FILLED) & varies)
    for place in used:
        totals = parts.class_totals[place]
        moments = moments_by_part[place]
        gap = np.abs(np.append(totals / totals.sum(), moments.mean) - mean)
        if not moments.n_rows:
            continue
        allowed = deviation * (_TOLERATED_GAP + _BY_CHANCE / np.sqrt(moments.n_rows))
        if (gap > allowed)[is_compared].any():
            return True
    return False


def wanted_part_count(parts: DaskParts) -> int:
    """As many parts as there are, unless those are so short that each would learn too little in an epoch."""
    n_rows, width = parts.shape
    n_parts = len(parts.parts)
    wanted = n_rows // _FEWEST_ROWS
    if not parts.sparse:
        wanted = max(wanted, n_rows * width // _MOST_VALUES)
    return n_parts if 2 * wanted >= n_parts else max(min(2, n_parts), wanted)


@contextmanager
def repartitioned(parts: DaskParts) -> Iterator[DaskParts]:
    """New parts, each with an even share of every old one. A cluster and local threads give the same rows in order."""
    n_new = wanted_part_count(parts)
    if current_client():
        yield replace(parts, parts=_shuffled_on_cluster(parts, n_new), lengths=()).held(always=True)
        return
    # Without a cluster, Dask's shuffle holds up to 1 GB in memory, and would run again for every epoch.
    with tempfile.TemporaryDirectory(prefix="rosenblatt-") as folder:
        paths = [Path(folder, str(number)) for number in range(len(parts.parts))]
        by_old_part = parts.each([partial(_write_shares, path, number, n_new) for number, path in enumerate(paths)])
        by_new_part = zip(*by_old_part, strict=True)
        new_parts = [delayed(partial(_read_shares, paths, offsets))() for offsets in by_new_part]
        yield replace(parts, parts=new_parts, lengths=())


def _shares(number: int, n_new: int, part: Part) -> Iterator[bytes]:
    """An old part's rows for each new part, pickled. Old part n starts with new part n, so that none is left empty."""
    order = np.random.default_rng(number).permutation(len(part.y))
    for new_number in range(n_new):
        rows = np.sort(order[(new_number - number) % n_new :: n_new])
        yield pickle.dumps(part.taken(rows), protocol=5)


def _write_shares(path: Path, number: int, n_new: int, part: Part) -> list[int]:
    """Write an old part's shares to one file. Returns the offset of each."""
    offsets = []
    with path.open("wb") as file:
        for share in _shares(number, n_new, part):
            offsets.append(file.tell())
            file.write(share)
    return offsets


def _read_shares(paths: list[Path], offsets: Iterable[int]) -> Part:
    """A new part, from its share in each old part's file."""
    shares = []
    for path, offset in zip(paths, offsets, strict=True):
        with path.open("rb") as file:
            file.seek(offset)
            shares.append(pickle.load(file))
    return Part.joined(shares)


def _shuffled_on_cluster(parts: DaskParts, n_new: int) -> list[Any]:
    """Each old part becomes a frame with a row for each share, and Dask's shuffle brings a new part's together."""
    import dask.dataframe as dd

    frames = [delayed(partial(_frame_of_shares, number, n_new))(part) for number, part in enumerate(parts.parts)]
    with dask.config.set({"dataframe.convert-string": False}):
        table = dd.from_delayed(frames, {"new": int, "old": int, "share": object}, verify_meta=False)
        by_new_part = table.set_index("new", divisions=list(range(n_new + 1))).to_delayed()
    return [delayed(_joined_shares)(frame) for frame in by_new_part]


def _frame_of_shares(number: int, n_new: int, part: Part) -> Any:
    import pandas as pd

    return pd.DataFrame({"new": range(n_new), "old": number, "share": list(_shares(number, n_new, part))})


def _joined_shares(frame: Any) -> Part:
    return Part.joined(map(pickle.loads, frame.sort_values("old")["share"]))
