"""Array types, and the step from whatever a user holds to NumPy."""

import copy
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rosenblatt.core.errors import DataError

Array = NDArray[Any]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def is_tensor(values: object) -> bool:
    """Whether this is a PyTorch tensor, without importing PyTorch to find out."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(values, torch.Tensor)


def is_sparse(values: object) -> bool:
    """Whether this is a SciPy sparse matrix, without importing SciPy to find out."""
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and type(values) is not np.ndarray and bool(sparse.issparse(values))


def is_polars(values: object) -> bool:
    """Whether this is a Polars frame or series, without importing Polars to find out."""
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(values, polars.DataFrame | polars.Series)


def is_beyond_arrow(dtype: object) -> bool:
    """Whether a Polars type is, or holds, one that neither Arrow nor NumPy has."""
    return "Int128" in (name := str(dtype)) or "Object" in name


def checked_sparse(matrix: Any) -> Any:
    """The same matrix, if its indices fit its shape. SciPy's own loops trust them, and would crash."""
    try:
        if matrix.format == "coo":
            type(matrix)((matrix.data, matrix.coords), shape=matrix.shape)
        elif matrix.format == "lil" and list(map(len, matrix.rows)) != list(map(len, matrix.data)):
            raise ValueError("its rows and its data differ in length")
        elif hasattr(matrix, "check_format"):
            copy.copy(matrix).check_format(full_check=True)
    except ValueError as error:
        raise DataError(
            f"The sparse matrix is broken: its indices do not fit its shape, {matrix.shape}: {error}."
        ) from None
    return matrix


def is_dask(values: object) -> bool:
    """Whether this is a Dask array, frame or series."""
    return hasattr(type(values), "__dask_graph__")


def to_numpy(values: Any) -> Array:
    """A list, series, frame or tensor as an array, shared where it can be."""
    if is_polars(values) and len(values.shape) == 1 and is_beyond_arrow(values.dtype):
        return np.fromiter(values.to_list(), object)
    if not is_tensor(values):
        return np.asarray(values)
    if values.is_floating_point() and values.element_size() < 4:
        values = values.float()  # NumPy has no bfloat16.
    return np.asarray(values.numpy(force=True))


def column_names(table: Any) -> list[str] | None:
    """A pandas or Polars frame's column names, if all of them are text."""
    columns = getattr(table, "columns", None)
    if columns is None:
        return None
    names = columns.tolist() if hasattr(columns, "tolist") else list(columns)
    return names if names and all(isinstance(name, str) for name in names) else None


def all_finite(values: Array) -> bool:
    """Whether there is no NaN or infinity. On a small array, counting takes a third of the time of `all`."""
    return int(np.count_nonzero(np.isfinite(values))) == values.size


def appended(values: Floats, last: float) -> Floats:
    """`np.append` for one number, at a third of the cost. Weights get their bias so, several times in every fit."""
    longer = np.empty(len(values) + 1)
    longer[:-1] = values
    longer[-1] = last
    return longer


def read_only(array: Array) -> Array:
    """A view that cannot be written. Numba compiles again for each writability, so kernels see only this one."""
    view = array.view()
    view.setflags(write=False)
    return view
