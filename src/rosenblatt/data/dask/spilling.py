"""Dask collections kept in a folder, so that a pass over them need not read and encode a table again."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import joblib
import numpy as np
from dask.delayed import delayed

from rosenblatt.data.dask.blocks import array_of, blocks_of, series_of
from rosenblatt.data.dask.cluster import compute
from rosenblatt.kernels.rows import as_rows

# Windows cannot delete a file while any view of it is mapped, and a result or a traceback may hold one.
_MMAP_MODE = None if os.name == "nt" else "r"


def spilled(scratch: Path, collections: list[Any], n_jobs: int | None) -> list[Any]:
    """The same collections, whose parts must be in step. A part that finds the disk half used up is made as before."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    spare = shutil.disk_usage(scratch).free // 2
    parts = list(zip(*map(blocks_of, collections), strict=True))
    tasks = (delayed(partial(_write, folder / str(number), spare))(*part) for number, part in enumerate(parts))
    lengths, paths = zip(*compute(tasks, n_jobs), strict=True)
    new_parts = []
    for part, part_paths in zip(parts, paths, strict=True):
        if part_paths:
            new_parts.append([delayed(partial(joblib.load, path, mmap_mode=_MMAP_MODE))() for path in part_paths])
        else:
            new_parts.append(list(part))
    by_collection = zip(collections, zip(*new_parts, strict=True), strict=True)
    return [_like(collection, blocks, lengths) for collection, blocks in by_collection]


def _like(collection: Any, blocks: Sequence[Any], lengths: Sequence[int]) -> Any:
    if isinstance(collection, da.Array):
        return array_of(blocks, lengths, collection._meta, *collection.shape[1:])
    return series_of(blocks, collection._meta)


def _write(stem: Path, spare: int, *blocks: Any) -> tuple[int, list[str]]:
    """Write a part's blocks, unless no more than `spare` bytes are free. Returns its length and its files."""
    n_rows = blocks[0].shape[0]
    if shutil.disk_usage(stem.parent).free <= spare:
        return n_rows, []
    paths = []
    for place, block in enumerate(blocks):
        is_matrix = isinstance(block, np.ndarray) and block.ndim == 2 and len(block) > 0
        paths += joblib.dump(as_rows(block) if is_matrix else block, f"{stem}.{place}")
    return n_rows, paths
