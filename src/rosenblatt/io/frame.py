"""One view of a pandas, Polars or Arrow table: columns by name, each an Arrow array."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array, checked_sparse, is_beyond_arrow, is_dask, is_polars, is_sparse
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import option, quoted
from rosenblatt.io.arrow import as_numpy, as_text, from_numpy, in_one_chunk, strings, without
from rosenblatt.io.dtypes import commonly_typed, is_period

_ROWS_AT_ONCE = 4000  # Few enough to turn from columns to rows within the cache.


def is_table(X: Any) -> bool:
    """Whether `X` has named columns, as a frame has and an array has not."""
    return hasattr(type(X), "columns")


def labels_of(X: Any) -> list[Any]:
    """A table's own labels for its columns, which need not be text."""
    labels = X.column_names if isinstance(X, pa.Table | pa.RecordBatch) else X.columns
    return list(labels.tolist() if hasattr(labels, "tolist") else labels)


def names_of(labels: Iterable[Any]) -> list[str]:
    """Labels as distinct text.

    >>> names_of(["a", 2, "a"])
    ['a', '2', 'a.1']
    """
    names = dict[str, None]()
    for label in map(str, labels):
        name = label
        n_repeats = 0
        while name in names:
            n_repeats += 1
            name = f"{label}.{n_repeats}"
        names[name] = None
    return list(names)


def take_rows(X: Any, rows: Array) -> Any:
    """Some rows of any table or matrix in memory, by position."""
    if isinstance(X, pa.Table):
        return pa.Table.from_arrays(list(map(commonly_typed, X.columns)), X.column_names).take(from_numpy(rows))
    if type(X) is np.ndarray:
        return X.take(rows, axis=0)  # Twice as fast as indexing.
    if isinstance(X, list | tuple):
        return [X[row] for row in rows.tolist()]
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if is_sparse(X):
        return checked_sparse(X).tocsr()[rows]
    return X[rows]


class Column:
    """A column's cells, as the table holds them."""

    def __init__(self, name: str, cells: Any) -> None:
        self.name = name
        self.chunks = cells
        self.readings: dict[Any, Any] = {}
        """The forms in which encoders have read it."""

    def __len__(self) -> int:
        return len(self.chunks)

    @property
    def is_categorical(self) -> bool:
        """Whether the table itself says so."""
        return bool(pa.types.is_dictionary(self.chunks.type))

    @property
    def holds_text(self) -> bool:
        kind = self.chunks.type.value_type if self.is_categorical else self.chunks.type
        return kind in (pa.string(), pa.large_string(), pa.string_view())

    @cached_property
    def distinct(self) -> tuple[Array, Any]:
        """Each cell's place among the distinct values, and those. The last of them is null."""
        cells = self.chunks
        if is_period(cells.type) or pa.types.is_nested(cells.type):  # Arrow cannot compare those.
            cells = without(as_text(cells), as_numpy(cells.is_null()))
        encoded = in_one_chunk(cells.dictionary_encode())
        values = pa.concat_arrays([encoded.dictionary, pa.nulls(1, encoded.dictionary.type)])
        return as_numpy(encoded.indices.cast(pa.int32()), len(values) - 1), values


