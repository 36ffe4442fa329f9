"""How every kernel is compiled. With NUMBA_DISABLE_JIT=1 nothing is, and a debugger can step through.

Numba is imported only when a kernel is not in the cache, so what it must be told waits in `before_compiling`.
"""

import gc
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial, wraps
from typing import Any, TypeVar, cast, overload

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime (_nrt) a kernel cannot allocate, and no reference is counted in its inner loops.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_STEP_OPTIONS = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
_UNCOMPILED = os.environ.get("NUMBA_DISABLE_JIT", "") not in ("", "0")
_SCALARS = {kind: np.dtype(kind).type for kind in (bool, int, float)}
_ARRAY = np.ndarray

# NumPy's flags, as its C interface numbers them. An array that is in both orders counts as being by rows.
_BY_ROWS, _BY_COLUMNS, _WRITABLE = 0x1, 0x2, 0x400
_LAYOUT_FLAGS = _BY_ROWS | _BY_COLUMNS | _WRITABLE
_LAYOUTS = [flags & ~_BY_COLUMNS if flags & _BY_ROWS else flags for flags in range(_LAYOUT_FLAGS + 1)]

_code: dict[tuple[Any, ...], Any] = {}
_waiting: list[Callable[[Any], object]] = []
_listeners: list[Callable[[], object]] = []
_loading = threading.RLock()


def before_compiling(step: Callable[[Any], object]) -> None:
    """Have `step(numba)` called once, before anything more is compiled."""
    _waiting.append(step)


def jit_options(*, is_step: bool) -> dict[str, Any]:
    """Numba's options for a kernel, or for a step that is compiled into one."""
    from rosenblatt.kernels.simd.cache import suits_numba

    options = _STEP_OPTIONS if is_step else _OPTIONS
    if not suits_numba():
        return options
    from rosenblatt.kernels.simd.pipelines import KernelCompiler, StepCompiler

    return options | {"pipeline_class": StepCompiler if is_step else KernelCompiler}


@overload
def compiled(function: Function, /) -> Function: ...
@overload
def compiled(*, reassociate: bool) -> Callable[[Function], Function]: ...
def compiled(function: Any = None, /, *, reassociate: bool = False) -> Any:
    """Compile a kernel on first use. `reassociate` lets sums be reordered, and so use vector instructions."""
    if function is None:
        return partial(compiled, reassociate=reassociate)
    if _UNCOMPILED:
        return np.errstate(all="ignore")(function)  # Compiled code overflows in silence too.

    @wraps(function)
    def kernel(*arguments: Any) -> Any:
        return (_code.get((kernel, _types(arguments))) or specialised(kernel, *arguments))(*arguments)

    def declare(numba: Any) -> None:
        fastmath = {"reassoc", "contract"} if reassociate else False
        new_compiler = partial(numba.njit, function, fastmath=fastmath, **jit_options(is_step=False))
        compiler = new_compiler()
        vars(kernel).update(compiler=compiler, new_compiler=new_compiler)
        vars(kernel).update(_numba_type_=numba.typeof(compiler))  # So that kernels can call it.

    before_compiling(declare)
    return kernel


def specialised(kernel: Function, *arguments: Any) -> Function:
    """The kernel's code for arguments of exactly these types. It checks none, which saves microseconds a call."""
    if _UNCOMPILED:
        return kernel
    key = kernel, _types(arguments)
    return _code.get(key) or _code.setdefault(key, _load(kernel, arguments))  # type: ignore[no-any-return]


def _types(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """All about the values that their machine code depends on. Every call of a kernel pays for this."""
    types: list[Any] = []
    for value in values:
        if isinstance(value, _ARRAY):
            types += (value.dtype, value.ndim, _LAYOUTS[value.flags.num & _LAYOUT_FLAGS])
        elif isinstance(value, tuple):
            types += (type(value), _types(value))
        else:
            kind = type(value)
            types.append(_SCALARS.get(kind, kind))
    return tuple(types)


def _load(kernel: Any, arguments: tuple[Any, ...]) -> Any:
    from rosenblatt.kernels.simd import cache, numba_cache

    name = repr((kernel.__module__, kernel.__qualname__, _types(arguments)))
    with _loading:
        if not cache.suits_numba():
            types = _numba_types(arguments)
            return numba_cache.load(name, kernel.new_compiler, types, _announce)
        code = cache.read(name)
        if not code:
            _announce()
            with _uncollected():
                types = _numba_types(arguments)
                kernel.compiler.compile(types)
            result = kernel.compiler.overloads[types]
            if result.environment.consts or result.library.has_dynamic_globals:
                return result.entry_point  # It holds this process's objects or addresses.
            library = result.library
            names = result.fndesc
            declared = [function.name for function in library._final_module.functions if function.is_declaration]
            needs = [symbol for symbol in declared if "llvm." not in symbol]
            code = cache.Code(library._get_compiled_object(), names.llvm_cpython_wrapper_name, names.env_name, needs)
            cache.write(name, code)
        return cache.link(code, kernel)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Compiling makes millions of objects, most of which stay. They count as old at once, and so are not searched."""
    if gc.get_freeze_count() or not gc.isenabled():  # The program manages collection itself.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # That puts them in the oldest generation.
        gc.enable()


def _announce() -> None:
    for listener in _listeners:
        listener()


def _numba_types(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """This imports Numba, and tells it all that has waited."""
    import numba.extending

    while _waiting:
        _waiting[0](numba)
        del _waiting[0]  # Only now, so that Ctrl-C loses no step.
    return tuple(map(numba.typeof, arguments))


def inlined(function: Function) -> Function:
    """Compile a step into the kernels that call it."""
    return compiled_as()(function)


def compiled_as(*, dense: Any = None, sparse: Any = None) -> Callable[[Function], Function]:
    """Like `inlined`, but a vectorised variant stands in for the plain function if the first argument suits it."""

    def define(plain: Function) -> Function:
        def declare(numba: Any) -> None:
            def choose(*types: Any, **_: Any) -> Any:
                is_dense = types and isinstance(types[0], numba.types.Array)
                variant = dense if is_dense else sparse
                return variant or plain

            numba.extending.overload(plain, jit_options=jit_options(is_step=True), strict=False)(choose)

        before_compiling(declare)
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
    _listeners.append(once)
    try:
        yield
    finally:
        _listeners.remove(once)
