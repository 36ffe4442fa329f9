"""Kernels' machine code, kept on disk, and loaded without Numba's compiler, which is slow to import.

Numba's own cache needs that compiler. It would also miss a change to a callee in another file.
"""

import ctypes
import hashlib
import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding as llvm

from rosenblatt.system.atomic import atomic_write

_KERNELS = Path(__file__).parents[1]
_NUMBA = Path(find_spec("numba").origin).parent  # type: ignore[union-attr, arg-type]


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
    for path in _paths(name):
        with suppress(OSError):
            seal, _, content = path.read_bytes().partition(b"\n")
            if seal == _seal(content):
                code = Code(*marshal.loads(content))
                return code if all(map(llvm.address_of_symbol, code.needs)) else None
    return None


def write(name: str, code: Code) -> None:
    """Where no folder is writable, each process compiles for itself."""
    content = marshal.dumps(tuple(code))
    for path in _paths(name):
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                file.write(_seal(content) + b"\n" + content)
            return


def link(code: Code, function: Callable[..., Any]) -> Any:
    """The code as a function for Python. It checks neither its arguments' types nor their sizes."""
    functions, engine, module = _start_llvm(), _engine(), sys.modules[function.__module__]
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.binary))
    engine.finalize_object()
    environment = functions.Environment(vars(module))
    ctypes.c_void_p.from_address(engine.get_global_value_address(code.environment)).value = id(environment)
    address = engine.get_function_address(code.entry)
    return functions.make_function(module, function.__name__, "", address, environment, engine)


def _paths(name: str) -> list[Path]:
    """Beside the source or, where that is read-only, in the user's cache."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "rosenblatt")  # noqa: PTH111
    usual = [_KERNELS / "__pycache__", *[home] * home.is_absolute()]  # A user may have no home.
    folders = [Path(chosen)] if (chosen := os.environ.get("NUMBA_CACHE_DIR")) else usual
    return [folder / f"{hashlib.sha256((_setting() + name).encode()).hexdigest()[:32]}.kernel" for folder in folders]


@cache
def _setting() -> str:
    """Installations, machines and options that share a folder have files of their own in it."""
    options = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_") and "CACHE" not in item[0])
    with suppress(RuntimeError):  # LLVM cannot list the processor's features on every system.
        options += sorted(llvm.get_host_cpu_features().items())
    return repr((_KERNELS, sys.version, llvm.get_host_cpu_name(), options))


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