class Frame:
    """A table in memory. A column is converted when it is first asked for, so one that is passed over costs nothing."""

    def __init__(self, table: Any, names: Sequence[str] | None = None) -> None:
        if type(table).__name__ == "LazyFrame" or is_dask(table):
            raise DataError("X is a lazy table. Collect or compute it first.")
        self.table = table
        self.names = names_of(labels_of(table)) if names is None else list(names)
        self._columns: dict[str, Column] = {}

    @classmethod
    def of(cls, X: Any) -> "Frame":
        """A view of a table, or the same view if it is one already."""
        return X if isinstance(X, Frame) else cls(X)

    @classmethod
    def of_values(cls, columns: Mapping[str, Any]) -> "Frame":
        """A frame from a list or an array for each name."""
        return cls(pa.table({name: _from_objects(values, name) for name, values in columns.items()}))

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = Column(name, commonly_typed(self._convert(self.places[name], name)))
        return self._columns[name]

    def _convert(self, place: int, name: str) -> Any:
        if place in self._beyond_arrow:
            return _from_objects(self.table.to_series(place).to_list(), name)
        if not self._is_pandas:
            return self._arrow.column(place)
        series = self.table[name] if self._is_named else self.table.iloc[:, place]
        dtype = series.dtype
        if dtype.kind == "c":
            raise DataError(f"Complex data not supported: give the parts of {quoted(name)} as two columns.")
        if isinstance(dtype, np.dtype) and dtype in (np.float64, np.int64):
            return from_numpy(series.values)
        return _from_objects(series.sparse.to_dense() if hasattr(dtype, "fill_value") else series, name)

    @cached_property
    def _beyond_arrow(self) -> set[int]:
        """The places of a Polars frame's columns that Arrow has no type for."""
        if not is_polars(self.table):
            return set()
        return {place for place, dtype in enumerate(self.table.dtypes) if is_beyond_arrow(dtype)}

    @property
    def _is_pandas(self) -> bool:
        return hasattr(type(self.table), "iloc")

    @cached_property
    def _is_named(self) -> bool:
        """pandas finds a column three times as fast by its name as by its place."""
        return labels_of(self.table) == self.names

    @cached_property
    def _is_polars_matrix(self) -> bool:
        """Polars hands floats of one type over faster than Arrow does, and often with no copy."""
        kinds = {type(dtype).__name__ for dtype in self.table.dtypes} if is_polars(self.table) else None
        return kinds in ({"Float64"}, {"Float32"})

    @cached_property
    def _arrow(self) -> Any:
        if isinstance(self.table, pa.Table | pa.RecordBatch):
            return self.table
        import narwhals

        table = self.table
        if self._beyond_arrow:
            empty = sys.modules["polars"].lit(None)
            table = table.with_columns(empty.alias(table.columns[place]) for place in self._beyond_arrow)
        return narwhals.from_native(table, eager_only=True).to_arrow()

    @cached_property
    def number_kinds(self) -> dict[str, str]:
        """For each column that is held as numbers or booleans, "number" or "boolean"."""
        if self._is_polars_matrix:
            return dict.fromkeys(self.names, "number")
        kinds = {dtype: _number_kind(dtype) for dtype in set(self._dtypes)}
        return {name: kinds[dtype] for name, dtype in zip(self.names, self._dtypes, strict=True) if kinds[dtype]}

    @cached_property
    def has_floats(self) -> bool:
        """Whether it holds any column as floats."""
        return any(re.search("(?i)float|double", str(dtype)) for dtype in set(self._dtypes))

    @cached_property
    def _dtypes(self) -> list[Any]:
        return list(self.table.dtypes.tolist() if self._is_pandas else self._arrow.schema.types)

    def numbers(self, names: Sequence[str]) -> Any:
        """Columns of numbers as a table that `as_rows` takes. An empty cell is NaN."""
        if self._is_pandas:
            if names != self.names:
                return self.table.iloc[:, [self.places[name] for name in names]]
            alike = isinstance(self._dtypes[0], np.dtype) and len(set(self._dtypes)) == 1
            return self.table.to_numpy() if alike else self.table
        if self._is_polars_matrix:
            if list(names) == self.names:
                return self.table.to_numpy()
            return self.table[:, [self.places[name] for name in names]].to_numpy()
        return self._arrow_numbers(names)

    def _arrow_numbers(self, names: Sequence[str]) -> Array:
        table = self._arrow.select([self.places[name] for name in names])
        table = table if isinstance(table, pa.Table) else pa.Table.from_batches([table])  # pa.table imports pandas.
        kind = np.float32 if set(table.schema.types) == {pa.float32()} else np.float64
        floats = pa.schema([(name, pa.from_numpy_dtype(kind)) for name in table.column_names])
        values = np.empty(table.shape, kind)
        start = 0
        for batch in table.to_batches(_ROWS_AT_ONCE):
            batch = batch if batch.schema == floats else batch.cast(floats, safe=False)
            values[start : start + len(batch)] = batch.to_tensor(null_to_nan=True) if len(batch) else 0
            start += len(batch)
        return values


def _number_kind(dtype: Any) -> str:
    """For an Arrow or pandas type: "number", "boolean", or nothing if it is neither."""
    if isinstance(dtype, pa.DataType):
        is_number = pa.types.is_floating(dtype) or pa.types.is_integer(dtype)
        is_boolean = pa.types.is_boolean(dtype)
    else:
        is_number = dtype.kind in "iuf"
        is_boolean = dtype.kind == "b"
    if is_number:
        return "number"
    return "boolean" if is_boolean else ""


def _from_objects(values: Any, name: str) -> Any:
    """Values of mixed types become text, which is then read as a file's cells would be."""
    with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):
        cells = pa.array(values, from_pandas=True)
        if not (pa.types.is_timestamp(cells.type) and _mixes_zones(values)):
            return cells
    pandas = sys.modules["pandas"]  # Arrow has imported it.
    kinds = set[Any](map(type, values))
    if pandas.Period in kinds:
        with suppress(TypeError, ValueError):
            return pa.array(pandas.array(values, dtype=pandas.PeriodIndex(values).dtype))
    for kind in kinds:
        if kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__:  # Its text is its address in memory.
            raise DataError(
                f"The column {quoted(name)} holds objects of the type {kind.__name__}, which have no value to learn "
                f"from. Convert them to text or numbers, or name the column in {option('ignore')}."
            )
    return strings(["" if pandas.isna(value) is True else str(value) for value in values])


def _mixes_zones(times: Any) -> bool:
    """Arrow would give all such times the zone of the first."""
    if getattr(times, "dtype", object) != np.dtype(object):
        return False
    return len({str(time.tzinfo) for time in times if isinstance(time, datetime) and time == time}) > 1
