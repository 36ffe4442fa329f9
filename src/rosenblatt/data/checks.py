"""Checks on what comes with the rows: a regressor's targets, and sample weights."""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, all_finite, read_only
from rosenblatt.core.errors import DataError
from rosenblatt.data.labels import as_column
from rosenblatt.data.parts import UNWEIGHTED, Part
from rosenblatt.kernels.rows import as_rows


def regression_part(X: Any, y: Any, sample_weight: Any) -> Part:
    """Rows with float64 targets. One number as `y` is every row's."""
    rows = as_rows(X)
    targets = finite_column(y, "y", rows.shape[0])
    return Part(rows, read_only(targets), read_only(row_weights(sample_weight, len(targets))))


def row_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Checked sample weights, or none."""
    if sample_weight is None or not n_rows:
        return UNWEIGHTED
    weights = finite_column(sample_weight, "sample_weight", n_rows)
    if weights.min() < 0:
        raise DataError(f"sample_weight is negative at row {weights.argmin()} (counted from 0).")
    return weights


def check_some_weight(some: object) -> None:
    """Raise unless `some` is true, which says that some row has weight."""
    if not some:
        raise DataError("Every row's sample weight or class weight is zero, so there is nothing to learn from.")


def check_length(name: str, values: Array, n_rows: int) -> None:
    """Raise unless there is a value for each row."""
    if len(values) != n_rows:
        raise DataError(f"X has {n_rows} rows and {name} has {len(values)}: inconsistent numbers of samples.")


def finite_column(argument: Any, name: str, n_rows: int) -> Floats:
    """A finite float64 for each row. One number stands for every row's, and durations count seconds."""
    column = as_column(np.full(n_rows, argument) if isinstance(argument, int | float) else argument, name)
    if column.dtype.kind == "m":
        column = column / np.timedelta64(1, "s")
    try:
        values = np.ascontiguousarray(column, dtype=np.float64)
    except (TypeError, ValueError) as error:
        advice = " rb.train and rb.read_table read numbers with units or a currency." if name == "y" else ""
        raise DataError(f"{name} must hold numbers: {error}.{advice}") from None
    check_length(name, values, n_rows)
    if not all_finite(values):
        raise DataError(f"{name} holds NaN or infinity at row {np.isfinite(values).argmin()} (counted from 0).")
    return values
