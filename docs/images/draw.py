"""Redraws the README's picture: make picture"""

from pathlib import Path

import rosenblatt as rb
from rosenblatt.plot.canvas import blank_figure

X, y = rb.datasets.clusters(80, centres=(1.5, 5.2), labels=(0, 1), seed=2)
overlapping = rb.datasets.by_name("clusters_overlap_80")
figure = blank_figure(11, 3.9)
left, right = figure.subplots(1, 2)
rb.plot.evolution(rb.Perceptron.textbook().fit(X, y), X, y, ax=left)
rb.plot.proof(*overlapping, ax=right)
figure.savefig(Path(__file__).with_name("boundary.png"), dpi=100)
