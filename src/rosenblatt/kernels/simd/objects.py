"""Lets a kernel take a frozen dataclass of numbers, read its fields and call its methods.

Each class is a type of its own to Numba, so a kernel is compiled for it, with its methods inlined.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from rosenblatt.kernels.simd.compile import before_compiling

Class = TypeVar("Class", bound=type)


def passed_to_kernels(*methods: str) -> Callable[[Class], Class]:
    """Let kernels take this dataclass and its subclasses, and call these methods. Fields are `int` or `float`."""

    def define(base: Class) -> Class:
        def declare(_: Any) -> None:
            from rosenblatt.kernels.simd.object_type import register  # It imports Numba.

            register(base, methods)

        before_compiling(declare)
        return base

    return define
