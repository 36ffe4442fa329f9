"""The models, with scikit-learn's interface. Each one's docs, settings and training are in its own file."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, OneToOneFeatureMixin, RegressorMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning, NotFittedError
from sklearn.utils.validation import check_is_fitted

from rosenblatt.core.arrays import Array, is_dask, is_sparse, is_tensor, to_numpy
from rosenblatt.core.errors import DataError
from rosenblatt.data.checks import finite_column, row_weights
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.labels import are_right
from rosenblatt.data.lazy import computed_in_step
from rosenblatt.io.written_targets import in_seconds
from rosenblatt.kernels.rows import as_matrix, as_rows, check_finite
from rosenblatt.models import feature_selection
from rosenblatt.models.kernel import KernelModel
from rosenblatt.models.linear import LinearModel
from rosenblatt.models.logistic import LogisticModel
from rosenblatt.models.perceptron import PerceptronModel
from rosenblatt.preprocessing import Choices, Encoding
from rosenblatt.preprocessing.matching import column_names_of
from rosenblatt.preprocessing.preprocessor import Preprocessor


class _Estimator:
    """What scikit-learn expects of a model beyond `fit` and `predict`."""

    _not_fitted = NotFittedError
    _warning = ConvergenceWarning

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.sparse = True
        # Or a selector would refuse a frame's empty cells.
        tags.input_tags.allow_nan = feature_selection.is_within_a_selector(2)
        return tags

    @property
    def coef_(self: Any) -> Any:
        """A weight for each feature. A feature selector gets one for each column."""
        coef = vars(self).get("coef_")
        if coef is None:
            coef = getattr(super(), "coef_", None)  # A stream reads it out of its state.
        if coef is None:
            raise AttributeError(f"This {type(self).__name__} has no coef_.")
        if feature_selection.has_a_weight_a_column(self) or not feature_selection.is_within_a_selector(1):
            return coef
        return feature_selection.column_weights(self, vars(self).get("_spreads"))

    @coef_.setter
    def coef_(self, coef: Any) -> None:
        vars(self)["coef_"] = coef

    def _prepare(self, X: Any, y: Any, sample_weight: Any, *, resume: bool) -> TrainingData:
        """Within a feature selector, also measure the features' spreads, by which their weights are compared."""
        vars(self).pop("_spreads", None)
        selecting = not is_dask(X) and feature_selection.is_within_a_selector()
        if selecting:
            X = feature_selection.with_gaps_as_a_frame(X)
        data: TrainingData = super()._prepare(X, y, sample_weight, resume=resume)  # type: ignore[misc]
        _warn_of_column_vector(y)
        if selecting and (data.encoding or data.units):
            self._spreads = feature_selection.spreads_of(data.preprocessor.transform(X))
        return data

    def _prepare_batch(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> TrainingData:
        vars(self).pop("_spreads", None)
        data: TrainingData = super()._prepare_batch(X, y, sample_weight, classes)  # type: ignore[misc]
        _warn_of_column_vector(y)
        return data

    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """A classifier's accuracy, or a regressor's R squared.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        float

        Examples
        --------
        >>> Perceptron().fit([[1], [4]], [0, 1]).score([[0], [5]], [0, 0])
        0.5
        """
        from sklearn.metrics import r2_score

        columns = computed_in_step(self.predict(X), y, sample_weight, self.n_jobs)
        predicted, y, weights = (to_numpy(column) if is_tensor(column) else column for column in columns)
        if not self.classifies:
            return float(r2_score(finite_column(in_seconds(y), "y", len(predicted)), predicted, sample_weight=weights))
        correct = are_right(predicted, y)
        return float(np.average(correct, weights=None if weights is None else row_weights(weights, len(correct))))


def _warn_of_column_vector(y: Any) -> None:
    # Dask cannot work out the shape of every column, and Polars has no ndim.
    n_dimensions = y.ndim if hasattr(y, "ndim") else len(getattr(y, "shape", ()))
    if n_dimensions == 2:
        message = "A column-vector y was passed when a 1d array was expected. It is read as y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=4)


class Perceptron(_Estimator, PerceptronModel, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    __doc__ = PerceptronModel.__doc__


class LinearNeuron(_Estimator, LinearModel, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    __doc__ = LinearModel.__doc__


class LogisticNeuron(_Estimator, LogisticModel, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    __doc__ = LogisticModel.__doc__


class KernelPerceptron(_Estimator, KernelModel, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    __doc__ = KernelModel.__doc__


class Features(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer from a raw pandas, Polars, Arrow or Dask table to numbers. An array passes through.

    Each column is encoded by its type. To overrule that in a model, pass one of these as its `features`.

    Parameters
    ----------
    categorical
        Columns to take as categories, such as codes that look like numbers.
    text
        Columns to take as free text.
    ignore
        Columns to leave out.
    keep
        Columns to use although they look like identifiers.

    Attributes
    ----------
    encoding_
        What was learned. Its `notes` say what became of the columns.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"site": ["north", "east", "north", "east"], "depth": [1, 2, None, 6]})
    >>> Features().fit(table).get_feature_names_out().tolist()
    ['site=east', 'site=north', 'depth', 'depth=(empty)']
    """

    encoding_: Encoding | None

    def __init__(self, categorical: Any = (), text: Any = (), ignore: Any = (), keep: Any = ()) -> None:
        self.categorical = categorical
        self.text = text
        self.ignore = ignore
        self.keep = keep

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn how to encode the columns. The target plays no part.

        Parameters
        ----------
        X
            A frame, a list of dicts, or an array.
        y
            Not used.

        Returns
        -------
        The transformer itself.

        Examples
        --------
        >>> rows = [{"site": "north"}, {"site": "east"}, {"site": "north"}, {"site": "east"}]
        >>> Features().fit(rows).n_features_in_
        1
        """
        self._learn(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """As `fit` and then `transform`, but it reads each column once.

        Parameters
        ----------
        X
            A frame, a list of dicts, or an array.
        y
            Not used.

        Returns
        -------
        array or CSR array of shape (rows, features)

        Examples
        --------
        >>> rows = [{"site": "north"}, {"site": "east"}, {"site": "north"}, {"site": "east"}]
        >>> Features().fit_transform(rows).shape
        (4, 2)
        """
        return self._as_asked(self._learn(X))

    def transform(self, X: Any) -> Any:
        """The features: an array, or a SciPy CSR array where most of them are zero.

        Parameters
        ----------
        X
            Rows with the columns that `fit` was given.

        Returns
        -------
        array or CSR array of shape (rows, features)

        Examples
        --------
        >>> rows = [{"site": "north"}, {"site": "east"}, {"site": "north"}, {"site": "east"}]
        >>> Features().fit(rows).transform([{"site": "east"}]).shape
        (1, 2)
        """
        check_is_fitted(self)
        numbers = _checked(Preprocessor(self.encoding_).transform(X))
        if numbers.shape[1] != (self.encoding_.width if self.encoding_ else self.n_features_in_):
            raise DataError(
                f"X has {numbers.shape[1]} features, but Features is expecting {self.n_features_in_} features as input."
            )
        return self._as_asked(numbers)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each feature, such as `Site=north` or `body:prize`.

        Parameters
        ----------
        input_features
            Names for an array's columns, as in scikit-learn.

        Returns
        -------
        array of str

        Examples
        --------
        >>> rows = [{"site": "north"}, {"site": "east"}, {"site": "north"}, {"site": "east"}]
        >>> Features().fit(rows).get_feature_names_out().tolist()
        ['site=east', 'site=north']
        """
        check_is_fitted(self)
        plain = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return np.array(self.encoding_.names() if self.encoding_ else plain, dtype=object)

    def _learn(self, X: Any) -> Any:
        preprocessor, numbers = Preprocessor.fit(X, Choices.of(self).with_guards())
        encoding = preprocessor.encoding
        numbers = _checked(numbers)
        self.encoding_ = encoding
        self.n_features_in_ = len(encoding.inputs) if encoding else numbers.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if names := column_names_of(X, encoding):
            self.feature_names_in_ = np.array(names, dtype=object)
        return numbers

    def _as_asked(self, numbers: Any) -> Any:
        """A frame, which `set_output` may ask for, cannot be sparse."""
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        return numbers.toarray() if is_sparse(numbers) and output != "default" else numbers

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _checked(numbers: Any) -> Any:
    """A copy, since the next step of a pipeline may write to them."""
    if is_dask(numbers):
        return numbers
    rows = as_rows(numbers)
    check_finite(rows)
    return as_matrix(rows).copy()
