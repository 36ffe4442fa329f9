"""The neuron's three classes, and the margins between their scores, which come as (candidate, class)."""

import numpy as np

from rosenblatt.core.arrays import Floats

PHASES = "noise", "P", "S"
NOISE, P, S = range(3)


def margin_of(phase: int, class_scores: Floats) -> Floats:
    """How far the phase leads both of the other classes."""
    other = S if phase == P else P
    return np.asarray(class_scores[:, phase] - np.maximum(class_scores[:, NOISE], class_scores[:, other]))


def over_noise(class_scores: Floats) -> Floats:
    """How sure the neuron is that each candidate is an arrival, of either phase."""
    return np.asarray(class_scores[:, [P, S]].max(axis=1) - class_scores[:, NOISE])
