"""Kernels' machine code, kept on disk, and loaded without Numba's compiler, which is slow to import.

This leans on Numba's internals, so it serves only the versions that it is tested with. Others get `numba_cache`.
"""

import ctypes
import hashlib
import marshal
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from typing import Any, NamedTuple

from llvmlite import binding as llvm

from rosenblatt.core.atomic import atomic_write
from rosenblatt.kernels.simd import cache_folder

_TESTED_NUMBAS = (b"0.68",)


class Code(NamedTuple):
    """An object file, and the names of its symbols."""

    binary: bytes
    entry: str
    """The function that Python calls."""
    environment: str
    """A pointer which that function needs to be set."""
    needs: list[str]
    """What it calls in Python, in Numba's helpers and in the C library."""


@cache
def suits_numba() -> bool:
    """Whether the installed Numba is a version that this cache is tested with."""
    found = re.search(rb'"version": "(\d+\.\d+)\.\d+"', cache_folder.numba_version_file())
    return found is not None and found[1] in _TESTED_NUMBAS


def read(name: str) -> Code | None:
    """None unless the file is whole, was made from today's source, and calls nothing that is not loaded."""
    _start_llvm()
    try:
        path = cache_folder.entry(name)
        seal, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    if seal != _seal(content):
        return None
    cache_folder.mark_used(path)
    code = Code(*marshal.loads(content))
    return code if all(map(llvm.address_of_symbol, code.needs)) else None


def write(name: str, code: Code) -> None:
    """Where the folder is not writable, each process compiles for itself."""
    content = marshal.dumps(tuple(code))
    with suppress(OSError):
        path = cache_folder.entry(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path, durable=False) as file:  # The seal shows any damage.
            file.write(_seal(content) + b"\n" + content)
        cache_folder.drop_unused()


def link(code: Code, function: Callable[..., Any]) -> Any:
    """The code as a function for Python. It checks neither its arguments' types nor their sizes."""
    functions = _start_llvm()
    engine = _engine()
    module = sys.modules[function.__module__]
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.binary))
    engine.finalize_object()
    environment = functions.Environment(vars(module))
    ctypes.c_void_p.from_address(engine.get_global_value_address(code.environment)).value = id(environment)
    address = engine.get_function_address(code.entry)
    return functions.make_function(module, function.__name__, "", address, environment, engine)


def _seal(content: bytes) -> bytes:
    return hashlib.sha256(cache_folder.origin() + content).hexdigest().encode()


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
    module = module_from_spec(PathFinder.find_spec(name, [str(cache_folder.NUMBA)]))  # type: ignore[arg-type]
    sys.modules.pop(name, None)  # Or a later import of Numba would not make it an attribute of the package.
    return module
