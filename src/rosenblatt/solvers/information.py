"""What the rows tell about the parameters at a minimum: the loss's Hessian, and the scatter of its gradient.

Both are square, with each output's weights and then its bias. The columns are measured from a `centre`, so that a
column far from zero loses no digits. That changes what the bias means, and nothing about the weights.
"""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers, read_only
from rosenblatt.core.neuron import probabilities
from rosenblatt.data.parts import Part, Parts
from rosenblatt.data.sampling import times_drawn
from rosenblatt.kernels.losses import Loss
from rosenblatt.kernels.rows import as_dense, as_matrix, as_rows
from rosenblatt.solvers.covariance import Covariance, part_covariance
from rosenblatt.solvers.loss_sums import row_curvatures, sum_loss, sum_part_loss

_MOST_GROUP_SUMS = 2**23  # Held at once. More groups take more passes over the rows.


class Scatter(NamedTuple):
    """The sum of the outer products of the groups' gradients, and the number of groups that hold each feature."""

    matrix: Floats
    n_holders: Integers


def information(parts: Parts, loss: Loss, parameters: Floats, centre: Floats) -> Floats:
    """The Hessian of the summed loss."""
    return np.asarray(sum(parts.map(_part_information, loss, parameters, centre)))


def second_moments(covariance: Covariance | None, centre: Floats) -> Floats:
    """The weighted sum of the outer products of [x - centre, 1]. For squared error, that is the `information`."""
    if covariance is None:
        return np.zeros((len(centre) + 1, len(centre) + 1))
    mean = np.append(covariance.mean[:-1] - centre, 1)
    matrix = np.outer(mean, mean)
    matrix[:-1, :-1] += covariance.matrix[:-1, :-1]
    return np.asarray(covariance.weight * matrix)


def telling_rows(parts: Parts, loss: Loss, parameters: Floats, thresholds: Floats) -> Part:
    """A sample with about the same `information`.

    A row's chance is its curvature over a threshold, in whichever output that is greatest.
    """
    return Part.joined(parts.map(_part_telling_rows, loss, parameters, thresholds))


def _part_telling_rows(part: Part, loss: Loss, parameters: Floats, thresholds: Floats) -> tuple[Any, Array, Floats]:
    chances = np.minimum((row_curvatures(part, loss, parameters) / thresholds[:, np.newaxis]).max(axis=0), 1)
    times = times_drawn(chances)
    chosen = np.flatnonzero(times)
    rows, targets, _ = part.taken(chosen)
    return rows, targets, part.every_weight()[chosen] * times[chosen] / chances[chosen]


def _part_information(part: Part, loss: Loss, parameters: Floats, centre: Floats) -> Floats:
    def weighted_by(weights: Floats) -> Floats:
        return second_moments(part_covariance(part._replace(weight=read_only(weights))), centre)

    if loss.outputs == 1:
        return weighted_by(row_curvatures(part, loss, parameters)[0])
    # Softmax curves along the difference of each two scores, by the product of their probabilities.
    chances = probabilities(_scores(part, parameters))
    matrix = np.zeros((*parameters.shape, *parameters.shape))
    for one, other in combinations(range(loss.outputs), 2):
        block = weighted_by(part.every_weight() * chances[:, one] * chances[:, other])
        matrix[one, :, one] += block
        matrix[other, :, other] += block
        matrix[one, :, other] = -block
        matrix[other, :, one] = -block
    return matrix.reshape(parameters.size, parameters.size)


def pearson(parts: Parts, loss: Loss, parameters: Floats) -> float:
    """Pearson's statistic of a regression: the sum of each squared error over the variance that the loss expects."""
    if loss.is_quadratic:
        return 2 * sum_loss(parts, loss, parameters).loss
    return sum(parts.map(_part_pearson, loss, parameters))


def _part_pearson(part: Part, loss: Loss, parameters: Floats) -> float:
    curvatures = row_curvatures(part, loss, parameters)
    used = curvatures > 0
    return float(np.sum(_row_gradients(part, loss, parameters)[used] ** 2 / curvatures[used]))


def scatter(parts: Parts, loss: Loss, parameters: Floats, centre: Floats, groups: Integers) -> Scatter:
    """How the gradient varies from group to group. `groups` numbers each row's from 0 up."""
    matrix = np.zeros((parameters.size, parameters.size))
    n_holders = np.zeros(parameters.shape[1], np.int64)
    n_groups = int(groups.max()) + 1
    step = _MOST_GROUP_SUMS // parameters.size
    for first in range(0, n_groups, step):
        empty = np.zeros((min(step, n_groups - first), *parameters.shape))
        sums = parts.fold(_add_gradients, _GroupSums(loss, parameters, groups - first, empty)).sums
        n_holders += sums.any(axis=1).sum(axis=0)
        centred = sums - sums[..., -1:] * np.append(centre, 0)
        flat = centred.reshape(len(sums), -1)
        matrix += flat.T @ flat
    return Scatter(matrix, n_holders)


class _GroupSums(NamedTuple):
    """Some groups' gradients so far. `groups` has the place in `sums`, if any, of each row that is yet to come."""

    loss: Loss
    parameters: Floats
    groups: Integers
    sums: Floats


def _add_gradients(part: Part, state: _GroupSums) -> _GroupSums:
    from scipy.sparse import csr_array

    n_rows = len(part.y)
    groups = state.groups[:n_rows]
    chosen = np.flatnonzero((groups >= 0) & (groups < len(state.sums)) & (part.every_weight() > 0))
    sums = state.sums.copy()
    if len(chosen):
        some = part if len(chosen) == n_rows else part.at(chosen)
        places = (groups[chosen], np.arange(len(chosen)))
        for output, gradients in enumerate(_row_gradients(some, state.loss, state.parameters)):
            by_group = csr_array((gradients, places), shape=(len(sums), len(chosen)))
            sums[:, output, :-1] += as_dense(by_group @ as_matrix(some.X))
            sums[:, output, -1] += by_group.sum(axis=1)
    return state._replace(groups=state.groups[n_rows:], sums=sums)


def _row_gradients(part: Part, loss: Loss, parameters: Floats) -> Floats:
    """The weighted loss's derivative by each score, as (outputs, rows)."""
    from scipy.sparse import eye_array

    # Where each row has a feature of its own, whose weight is its score, that is the gradient by the weights.
    own_features = part._replace(X=as_rows(eye_array(len(part.y), format="csr")))
    scores = np.pad(_scores(part, parameters).T, [(0, 0), (0, 1)])
    return sum_part_loss(own_features, loss, scores).gradient[:, :-1]


def _scores(part: Part, parameters: Floats) -> Array:
    """A row of weight zero may hold anything, and scores 0."""
    with np.errstate(invalid="ignore", over="ignore"):
        scores = as_matrix(part.X) @ parameters[:, :-1].T + parameters[:, -1]
    return np.where(part.every_weight()[:, np.newaxis] > 0, scores, 0)
