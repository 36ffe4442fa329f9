"""The losses, and their sums over rows wherever those are held."""

import operator
from functools import reduce
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels.losses import IDENTITY, SIGMOID, SOFTMAX
from rosenblatt.kernels.passes import sum_gradient
from rosenblatt.kernels.rows import Csr

_ROWS_A_BLOCK = 32
_VALUES_A_BLOCK = 2**12


class LossSums(NamedTuple):
    """Weighted sums over rows. `slope` sums the activation's derivative at each output, for cross-entropy."""

    loss: float
    weight: float
    slope: float
    gradient: Floats


class Loss(NamedTuple):
    """What a row costs. Its gradient is (output - target) * x, whichever activation gives the output."""

    activation: int
    outputs: int
    steepest: float
    """The most that the activation's slope can be."""
    reported: float
    """The history's cost over the mean loss. Squared error is halved for its gradient's sake, but shown whole."""

    @property
    def is_quadratic(self) -> bool:
        return self.activation == IDENTITY

    def sums(self, parts: Parts, parameters: Floats) -> LossSums:
        """At (outputs, features + 1) parameters, with the bias last."""
        return reduce(lambda a, b: LossSums(*map(operator.add, a, b)), parts.map(self.part_sums, parameters))

    def part_sums(self, part: Part, parameters: Floats, slopes: Floats | None = None) -> LossSums:
        """`slopes`, of shape (outputs, rows), is filled with the activation's slope at each row."""
        if sparse := isinstance(part.X, Csr):  # A column's weights and gradient share a line of the cache.
            size = _ROWS_A_BLOCK
            both = np.zeros((parameters.shape[1], 2 * self.outputs))
            both[:, : self.outputs] = parameters.T
            parameters = both[:, : self.outputs]
            gradient = both[:, self.outputs :]
        else:
            size = min(_ROWS_A_BLOCK, 4 + _VALUES_A_BLOCK // parameters.shape[1] // 4 * 4)
            parameters, gradient = np.array(parameters, order="C"), np.zeros(parameters.shape)
        room = np.empty(size, np.uint64), np.empty((self.outputs + 3, size))
        totals = sum_gradient(
            self.activation, *part, parameters, gradient, np.empty((0, 0)) if slopes is None else slopes, *room
        )
        return LossSums(*totals, gradient.T.copy() if sparse else gradient)


SQUARED_ERROR = Loss(IDENTITY, 1, steepest=1, reported=2)


def cross_entropy(n_classes: int) -> Loss:
    """Two classes share one output, through the sigmoid. More have one each, through softmax."""
    if n_classes == 2:
        return Loss(SIGMOID, 1, steepest=1 / 4, reported=1)
    return Loss(SOFTMAX, n_classes, steepest=1 / 2, reported=1)
