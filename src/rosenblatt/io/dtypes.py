"""Arrow's rarer types, as the common ones that its functions can work on."""

from importlib import import_module
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.io.arrow import as_numpy, as_text, from_numpy, in_one_chunk, without

_COMMONEST = {kind.id for kind in (pa.string(), pa.large_string(), pa.float64(), pa.int64(), pa.bool_())}
_STAND_INS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary(), pa.float16(): pa.float32()}


def commonly_typed(column: Any) -> Any:
    """The same values in a common type. pandas' periods keep their own, as they can be read as dates or as text."""
    kind = column.type
    if kind.id in _COMMONEST:
        return column
    if kind in _STAND_INS:
        return column.cast(_STAND_INS[kind])
    if pa.types.is_decimal(kind) and kind.bit_width < 128:
        return column.cast(pa.decimal128(kind.precision, kind.scale))
    if pa.types.is_run_end_encoded(kind):
        return commonly_typed(pc.run_end_decode(column))
    if pa.types.is_dictionary(kind) and kind.value_type in _STAND_INS:
        return column.cast(pa.dictionary(pa.int32(), _STAND_INS[kind.value_type]))
    name = _extension_name(kind.value_type if pa.types.is_dictionary(kind) else kind)
    if not name or is_period(kind):
        return column
    column = in_one_chunk(column)
    if pa.types.is_dictionary(kind) or name in ("arrow.uuid", "pandas.interval"):
        return without(as_text(column), as_numpy(column.is_null())).dictionary_encode()
    return commonly_typed(column.storage)


def holds_lists(kind: Any) -> bool:
    """Whether each cell is a list or a record."""
    return bool(pa.types.is_nested(commonly_typed(pa.nulls(0, kind)).type))


def is_period(kind: Any) -> bool:
    return _extension_name(kind) == "pandas.period"


def period_starts(column: Any) -> Any:
    """The timestamp at which each period starts."""
    microseconds = column.to_pandas().array.asfreq("us", "start").asi8
    return from_numpy(microseconds.view("M8[us]"), as_numpy(column.is_null()))


def period_numbers(column: Any, *, years_too: bool) -> Any:
    """Periods counted from 1970, as a model of format 2 may have learned them. Years are only with `years_too`."""
    if column.type.freq.startswith("Y") and not years_too:
        return as_text(column)
    return in_one_chunk(column).storage


def register_pandas_types(schema: Any) -> bool:
    """Whether a file's schema has periods or intervals that Arrow does not know. From now on it does."""
    names = ((field.metadata or {}).get(b"ARROW:extension:name", b"") for field in schema)
    if not any(name.startswith(b"pandas.") for name in names):
        return False
    import_module("pandas.core.arrays.arrow.extension_types")
    return True


def _extension_name(kind: Any) -> str:
    return str(kind.extension_name) if isinstance(kind, pa.BaseExtensionType) else ""
