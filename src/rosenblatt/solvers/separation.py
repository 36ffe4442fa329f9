"""Whether unpenalised cross-entropy has a minimum at all (Albert and Anderson, 1984).

A row has a margin over each class but its own: its own score less that class's. If some direction raises a margin
and lowers none, the cost falls for ever along it. Otherwise, by Stiemke's lemma, the margins' gradients sum to zero
with some positive multipliers.

One least-squares fit tells which. Find the direction whose margins are nearest to 1, each weighted by its class's
probability p at the trained weights. Then the multipliers p * (1 - margin) make that sum zero. At a true minimum the
direction is next to nothing and they are all positive. On separated data they cannot be, so some margin reaches 1.
"""

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.neuron import probabilities
from rosenblatt.data.parts import Part
from rosenblatt.kernels.rows import as_matrix
from rosenblatt.solvers.hessian import Hessian
from rosenblatt.solvers.loss_sums import sum_loss
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.runs import Descent

# Any positive weights will do. These keep a row that is all but certain from being lost in rounding.
_LEAST_WEIGHT = 1e-7
_MOST_ITERATIONS = 500  # Of conjugate gradients.

# A category's indicators add up to the bias. Without these, rounding would grow without end along that direction.
_RIDGE = 1e-13
_PRECONDITIONER_RIDGE = 1e-7


def is_separated(objective: Objective, run: Descent) -> bool:
    """Whether a boundary is known to part some rows from the rest with no mistakes, by where a close `run` ended."""
    from scipy.sparse.linalg import LinearOperator, cg

    parts = objective.parts
    space = objective.space
    parameters = run.parameters
    shape = run.parameters.shape
    if all(parts.map(_classifies_all, parameters)):
        return True
    if run.stop_reason != "converged":
        return False
    hessian = Hessian(objective)
    sums = sum_loss(parts, objective.loss, parameters)
    curvature = sums.curvature / sums.weight / len(parameters)
    hessian.refresh(objective, parameters, sums.weight, curvature)
    hessian.adapt(np.full(shape[1], _PRECONDITIONER_RIDGE * curvature))

    def normal_product(point: Floats | None) -> Floats:
        direction = None if point is None else space.parameters(point.reshape(shape))
        return space.gradient(np.asarray(sum(parts.map(_margin_gradient, parameters, direction)))).ravel() / sums.weight

    def precondition(vector: Floats) -> Floats:
        return hessian.solve(vector.reshape(shape), curvature).ravel()

    square = (parameters.size, parameters.size)
    normal = LinearOperator(square, lambda point: normal_product(point) + _RIDGE * point, dtype=np.float64)
    inverse = LinearOperator(square, precondition, dtype=np.float64)
    point = cg(normal, normal_product(None), rtol=1e-6, atol=1e-15, maxiter=_MOST_ITERATIONS, M=inverse)[0]
    return any(parts.map(_runs_off, parameters, space.parameters(point.reshape(shape))))


def _margins(rows: Array, labels: Array, parameters: Floats) -> Floats:
    """Each row's margin over each class, with 0 at its own."""
    scores = rows @ parameters[:, :-1].T + parameters[:, -1]
    if len(parameters) == 1:  # The first of two classes has a score of 0.
        scores = np.column_stack([np.zeros(len(scores)), scores])
    return np.asarray(np.take_along_axis(scores, labels[:, np.newaxis], axis=1) - scores)


def _used(part: Part) -> tuple[Array, Array, Floats]:
    rows = as_matrix(part.X)
    if not part.weighted:
        return rows, part.y, np.ones(len(part.y))
    used = part.used_rows()
    return rows[used], part.y[used], part.weight[used]


def _classifies_all(part: Part, parameters: Floats) -> bool:
    rows, labels, _ = _used(part)
    return bool(np.count_nonzero(_margins(rows, labels, parameters) <= 1) == len(labels))


def _margin_gradient(part: Part, parameters: Floats, direction: Floats | None) -> Floats:
    """The margins' gradients, weighted, and each times the direction's margin or else times 1."""
    rows, labels, weights = _used(part)
    margins = _margins(rows, labels, parameters)
    true_class = (np.arange(len(labels)), labels)
    multipliers = -weights[:, np.newaxis] * np.maximum(probabilities(-margins), _LEAST_WEIGHT / (1 + margins**2))
    if direction is not None:
        multipliers *= _margins(rows, labels, direction)
    multipliers[true_class] = 0
    multipliers[true_class] = -multipliers.sum(axis=1)
    multipliers = multipliers[:, -len(parameters) :]
    return np.column_stack([multipliers.T @ rows, multipliers.sum(axis=0)])


def _runs_off(part: Part, parameters: Floats, direction: Floats) -> bool:
    """Whether some margin nears 1. A very distant row's can by the solver's tolerance alone, so it must go further."""
    rows, labels, _ = _used(part)
    return bool(np.any(_margins(rows, labels, direction) > 0.5 + 1e-3 * np.abs(_margins(rows, labels, parameters))))
