"""The sums over rows that fitting curves needs, wherever the rows are held."""

import operator
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.data.curves import ROWS_AT_ONCE, Curves
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels import curves as kernel
from rosenblatt.kernels.curves import Located, Shapes, Wiring
from rosenblatt.kernels.losses import Loss
from rosenblatt.kernels.rows import as_dense, as_matrix
from rosenblatt.solvers.curves.design import Design

Sums = tuple[Any, ...]
"""Numbers and arrays, which add up over the blocks."""


class BinnedRows(NamedTuple):
    """Some rows, their targets as floats, their weights, and where they lie on each axis."""

    part: Part
    targets: Floats
    weights: Floats
    located: Located


class CurveRows:
    """Rows that know where they lie on the axes of some curves. Those of a sample remember it between passes."""

    def __init__(self, rows: Part | Parts, curves: Curves, count: float, weight: float) -> None:
        """The rows are worth `count` independent ones, and have this summed `weight`."""
        self.count = count
        self.weight = weight
        self.mean_weight = weight / count
        self._rows = rows
        self._curves = curves
        self._held = list(_blocks(rows, curves)) if isinstance(rows, Part) else []

    def total(self, function: Callable[..., Sums], *arguments: Any) -> Sums:
        """The sum of `function(block, *arguments)` over the blocks."""
        if isinstance(self._rows, Part):
            return _added(function(block, *arguments) for block in self._held)
        return _added(self._rows.map(_part_total, self._curves, function, arguments))


def _blocks(part: Part, curves: Curves) -> Iterable[BinnedRows]:
    for start in range(0, len(part.y), ROWS_AT_ONCE):
        some = part.between(start, start + ROWS_AT_ONCE)
        yield BinnedRows(some, some.y.astype(np.float64), np.array(some.every_weight()), curves.locate(some.X))


def _part_total(part: Part, curves: Curves, function: Callable[..., Sums], arguments: tuple[Any, ...]) -> Sums:
    return _added(function(block, *arguments) for block in _blocks(part, curves))


def _added(sums: Iterable[Sums]) -> Sums:
    return reduce(lambda first, second: tuple(map(operator.add, first, second)), sums)


def derivatives(block: BinnedRows, curves: Curves, loss: Loss, parameters: Floats) -> tuple[float, Floats, Floats]:
    """The summed loss, and each output's and row's gradient and curvature, before the rows' weights."""
    gradients = curves.scores(parameters, block.part.X, block.located)
    curvatures = np.empty(gradients.shape)
    value = kernel.evaluate_loss(loss, gradients, block.targets, block.weights, curvatures)
    return value, gradients, curvatures


def row_gradients(part: Part, loss: Loss, parameters: Floats) -> Floats:
    """Each output's and row's gradient, for a model with no tables."""
    curves = Curves.along([], part.X.shape[1])
    return np.hstack([derivatives(block, curves, loss, parameters)[1] for block in _blocks(part, curves)])


def free_outputs(loss: Loss) -> int:
    """How many of a row's scores can vary on their own."""
    return loss.outputs - 1 if loss.is_shift_invariant else loss.outputs


def _row_curvatures(block: BinnedRows, loss: Loss, gradients: Floats, curvatures: Floats, output: int = 0) -> Floats:
    """Each row's weighted curvature, averaged over the outputs so that they can share one Hessian.

    With a later `output` of several, it is the curvature by that class's score less the first's.
    """
    if not output:
        return np.asarray(block.weights * curvatures.sum(axis=0) / free_outputs(loss))
    first, later = (np.abs(gradients[k] + (block.targets == k)) for k in (0, output))
    return np.asarray(block.weights * first * later / (first + later + 1e-300))


def sum_weights(block: BinnedRows, curves: Curves) -> Sums:
    """The rows' weights at each knot, laid out as parameters."""
    sums = np.zeros((1, curves.n_features + curves.width + 1))
    kernel.sum_at_knots(block.located, curves.wiring, block.weights[np.newaxis], sums)
    return (sums,)


def sum_gradient(block: BinnedRows, curves: Curves, loss: Loss, parameters: Floats) -> Sums:
    """The loss, its gradient by the parameters, and Pearson's sum of squares."""
    value, gradients, curvatures = derivatives(block, curves, loss, parameters)
    weighted = gradients * block.weights
    squares = 0.0 if loss.classifies else float(np.vdot(weighted, gradients / curvatures))
    sums = np.zeros(parameters.shape)
    kernel.sum_features(block.part.X, weighted, sums)
    kernel.sum_at_knots(block.located, curves.wiring, weighted, sums)
    return value, sums, squares


def sum_curvature(block: BinnedRows, curves: Curves, loss: Loss, parameters: Floats, output: int = 0) -> Sums:
    """The rows' curvature at each knot and, in the bias's place, in all."""
    curvatures = _row_curvatures(block, loss, *derivatives(block, curves, loss, parameters)[1:], output)
    sums = np.zeros((1, parameters.shape[1]))
    kernel.sum_at_knots(block.located, curves.wiring, curvatures[np.newaxis], sums)
    sums[0, -1] = curvatures.sum()
    return (sums,)


def sum_hessian(
    block: BinnedRows, design: Design, chosen: Integers, loss: Loss, parameters: Floats, output: int = 0
) -> Sums:
    """The Hessian among the `chosen` weights, which are in order and include the first."""
    curvatures = _row_curvatures(block, loss, *derivatives(block, design.curves, loss, parameters)[1:], output)
    straight = design.straight
    first_shape = int(chosen.searchsorted(design.first_shape))
    places = chosen[1:first_shape] - 1
    roots = np.sqrt(curvatures)
    inputs = np.empty((len(chosen), len(roots)))
    inputs[0] = roots
    features = as_dense(as_matrix(block.part.X)[:, straight.features[places]])
    inputs[1:first_shape] = ((features - straight.means[places]) * straight.scales[places]).T * roots
    shapes = design.some_shapes(chosen[first_shape:] - design.first_shape)
    kernel.fill_shapes(block.located, shapes, design.curves.wiring, roots, inputs[first_shape:])
    return (np.dot(inputs, inputs.T),)


def sum_products(
    block: BinnedRows, curves: Curves, loss: Loss, parameters: Floats, waves: Shapes, wiring: Wiring
) -> Sums:
    """For the product of any two of the `waves`: each output's gradient by its weight, and their shared curvature."""
    _, gradients, curvatures = derivatives(block, curves, loss, parameters)
    values = np.empty((len(waves.table), len(block.weights)))
    kernel.fill_shapes(block.located, waves, wiring, np.ones(len(block.weights)), values)
    by_output = np.array([np.dot(values * weighted, values.T) for weighted in gradients * block.weights])
    values *= values
    values *= np.sqrt(_row_curvatures(block, loss, gradients, curvatures))
    return by_output, np.dot(values, values.T)
