"""A model in ONNX: the features, their weighted sum, and the choice of a class."""

import json
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.models.base import Model
from rosenblatt.persistence.export.onnx_curves import curve_inputs
from rosenblatt.persistence.export.onnx_features import FeatureTensor, raw_columns, weighted, with_gaps_filled
from rosenblatt.persistence.export.onnx_graph import Graph
from rosenblatt.persistence.export.onnx_units import unit_outputs
from rosenblatt.preprocessing import Encoding
from rosenblatt.preprocessing.curves import in_ramps


def onnx_model(model: Model, dtype: Any, *, encoded: bool) -> Any:
    """What `to_onnx` returns, for arguments that it has checked."""
    graph = Graph(("prediction", "score", "probabilities"))
    encoding = model.encoding_
    properties = dict[str, str]()
    names = None if encoding is None else encoding.names()
    # A model from format 1 has the features themselves as its feature_names_in_, and has always been fed those.
    if encoding is None or encoding.is_plain or encoded or model.n_features_in_ != len(encoding.inputs):
        matrix = graph.cast(graph.input("X", dtype, model.n_encoded), np.float64)
        if encoding is not None and encoding.is_plain and not encoded:
            matrix = with_gaps_filled(graph, matrix, encoding)
        pieces = [FeatureTensor(matrix, model.n_encoded)]
        if names:
            properties["features"] = json.dumps(names)
    else:
        pieces, inputs = raw_columns(graph, encoding, dtype)
        properties["columns"] = json.dumps(inputs)
    if encoding is not None and not encoded:
        properties |= _units_of(encoding)
    if model.units_ is not None:
        pieces.append(unit_outputs(graph, pieces, model.units_))
    parameters = model.parameters()
    if model.curves_ is not None:
        runs, parameters = in_ramps(model.curves_, parameters)
        pieces += curve_inputs(graph, pieces, runs)
    sums = graph.step("Add", weighted(graph, pieces, parameters[:, :-1].T), parameters[:, -1])
    if model.classifies:
        _classify(graph, model, sums)
    else:
        graph.output("prediction", model.inverse_link.in_onnx(graph, sums), np.float64)
    return graph.finished(f"rosenblatt_{model.kind}", properties)


def _classify(graph: Graph, model: Model, sums: str) -> None:
    """Add a classifier's outputs. Two classes have one score, and more have one each."""
    labels = _labels(model.classes_)
    is_binary = model.n_outputs == 1
    if is_binary:
        score = graph.step("Reshape", sums, [-1])
        comparison = "GreaterOrEqual" if model.tie_rule() == "positive" else "Greater"
        place = graph.cast(graph.step(comparison, score, model.score_threshold()), np.int64)
        score_shape = []
    else:
        score = sums
        place = graph.step("ArgMax", score, axis=1, keepdims=0)
        score_shape = [len(labels)]
    graph.output("prediction", graph.step("Gather", labels, place), labels.dtype)
    graph.output("score", score, np.float64, *score_shape)
    if model.gives_probabilities:
        graph.output("probabilities", model.inverse_link.in_onnx(graph, sums), np.float64, len(labels))


def _labels(classes: Array) -> Array:
    """The classes in a type that ONNX has: numbers, or else text."""
    if classes.dtype.kind in "biuf":
        return classes
    return np.array([label if isinstance(label, bytes) else str(label) for label in classes], dtype=object)


def _units_of(encoding: Encoding) -> dict[str, str]:
    """The property that says in which unit each column must be given, if any has one."""
    units = {column: "seconds" if each.duration else each.unit for column, each in encoding.types.items()}
    named = {column: unit for column, unit in units.items() if unit}
    return {"units": json.dumps(named)} if named else {}
