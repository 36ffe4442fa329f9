"""How every kernel is compiled and cached."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime (_nrt) a kernel cannot allocate, and no reference is counted in its inner loops.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINE_OPTIONS = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}


@cache
def _digest(module: Path) -> str:
    """A hash of a module's source and of all the kernels' modules that it imports."""
    source = module.read_bytes()
    imported = re.findall(rb"^from rosenblatt\.kernels\.([\w.]+) import", source, re.MULTILINE)
    digests = "".join(_digest(Path(__file__).parents[1] / f"{name.decode().replace('.', '/')}.py") for name in imported)
    return hashlib.sha256(source + digests.encode()).hexdigest()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own cache would miss a change to a callee in another file."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _digest(Path(self._py_func.__code__.co_filename))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first register all that it can compile, which takes 0.3 s. These kernels need none of it.
        with suppress(OSError):
            return self._load_overload(signature, context)


@overload
def compiled(function: Function, /) -> Function: ...
@overload
def compiled(*, reassociate: bool) -> Callable[[Function], Function]: ...
def compiled(function: Any = None, /, *, reassociate: bool = False) -> Any:
    """Compile a kernel on first use. `reassociate` lets sums be reordered, and so use vector instructions."""
    if function is None:
        return partial(compiled, reassociate=reassociate)
    kernel = numba.njit(function, fastmath={"reassoc", "contract"} if reassociate else False, **_OPTIONS)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        kernel._cache = _Cache(function)
    return kernel


def inlined(function: Function) -> Function:
    """Compile a step into the kernels that call it. Python cannot call it."""
    return cast(Function, numba.extending.register_jitable(**INLINE_OPTIONS)(function))


@contextmanager
def announce_compiling(callback: Callable[[], object]) -> Iterator[None]:
    """Call back once, beforehand, if anything in the block has to be compiled."""
    once = cache(callback)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            once()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
