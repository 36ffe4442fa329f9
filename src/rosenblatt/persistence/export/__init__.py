"""Fitted models for PyTorch and for ONNX runtimes."""

import json
from typing import Any

import numpy as np

from rosenblatt.core.errors import SettingError
from rosenblatt.core.extras import require
from rosenblatt.core.wording import counted, listed, quoted
from rosenblatt.models.base import Model


def to_torch(model: Any) -> Any:
    """A `torch.nn.Module` that gives the model's scores, which for `LinearNeuron` are its predictions.

    It takes numbers: for a raw table, `model.encode(table)`. Its weights are a float64 `nn.Linear` called `linear`.
    Association units stand before that, as the fixed module `units`.
    A classifier's `predict` gives places in `classes`, and a `LogisticNeuron`'s `predict_proba` the probabilities.
    """
    require("torch")
    from rosenblatt.persistence.export.torch_neuron import TorchNeuron

    _check(model)
    classes = model.classes_.tolist() if model.classifies else None
    return TorchNeuron(model.parameters(), classes, model.tie_rule(), model.score_threshold(), model.units_)


def to_onnx(model: Any, dtype: Any = np.float64, *, encoded: bool = False) -> Any:
    """An ONNX model that gives `prediction`, and a classifier's `score` and `probabilities` if it has them.

    A model of plain numbers takes one matrix, `X`. Any other takes each raw column under its own name or, if
    `encoded`, `model.encode(table)` as `X`. `dtype` is the type of the input's numbers. The sums are in float64.
    """
    require("onnx")
    from rosenblatt.persistence.export.onnx_model import onnx_model

    _check(model)
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise SettingError(f"dtype must be float32 or float64, not {dtype!r}.")
    return onnx_model(model, np.dtype(dtype), encoded=encoded)


def describe_inputs(exported: Any) -> str:
    """A sentence on what the result of `to_onnx` must be fed."""
    inputs = exported.graph.input
    properties = {entry.key: entry.value for entry in exported.metadata_props}
    if "columns" in properties:
        return f"It has an input for each column: {listed(quoted(each.name) for each in inputs)}."
    width = inputs[0].type.tensor_type.shape.dim[1].dim_value
    names = listed(map(quoted, json.loads(properties.get("features", "[]"))))
    return f"Its input X has {counted(width, 'column')}{names and ': ' + names}."


def _check(model: Any) -> None:
    if not isinstance(model, Model):
        raise SettingError(f"Only Rosenblatt's estimators can be exported, not {type(model).__name__}.")
    model.check_usable()
    if not model.is_linear and model.units_ is None:
        raise SettingError("This model's scores are no weighted sum of its features, so it cannot be exported.")
