"""Association units in ONNX. The steps and their order are those of `kernels.units`, so they round alike."""

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.persistence.export.onnx_features import FeatureTensor
from rosenblatt.persistence.export.onnx_graph import Graph
from rosenblatt.preprocessing.units.layer import Units


def unit_outputs(graph: Graph, pieces: list[FeatureTensor], units: Units) -> FeatureTensor:
    """The units' outputs, from the pieces that make up the features."""
    centred = graph.step("Sub", _columns(graph, pieces, units.columns), units.centres)
    signals = graph.cast(graph.step("Div", centred, units.scales), np.float32)
    sums: Array | str = units.inputs.biases
    for sources, lows, highs, weights in zip(*units.inputs.by_rank(), strict=True):
        clipped = graph.step("Min", graph.step("Max", graph.step("Gather", signals, sources, axis=1), lows), highs)
        sums = graph.step("Add", sums, graph.step("Mul", clipped, weights))
    return FeatureTensor(graph.cast(graph.step("Max", sums, units.floors), np.float64), len(units))


def _columns(graph: Graph, pieces: list[FeatureTensor], columns: Array) -> str:
    """Some of the features, which are named in rising order, as one matrix."""
    matrices = []
    start = 0
    for piece in pieces:
        wanted = columns[(start <= columns) & (columns < start + piece.width)] - start
        start += piece.width
        if len(wanted) and piece.indicators:
            places = graph.cast(graph.step("Reshape", piece.result, [-1, 1]), np.int64)
            matrices.append(graph.cast(graph.step("Equal", places, wanted), np.float64))
        elif len(wanted):
            matrices.append(graph.step("Gather", piece.result, wanted, axis=1))
    return graph.step("Concat", *matrices, axis=1)
