"""A perceptron's run, frame by frame."""

import copy
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.explorer.lesson import fitted
from rosenblatt.textbook import trace

MOST_STEPPED_ROWS, _MOST_STEPPED_VISITS = 600, 6000


class Frame(NamedTuple):
    """The neuron at one moment. Weights have a row for each sum, with the bias last."""

    epoch: int
    weights: Floats
    before: Floats
    """The weights of the frame before."""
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
            update = self.updates[place - 1]
            before = np.array([[update.w0_before, update.w1_before, update.bias_before]])
            after = np.array([[update.w0_after, update.w1_after, update.bias_after]])
            return Frame(update.epoch, after, before, update)
        entry = place - len(self.updates) + self._stepped - 1 if place else -1
        epoch, weights = int(self.model.history_.steps[entry]) + 1 if place else 0, self._weights(entry)
        return Frame(epoch, weights, self._weights(entry - 1))

    def _weights(self, entry: int) -> Floats:
        """An entry of the history, or the zeros that come before it."""
        history, place = self.model.history_, max(0, entry)
        return np.column_stack([np.atleast_2d(history.weights[place]), np.ravel(history.biases[place])]) * (entry >= 0)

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
    return scores - np.where(scores == best, second, best)
