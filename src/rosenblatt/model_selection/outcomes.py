"""What was true of some rows, and what a fitted model said of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.neuron import probabilities
from rosenblatt.data.checks import check_length, finite_column
from rosenblatt.data.labels import Code, encode_labels, spelt_as
from rosenblatt.data.lazy import count_rows
from rosenblatt.io.written_targets import in_seconds
from rosenblatt.model_selection.protocol import is_ours

_SCORES_AT_ONCE = 2**22
"""Rows times classes in one batch, which bounds the memory when there are many classes."""
_LEAST_PROBABILITY = np.finfo(np.float64).eps
"""It keeps the log loss finite, as in scikit-learn."""


class Outcomes(NamedTuple):
    """Some rows' targets and predictions. With `classes`, `actual` and `predicted` are indices into those."""

    classes: Array | None
    actual: Array
    predicted: Array
    score: Floats | None = None
    """With two classes: it rises toward the later."""
    loss: Floats | None = None
    """With probabilities: minus the logarithm of the true class's."""
    group: Array | None = None
    weight: Floats | None = None
    time: Floats | None = None
    """Where the rows were predicted from earlier ones."""
    guess: Array | None = None
    """The baseline's predictions, unless it is the best constant for these very rows."""
    guess_loss: Floats | None = None
    exposure: Floats | None = None
    confidence: Floats | None = None
    """With probabilities of more than two classes: the predicted one's."""

    def take(self, rows: Array) -> "Outcomes":
        """The outcomes of some of the rows."""
        columns: list[Any] = [take_optional(column, rows) for column in self[1:]]
        return Outcomes(self.classes, *columns)


class HeldOut(NamedTuple):
    """Each fold's outcomes, and the model that gave them."""

    folds: list[Outcomes]
    models: list[Any]
    X: Any
    """All the rows, as those models take them."""
    notes: list[str]
    past_guess: str = ""
    """What the baseline predicts, in words, if the rows were predicted from earlier ones."""


def take_optional(values: Array | None, rows: Array) -> Array | None:
    """Some rows of a column that may be absent."""
    return None if values is None else values[rows]


def outcomes_of(model: Any, X: Any, y: Any) -> Outcomes:
    """A fitted model's outcomes on rows in memory.

    The model may be one of scikit-learn's. A label that it does not know is always wrong.
    """
    if not hasattr(model, "classes_"):
        predicted = values_of(model, X)
        exposure = model.exposures(X) if hasattr(model, "exposures") else None
        return Outcomes(None, finite_column(in_seconds(y), "y", len(predicted)), predicted, exposure=exposure)
    labels, codes = encode_labels(y)
    labels = spelt_as(np.asarray(model.classes_), labels)
    n_rows = count_rows(X)
    check_length("y", codes, n_rows)
    classes = _union([model.classes_, labels])
    known = _indices(model.classes_, classes)
    actual = _indices(labels, classes).take(codes)
    column_of_class = np.full(len(classes), -1)
    column_of_class[known] = np.arange(len(known))

    def on_batch(rows: Any, actual: Array) -> Outcomes:
        predicted, score, probability = predictions_of(model, rows)
        loss = None if probability is None else _losses_in_columns(probability, column_of_class.take(actual))
        if len(classes) == 2:
            return Outcomes(classes, actual, known.take(predicted), score, loss)
        confidence = None if probability is None else probability[np.arange(len(predicted)), predicted]
        return Outcomes(classes, actual, known.take(predicted), None, loss, confidence=confidence)

    step = _SCORES_AT_ONCE // len(known) + 1
    if n_rows <= step:
        return on_batch(X, actual)
    return joined([on_batch(X[start : start + step], actual[start : start + step]) for start in range(0, n_rows, step)])


def _losses_in_columns(probability: Floats, true_columns: Array) -> Floats:
    """Each row's log loss. A column of -1 stands for a class that the model does not know."""
    of_true_class = probability.take(np.arange(0, probability.size, probability.shape[1]) + true_columns)
    of_true_class[true_columns < 0] = 0
    return log_losses(of_true_class)


