"""How Numba sees the dataclasses of `objects.py`: as a struct of their fields, passed by value."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from inspect import signature
from typing import Any

from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

from rosenblatt.kernels.simd.compile import jit_options

_FIELD_TYPES = {int: types.int64, float: types.float64}


class ObjectType(types.Type):  # type: ignore[misc]
    """Numba's type for the instances of one dataclass."""

    def __init__(self, python_class: type) -> None:
        self.python_class = python_class
        self.members = {field.name: _FIELD_TYPES[field.type] for field in fields(python_class)}  # type: ignore[index]
        super().__init__(f"{python_class.__module__}.{python_class.__qualname__}")


def register(base: type, methods: Iterable[str]) -> None:
    """Give the instances of `base` and of its subclasses their types, and compile these methods on demand."""
    extending.typeof_impl.register(base)(lambda value, _: ObjectType(type(value)))
    for name in methods:
        _register_method(getattr(base, name))


def _register_method(method: Callable[..., Any]) -> None:
    name = method.__name__

    def implementation(instance: ObjectType, *_: Any) -> Any:
        return getattr(instance.python_class, name, None)

    vars(implementation)["__signature__"] = signature(method)  # Numba matches a call's arguments to this.
    extending.overload_method(ObjectType, name, jit_options=jit_options(is_step=True), strict=False)(implementation)


class _Layout(extending.models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, instance: ObjectType) -> None:
        super().__init__(manager, instance, list(instance.members.items()))


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = ObjectType

    def generic_resolve(self, instance: ObjectType, name: str) -> Any:
        return instance.members.get(name)


def _read_field(context: Any, builder: Any, instance: ObjectType, value: Any, name: str) -> Any:
    return getattr(cgutils.create_struct_proxy(instance)(context, builder, value=value), name)


def _from_python(instance: ObjectType, python_object: Any, call: Any) -> Any:
    struct = cgutils.create_struct_proxy(instance)(call.context, call.builder)
    for name, field_type in instance.members.items():
        field = call.pyapi.object_getattr_string(python_object, name)
        setattr(struct, name, call.unbox(field_type, field).value)
        call.pyapi.decref(field)
    return extending.NativeValue(struct._getvalue(), is_error=call.pyapi.c_api_error())


extending.register_model(ObjectType)(_Layout)
extending.infer_getattr(_Fields)
extending.lower_getattr_generic(ObjectType)(_read_field)
extending.unbox(ObjectType)(_from_python)
