"""Where compiled kernels are kept, under which names, and for how long."""

import hashlib
import os
import shutil
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import platformdirs
from llvmlite import binding as llvm

NUMBA = Path(find_spec("numba").origin).parent  # type: ignore[union-attr, arg-type]
_KERNELS = Path(__file__).parents[1]
_SECONDS_KEPT_UNUSED = 60 * 24 * 3600
_OPTIONS_THAT_CHANGE_CODE = (
    "NUMBA_BOUNDSCHECK",
    "NUMBA_CPU_FEATURES",
    "NUMBA_CPU_NAME",
    "NUMBA_DEBUGINFO",
    "NUMBA_DISABLE_INTEL_SVML",
    "NUMBA_ENABLE_AVX",
    "NUMBA_ENABLE_PROFILING",
    "NUMBA_EXTEND_VARIABLE_LIFETIMES",
    "NUMBA_LOOP_VECTORIZE",
    "NUMBA_OPT",
    "NUMBA_SLP_VECTORIZE",
)


def entry(name: str) -> Path:
    """The place for one kernel's code. Installations with the same kernels share it, and others have their own."""
    key = hashlib.sha256(origin() + (_setting() + name).encode()).hexdigest()
    return _folder() / f"{key[:32]}.kernel"


def mark_used(path: Path) -> None:
    """Entries are dropped by the time of their last use."""
    with suppress(OSError):  # The folder may be read-only.
        os.utime(path)


def drop_unused() -> None:
    """Remove the entries that nobody has used for a long time, and nothing else that is in the folder."""
    for path in _folder().glob("[0-9a-f]" * 32 + ".kernel"):
        with suppress(OSError):  # Another process may have been quicker.
            if time.time() - path.stat().st_mtime <= _SECONDS_KEPT_UNUSED:
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


@cache
def origin() -> bytes:
    """A hash of all the kernels' source, and of the versions of what compiles it."""
    sources = b"".join(file.read_bytes() for file in sorted(_KERNELS.rglob("*.py")))
    versions = numba_version_file() + repr((np.__version__, llvm.llvm_version_info)).encode()
    return hashlib.sha256(sources + versions).digest()


def numba_version_file() -> bytes:
    """Reading it is much quicker than importing Numba or its metadata. A later Numba may have none."""
    try:
        return (NUMBA / "_version.py").read_bytes()
    except FileNotFoundError:
        return b""


def _folder() -> Path:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen)
    with suppress(RuntimeError):
        usual = platformdirs.user_cache_path("rosenblatt", appauthor=False)
        if usual.is_absolute():
            return usual
    raise FileNotFoundError("The user has no home folder.")


@cache
def _setting() -> str:
    """What the code depends on besides its source: the Python, the processor and Numba's options."""
    options = [os.environ.get(name) for name in _OPTIONS_THAT_CHANGE_CODE]
    with suppress(RuntimeError):  # LLVM cannot list the processor's features on every system.
        options.append(llvm.get_host_cpu_features().flatten())
    return repr((sys.version, llvm.get_process_triple(), llvm.get_host_cpu_name(), options))
