"""Weights as the kernels hold them: a row an output, padded to whole vectors, with the bias in the last place."""

import math

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.kernels.operations import LANES, padded


def narrow(weights: Floats, n_features: int) -> Floats:
    """From the kernels' padded rows to rows of the weights and then the bias."""
    parameters = weights[..., : n_features + 1].copy()
    parameters[..., -1] = weights[..., -1]
    return parameters


def widen(parameters: Floats) -> Floats:
    """From (outputs, features + 1) to the kernels' padded rows."""
    outputs = len(parameters)
    n_features = parameters.shape[1] - 1
    weights = aligned_zeros(outputs, padded(n_features) + LANES)
    weights[:, :n_features] = parameters[:, :-1]
    weights[:, -1] = parameters[:, -1]
    return weights


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, since a vector load that straddles two cache lines costs double."""
    if shape[-1] < 8 * LANES:
        return np.zeros(shape)
    room = np.zeros(math.prod(shape) + LANES)
    skip = -room.ctypes.data // room.itemsize % LANES
    return room[skip : skip + len(room) - LANES].reshape(shape)
