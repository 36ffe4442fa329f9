"""Association units in ONNX. The steps and their order are those of `kernels.units`, so they round alike."""

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.persistence.export.onnx_features import FeatureTensor, some_features
from rosenblatt.persistence.export.onnx_graph import Graph
from rosenblatt.preprocessing.units.layer import Units


def unit_outputs(graph: Graph, pieces: list[FeatureTensor], units: Units) -> FeatureTensor:
    """The units' outputs, from the pieces that make up the features."""
    centred = graph.step("Sub", some_features(graph, pieces, units.columns), units.centres)
    signals = graph.cast(graph.step("Div", centred, units.scales), np.float32)
    sums: Array | str = units.inputs.biases
    for sources, lows, highs, weights in zip(*units.inputs.by_rank(), strict=True):
        clipped = graph.step("Min", graph.step("Max", graph.step("Gather", signals, sources, axis=1), lows), highs)
        sums = graph.step("Add", sums, graph.step("Mul", clipped, weights))
    return FeatureTensor(graph.cast(graph.step("Max", sums, units.floors), np.float64), len(units))
