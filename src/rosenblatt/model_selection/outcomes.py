"""What was true of some rows, and what a fitted model said of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.neuron import probabilities
from rosenblatt.data.checks import check_length, finite_column
from rosenblatt.data.labels import Code, encode_labels, spelt_as

_SCORES_AT_ONCE = 2**22
_LEAST_PROBABILITY = np.finfo(np.float64).eps


class Outcomes(NamedTuple):
    """`actual` and `predicted` are values or, with `classes`, places among those."""

    classes: Array | None
    actual: Array
    predicted: Array
    score: Floats | None = None
    """With two classes: it rises toward the later."""
    loss: Floats | None = None
    """With probabilities: minus the logarithm of the true class's."""
    group: Array | None = None
    weight: Floats | None = None


def outcomes_of(model: Any, X: Any, y: Any) -> Outcomes:
    """On rows in memory. The model may be one of scikit-learn's. A label that it does not know is always wrong."""
    if not hasattr(model, "classes_"):
        predicted = np.asarray(model.predict(X), np.float64).ravel()
        return Outcomes(None, finite_column(y, "y", len(predicted)), predicted)
    labels, codes = encode_labels(y)
    labels = spelt_as(np.asarray(model.classes_), labels)
    check_length("y", codes, n_rows := X.shape[0] if hasattr(X, "shape") else len(X))
    classes = _together([model.classes_, labels])
    known = _places(model.classes_, classes)
    actual = _places(labels, classes).take(codes)
    column = np.full(len(classes), -1)
    column[known] = np.arange(len(known))

    def piece(rows: Any, actual: Array) -> Outcomes:
        chosen, score, shares = _answers(model, rows)
        loss = None
        if shares is not None:
            own = column.take(actual)
            loss = -np.log(np.maximum(shares[np.arange(len(own)), own] * (own >= 0), _LEAST_PROBABILITY))
        return Outcomes(classes, actual, known.take(chosen), score if len(classes) == 2 else None, loss)

    step = _SCORES_AT_ONCE // len(known) + 1
    if n_rows <= step:
        return piece(X, actual)
    return joined([piece(X[at : at + step], actual[at : at + step]) for at in range(0, n_rows, step)])


def on_features(model: Any) -> Any:
    """The fitted model, but taking what its feature stage gives, so that a table need not be encoded again."""
    view = object.__new__(type(model))  # A copy would also copy the state of training.
    vars(view).update(vars(model))
    view.set_columns(None, model.n_encoded)
    return view


def with_same_classes(pieces: Sequence[Outcomes]) -> list[Outcomes]:
    """A fold may have lacked a class."""
    if pieces[0].classes is None:
        return list(pieces)
    classes = _together([piece.classes for piece in pieces])

    def renumbered(piece: Any) -> Outcomes:
        places = _places(piece.classes, classes)
        return Outcomes(classes, places.take(piece.actual), places.take(piece.predicted), None, *piece[4:])

    return [piece if np.array_equal(piece.classes, classes) else renumbered(piece) for piece in pieces]  # type: ignore[arg-type]


def joined(pieces: Sequence[Outcomes]) -> Outcomes:
    if len(pieces) == 1:
        return pieces[0]
    classes, *columns = zip(*with_same_classes(pieces), strict=True)
    whole: Any = (None if any(part is None for part in parts) else np.concatenate(parts) for parts in columns)
    return Outcomes(classes[0], *whole)


def counts_above(score: Floats, chosen: Array, weight: Floats | None = None) -> tuple[Floats, Array, Array]:
    """The distinct scores from the highest down, and how many of the other and of the `chosen` rows reach each.

    >>> [values.tolist() for values in counts_above(np.array([1.0, 3, 2, 2]), np.array([0, 1, 1, 0], bool))]
    [[3.0, 2.0, 1.0], [0, 1, 2], [1, 2, 2]]
    """
    ranked = np.sort(score)
    starts = np.flatnonzero(np.append(True, ranked[1:] != ranked[:-1]))
    distinct = ranked[starts]
    if weight is None:  # Sorting values is several times quicker than sorting rows.
        own = np.sort(score[chosen])
        true = len(own) - np.searchsorted(own, distinct)
        return distinct[::-1], (len(score) - starts - true)[::-1], true[::-1]
    places = np.searchsorted(distinct, score)
    false, true = (np.bincount(places, weight * side)[::-1].cumsum() for side in (~chosen, chosen))
    return distinct[::-1], false, true


def _answers(model: Any, X: Any) -> tuple[Array, Floats | None, Floats | None]:
    """Each row's place in `classes_`, its score if it has just one, and any probabilities."""
    if hasattr(model, "choose"):
        scores = model.scores(X)
        shares = probabilities(scores) if model.gives_probabilities else None
        return model.choose(scores), scores[:, 0] if scores.shape[1] == 1 else None, shares
    shares = model.predict_proba(X) if hasattr(model, "predict_proba") else None
    score = model.decision_function(X) if hasattr(model, "decision_function") else shares
    chosen = np.searchsorted(model.classes_, model.predict(X))
    return chosen, None if score is None else score.reshape(len(score), -1)[:, -1], shares


def _together(sets: Sequence[Any]) -> Array:
    """The first's classes in its own order, unless the others add to them."""
    every = dict.fromkeys(label for classes in sets for label in classes.tolist())
    return sets[0] if len(every) == len(sets[0]) else encode_labels(list(every))[0]


def _places(labels: Array, classes: Array) -> Array:
    places = {label: place for place, label in enumerate(classes.tolist())}
    return np.array([places[label] for label in labels.tolist()], Code)
