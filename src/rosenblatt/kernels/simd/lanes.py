"""Eight float64 values as one, for kernels: `load`, `store`, `+`, `-`, `*`, `fma` and `total`.

LLVM maps them to whatever vector registers the processor has. Its own vectoriser leaves up to 31 values of a row
to a scalar loop and checks for overlap on each call, which costs more than the arithmetic on a short row.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir

from rosenblatt.kernels.simd.compile import before_compiling

LANES = 8
SINGLES = 64
"""The float32 values that `add_clipped` takes at once."""

_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_TYPES: dict[str, Any] = {}


@before_compiling
def _declare_lanes(numba: Any) -> None:
    """Give Numba the type, and its operators."""
    extending = numba.extending
    kind = type("Lanes", (numba.types.Type,), {})
    lanes = _TYPES["lanes"] = kind("lanes")
    extending.register_model(kind)(lambda manager, own: extending.models.PrimitiveModel(manager, own, _VECTOR))
    for function, name in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
        extending.type_callable(function)(lambda _: lambda a, b: lanes if a == b == lanes else None)
        extending.lower_builtin(function, kind, kind)(lambda _, by, __, pair, name=name: getattr(by, name)(*pair))


def _instruction(result: str) -> Callable[[Callable[..., Any]], Any]:
    """Make a function for kernels from one that emits LLVM code. An array arrives as its address.

    `result` is "lanes", or the name of one of Numba's types.
    """

    def declare(emit: Callable[..., Any], numba: Any) -> None:
        types = numba.types

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = list(arguments)
            for place, kind in enumerate(signature.args):
                if isinstance(kind, types.Array):
                    values[place] = context.make_array(kind)(context, builder, values[place]).data
                elif isinstance(kind, types.Integer):
                    values[place] = context.cast(builder, values[place], kind, types.int64)
            value = emit(builder, *values)
            return context.get_dummy_value() if result == "none" else value

        returned = _TYPES.get(result) or getattr(types, result)
        template = {"key": emit, "generic": lambda _, kinds, __: returned(*kinds)}
        templates = numba.core.typing.templates
        templates.infer_global(emit)(type(emit.__name__, (templates.AbstractTemplate,), template))
        numba.extending.lower_builtin(emit, types.VarArg(types.Any))(generate)

    def define(emit: Callable[..., Any]) -> Any:
        before_compiling(partial(declare, emit))
        return emit

    return define


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    # LLVM does not unroll a loop around a convergent call. Unrolled, the loops over a row are 3 times the code,
    # slower to compile, and slower to run on short rows.
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, arguments, attrs=["convergent"])


def _pick(builder: Any, vector: Any, places: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(places)), list(places)))


def _repeat(builder: Any, value: Any, count: int = LANES) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, count), ir.Undefined)
    return _pick(builder, builder.insert_element(empty, value, _INT(0)), [0] * count)


def _address(builder: Any, array: Any, start: Any, count: int = LANES) -> Any:
    vector = ir.VectorType(array.type.pointee, count)
    return builder.bitcast(builder.gep(array, [start]), vector.as_pointer())


def _widen(builder: Any, vector: Any) -> Any:
    return vector if vector.type == _VECTOR else builder.fpext(vector, _VECTOR)


def _lanes_where(builder: Any, comparison: str, count: Any) -> Any:
    places = ir.Constant(ir.VectorType(_INT, LANES), list(range(LANES)))
    return builder.icmp_signed(comparison, places, _repeat(builder, builder.trunc(count, _INT)))


def _load_first(builder: Any, array: Any, start: Any, count: Any) -> Any:
    address = _address(builder, array, start)
    mask = _lanes_where(builder, "<", count)
    vector = address.type.pointee
    name = f"llvm.masked.load.v{LANES}{vector.element.intrinsic_name}.p0"
    return _widen(builder, _call(builder, name, vector, address, _INT(1), mask, vector(None)))


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    while (half := vector.type.count // 2) >= 1:
        vector = combine(_pick(builder, vector, range(half)), _pick(builder, vector, range(half, 2 * half)))
    return builder.extract_element(vector, _INT(0))


@_instruction("lanes")
def broadcast(builder: Any, value: Any) -> Any:
    """A float64 in every lane."""
    return _repeat(builder, value)


@_instruction("lanes")
def load(builder: Any, array: Any, start: Any) -> Any:
    """`array[start : start + LANES]` of a contiguous float array. All of it must exist."""
    return _widen(builder, builder.load(_address(builder, array, start), align=1))


@_instruction("lanes")
def load_first(builder: Any, array: Any, start: Any, count: Any) -> Any:
    """`array[start : start + count]`, then zeros."""
    return _load_first(builder, array, start, count)


@_instruction("lanes")
def load_first_and_one(builder: Any, array: Any, start: Any, count: Any) -> Any:
    """`array[start : start + count]`, a 1, and then zeros."""
    ones = _VECTOR([1.0] * LANES)
    return builder.select(_lanes_where(builder, "==", count), ones, _load_first(builder, array, start, count))


@_instruction("none")
def store(builder: Any, array: Any, start: Any, lanes: Any) -> None:
    """Set `array[start : start + LANES]` of a contiguous float64 array."""
    builder.store(lanes, _address(builder, array, start), align=1)
    _call(builder, "llvm.sideeffect", ir.VoidType())


@_instruction("lanes")
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, in one instruction where there is one."""
    return _call(builder, f"llvm.fmuladd.v{LANES}f64", _VECTOR, a, b, c)


