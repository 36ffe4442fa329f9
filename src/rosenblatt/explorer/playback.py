"""A perceptron's run, frame by frame."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.explorer.lesson import fitted
from rosenblatt.models.kernel import KernelModel
from rosenblatt.models.perceptron import PerceptronModel
from rosenblatt.models.textbook import trace
from rosenblatt.plot.deciders import margins, model_with, parameters_at

MOST_STEPPED_ROWS = 1000  # A larger table is stepped by epoch only, since tracing each update is slow.


class Snapshot(NamedTuple):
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


class Playback:
    """A perceptron's run, to be played back. Frame 0 is the start, and each later one follows an update or an epoch.

    Every update shows a wrong answer, so a solved run stepped by update ends with one more frame: its last epoch.
    """

    def __init__(self, model: PerceptronModel | KernelModel, X: Floats, y: Array, *, by_update: bool) -> None:
        self.model = fitted(model, X, y)
        self.X = X
        self.y = y
        self.mistakes = np.asarray(model.history_.mistakes)
        self.right = int(np.count_nonzero(model.predict(X) == y))
        self._n_updates = int(self.mistakes.sum()) if by_update else 0
        self._n_entries = len(model.history_.steps)
        self.last_frame = self._n_entries
        if by_update:
            self.last_frame = self._n_updates + 1 if self.clean_epoch else self._n_updates
        self._by_update = by_update
        self._updates = cache(self._trace)

    @property
    def clean_epoch(self) -> int | None:
        """The first epoch with no mistakes."""
        return int(self.mistakes.argmin()) + 1 if 0 in self.mistakes else None

    def frame(self, place: int) -> Snapshot:
        if place == 0 or not self._by_update:
            return self._after_epoch(place - 1)
        if place <= self._n_updates:
            return self._after_update(place)
        return self._after_epoch(self._n_entries - 1)

    def _trace(self, entry: int) -> list[Any]:
        """One epoch's updates. Tracing is slow, so it starts from the weights that the epoch before left."""
        (start,) = self._weights(entry - 1)
        model = self.model
        visits = trace(self.X, self.y, model.learning_rate, 1, model.tie, coef_init=start[:2], intercept_init=start[2])
        return list(visits[visits["mistake"]].itertuples())

    def _after_update(self, count: int) -> Snapshot:
        entry = int(np.searchsorted(self.mistakes.cumsum(), count))
        visit = self._updates(entry)[count - self.mistakes[:entry].sum() - 1]
        before = np.array([[visit.w0_before, visit.w1_before, visit.bias_before]])
        after = np.array([[visit.w0_after, visit.w1_after, visit.bias_after]])
        title = f"Update {count:,} of {self._n_updates:,}, in epoch {entry + 1:,}"
        sums = np.array([visit.score])
        output = self.model.classes_[visit.output]
        return Snapshot(title, entry + 1, before, after, visit.row, sums, output, update=visit)

    def _after_epoch(self, entry: int) -> Snapshot:
        """The row on show is the one that these weights do worst on."""
        epoch = int(self.model.history_.steps[entry]) + 1 if entry >= 0 else 0
        weights = self._weights(entry)
        scores = model_with(self.model, weights).scores(self.X)
        classes = self.model.classes_
        row = int(margins(scores)[self.y[:, np.newaxis] == classes].argmin())
        outputs = classes[self.model.choose(scores)]
        title = f"Epoch {epoch:,} of {len(self.mistakes):,}" if epoch else "The start"
        right = int(np.count_nonzero(outputs == self.y))
        return Snapshot(title, epoch, self._weights(entry - 1), weights, row, scores[row], outputs[row], right)

    def _weights(self, entry: int) -> Floats:
        """An entry of the history, or the zeros that come before it."""
        weights = parameters_at(self.model, max(0, entry))
        return weights if entry >= 0 else np.zeros(weights.shape)
