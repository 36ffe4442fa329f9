"""Numba's own cache, for the versions of Numba that ours is not tested with.

Each kernel has a folder of its own for each set of types, named as our own files are. Left to itself, Numba would write
beside the source, miss an edit to a callee in another file, and let two processes race for one index.
"""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rosenblatt.kernels.simd import cache_folder


def load(name: str, new_compiler: Callable[..., Any], types: tuple[Any, ...], announce: Callable[[], None]) -> Any:
    """The kernel's code for these types. `announce` is called first if it has to be compiled."""
    folder = _usable_folder(name)
    if folder and any(folder.iterdir()):
        # Numba unpickles its files unchecked, so a damaged one can raise anything.
        with suppress(Exception):
            code = _caching_in(folder, new_compiler).compile(types)
            cache_folder.mark_used(folder)
            return code
        shutil.rmtree(folder, ignore_errors=True)
    announce()
    if folder:
        with suppress(OSError):  # The disk may be full.
            cache_folder.drop_unused()
            return _caching_in(folder, new_compiler).compile(types)
    return new_compiler().compile(types)


def _usable_folder(name: str) -> Path | None:
    """None unless it can be written, since Numba would then turn to the source's folder."""
    try:
        folder = cache_folder.entry(name)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def _caching_in(folder: Path, new_compiler: Callable[..., Any]) -> Any:
    """Numba reads this setting as a function is decorated. The user's own functions must keep theirs."""
    import numba

    config: Any = numba.config
    usual = config.CACHE_DIR
    config.CACHE_DIR = str(folder)
    try:
        return new_compiler(cache=True)
    finally:
        config.CACHE_DIR = usual
