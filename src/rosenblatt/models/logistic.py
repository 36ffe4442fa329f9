"""The logistic neuron's settings, and its way from checked data to a model."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, Self

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.data.inputs import TrainingData
from rosenblatt.epochs.state import RowState
from rosenblatt.models.base import Model, plain_scores
from rosenblatt.models.descent import TEXTBOOK, check_descent_settings, learn_batch, run_descent
from rosenblatt.models.stream import stream_after_fit
from rosenblatt.neuron import probabilities
from rosenblatt.settings import check_flag, check_number
from rosenblatt.solvers.entropy import CrossEntropy


class LogisticModel(Model):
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
    >>> from rosenblatt import LogisticNeuron
    >>> model = LogisticNeuron().fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> model.predict_proba([[2.5]]).round(3).tolist()
    [[0.5, 0.5]]
    """

    kind = "logistic"
    classifies = gives_probabilities = True
    _stream: RowState | None = None
    _textbook = MappingProxyType({**TEXTBOOK, "C": None, "standardize": False})

    def __init__(
        self,
        *,
        C: float | None = 1.0,
        learning_rate: float | Literal["auto"] = "auto",
        max_iter: int = 10_000,
        tol: float | None = 3e-7,
        standardize: bool = True,
        fit_intercept: bool = True,
        class_weight: Any = None,
        warm_start: bool = False,
        shuffle: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.C = C
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, coef_init: Any = None, intercept_init: Any = None, sample_weight: Any = None) -> Self:
        """Train on all the rows. Starting weights are in the input's units."""
        data = self._prepare(X, y, sample_weight, resume=self.warm_start)
        objective = self._objective(data)
        run = run_descent(self, data, objective, coef_init, intercept_init)
        self._stream = stream_after_fit(data.parts, run.parameters, objective.moments, intercept=self.fit_intercept)
        return self._adopt(data, *run)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch. Name all the `classes` if the first lacks some."""
        with self._lock:
            data = self._prepare_batch(X, y, sample_weight, classes)
            return self._adopt(data, *learn_batch(self, data))

    def decision_function(self, X: Any) -> Any:
        """Each row's score, or its score for each class if there are more than two."""
        return self._output(X, plain_scores)

    def predict_proba(self, X: Any) -> Any:
        """Each row's probability for each of `classes_`."""
        return self._output(X, probabilities)

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithms of the probabilities, accurate even where those round to 0."""
        return self._output(X, _log_probabilities)

    def check_settings(self) -> None:
        check_descent_settings(self)
        if math.inf != self.C:
            check_number("C", self.C, also=(None,))
        check_flag("standardize", self.standardize)

    def export_state(self) -> dict[str, Array]:
        return self._stream.export() if self._stream else {}

    def import_state(self, state: Mapping[str, Floats]) -> None:
        self._stream = RowState.imported(state, self.n_outputs, self._n_weights) if state else None

    def _objective(self, data: TrainingData) -> CrossEntropy:
        return CrossEntropy(
            data.parts, data.n_outputs, self.C or math.inf, standardize=self.standardize, intercept=self.fit_intercept
        )


def _log_probabilities(scores: Floats) -> Floats:
    if scores.shape[1] == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    scores = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
