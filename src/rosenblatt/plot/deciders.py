"""Any fitted model, as the two things that a picture asks of it: scores, and the class of a row."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.errors import SettingError
from rosenblatt.neuron import Neuron, Tie, choose_class
from rosenblatt.plot.inputs import Labelled, history_of, is_ours


class Rule(NamedTuple):
    """Weights as (outputs, features), a bias for each output, and what a score of exactly 0 gives."""

    weights: Floats
    biases: Floats
    tie: Tie = "positive"


class Decider(NamedTuple):
    """`scores` gives (rows, outputs). With two classes there is one output, and the boundary is where it is 0."""

    scores: Callable[[Any], Floats]
    choose: Callable[[Any], Array]
    rule: Rule | None = None
    """The weights, if the boundaries are straight in the features."""
    note: str = ""
    """What a caption must add about where the boundary lies."""
    score_name: str = "score"


def straight(weights: Floats, biases: Floats, tie: Tie = "positive") -> Decider:
    def scores(rows: Any) -> Floats:
        return np.asarray(rows @ weights.T + biases)

    return Decider(scores, lambda rows: choose_class(scores(rows), tie), Rule(weights, biases, tie))


def decider_of(model: Any, table: Labelled) -> Decider:
    """A neuron, one of our models, or anything fitted that can `predict`."""
    if isinstance(model, Neuron):
        return straight(model.weights[np.newaxis], np.array([model.bias]), model.tie)
    if is_ours(model):
        return _of_ours(model, model.parameters(), table, running=False)
    if not hasattr(model, "predict"):
        raise SettingError(f"Expected a Neuron or a fitted model, but {type(model).__name__} cannot predict.")
    return _of_a_classifier(model, table) if hasattr(model, "classes_") else _of_a_regressor(model, table)


def decider_at(model: Any, entry: int, table: Labelled) -> Decider:
    """One of our models as it was at one of its history's kept entries."""
    history = history_of(model)
    parameters = np.column_stack([np.atleast_2d(history.weights[entry]), np.atleast_1d(history.biases[entry])])
    return _of_ours(model, parameters, table, running=True)


def _of_ours(model: Any, parameters: Floats, table: Labelled, *, running: bool) -> Decider:
    """A threshold is chosen for the final weights, so the `running` ones have none."""
    cut = _midway(table) if not model.classifies else 0.0 if running else model.score_threshold()
    tie: Tie = model.tie_rule() if model.classifies else "positive"
    if model.is_linear:
        decider = straight(parameters[:, :-1], parameters[:, -1] - cut, tie)
    else:
        model = copy.copy(model)
        if running:
            model.set_parameters(parameters)
            model.stop_reason_ = "max_iter"  # A run that ended by diverging still has epochs to show.

        def scores(rows: Any) -> Floats:
            return np.asarray(model.encoded_scores(rows) - cut)

        decider = Decider(scores, lambda rows: choose_class(scores(rows), tie))
    if not model.classifies:
        return _as_adaline(decider, cut)
    return (
        decider._replace(note="The boundary is at the chosen threshold.", score_name="score minus the threshold")
        if cut
        else decider
    )


def _midway(table: Labelled) -> float:
    return float(table.labels.astype(np.float64).mean())


def _as_adaline(decider: Decider, cut: float) -> Decider:
    note = f"As in Adaline, the boundary is where the output is {cut:.6g}, midway between the two values."
    return decider._replace(note=note, score_name=f"output minus {cut:.6g}" if cut else "output")


def _of_a_regressor(model: Any, table: Labelled) -> Decider:
    def scores(rows: Any) -> Floats:
        return np.reshape(model.predict(rows), (-1, 1)) - _midway(table)

    return _as_adaline(Decider(scores, lambda rows: choose_class(scores(rows), "positive")), _midway(table))


def _of_a_classifier(model: Any, table: Labelled) -> Decider:
    """Its own `predict` has the last word, so a tuned threshold or a vote between pairs is drawn as it acts."""
    order = np.argsort(table.labels)

    def choose(rows: Any) -> Array:
        return np.asarray(order[np.searchsorted(table.labels[order], np.ravel(model.predict(rows)))])

    def scores(rows: Any) -> Floats:
        method = next((name for name in ("decision_function", "predict_proba") if hasattr(model, name)), None)
        found = np.asarray(getattr(model, method)(rows) if method else [], dtype=np.float64)
        if len(order) > 2:
            return found if found.shape[1:] == order.shape else np.eye(len(order))[choose(rows)]
        later = choose(rows) == 1
        own = (found if found.ndim == 1 else found[:, 1] - 0.5) if method else later - 0.5
        below, above = own[~later].max(initial=-np.inf), own[later].min(initial=np.inf)
        cut = (
            0
            if below <= 0 <= above
            else (below + above) / 2
            if later.any() and not later.all()
            else np.clip(0, below, above)
        )
        return np.asarray(own - cut)[:, np.newaxis]

    return Decider(scores, choose)
