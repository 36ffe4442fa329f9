"""One view of a pandas, Polars or Arrow table: columns by name, each an Arrow array."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array, Integers, checked_sparse, is_beyond_arrow, is_dask, is_polars, is_sparse
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import quoted
from rosenblatt.io.arrow import from_numpy
from rosenblatt.io.column import Column, RepeatingColumn
from rosenblatt.io.dtypes import commonly_typed
from rosenblatt.io.objects import from_objects, repeated_objects

_AS_IN_ARROW = {np.dtype(np.float64), np.dtype(np.int64)}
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
    texts = list(map(str, labels))
    if len(set(texts)) == len(texts):
        return texts
    names = dict[str, None]()
    for label in texts:
        name = label
        n_repeats = 0
        while name in names:
            n_repeats += 1
            name = f"{label}.{n_repeats}"
        names[name] = None
    return list(names)


def take_rows(X: Any, rows: Array) -> Any:
    """Some rows of any table or matrix in memory, by position."""
    if type(X) is np.ndarray:
        return X.take(rows, axis=0)  # Twice as fast as indexing.
    if isinstance(X, Frame):
        return X.take(rows)
    if isinstance(X, pa.Table):
        return _arrow_rows(X, rows)
    if isinstance(X, list | tuple):
        return [X[row] for row in rows.tolist()]
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if is_sparse(X):
        return checked_sparse(X).tocsr()[rows]
    return X[rows]


def _arrow_rows(table: pa.Table, rows: Integers) -> pa.Table:
    table = pa.Table.from_arrays(list(map(commonly_typed, table.columns)), table.column_names)
    batches = table.to_batches()
    if len(batches) <= 1 or (np.diff(rows) < 0).any():
        return table.take(from_numpy(rows))
    pieces = []  # To take from a whole table, Arrow would first join each column's chunks.
    start = 0
    for batch in batches:
        first, last = rows.searchsorted([start, start + len(batch)])
        pieces.append(batch.take(from_numpy(rows[first:last] - start)))
        start += len(batch)
    return pa.Table.from_batches(pieces)


class Frame:
    """A table in memory. A column is converted when it is first asked for, so one that is passed over costs nothing."""

    def __init__(self, table: Any, names: Sequence[str] | None = None) -> None:
        if type(table).__name__ == "LazyFrame" or is_dask(table):
            raise DataError("X is a lazy table. Collect or compute it first.")
        self._table = table
        self._is_pandas = hasattr(type(table), "iloc")
        self.names = names_of(labels_of(table)) if names is None else list(names)
        self._columns: dict[str, Column] = {}
        self.readings: dict[Any, Any] = {}
        """What encoders have made of its columns, which each fold asks for again."""

    @classmethod
    def of(cls, X: Any) -> "Frame":
        """A view of a table, or the same view if it is one already."""
        return X if isinstance(X, Frame) else cls(X)

    @classmethod
    def of_values(cls, columns: Mapping[str, Any]) -> "Frame":
        """A frame from a list or an array for each name."""
        return cls(pa.table({name: from_objects(values, name) for name, values in columns.items()}))

    @property
    def table(self) -> Any:
        """The rows as a frame of the kind that they came in."""
        return self._table

    @property
    def index(self) -> Any:
        """A pandas frame's index. Other tables have none."""
        return self._table.index if self._is_pandas else None

    @property
    def attrs(self) -> Mapping[str, Any]:
        """Those of a pandas frame. Other tables have none."""
        return self._table.attrs if self._is_pandas else {}

    def __len__(self) -> int:
        return len(self._table)

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    def select(self, names: Sequence[str]) -> "Frame":
        """Only these columns, which are not converted again. Any table but pandas' becomes Arrow's."""
        if self._is_pandas:
            self._table = self._table.copy(deep=False)  # The view may be read after the user has edited the frame.
            return _PandasView(self, names, None)
        frame = Frame(pa.Table.from_arrays([self[name].chunks for name in names], list(names)))
        frame._columns = {name: self[name] for name in names}
        return frame

    def take(self, rows: Integers) -> "Frame":
        """Only these rows, by position."""
        if self._is_pandas:
            return _PandasView(self, self.names, rows)
        return Frame(take_rows(self._table, rows), self.names)

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = self._convert(name)
        return self._columns[name]

    def _convert(self, name: str) -> Column:
        place = self.places[name]
        if self._is_pandas:
            return _from_pandas(self._table, place, name)
        if place in self._beyond_arrow:
            return Column(name, commonly_typed(from_objects(self._table.to_series(place).to_list(), name)))
        return Column(name, commonly_typed(self._arrow.column(place)))

    @cached_property
    def _beyond_arrow(self) -> set[int]:
        """The places of a Polars frame's columns that Arrow has no type for."""
        if not is_polars(self._table):
            return set()
        return {place for place, dtype in enumerate(self.table.dtypes) if is_beyond_arrow(dtype)}

    @cached_property
    def _is_polars_matrix(self) -> bool:
        """Polars hands floats of one type over faster than Arrow does, and often with no copy."""
        kinds = {type(dtype).__name__ for dtype in self.table.dtypes} if is_polars(self._table) else None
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
            return self._pandas_numbers(names, None)
        if self._is_polars_matrix:
            if list(names) == self.names:
                return self.table.to_numpy()
            return self.table[:, [self.places[name] for name in names]].to_numpy()
        return self._arrow_numbers(names)

    def _pandas_numbers(self, names: Sequence[str], rows: Integers | None) -> Any:
        places = [self.places[name] for name in names]
        dtypes = {self._dtypes[place] for place in places}
        if not all(isinstance(dtype, np.dtype) for dtype in dtypes):
            return self._table.iloc[slice(None) if rows is None else rows, places]
        if len(dtypes) == 1 and rows is None and list(names) == self.names:
            return self._table.to_numpy()  # As a rule with no copy.
        columns = [_array_at(self._table, place) for place in places]
        if rows is not None:
            columns = [column[rows] for column in columns]
        return np.array(columns, None if len(dtypes) == 1 else np.float64).T

    def _arrow_numbers(self, names: Sequence[str]) -> Array:
        table = self._arrow.select([self.places[name] for name in names])
        table = table if isinstance(table, pa.Table) else pa.Table.from_batches([table])  # pa.table imports pandas.
        types = set(table.schema.types)
        values = np.empty(table.shape, np.float32 if types == {pa.float32()} else np.float64)
        is_direct = all(map(_suits_a_tensor, types))
        floats = None if is_direct else pa.schema([(name, pa.float64()) for name in table.column_names])
        start = 0
        for batch in table.to_batches(_ROWS_AT_ONCE):
            batch = batch if is_direct else batch.cast(floats, safe=False)
            values[start : start + len(batch)] = batch.to_tensor(null_to_nan=True) if len(batch) else 0
            start += len(batch)
        return values


