"""The models, with scikit-learn's interface. Their docs, settings and training are in `models/`."""

import warnings
from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning, NotFittedError

from rosenblatt.arrays import is_dask, is_tensor, to_numpy
from rosenblatt.models.kernel import KernelModel
from rosenblatt.models.linear import LinearModel
from rosenblatt.models.logistic import LogisticModel
from rosenblatt.models.perceptron import PerceptronModel


class _Estimator:
    _not_fitted = NotFittedError
    _warning = ConvergenceWarning

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.sparse = True
        return tags

    def _notice_target(self, y: Any) -> None:
        if len(getattr(y, "shape", ())) == 2:
            message = "A column-vector y was passed when a 1d array was expected. It is read as y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=4)

    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """A classifier's accuracy, or a regressor's R squared."""
        from sklearn.metrics import accuracy_score, r2_score

        columns = self.predict(X), y, sample_weight
        if is_dask(X):
            from rosenblatt.data.dask.outputs import computed_in_step

            columns = computed_in_step(*columns, self.n_jobs)
        predicted, y, weights = (to_numpy(given) if is_tensor(given) or is_dask(given) else given for given in columns)
        return float((accuracy_score if self.classifies else r2_score)(y, predicted, sample_weight=weights))


class Perceptron(_Estimator, PerceptronModel, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    __doc__ = PerceptronModel.__doc__


class LinearNeuron(_Estimator, LinearModel, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    __doc__ = LinearModel.__doc__


class LogisticNeuron(_Estimator, LogisticModel, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    __doc__ = LogisticModel.__doc__


class KernelPerceptron(_Estimator, KernelModel, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    __doc__ = KernelModel.__doc__
