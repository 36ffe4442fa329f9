"""What the two classifiers share."""

from functools import partial
from typing import Any

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.data.inputs import TrainingData, classification_data
from rosenblatt.data.labels import encode_labels
from rosenblatt.errors import DataError, SettingError
from rosenblatt.models.base import Model, plain_scores
from rosenblatt.neuron import Tie, choose_class


class Classifier(Model):
    """Two classes share one row of weights, which speaks for the later. More have a row each."""

    class_weight: Any
    warm_start: bool
    classes_: Array

    def decision_function(self, X: Any) -> Any:
        """Each row's score, or its score for each class if there are more than two."""
        return self._output(X, plain_scores)

    def predict(self, X: Any) -> Any:
        """Each row's label."""
        self.check_usable()
        return self._output(X, partial(_labels, self.classes_, self.tie_rule()))

    def tie_rule(self) -> Tie:
        """What a score of exactly 0 means with two classes."""
        return "negative"

    def _begin(self, data: TrainingData) -> None:
        super()._begin(data)
        self.classes_ = data.classes

    def _data_for_fit(self, X: Any, y: Any, sample_weight: Any) -> TrainingData:
        """A warm start keeps the classes and the columns."""
        warm = self.warm_start and self._fitted
        return self._data(X, y, sample_weight, self.classes_ if warm else None, resumed=warm)

    def _data_for_batch(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> TrainingData:
        if isinstance(self.class_weight, str):
            raise SettingError(
                f"class_weight={self.class_weight!r} needs all the rows at once. Give partial_fit a dict."
            )
        known = None if classes is None else encode_labels(list(classes) if isinstance(classes, set) else classes)[0]
        if self._fitted:
            if known is not None and set(known.tolist()) != set(self.classes_.tolist()):
                raise DataError(f"classes={known.tolist()} differs from the earlier {self.classes_.tolist()}.")
            known = self.classes_
        return self._data(X, y, sample_weight, known, resumed=self._fitted)

    def _data(self, X: Any, y: Any, sample_weight: Any, classes: Array | None, *, resumed: bool) -> TrainingData:
        data = classification_data(X, y, sample_weight, self.n_jobs, self.class_weight, classes)
        if resumed:
            self._check_columns(data.parts.shape[1], data.names)
        self._notice_target(y)
        return data


def output_count(classes: Array) -> int:
    """How many rows of weights these classes take."""
    return 1 if len(classes) == 2 else len(classes)


def _labels(classes: Array, tie: Tie, scores: Floats) -> Array:
    return np.asarray(classes.take(choose_class(scores, tie)))
