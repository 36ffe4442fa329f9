"""Dask collections kept in a folder, so that a pass over them need not read and encode a table again."""

import os
import shutil
import tempfile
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
    kept = [
        [delayed(partial(joblib.load, path, mmap_mode=_MMAP_MODE))() for path in own] or part
        for own, part in zip(paths, parts, strict=True)
    ]
    return [
        array_of(blocks, lengths, given._meta, *given.shape[1:])
        if isinstance(given, da.Array)
        else series_of(blocks, given._meta)
        for given, blocks in zip(collections, zip(*kept, strict=True), strict=True)
    ]


def _write(stem: Path, spare: int, *blocks: Any) -> tuple[int, list[str]]:
    paths = []
    for place, block in enumerate(blocks if shutil.disk_usage(stem.parent).free > spare else ()):
        by_rows = as_rows(block) if isinstance(block, np.ndarray) and block.ndim == 2 and len(block) else block
        paths += joblib.dump(by_rows, f"{stem}.{place}")
    return blocks[0].shape[0], paths
