"""Converting any table of numbers to one of the few checked forms that kernels take."""

from functools import cache
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, checked_sparse, is_sparse, is_tensor, read_only, to_numpy
from rosenblatt.core.errors import DataError
from rosenblatt.kernels.operations import Csr, Rows, stored
from rosenblatt.kernels.simd.compile import compiled

__all__ = [
    "LARGEST",
    "Csr",
    "Rows",
    "as_dense",
    "as_matrix",
    "as_rows",
    "check_finite",
    "row_lengths",
    "row_range",
    "stored_values",
    "take_columns",
]

LARGEST = 1e145
"""Training sums squares, which would overflow on larger values."""

_VALUES_A_BLOCK = 2**14  # Transposed at a time.
_SORTED, _UNSORTED, _BROKEN = range(3)


class NotNumbersError(DataError, TypeError):
    """The table holds something other than numbers."""


def as_rows(X: Any, *, any_order: bool = False) -> Rows:
    """A read-only, C-ordered float32 or float64 array, or a Csr. Input in such a form is not copied.

    The values are not read, so that a trainer can look for NaN in a pass that it makes anyway.
    With `any_order`, a table held by columns is left so.
    """
    if isinstance(X, Csr):
        return X
    if is_tensor(X) and "sparse" in str(X.layout):
        X = _scipy_from_tensor(X)
    elif hasattr(X, "sparse") and hasattr(X, "columns"):
        X = X.sparse.to_coo() if all(kind.fill_value == 0 for kind in X.dtypes) else X.sparse.to_dense()
    if is_sparse(X):
        _check_shape(X.shape)
        return _as_csr(X if X.format == "csr" else checked_sparse(X).tocsr())
    values = _as_numbers(X)
    return read_only(values if any_order and values.flags.f_contiguous else _by_rows(values))


