"""What the three classifiers add to a model: labels for targets, and a threshold between two classes."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.core.neuron import choose_class
from rosenblatt.data.classes import known_classes, output_count
from rosenblatt.data.inputs import TrainingData, classification_data
from rosenblatt.models.base import Model
from rosenblatt.models.outputs import choose_at, labels, plain_scores


class Classifier(Model):
    """A model of classes. Two classes share one output, which speaks for the later. More have one each."""

    classifies = True

    def predict(self, X: Any) -> Any:
        """Each row's label.

        Parameters
        ----------
        X
            Rows with the columns that `fit` was given. A frame's are matched by name.

        Returns
        -------
        array of shape (rows,)
            Labels from `classes_`. The result for a Dask collection is lazy.

        Examples
        --------
        >>> from rosenblatt import Perceptron
        >>> Perceptron().fit([[1], [4]], ["low", "high"]).predict([[0], [5]]).tolist()
        ['low', 'high']
        """
        self.check_usable()
        return self._output(X, partial(labels, self.classes_, self._chooser()))

    def decision_function(self, X: Any) -> Any:
        """Each row's score, or its score for each class if there are more than two.

        Parameters
        ----------
        X
            Rows with the columns that `fit` was given.

        Returns
        -------
        array of shape (rows,) or (rows, classes)
            One score rises toward the later class. A kernel perceptron's votes count as shares of 1.

        Examples
        --------
        >>> from rosenblatt import Perceptron
        >>> Perceptron.textbook().fit([[-1], [1]], [0, 1]).decision_function([[3]]).tolist()
        [2.0]
        """
        return self._output(X, plain_scores)

    def choose(self, scores: Floats) -> Array:
        """Each row's place in `classes_`, from its `scores`."""
        return self._chooser()(scores)

    def score_threshold(self) -> float:
        """The score at which the later of two classes begins. `tie_rule` holds there, and not at 0."""
        threshold = self.threshold_ if isinstance(self.threshold, str) else self.threshold
        if threshold is None:
            return 0.0
        return math.log(threshold / (1 - threshold)) if self.gives_probabilities else float(threshold)

    @property
    def n_outputs(self) -> int:
        """The number of scores that each row gets."""
        return output_count(self.classes_)

    def _chooser(self) -> Callable[[Floats], Array]:
        if self.threshold is None:
            return partial(choose_class, tie=self.tie_rule())
        from rosenblatt.model_selection.threshold import check_threshold  # It brings all of cross-validation.

        check_threshold(self, len(self.classes_))
        return partial(choose_at, self.score_threshold(), self.tie_rule())

    def _check_inputs(self, X: Any, y: Any, sample_weight: Any, *, stream: bool) -> None:
        if stream and isinstance(self.class_weight, str):
            raise SettingError(
                f"class_weight={self.class_weight!r} needs all the rows at once. Give partial_fit a dict."
            )
        super()._check_inputs(X, y, sample_weight, stream=stream)

    def _with_targets(self, features: Any, y: Any, sample_weight: Any, classes: Any, *, resumed: bool) -> TrainingData:
        classes = known_classes(classes, self.classes_ if resumed else None)
        return classification_data(features, y, sample_weight, self.n_jobs, self.class_weight, classes)

    def _plan_threshold(self, data: TrainingData, X: Any, y: Any, sample_weight: Any, *, stream: bool) -> TrainingData:
        if self.threshold is None:
            return data
        from rosenblatt.model_selection.threshold import plan_threshold

        return data._replace(threshold=plan_threshold(self, X, y, sample_weight, data.classes, stream=stream))

    def _adopt_targets(self, data: TrainingData) -> None:
        self.classes_ = data.classes
        if self.stop_reason_ != "diverged":
            self.threshold_ = data.threshold(self) if data.threshold else None
