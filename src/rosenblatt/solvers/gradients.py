"""The loss and its gradient, summed over rows wherever they are held."""

from collections.abc import Iterator

import numpy as np

from rosenblatt.arrays import Floats, read_only
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels.centring import centre_rows
from rosenblatt.kernels.gradient import sum_gradient
from rosenblatt.kernels.layout import aligned_zeros, narrow, widen
from rosenblatt.kernels.operations import padded

_VALUES_IN_CACHE = 2**15


def loss_and_gradient(parts: Parts, parameters: Floats, *, zero_targets: bool = False) -> tuple[float, Floats]:
    """At (outputs, features + 1) parameters. For squared error the gradient is halved, as in the lesson.

    With `zero_targets`, that gradient is [X 1]'[X 1] times the parameters.
    """
    (loss, gradient), *others = parts.map(_part_gradient, widen(parameters), zero_targets)
    for more_loss, more_gradient in others:
        loss, gradient = loss + more_loss, gradient + more_gradient
    return loss, narrow(gradient, parameters.shape[1] - 1)


def _part_gradient(part: Part, weights: Floats, zero_targets: bool) -> tuple[float, Floats]:
    targets = read_only(np.zeros(len(part.y))) if zero_targets else part.y
    gradient = aligned_zeros(*weights.shape)
    return sum_gradient(part.X, targets, part.weight, read_only(weights), np.empty(len(weights)), gradient), gradient


def centred_blocks(part: Part, centre: Floats) -> Iterator[Floats]:
    """sqrt(weight) * ([x, 1, target] - centre) and then zeros, some rows at a time. Each block overwrites the last."""
    n_rows, width = part.X.shape
    origin = np.zeros(padded(width + 1))
    origin[: width + 2] = -centre
    room = np.empty((min(n_rows, max(512, _VALUES_IN_CACHE // len(origin))), len(origin)))
    for start in range(0, n_rows, len(room)):
        centre_rows(*part.between(start, start + len(room)), origin, width, room)
        yield room[: n_rows - start]