def _by_rows(values: Array) -> Array:
    """A table held by columns is transposed a block at a time, which stays in the cache."""
    step = max(64, _VALUES_A_BLOCK // values.shape[1])
    if values.flags.c_contiguous or len(values) <= step:
        return np.ascontiguousarray(values)
    rows = np.empty(values.shape, values.dtype)
    for start in range(0, len(values), step):
        rows[start : start + step] = values[start : start + step]
    return rows


def _as_numbers(X: Any) -> Array:
    try:
        values = X if type(X) is np.ndarray else _convert(X)
        kind = _float_type(values.dtype)
        values = values if values.dtype == kind else values.astype(kind, order="C")
    except DataError:
        raise
    except (TypeError, ValueError) as error:
        raise NotNumbersError(f"X must be a table of numbers{_text_columns(X)}: {error!s:.100}") from None
    _check_shape(values.shape)
    return values


def _convert(X: Any) -> Array:
    if isinstance(X, np.ma.MaskedArray):
        return np.asarray(np.ma.filled(X.astype(_float_type(X.dtype)), np.nan))
    if hasattr(X, "iloc") and X.ndim == 2:
        kinds = set(X.dtypes)
        if any(kind.kind in "cmM" for kind in kinds):
            raise TypeError("dates, durations and complex numbers are not features")
        if len(kinds) > 1 or not isinstance(next(iter(kinds), None), np.dtype):
            # Left to itself, pandas would make a Python object of every cell.
            return np.asarray(X.to_numpy(dtype=np.float64, na_value=np.nan))
        return np.asarray(X.to_numpy())
    return to_numpy(X)


@cache
def _float_type(dtype: Any) -> type:
    if dtype.kind == "c":
        raise DataError("Complex data not supported: give the real and imaginary parts as two columns.")
    if dtype.kind in "mMV":
        raise TypeError(f"it holds {dtype}")
    return np.float32 if dtype.kind in "biuf" and np.can_cast(dtype, np.float32) else np.float64


def _text_columns(X: Any) -> str:
    if not hasattr(X, "columns"):
        return " (a model takes text and categories only as the columns of a frame)"
    names = [repr(name) for name in X.columns if np.asarray(X[name]).dtype.kind not in "biuf"]
    return f" (look at {', '.join(names[:10])})" if names else ""


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise DataError(
            f"X must have rows and columns, but its shape is {shape}. Reshape your data: "
            "X.reshape(-1, 1) makes one column, and X.reshape(1, -1) one row."
        )
    if 0 in shape:
        what = "feature" if shape[0] else "sample"
        raise DataError(f"X has 0 {what}(s) (shape={shape}) while a minimum of 1 is required.")


def _scipy_from_tensor(tensor: Any) -> Any:
    from scipy.sparse import coo_array

    entries = tensor.detach().to_sparse_coo().coalesce()
    return coo_array((to_numpy(entries.values()), tuple(to_numpy(entries.indices()))), shape=tuple(tensor.shape))


def _as_csr(matrix: Any) -> Csr:
    data: Array = np.ascontiguousarray(matrix.data, dtype=_float_type(matrix.dtype))
    index = np.result_type(matrix.indices, matrix.indptr, np.int32)
    unsigned = f"u{index.itemsize}"
    indices = np.ascontiguousarray(matrix.indices, dtype=index).view(unsigned)
    indptr = np.ascontiguousarray(matrix.indptr, dtype=index).view(unsigned)
    rows = Csr(read_only(data), read_only(indices), read_only(indptr), int(matrix.shape[1]))
    state = _index_state(rows) if rows.shape == matrix.shape else _BROKEN
    if state == _BROKEN:
        raise DataError(f"The sparse matrix is broken: its indices do not fit its shape, {matrix.shape}.")
    if state == _SORTED:
        return rows
    tidy = rows.to_scipy().copy()
    tidy.sum_duplicates()
    return _as_csr(tidy)


@compiled
def _index_state(rows: Csr) -> int:
    """Whether the indices are sorted, unsorted or out of bounds. A fall is an index no higher than the one before."""
    available = np.uint64(min(len(rows.data), len(rows.indices)))
    falls = 0
    for i in range(np.uint64(len(rows.indptr) - 1)):
        places = stored(rows, i)
        if not places.start <= places.stop <= available:
            return _BROKEN
        if places.start < places.stop and places.start > rows.indptr[0]:
            falls -= rows.indices[places.start - np.uint64(1)] >= rows.indices[places.start]
    # One flat loop runs on vectors. The falls between one row and the next are taken off above.
    indices = rows.indices[rows.indptr[0] : rows.indptr[-1]]
    if not len(indices):
        return _SORTED
    highest = indices[0]
    for place in range(len(indices) - 1):
        highest = max(highest, indices[place + 1])
        falls += indices[place] >= indices[place + 1]
    if highest >= np.uint64(rows.n_columns):
        return _BROKEN
    return _UNSORTED if falls else _SORTED


def as_matrix(rows: Any) -> Any:
    """Checked rows as NumPy or SciPy can index and multiply them."""
    return rows.to_scipy() if isinstance(rows, Csr) else rows


def as_dense(rows: Any) -> Any:
    """Sparse rows with their zeros written out. Any others stay as they are."""
    return as_matrix(rows).toarray() if isinstance(rows, Csr) or is_sparse(rows) else rows


def row_range(rows: Rows, start: int, stop: int) -> Rows:
    """`rows[start:stop]`, without a copy."""
    return rows._replace(indptr=rows.indptr[start : stop + 1]) if isinstance(rows, Csr) else rows[start:stop]


def take_columns(rows: Rows, columns: Array) -> Rows:
    """A copy of these columns, which are in rising order. SciPy would read sparse rows twice."""
    if not isinstance(rows, Csr):
        return read_only(rows.take(columns, axis=1))
    new_columns = np.full(rows.n_columns, len(columns), rows.indices.dtype)
    new_columns[columns] = np.arange(len(columns))
    room = len(stored_values(rows)) + 1
    data = np.empty(room, rows.data.dtype)
    indices = np.empty(room, rows.indices.dtype)
    indptr = np.zeros(len(rows.indptr), rows.indptr.dtype)
    _copy_columns(rows, new_columns, Csr(data, indices, indptr, len(columns)))
    count = int(indptr[-1])
    return Csr(read_only(data[:count].copy()), read_only(indices[:count].copy()), read_only(indptr), len(columns))


@compiled
def _copy_columns(rows: Csr, new_columns: Array, out: Csr) -> None:
    """Every entry is written, and one that is not wanted is then written over, which spares a branch."""
    count = np.uint64(0)
    for i in range(len(rows.indptr) - 1):
        for place in stored(rows, np.uint64(i)):
            column = new_columns[rows.indices[place]]
            out.data[count] = rows.data[place]
            out.indices[count] = column
            count += np.uint64(column != out.n_columns)
        out.indptr[i + 1] = count


def stored_values(rows: Rows) -> Array:
    """All the numbers that the rows hold, as a flat view."""
    return rows.data[rows.indptr[0] : rows.indptr[-1]] if isinstance(rows, Csr) else rows.reshape(-1)


def row_lengths(rows: Rows) -> Array:
    """Each row's length, with a 1 appended."""
    if isinstance(rows, Csr):
        return np.asarray(np.sqrt(1 + rows.to_scipy().astype(np.float64).power(2).sum(axis=1)))
    return np.asarray(np.sqrt(1 + np.einsum("ij,ij->i", rows, rows, dtype=np.float64)))


def check_finite(rows: Rows, names: Any = None, *, first_row: int = 0) -> None:
    """Raise an error that names the first NaN, infinity or value beyond LARGEST, if there is one."""
    values = stored_values(rows)
    if not len(values) or -LARGEST <= float(values.min()) <= float(values.max()) <= LARGEST:
        return
    place = int(np.argmin(np.abs(values) <= np.float64(LARGEST)))
    if isinstance(rows, Csr):
        offset = place + int(rows.indptr[0])
        row = int(np.searchsorted(rows.indptr, offset, side="right")) - 1
        column = int(rows.indices[offset])
    else:
        row, column = divmod(place, rows.shape[1])
    where = f"row {first_row + row}, column {column if names is None else repr(str(names[column]))}"
    value = values[place]
    if np.isfinite(value):
        raise DataError(f"X holds {value:g} at {where}, which is too large to square. Rescale that column.")
    what = "NaN" if np.isnan(value) else "infinity"
    raise DataError(f"X holds {what} at {where} (counted from 0). Fill in or drop such values.")
