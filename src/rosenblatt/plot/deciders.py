"""Any fitted model, as the two things that a picture asks of it: scores, and the class of a row."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.core.neuron import Neuron, Tie, choose_class
from rosenblatt.models.base import Model
from rosenblatt.plot.inputs import LabelledRows, history_of, is_ours


class LinearDecision(NamedTuple):
    """Weights as (outputs, features), a bias for each output, and what a score of exactly 0 gives."""

    weights: Floats
    biases: Floats
    tie: Tie = "positive"


class Decider(NamedTuple):
    """`scores` gives (rows, outputs). With two classes there is one output, and the boundary is where it is 0."""

    scores: Callable[[Any], Floats]
    choose: Callable[[Any], Array]
    rule: LinearDecision | None = None
    """The weights, if the boundaries are straight in the features."""
    note: str = ""
    """What a caption must add about where the boundary lies."""
    score_name: str = "score"


def linear_decider(weights: Floats, biases: Floats, tie: Tie = "positive") -> Decider:
    """The decider of a linear model."""
    return _by_scores(lambda rows: rows @ weights.T + biases, tie)._replace(rule=LinearDecision(weights, biases, tie))


def _by_scores(scores: Callable[[Any], Floats], tie: Tie) -> Decider:
    return Decider(scores, lambda rows: choose_class(scores(rows), tie))


def decider_of(model: Any, table: LabelledRows, entry: int | None = None) -> Decider:
    """A neuron, or anything fitted that can `predict`. One of our models can be taken at an `entry` of its history."""
    if isinstance(model, Neuron):
        return linear_decider(model.weights[np.newaxis], np.array([model.bias]), model.tie)
    if not hasattr(model, "predict"):
        raise SettingError(f"Expected a Neuron or a fitted model, but {type(model).__name__} cannot predict.")
    if entry is not None:
        model = model_with(model, parameters_at(model, entry))
    if not hasattr(model, "classes_"):
        cut = float(table.labels.astype(np.float64).mean())
        note = f"As in Adaline, the boundary is where the output is {cut:.6g}, midway between the two values."
        score_name = f"output minus {cut:.6g}" if cut else "output"
        return _cut_at(model, cut, "positive")._replace(note=note, score_name=score_name)
    if not is_ours(model):
        return _of_a_classifier(model, table)
    # A threshold is chosen for the final weights, so the running ones have none.
    cut = model.score_threshold() if entry is None else 0
    if not cut:
        return _cut_at(model, 0, model.tie_rule())
    note = "The boundary is at the chosen threshold."
    score_name = "score minus the threshold"
    return _cut_at(model, cut, model.tie_rule())._replace(note=note, score_name=score_name)


def parameters_at(model: Model, entry: int) -> Floats:
    """The running weights and biases at one of its history's kept entries, as (outputs, features + 1)."""
    history = history_of(model)
    return np.column_stack([np.atleast_2d(history.weights[entry]), np.ravel(history.biases[entry])])


def model_with(model: Model, parameters: Floats) -> Model:
    """The model as it was when it had these weights and biases."""
    earlier = copy.copy(model)
    earlier.set_parameters(parameters)
    earlier.stop_reason_ = "max_iter"  # A run that ended by diverging still has epochs to show.
    return earlier


def predictions_of(model: Any, rows: Any) -> Floats:
    """A regressor's predictions, from rows that are already encoded if it is one of ours."""
    outputs = outputs_of(model, rows)
    return np.asarray(model.inverse_link.in_numpy(outputs)) if is_ours(model) else outputs[:, 0]


def outputs_of(model: Any, rows: Any) -> Floats:
    """The scores of one of our models, or the predictions of another's regressor, as (rows, outputs)."""
    return np.asarray(model.encoded_scores(rows) if is_ours(model) else np.reshape(model.predict(rows), (-1, 1)))


def _cut_at(model: Any, cut: float, tie: Tie) -> Decider:
    if is_ours(model) and model.is_linear:
        return linear_decider(model.parameters()[:, :-1], model.parameters()[:, -1] - cut, tie)
    return _by_scores(lambda rows: outputs_of(model, rows) - cut, tie)


def _of_a_classifier(model: Any, table: LabelledRows) -> Decider:
    """The decider of another library's classifier.

    Its `predict` has the last word, so a tuned threshold or a vote between pairs is drawn as it acts.
    """
    order = np.argsort(table.labels)

    def choose(rows: Any) -> Array:
        return np.asarray(order[np.searchsorted(table.labels[order], np.ravel(model.predict(rows)))])

    def scores(rows: Any) -> Floats:
        reported = _reported_scores(model, rows)
        if len(order) > 2:
            if reported is not None and reported.shape[1:] == order.shape:
                return reported
            return np.asarray(np.eye(len(order))[choose(rows)])
        positive = choose(rows) == 1
        if reported is None:
            score = positive - 0.5
        elif reported.ndim == 2:  # Each class's probability.
            score = reported[:, 1] - 0.5
        else:
            score = reported
        return np.asarray(score - _acting_threshold(score, positive))[:, np.newaxis]

    return Decider(scores, choose)


def _reported_scores(model: Any, rows: Any) -> Floats | None:
    """A scikit-learn classifier's scores or probabilities, if it gives either."""
    for method in ("decision_function", "predict_proba"):
        if hasattr(model, method):
            return np.asarray(getattr(model, method)(rows), dtype=np.float64)
    return None


def _acting_threshold(score: Floats, positive: Array) -> float:
    """A score that parts the rows that were predicted `positive` from the rest. It is 0 if that will do."""
    below = score[~positive].max(initial=-np.inf)
    above = score[positive].min(initial=np.inf)
    if not below <= 0 <= above and positive.any() and not positive.all():
        return float((below + above) / 2)
    return float(np.clip(0, below, above))


def margins(scores: Floats) -> Floats:
    """For each row and class, the functional margin: the class's score minus the highest of the other classes'."""
    if scores.shape[1] == 1:
        return np.hstack([-scores, scores])
    ordered = np.sort(scores, axis=1)
    best = ordered[:, [-1]]
    second = ordered[:, [-2]]
    return np.asarray(scores - np.where(scores == best, second, best))
