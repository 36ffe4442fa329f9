"""The three estimators: the learners, with scikit-learn's interface."""

import warnings
from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning, NotFittedError

from rosenblatt.arrays import is_dask, is_tensor, to_numpy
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
            warnings.warn(message, DataConversionWarning, stacklevel=5)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """A classifier's accuracy, or a regressor's R squared."""
        from sklearn.metrics import accuracy_score, r2_score

        y, predicted, sample_weight = (
            to_numpy(given) if is_tensor(given) or is_dask(given) else given
            for given in (y, self.predict(X), sample_weight)  # type: ignore[attr-defined]
        )
        measure = accuracy_score if isinstance(self, ClassifierMixin) else r2_score
        return float(measure(y, predicted, sample_weight=sample_weight))


class Perceptron(_Estimator, ClassifierMixin, PerceptronModel, BaseEstimator):  # type: ignore[misc]
    """A classifier trained by the mistake-driven rule. The defaults give a good model on raw data.

    `Perceptron.textbook()` has the plain method's settings instead.

    Parameters
    ----------
    learning_rate
        Multiplies each update. From a zero start it only scales the weights.
    max_iter
        The most epochs to run.
    tol
        Training stalls once the share of mistakes stops falling by this much. None turns that rule off.
    keep
        Which weights become the model: "last", "average", "best" (the pocket method), or "auto", which is the
        average, nudged to classify every row where that is easy.
    margin
        Also update on rows whose score is right by less than this, as training sees them at a rate of 1.
        "auto" is the rows' mean squared norm.
    standardize
        Train as if each column had mean 0 and variance 1. "auto" spares the mostly empty columns of sparse input.
    tie
        What a score of exactly 0 means: "positive", "negative", or a "mistake" for either class.
    shuffle, random_state
        Take the rows in a fresh order each epoch, drawn from this seed.
    fit_intercept
        Learn a bias.
    class_weight
        "balanced", or a dict from label to weight.
    warm_start
        Let `fit` go on from the last call.
    n_jobs
        Threads for the work that splits. None means every core. Results do not depend on it.
    verbose
        Show a progress bar.

    Attributes
    ----------
    coef_, intercept_
        The model, in the input's units. Two classes share one row of weights.
    stop_reason_
        "converged" if the model classifies every training row, and otherwise "stalled" or "max_iter".
    history_
        The mistakes in each epoch, and the running weights after it.

    Examples
    --------
    >>> model = Perceptron().fit([[1], [2], [3], [4]], ["low", "low", "low", "high"])
    >>> model.predict([[0], [5]]).tolist(), model.stop_reason_
    (['low', 'high'], 'converged')
    """


class LinearNeuron(_Estimator, RegressorMixin, LinearModel, BaseEstimator):  # type: ignore[misc]
    """A regressor trained by gradient descent on squared error. By default it lands on least squares.

    `LinearNeuron.textbook()` is plain descent at a rate of 0.001.

    Parameters
    ----------
    learning_rate
        "auto", or the step on the gradient summed over rows, in the input's units.
    max_iter
        The most iterations to run.
    tol
        At a given rate, stop when the cost changes by no more than this. With "auto", stop when the scaled
        gradient is this small.
    fit_intercept, warm_start, n_jobs, verbose
        As for `Perceptron`.
    shuffle, random_state
        Taken so that the estimators can stand in for each other. A sum over rows has no order, so they do nothing.

    Attributes
    ----------
    coef_, intercept_
        The model, in the input's units.
    stop_reason_
        "converged", "max_iter" or "diverged". A run that diverged refuses to predict.
    history_
        The mean squared error, weights and bias before each update.

    Examples
    --------
    >>> LinearNeuron().fit([[100], [200], [300]], [1, 2, 3]).predict([[400]]).round(9).tolist()
    [4.0]
    """


class LogisticNeuron(_Estimator, ClassifierMixin, LogisticModel, BaseEstimator):  # type: ignore[misc]
    """A classifier that gives probabilities, trained by gradient descent on cross-entropy.

    `LogisticNeuron.textbook()` is plain descent at a rate of 0.001, with no penalty.

    Parameters
    ----------
    C
        The inverse of the L2 penalty's strength, as in scikit-learn. None means no penalty.
    standardize
        Penalise the weights per standard deviation, so that the columns' units do not matter.
    learning_rate, max_iter, tol, shuffle, random_state
        As for `LinearNeuron`.
    fit_intercept, class_weight, warm_start, n_jobs, verbose
        As for `Perceptron`.

    Examples
    --------
    >>> model = LogisticNeuron().fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> model.predict_proba([[2.5]]).round(3).tolist()
    [[0.5, 0.5]]
    """
