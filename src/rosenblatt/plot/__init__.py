"""Pictures of the data, of the model and of how it learned.

Each function draws on `ax`, or on a new figure, and returns the Axes. `caption(ax)` says how to read what it drew.
None calls `show` or changes Matplotlib's settings. Matplotlib itself loads when the first picture is drawn.
"""

from rosenblatt.plot.boundaries import boundary, data, kept_rows
from rosenblatt.plot.canvas import caption
from rosenblatt.plot.curves import bias, cost, learning_rates, mistakes, traces, weights
from rosenblatt.plot.epochs import Gif, animate, evolution
from rosenblatt.plot.paths import descent
from rosenblatt.plot.proofs import proof
from rosenblatt.plot.regression import fit
from rosenblatt.plot.scores import confusion, importance, precision_recall, residuals, roc

__all__ = [
    "Gif",
    "animate",
    "bias",
    "boundary",
    "caption",
    "confusion",
    "cost",
    "data",
    "descent",
    "evolution",
    "fit",
    "importance",
    "kept_rows",
    "learning_rates",
    "mistakes",
    "precision_recall",
    "proof",
    "residuals",
    "roc",
    "traces",
    "weights",
]
