"""The losses that the models name."""

from rosenblatt.kernels.losses import Loss, SquaredError, cross_entropy

__all__ = ["SQUARED_ERROR", "Loss", "cross_entropy"]

SQUARED_ERROR = SquaredError()