class _PandasView(Frame):
    """Some columns or rows of a pandas frame. It shares the whole's work, and is copied out only if it is asked for."""

    def __init__(self, whole: Frame, names: Sequence[str], rows: Integers | None) -> None:
        super().__init__(whole._table, names)
        self._whole = whole
        self._rows = rows

    @cached_property
    def table(self) -> Any:
        table = self._table.iloc[:, [self._whole.places[name] for name in self.names]]
        return table if self._rows is None else table.iloc[self._rows]

    @property
    def index(self) -> Any:
        return self._whole.index if self._rows is None else self._whole.index.take(self._rows)

    def __len__(self) -> int:
        return len(self._whole if self._rows is None else self._rows)

    def select(self, names: Sequence[str]) -> Frame:
        return _PandasView(self._whole, names, self._rows)

    def take(self, rows: Integers) -> Frame:
        return _PandasView(self._whole, self.names, rows if self._rows is None else self._rows.take(rows))

    def _convert(self, name: str) -> Column:
        if name not in self.places:
            raise KeyError(name)
        return self._whole[name] if self._rows is None else self._whole[name].take(self._rows)

    @cached_property
    def _dtypes(self) -> list[Any]:
        dtypes = self._whole._dtypes
        places = self._whole.places
        return [dtypes[places[name]] for name in self.names]

    def numbers(self, names: Sequence[str]) -> Any:
        return self._whole._pandas_numbers(names, self._rows)


def _array_at(table: Any, place: int) -> Any:
    """A pandas column's array, for reading only. To wrap it in a Series takes ten times as long as to find it."""
    if hasattr(table, "_get_column_array"):
        return table._get_column_array(place)
    return table.iloc[:, place].values


def _from_pandas(table: Any, place: int, name: str) -> Column:
    values = _array_at(table, place)
    dtype = values.dtype
    if dtype.kind == "c":
        raise DataError(f"Complex data not supported: give the parts of {quoted(name)} as two columns.")
    if type(values) is np.ndarray and dtype.kind in "fiO":
        if dtype in _AS_IN_ARROW:
            return Column(name, from_numpy(values))
        if dtype.kind == "O" and (repeated := repeated_objects(values)):
            objects, places = repeated
            return RepeatingColumn(Column(name, commonly_typed(from_objects(objects, name))), places)
    elif not hasattr(values, "__arrow_array__"):  # Arrow knows times, categories and the like by their Series.
        series = table.iloc[:, place]
        values = series.sparse.to_dense() if hasattr(dtype, "fill_value") else series
    return Column(name, commonly_typed(from_objects(values, name)))


def _suits_a_tensor(kind: Any) -> bool:
    """Whether Arrow takes a column of this type into a matrix of floats as it stands."""
    return bool(pa.types.is_integer(kind) or pa.types.is_float64(kind) or pa.types.is_float32(kind))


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
