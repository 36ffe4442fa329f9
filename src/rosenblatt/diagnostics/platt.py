"""Platt's scaling: a few Newton steps that make any model's scores into probabilities.

The general solvers would serve, but compiling them for this alone would add a third to a perceptron's first run.
"""

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.curves import evaluate_loss
from rosenblatt.kernels.losses import Loss

_MOST_STEPS = 50
_TOL = 1e-6
"""It stops once a step would lower the mean loss by less than about this."""


def calibrated_residuals(scores: Floats, classes: Array, loss: Loss) -> Floats:
    """Probabilities less the truth, as (outputs, rows), from `scores` as (rows, outputs) and the classes' numbers."""
    n_rows, n_outputs = scores.shape
    features = np.vstack([(scores - scores.mean(axis=0)).T / (scores.std() or 1), np.ones(n_rows)])
    targets = classes.astype(np.float64)
    ridge = np.eye(len(features)) / n_rows  # It keeps the weights finite where the scores part the classes.
    weights = np.zeros((n_outputs, len(features)))
    step = np.zeros_like(weights)
    least = np.inf
    for _ in range(_MOST_STEPS):
        trial = weights - step
        gradients = trial @ features
        curvatures = np.empty_like(gradients)
        cost = evaluate_loss(loss, gradients, targets, np.ones(n_rows), curvatures) + np.vdot(trial @ ridge, trial) / 2
        if cost > least:
            step /= 2
            continue
        weights = trial
        least = cost
        residuals = gradients
        slope = gradients @ features.T + weights @ ridge
        # The Hessian is taken to have a block for each output, and nothing between them.
        hessians = [(features * curvature) @ features.T + ridge for curvature in curvatures]
        step = np.linalg.solve(hessians, slope[..., np.newaxis])[..., 0]
        if np.vdot(step, slope) < _TOL * n_rows:
            break
    return residuals
