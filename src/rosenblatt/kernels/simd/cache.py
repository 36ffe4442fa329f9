"""Kernels' machine code, kept on disk, and loaded without Numba's compiler, which is slow to import.

Numba's own cache needs that compiler. It would also miss a change to a callee in another file.
"""

import ctypes
import hashlib
import marshal
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs
from llvmlite import binding as llvm

from rosenblatt.system.atomic import atomic_write

_KERNELS = Path(__file__).parents[1]
_NUMBA = Path(find_spec("numba").origin).parent  # type: ignore[union-attr, arg-type]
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


class Code(NamedTuple):
    """An object file, and the names of its symbols."""

    binary: bytes
    entry: str
    """The function that Python calls."""
    environment: str
    """A pointer which that function needs to be set."""
    needs: list[str]
    """What it calls in Python, in Numba's helpers and in the C library."""


def read(name: str) -> Code | None:
    """None unless the file is whole, was made from today's source, and calls nothing that is not loaded."""
    _start_llvm()
    try:
        path = _path(name)
        seal, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    if seal != _seal(content):
        return None
    with suppress(OSError):  # The folder may be read-only.
        os.utime(path)  # Files are dropped by the time of their last use.
    code = Code(*marshal.loads(content))
    return code if all(map(llvm.address_of_symbol, code.needs)) else None


def write(name: str, code: Code) -> None:
    """Where the folder is not writable, each process compiles for itself."""
    content = marshal.dumps(tuple(code))
    with suppress(OSError):
        path = _path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(_seal(content) + b"\n" + content)
        _drop_unused(path.parent)


def link(code: Code, function: Callable[..., Any]) -> Any:
    """The code as a function for Python. It checks neither its arguments' types nor their sizes."""
    functions, engine, module = _start_llvm(), _engine(), sys.modules[function.__module__]
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.binary))
    engine.finalize_object()
    environment = functions.Environment(vars(module))
    ctypes.c_void_p.from_address(engine.get_global_value_address(code.environment)).value = id(environment)
    address = engine.get_function_address(code.entry)
    return functions.make_function(module, function.__name__, "", address, environment, engine)


def folder() -> Path:
    """The one that NUMBA_CACHE_DIR names, or else ours in the user's cache."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen)
    with suppress(RuntimeError):
        usual = platformdirs.user_cache_path("rosenblatt", appauthor=False)
        if usual.is_absolute():
            return usual
    raise FileNotFoundError("The user has no home folder.")


def _path(name: str) -> Path:
    """Installations with the same kernels share a file, and others have their own."""
    key = hashlib.sha256(_origin() + (_setting() + name).encode()).hexdigest()
    return folder() / f"{key[:32]}.kernel"


def _drop_unused(directory: Path) -> None:
    for path in directory.glob("[0-9a-f]" * 32 + ".kernel"):
        with suppress(OSError):  # Another process may have been quicker.
            if time.time() - path.stat().st_mtime > _SECONDS_KEPT_UNUSED:
                path.unlink()


@cache
def _setting() -> str:
    """What the code depends on besides its source: the Python, the processor and Numba's options."""
    options = [os.environ.get(name) for name in _OPTIONS_THAT_CHANGE_CODE]
    with suppress(RuntimeError):  # LLVM cannot list the processor's features on every system.
        options.append(llvm.get_host_cpu_features().flatten())
    return repr((sys.version, llvm.get_process_triple(), llvm.get_host_cpu_name(), options))


def _seal(content: bytes) -> bytes:
    return hashlib.sha256(_origin() + content).hexdigest().encode()


@cache
def _origin() -> bytes:
    """A hash of all the kernels' source, and of the versions of what compiles it."""
    sources = [file.read_bytes() for file in (*sorted(_KERNELS.rglob("*.py")), _NUMBA / "_version.py")]
    return hashlib.sha256(b"".join(sources) + repr((np.__version__, llvm.llvm_version_info)).encode()).digest()


@cache
def _start_llvm() -> Any:
    """Tell LLVM of Numba's C helpers, and give Numba's module that makes functions."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    _engine()  # The first one makes the process's own symbols known.
    for name, address in _extension("numba._helperlib").c_helpers.items():
        llvm.add_symbol(f"numba_{name}", address)
    return _extension("numba._dynfunc")


def _engine() -> Any:
    """Each kernel has its own, since code from two processes may use the same names."""
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(empty := llvm.parse_assembly(""), machine)
    engine.remove_module(empty)  # Even that would take a millisecond to compile.
    return engine


def _extension(name: str) -> Any:
    """One of Numba's C modules, without its package."""
    if name in sys.modules:
        return sys.modules[name]
    module = module_from_spec(PathFinder.find_spec(name, [str(_NUMBA)]))  # type: ignore[arg-type]
    sys.modules.pop(name, None)  # Or a later import of Numba would not make it an attribute of the package.
    return module
