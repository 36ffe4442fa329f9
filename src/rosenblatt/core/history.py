"""What training did, an entry an epoch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from rosenblatt.core.arrays import Floats, Integers

if TYPE_CHECKING:
    import pandas as pd

StopReason = Literal["converged", "stalled", "max_iter", "diverged"]

WEIGHT_LIMIT = 2**20
"""A history keeps at most this many weights and biases (8 MiB), or its first and last entry if those are more."""


@dataclass(frozen=True, eq=False)
class History:
    """The course of a run.

    `mistakes` (the perceptron) or `costs` (descent) has an entry for every epoch; the other is None.
    `weights[i]` and `biases[i]` belong to entry `steps[i]` of it, counted from 0. Long or wide runs keep evenly
    spaced entries and the last. One neuron gives `weights` the shape (kept, features); several classes give
    (kept, classes, features).
    """

    weights: Floats
    biases: Floats
    steps: Integers
    mistakes: Integers | None = None
    costs: Floats | None = None

    def __len__(self) -> int:
        return len(self._measure()[1])

    def _measure(self) -> tuple[str, Floats | Integers]:
        if self.mistakes is not None:
            return "mistakes", self.mistakes
        return "cost", np.empty(0) if self.costs is None else self.costs

    def to_frame(self) -> "pd.DataFrame":
        """A row an epoch. Weights that were thinned out are NaN."""
        import pandas as pd

        columns = [
            name + "_".join(map(str, index))
            for name, values in (("w", self.weights), ("bias", self.biases))
            for index in np.ndindex(values.shape[1:])
        ]
        flat = [part.reshape(len(part), int(np.prod(part.shape[1:]))) for part in (self.weights, self.biases)]
        frame = pd.DataFrame(np.hstack(flat), index=self.steps, columns=columns)
        frame = frame.reindex(pd.RangeIndex(len(self), name="step"))
        frame.insert(0, *self._measure())
        return frame


class Recorder:
    """Collects a History of parameters whose `shape` is (outputs, features + 1). Padding may lie before the bias."""

    def __init__(self, measure: Literal["mistakes", "costs"], shape: tuple[int, ...]) -> None:
        self.values: list[float] = []
        self._measure = measure
        self._shape = shape
        self._capacity = max(1, WEIGHT_LIMIT // (shape[0] * shape[1]) - 1)
        self._stride = 1
        self._snapshots: list[Floats] = []
        self._last: Floats | None = None

    def add(self, value: float, parameters: Floats) -> None:
        """Record one epoch."""
        self._last = parameters.copy()
        if len(self.values) % self._stride == 0:
            self._snapshots.append(self._last)
            if len(self._snapshots) > self._capacity:
                self._thin()
        self.values.append(value)

    def extend(self, values: Floats, parameters: Floats) -> None:
        """Record many epochs at once, as a compiled loop gives them."""
        if not len(values):
            return
        self._snapshots.extend(parameters[-len(self.values) % self._stride :: self._stride].copy())
        self._last = parameters[-1].copy()
        self.values.extend(values.tolist())
        while len(self._snapshots) > self._capacity:
            self._thin()

    def _thin(self) -> None:
        """Drop every other snapshot, and from now on take them half as often."""
        # Copies, since a view would keep the whole of its batch alive.
        self._snapshots = [entry.copy() for entry in self._snapshots[::2]]
        self._stride *= 2

    def history(self) -> History:
        """All that was recorded so far."""
        count = len(self.values)
        snapshots = self._snapshots
        steps = np.arange(0, count, self._stride)
        if self._last is not None and (count - 1) % self._stride:
            snapshots = [*snapshots, self._last]
            steps = np.append(steps, count - 1)
        parameters = np.array(snapshots) if snapshots else np.empty((0, *self._shape))
        if self._shape[0] == 1:
            parameters = parameters[:, 0]
        weights = parameters[..., : self._shape[1] - 1]
        biases = parameters[..., -1]
        if self._measure == "mistakes":
            return History(weights, biases, steps, mistakes=np.array(self.values, dtype=np.int64))
        return History(weights, biases, steps, costs=np.array(self.values, dtype=np.float64))
