"""The logistic neuron's settings, and its way from checked data to a model."""

import math
from types import MappingProxyType
from typing import Any, Literal, Self

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.data.inputs import TrainingData
from rosenblatt.models.classifier import Classifier, output_count
from rosenblatt.models.descent import TEXTBOOK, Descender
from rosenblatt.neuron import probabilities
from rosenblatt.settings import check_flag, check_number
from rosenblatt.solvers.entropy import CrossEntropy


class LogisticModel(Classifier, Descender):
    """`rosenblatt.LogisticNeuron` without scikit-learn. The settings are described there."""

    kind = "logistic"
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
        self.check_settings()
        data = self._data_for_fit(X, y, sample_weight)
        objective = self._objective(data)
        run = self._descend(objective, objective.outputs, coef_init, intercept_init)
        self._stream = self._new_stream(data.parts, run.parameters, objective.moments)
        self._conclude(run, data)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch. Name all the `classes` if the first lacks some."""
        self.check_settings()
        data = self._data_for_batch(X, y, classes, sample_weight)
        self._conclude(self._learn_batch(data, output_count(data.classes)), None if self._fitted else data)
        return self

    def predict_proba(self, X: Any) -> Any:
        """Each row's probability for each of `classes_`."""
        return self._output(X, probabilities)

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithms of the probabilities, accurate even where those round to 0."""
        return self._output(X, _log_probabilities)

    def check_settings(self) -> None:
        super().check_settings()
        if math.inf != self.C:
            check_number("C", self.C, also=(None,))
        check_flag("standardize", self.standardize)

    def _objective(self, data: TrainingData) -> CrossEntropy:
        return CrossEntropy(
            data.parts,
            output_count(data.classes),
            self.C or math.inf,
            standardize=self.standardize,
            intercept=self.fit_intercept,
        )


def _log_probabilities(scores: Floats) -> Floats:
    if scores.shape[1] == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    scores = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
