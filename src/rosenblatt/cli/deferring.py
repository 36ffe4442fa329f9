"""Modules that a library imports and a command never uses. They are run only if something looks inside them."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader
from types import ModuleType

_UNUSED = {"numpy.f2py", "numpy.testing"}
"""SciPy copies every name of NumPy, and so imports its Fortran parser and its test tools: over half of SciPy's cost."""


class _Finder:
    """Python asks this first where each module is. None leaves the question to the usual finders."""

    def find_spec(self, name: str, path: Sequence[str] | None, _: ModuleType | None = None, /) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _UNUSED else None
        if spec and spec.loader:
            spec.loader = LazyLoader(spec.loader)
        return spec


def defer_unused_imports() -> None:
    """This holds for the whole process, so it is for the program alone and not for the library."""
    sys.meta_path.insert(0, _Finder())
