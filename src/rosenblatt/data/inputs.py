"""What `fit` is given, checked and brought to the form that the trainers take."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats, column_names, is_dask, read_only, to_numpy
from rosenblatt.data.labels import Code, as_column, codes_among, encode_labels
from rosenblatt.data.parts import UNWEIGHTED, LocalParts, Part, Parts
from rosenblatt.errors import DataError, SettingError
from rosenblatt.kernels.rows import as_rows


class TrainingData(NamedTuple):
    """The parts' weights already include the class weights. A regressor has neither those nor classes."""

    parts: Parts
    names: list[str] | None
    classes: Array = np.empty(0)


def regression_data(X: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> TrainingData:
    """Rows with float64 targets. One number as `y` is every row's."""
    if is_dask(X):
        from rosenblatt.data.dask import inputs as dask_inputs

        return dask_inputs.regression_data(X, y, sample_weight, n_jobs)
    names, part = column_names(X), regression_part(X, y, sample_weight)
    check_some_weight(part.used_rows())
    return TrainingData(LocalParts(part, n_jobs, names), names)


def regression_part(X: Any, y: Any, sample_weight: Any) -> Part:
    rows = as_rows(X)
    targets = _finite_column(y, "y", rows.shape[0])
    return Part(rows, read_only(targets), read_only(row_weights(sample_weight, len(targets))))


def classification_data(
    X: Any, y: Any, sample_weight: Any, n_jobs: int | None, class_weight: Any, classes: Array | None = None
) -> TrainingData:
    """Rows with class numbers. Without `classes`, they are the labels of the rows whose weight is not zero."""
    if is_dask(X):
        from rosenblatt.data.dask import inputs as dask_inputs

        return dask_inputs.classification_data(X, y, sample_weight, n_jobs, class_weight, classes)
    names, rows = column_names(X), as_rows(X)
    weights = row_weights(sample_weight, rows.shape[0])
    if classes is None and len(weights):
        check_some_weight(weights.any())
    known, codes = encode_labels(y) if classes is None else (classes, codes_among(classes, y))
    check_length("y", codes, rows.shape[0])
    totals = UNWEIGHTED
    if len(weights) or class_weight is not None:
        totals = np.bincount(codes, weights if len(weights) else None, len(known)).astype(np.float64)
    by_class = class_weights(class_weight, known, totals)
    if classes is None and not totals.all():
        present = totals > 0
        known, codes = known[present], (np.cumsum(present) - 1).clip(min=0).astype(Code)[codes]
        by_class = by_class[present] if len(by_class) else by_class
    check_classes(known)
    if len(by_class):
        weights = weighted_by_class(weights, by_class, codes)
        check_some_weight(classes is not None or weights.any())
    part = Part(rows, read_only(codes), read_only(weights))
    return TrainingData(LocalParts(part, n_jobs, names), names, known)


def weighted_by_class(weights: Floats, by_class: Floats, codes: Array) -> Floats:
    """Sample weights times class weights. Either may be absent."""
    if not len(by_class):
        return weights
    return np.asarray(by_class[codes] * weights if len(weights) else by_class[codes])


def check_some_weight(some: object) -> None:
    if not some:
        raise DataError("Every row's sample weight or class weight is zero, so there is nothing to learn from.")


def check_classes(classes: Array) -> None:
    """Raise unless there is something to tell apart."""
    if len(classes) < 2:
        raise DataError(
            f"y has one class only, {classes.tolist()}, and a classifier needs two or more. "
            "If more will come, name them all in partial_fit(X, y, classes=...)."
        )


def class_weights(class_weight: Any, classes: Array, totals: Floats) -> Floats:
    """A weight for each class, or none. `totals` has each class's summed sample weight."""
    if class_weight is None:
        return UNWEIGHTED
    if isinstance(class_weight, str) and class_weight == "balanced":
        return np.asarray(totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf))
    if not isinstance(class_weight, Mapping):
        raise SettingError(f"class_weight must be None, 'balanced' or a dict, not {class_weight!r}.")
    labels = classes.tolist()
    strangers = [label for label in class_weight if label not in labels]
    # A fold may lack a class, so a stranger is a mistake only where some class goes without a weight.
    if strangers and any(label not in class_weight for label in labels):
        raise SettingError(f"class_weight names {strangers}, but the classes are {labels}.")
    weights = np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise SettingError(f"Class weights must be finite and not negative, unlike {class_weight!r}.")
    return weights


def starting_parameters(coef_init: Any, intercept_init: Any, shape: tuple[int, int]) -> Floats | None:
    """Starting weights and biases as (outputs, features + 1), or None if neither is given."""
    if coef_init is None and intercept_init is None:
        return None
    parameters = np.zeros((shape[0], shape[1] + 1))
    for name, given, place in (
        ("coef_init", coef_init, parameters[:, :-1]),
        ("intercept_init", intercept_init, parameters[:, -1]),
    ):
        if given is not None:
            values = to_numpy(given).astype(np.float64)
            if values.squeeze().shape != place.squeeze().shape:
                raise SettingError(f"{name} must have the shape {place.shape}, not {values.shape}.")
            if not np.isfinite(values).all():
                raise SettingError(f"{name} holds NaN or infinity.")
            place[...] = values.reshape(place.shape)
    return parameters


def row_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Checked sample weights, or none."""
    if sample_weight is None:
        return UNWEIGHTED
    weights = _finite_column(sample_weight, "sample_weight", n_rows)
    if weights.min() < 0:
        raise DataError(f"sample_weight is negative at row {weights.argmin()} (counted from 0).")
    return weights


def _finite_column(given: Any, name: str, n_rows: int) -> Floats:
    column = as_column(np.full(n_rows, given) if isinstance(given, int | float) else given, name)
    try:
        values = np.ascontiguousarray(column, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must hold numbers: {error}") from None
    check_length(name, values, n_rows)
    if not (finite := np.isfinite(values)).all():
        raise DataError(f"{name} holds NaN or infinity at row {finite.argmin()} (counted from 0).")
    return values


def check_length(name: str, values: Array, n_rows: int) -> None:
    if len(values) != n_rows:
        raise DataError(f"X has {n_rows} rows and {name} has {len(values)}: inconsistent numbers of samples.")
