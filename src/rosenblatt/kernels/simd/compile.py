"""How every kernel is compiled and cached. With NUMBA_DISABLE_JIT=1 nothing is, and a debugger can step through."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import numpy as np
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime (_nrt) a kernel cannot allocate, and no reference is counted in its inner loops.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_SPECIALISED: dict[tuple[Any, bytes], Any] = {}
INLINE_OPTIONS = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}


@cache
def _digest() -> str:
    """A hash of all the kernels' source."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own cache would miss a change to a callee in another file, and would stop at a damaged entry."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # Numba would first register all that it can compile, which takes 0.3 s. These kernels need none of it.
            return self._load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything. Start the cache afresh, and compile.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled_code: Any) -> None:
        try:
            super().save_overload(signature, compiled_code)
        except Exception:  # A full disk, or a damaged file that cannot be replaced. The kernel still runs.
            self.disable()


@overload
def compiled(function: Function, /) -> Function: ...
@overload
def compiled(*, reassociate: bool) -> Callable[[Function], Function]: ...
def compiled(function: Any = None, /, *, reassociate: bool = False) -> Any:
    """Compile a kernel on first use. `reassociate` lets sums be reordered, and so use vector instructions."""
    if function is None:
        return partial(compiled, reassociate=reassociate)
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # Compiled code overflows in silence too.
    kernel = numba.njit(function, fastmath={"reassoc", "contract"} if reassociate else False, **_OPTIONS)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        kernel._cache = _Cache(function)
    return kernel


def specialised(kernel: Function, *arguments: Any) -> Function:
    """The kernel's code for arguments of exactly these types. It checks none, which saves microseconds a call."""
    if numba.config.DISABLE_JIT:
        return kernel
    key = kernel, numba._dispatcher.compute_fingerprint(arguments)
    if key not in _SPECIALISED:
        _SPECIALISED[key] = kernel._compile_for_args(*arguments)  # type: ignore[attr-defined]
    return cast(Function, _SPECIALISED[key])


def inlined(function: Function) -> Function:
    """Compile a step into the kernels that call it."""
    return cast(Function, numba.extending.register_jitable(**INLINE_OPTIONS)(function))


def compiled_as(*, dense: Any = None, sparse: Any = None) -> Callable[[Function], Function]:
    """Like `inlined`, but a faster twin stands in for the plain function where the first argument is of its kind."""

    def define(plain: Function) -> Function:
        def choose(rows: Any, *_: Any) -> Any:
            return (dense if isinstance(rows, numba.types.Array) else sparse) or plain

        numba.extending.overload(plain, jit_options=INLINE_OPTIONS, strict=False)(choose)
        return plain

    return define


def or_if_sparse(sparse: Callable[..., Any]) -> Callable[[Function], Function]:
    """Use the decorated function where the first argument is dense, and `sparse` where it is not."""

    def define(dense: Function) -> Function:
        @wraps(dense)
        def either(rows: Any, *arguments: Any) -> Any:
            return (dense if isinstance(rows, np.ndarray) else sparse)(rows, *arguments)

        return cast(Function, compiled_as(dense=dense, sparse=sparse)(either))

    return define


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
