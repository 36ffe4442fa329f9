"""Curves and pairs in ONNX, as ramps of the features and products of those."""

from collections.abc import Sequence

import numpy as np

from rosenblatt.data.curves import Axis
from rosenblatt.persistence.export.onnx_features import FeatureTensor, products, ramps, some_features
from rosenblatt.persistence.export.onnx_graph import Graph


def curve_inputs(graph: Graph, pieces: list[FeatureTensor], runs: Sequence[tuple[Axis, ...]]) -> list[FeatureTensor]:
    """A tensor for each of the `runs` that `in_ramps` gives, from the pieces that make up the features."""
    along = {}
    for axis in dict.fromkeys(axis for run in runs for axis in run):
        features = some_features(graph, pieces, np.array(axis.features))
        along[axis] = FeatureTensor(features, len(axis.features)) if axis.levels else ramps(graph, features, axis.knots)
    return [products(graph, along[run[0]], along[run[1]]) if len(run) == 2 else along[run[0]] for run in runs]