@_instruction("lanes")
def clip(builder: Any, lanes: Any, radius: Any) -> Any:
    """Each lane, brought within `radius` of 0. NaN stays."""
    low = builder.fneg(radius)
    lanes = builder.select(builder.fcmp_ordered("<", radius, lanes), radius, lanes)
    return builder.select(builder.fcmp_ordered(">", low, lanes), low, lanes)


@_instruction("lanes")
def unless_zero(builder: Any, test: Any, lanes: Any) -> Any:
    """The lanes, with 0 wherever `test` has 0."""
    return builder.select(builder.fcmp_unordered("!=", test, _VECTOR(None)), lanes, _VECTOR(None))


@_instruction("float64")
def total(builder: Any, lanes: Any) -> Any:
    """The sum of the lanes."""
    return _fold(builder, lanes, builder.fadd)


@_instruction("none")
def store_totals(builder: Any, array: Any, start: Any, four: Any) -> None:
    """Set `array[start : start + 4]` to the totals of four sets of lanes, which share the work of adding up."""

    def add_places(one: Any, other: Any, places: list[int], distance: int) -> Any:
        order = ir.VectorType(_INT, len(places))
        partners = [place + distance for place in places]
        return builder.fadd(*(builder.shuffle_vector(one, other, order(own)) for own in (places, partners)))

    a, b, c, d = (builder.extract_value(four, k) for k in range(4))
    by_turns = [0, 8, 2, 10, 4, 12, 6, 14]
    halves = add_places(add_places(a, b, by_turns, 1), add_places(c, d, by_turns, 1), [0, 1, 8, 9, 4, 5, 12, 13], 2)
    builder.store(add_places(halves, halves, [0, 1, 2, 3], 4), _address(builder, array, start, 4), align=1)


@_instruction("float64")
def total_size(builder: Any, lanes: Any) -> Any:
    """The sum of the lanes' absolute values."""
    return _fold(builder, _call(builder, f"llvm.fabs.v{LANES}f64", _VECTOR, lanes), builder.fadd)


@_instruction("none")
def add_clipped(builder: Any, sums: Any, values: Any, start: Any, *numbers: Any) -> None:
    """`sums += weight * clip(values, low, high)` on `SINGLES` places from `start`. NaN counts as `low`."""
    low, high, weight = (_repeat(builder, number, SINGLES) for number in numbers)
    lanes = builder.load(_address(builder, values, start, SINGLES), align=1)
    address = _address(builder, sums, start, SINGLES)
    lanes = builder.select(builder.fcmp_ordered(">", lanes, low), lanes, low)
    lanes = builder.select(builder.fcmp_ordered("<", lanes, high), lanes, high)
    builder.store(builder.fadd(builder.load(address, align=1), builder.fmul(weight, lanes)), address, align=1)


@_instruction("none")
def transpose(builder: Any, source: Any, first: Any, step: Any, target: Any, start: Any, stride: Any) -> None:
    """Copy a square of `LANES` rows and columns, turned. In each array it has a flat place, and a row's length."""

    def row_at(array: Any, place: Any, length: Any, k: int) -> Any:
        return _address(builder, array, builder.add(place, builder.mul(length, length.type(k))))

    rows = [builder.load(row_at(source, first, step, k), align=1) for k in range(LANES)]
    order = ir.VectorType(_INT, LANES)
    for half in (4, 2, 1):  # Swap two quarters of the square, then two of each quarter, and so on.
        upper = order([j + LANES - half if j & half else j for j in range(LANES)])
        lower = order([j + LANES if j & half else j + half for j in range(LANES)])
        for k in (k for k in range(LANES) if not k & half):
            rows[k], rows[k + half] = (builder.shuffle_vector(rows[k], rows[k + half], own) for own in (upper, lower))
    for k, row in enumerate(rows):
        builder.store(row, row_at(target, start, stride, k), align=1)


@_instruction("none")
def prefetch(builder: Any, array: Any, place: Any) -> None:
    """Start to bring `array.flat[place]` into the cache. A place outside the array does no harm."""
    address = builder.bitcast(builder.gep(array, [place]), ir.IntType(8).as_pointer())
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))


@_instruction("int64")
def values_a_line(_: Any, array: Any) -> Any:
    """How many of the array's values fill a cache line. Unlike `itemsize`, it is known when compiling."""
    kind = array.type.pointee
    return ir.IntType(64)(512 // getattr(kind, "width", 32 if isinstance(kind, ir.FloatType) else 64))


@_instruction("boolean")
def seldom(builder: Any, condition: Any) -> Any:
    """The condition, with a hint to give the registers to the path on which it is false."""
    return _call(builder, "llvm.expect.i1", condition.type, condition, condition.type(0))
