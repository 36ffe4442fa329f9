"""Pictures of the data, of the model and of how it learned.

Each function draws on `ax`, or on a new figure, and returns the Axes. None calls `show` or changes
Matplotlib's settings. Matplotlib itself loads when the first picture is drawn.
"""

from rosenblatt.plot.boundaries import boundary, data
from rosenblatt.plot.curves import bias, cost, learning_rates, mistakes, traces, weights
from rosenblatt.plot.epochs import Gif, animate, evolution
from rosenblatt.plot.proofs import proof
from rosenblatt.plot.regression import descent, fit

__all__ = [
    "Gif",
    "animate",
    "bias",
    "boundary",
    "cost",
    "data",
    "descent",
    "evolution",
    "fit",
    "learning_rates",
    "mistakes",
    "proof",
    "traces",
    "weights",
]
