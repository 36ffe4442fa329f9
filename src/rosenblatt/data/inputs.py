"""What `fit` is given, checked and brought to the form that the trainers take."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, column_names, is_dask, read_only, to_numpy
from rosenblatt.core.errors import SettingError
from rosenblatt.data.checks import check_some_weight, regression_part
from rosenblatt.data.classes import Classes, Labels, output_count
from rosenblatt.data.moments import ColumnMoments, column_moments
from rosenblatt.data.parts import LocalParts, Part, Parts
from rosenblatt.kernels.rows import as_dense, as_rows

TRUTH_TABLE_ROWS = 32


class TrainingData(NamedTuple):
    """The parts' weights already include the class weights. A regressor has neither those nor classes."""

    parts: Parts
    names: list[str] | None
    classes: Array = np.empty(0)
    encoding: Any = None
    """What made these numbers from a frame, if anything."""
    resumed: bool = False
    """Whether these rows continue a fitted model, and so have its columns and classes."""
    prescaled: Array | None = None
    """Which columns the feature stage has scaled already, if any has: indicators and words."""
    units: Any = None
    """The association units whose outputs follow the features in `parts`, if there are any."""
    narrow: Parts | None = None
    """The parts without those outputs."""
    first_rows: Any = None
    """A stream's rows so far, until there are enough to settle its units."""
    preprocessor: Any = None
    """What made these rows from raw ones. The model keeps it if training succeeds."""
    threshold: Any = None
    """A function from the fitted model to its threshold, if it is to have one."""
    class_weights: Floats | None = None
    before_exposure: Parts | None = None
    """Where an exposure has been turned into rates and weights, the rows as they were."""
    in_fold: bool = False
    """Whether the model is fitted only to be scored on other rows."""

    def before_class_weights(self, moments: ColumnMoments) -> ColumnMoments:
        """The columns' moments in the table as it was given. `moments` are those of the `parts`."""
        return moments if self.class_weights is None else column_moments(self.parts_as_given())

    def parts_as_given(self) -> Parts:
        """With their sample weights, but not their class weights or those of an exposure."""
        if self.before_exposure is not None:
            return self.before_exposure
        weights = self.class_weights
        return self.parts if weights is None else self.parts.apply(partial(_without_class_weights, weights))

    def encoded_by(self, encoding: Any, names: list[str] | None, *, resumed: bool) -> "TrainingData":
        data = self._replace(encoding=encoding, names=names, resumed=resumed)
        if encoding is None or encoding.is_plain:
            return data
        return data._replace(prescaled=encoding.prescaled())

    @property
    def is_truth_table(self) -> bool:
        """Whether there are a few rows of two-valued features, such as XOR's."""
        if self.parts.shape[0] > TRUTH_TABLE_ROWS:
            return False
        X = self.parts.sample(TRUTH_TABLE_ROWS).taken(slice(None))[0][:, : self.parts.shape[1] - len(self.units or ())]
        X = as_dense(X)
        return bool(((X.min(axis=0) == X) | (X.max(axis=0) == X)).all())

    @property
    def n_outputs(self) -> int:
        return output_count(self.classes)


def _without_class_weights(class_weights: Floats, part: Part) -> Part:
    return part._replace(weight=read_only(part.weight / np.where(class_weights > 0, class_weights, 1)[part.y]))


def check_aligned(X: Any, y: Any, sample_weight: Any) -> None:
    """Raise unless a Dask frame's rows can be paired with their targets and weights."""
    if is_dask(X):
        from rosenblatt.data.dask.blocks import check_indexes

        check_indexes(X, y=y, sample_weight=sample_weight)


def regression_data(X: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> TrainingData:
    """Rows with float64 targets."""
    names = column_names(X)
    if is_dask(X):
        from rosenblatt.data.dask.inputs import regression_parts

        return TrainingData(regression_parts(X, y, sample_weight, n_jobs), names)
    part = regression_part(X, y, sample_weight)
    check_some_weight(part.n_used())
    return TrainingData(LocalParts(part, n_jobs, names), names)


def classification_data(
    X: Any, y: Any, sample_weight: Any, n_jobs: int | None, class_weight: Any, known: Array | None = None
) -> TrainingData:
    """Rows with class numbers, among the `known` classes or else among the labels in `y`."""
    names = column_names(X)
    if is_dask(X):
        from rosenblatt.data.dask.inputs import classification_parts

        parts, classes = classification_parts(X, y, sample_weight, n_jobs, class_weight, known)
        return TrainingData(parts, names, classes.labels, class_weights=classes.weights)
    rows = as_rows(X)
    labels = Labels.read(y, sample_weight)
    classes = Classes.settle([labels.distinct], known)
    if class_weight is not None or sample_weight is not None:
        totals = classes.totals(labels.distinct, labels.totals())
        classes = classes.weighted(class_weight, totals, may_be_empty=known is not None)
    return TrainingData(
        LocalParts(classes.part(rows, labels), n_jobs, names), names, classes.labels, class_weights=classes.weights
    )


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
