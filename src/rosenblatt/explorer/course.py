"""A perceptron's run, frame by frame."""

import copy
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.explorer.lesson import fitted
from rosenblatt.textbook import trace

MOST_STEPPED_ROWS, _MOST_STEPPED_VISITS = 600, 6000


class Frame(NamedTuple):
    """The neuron at one moment, and a row on its way through it. Weights have a row a sum, with the bias last."""

    title: str
    epoch: int
    before: Floats
    """The weights of the frame before."""
    weights: Floats
    row: int
    sums: Floats
    output: int
    right: int = 0
    """After an epoch, how many rows the weights get right."""
    update: Any = None
    """The line of `trace` that led here, if the frame shows a single update."""


class Course:
    """Frame 0 is the start. Single updates follow, if they were asked for, and then the epochs that are left."""

    def __init__(self, model: Any, X: Floats, y: Array, *, by_update: bool) -> None:
        self.model, self.X, self.y = fitted(model, X, y), X, y
        self.mistakes = np.asarray(model.history_.mistakes)
        self.right = int(np.count_nonzero(model.predict(X) == y))
        self.updates, self._stepped = [], 0
        if by_update:
            self._stepped = min(len(self.mistakes), _MOST_STEPPED_VISITS // len(y))
            visits = trace(X, y, model.learning_rate, self._stepped, model.tie)
            self.updates = list(visits[visits["mistake"]].itertuples())
        self.last_frame = len(self.updates) + len(model.history_.steps) - self._stepped

    @property
    def clean_epoch(self) -> int | None:
        """The first epoch with no mistakes."""
        return int(self.mistakes.argmin()) + 1 if 0 in self.mistakes else None

    def frame(self, place: int) -> Frame:
        if 0 < place <= len(self.updates):
            return self._after_update(place)
        return self._after_epoch(place - len(self.updates) + self._stepped - 1 if place else -1)

    def _after_update(self, count: int) -> Frame:
        visit = self.updates[count - 1]
        before = np.array([[visit.w0_before, visit.w1_before, visit.bias_before]])
        after = np.array([[visit.w0_after, visit.w1_after, visit.bias_after]])
        title = f"Update {count:,} of {len(self.updates):,}, in epoch {visit.epoch}"
        sums, output = np.array([visit.score]), self.model.classes_[visit.output]
        return Frame(title, visit.epoch, before, after, visit.row, sums, output, update=visit)

    def _after_epoch(self, entry: int) -> Frame:
        """The row on show is the one that these weights do worst on."""
        epoch, weights = int(self.model.history_.steps[entry]) + 1 if entry >= 0 else 0, self._weights(entry)
        scores, classes = self.model_with(weights).scores(self.X), self.model.classes_
        row = int(leads(scores)[self.y[:, np.newaxis] == classes].argmin())
        outputs = classes[self.model.choose(scores)]
        title = f"Epoch {epoch:,} of {len(self.mistakes):,}" if epoch else "The start"
        right = int(np.count_nonzero(outputs == self.y))
        return Frame(title, epoch, self._weights(entry - 1), weights, row, scores[row], outputs[row], right)

    def _weights(self, entry: int) -> Floats:
        """An entry of the history, or the zeros that come before it."""
        history, place = self.model.history_, max(0, entry)
        weights = np.column_stack([np.atleast_2d(history.weights[place]), np.ravel(history.biases[place])])
        return weights if entry >= 0 else np.zeros(weights.shape)

    def model_with(self, weights: Floats) -> Any:
        """The model as it was when it had these weights."""
        then = copy.copy(self.model)
        then.set_parameters(weights)
        return then


def leads(scores: Floats) -> Floats:
    """For each row and class, how far the class's score is ahead of its best rival's."""
    if scores.shape[1] == 1:
        return np.hstack([-scores, scores])
    second, best = np.sort(scores, axis=1)[:, -2:].T[..., np.newaxis]
    return np.asarray(scores - np.where(scores == best, second, best))