def log_losses(of_true_class: Floats) -> Floats:
    """Each row's log loss, from the probability that was given to its true class."""
    return -np.log(np.maximum(of_true_class, _LEAST_PROBABILITY))


def with_same_classes(pieces: Sequence[Outcomes]) -> list[Outcomes]:
    """The same outcomes, all numbering one list of classes. A fold may have lacked a class."""
    if pieces[0].classes is None:
        return list(pieces)
    classes = _union([piece.classes for piece in pieces])

    def renumbered(piece: Outcomes) -> Outcomes:
        assert piece.classes is not None
        if piece.classes.tolist() == classes.tolist():
            return piece
        indices = _indices(piece.classes, classes)
        return piece._replace(
            classes=classes, actual=indices.take(piece.actual), predicted=indices.take(piece.predicted), score=None
        )

    return [renumbered(piece) for piece in pieces]


def joined(pieces: Sequence[Outcomes]) -> Outcomes:
    """The outcomes of all the pieces' rows, in order. A column that some piece lacks is left out."""
    if len(pieces) == 1:
        return pieces[0]
    classes, *columns = zip(*with_same_classes(pieces), strict=True)
    whole: Any = (None if any(part is None for part in parts) else np.concatenate(parts) for parts in columns)
    return Outcomes(classes[0], *whole)


def counts_above(score: Floats, positive: Array, weight: Floats | None = None) -> tuple[Floats, Array, Array]:
    """The distinct scores from the highest down, and the false and the true positives with each as the threshold.

    >>> [values.tolist() for values in counts_above(np.array([1.0, 3, 2, 2]), np.array([0, 1, 1, 0], bool))]
    [[3.0, 2.0, 1.0], [0, 1, 2], [1, 2, 2]]
    """
    ranked = np.sort(score)
    starts = np.flatnonzero(np.concatenate(([True], ranked[1:] != ranked[:-1])))
    distinct = ranked[starts]
    if weight is None:  # Sorting values is several times quicker than sorting rows.
        positive_scores = np.sort(score.compress(positive))
        true = len(positive_scores) - np.searchsorted(positive_scores, distinct)
        false = len(score) - starts - true
        return distinct[::-1], false[::-1], true[::-1]
    ranks = np.searchsorted(distinct, score)
    false = np.bincount(ranks, np.where(positive, 0, weight))[::-1].cumsum()
    true = np.bincount(ranks, np.where(positive, weight, 0))[::-1].cumsum()
    return distinct[::-1], false, true


def values_of(model: Any, X: Any) -> Floats:
    """A regressor's predictions, without the warnings that `predict` has for a user's new rows."""
    values = model.inverse_link.in_numpy(model.scores(X)) if hasattr(model, "inverse_link") else model.predict(X)
    return np.asarray(values, np.float64).ravel()


def predictions_of(model: Any, X: Any) -> tuple[Array, Floats | None, Floats | None]:
    """Each row's index in `classes_`, its score if it has just one, and any probabilities."""
    if is_ours(model):
        scores = model.scores(X)
        probability = probabilities(scores) if model.gives_probabilities else None
        return model.choose(scores), scores[:, 0] if scores.shape[1] == 1 else None, probability
    probability = model.predict_proba(X) if hasattr(model, "predict_proba") else None
    score = model.decision_function(X) if hasattr(model, "decision_function") else probability
    predicted = np.searchsorted(model.classes_, model.predict(X))
    return predicted, None if score is None else score.reshape(len(score), -1)[:, -1], probability


def _union(sets: Sequence[Any]) -> Array:
    """The first's classes in its own order, unless the others add to them."""
    every = dict.fromkeys(label for classes in sets for label in classes.tolist())
    return sets[0] if len(every) == len(sets[0]) else encode_labels(list(every))[0]


def _indices(labels: Array, classes: Array) -> Array:
    indices = {label: index for index, label in enumerate(classes.tolist())}
    return np.array([indices[label] for label in labels.tolist()], Code)
