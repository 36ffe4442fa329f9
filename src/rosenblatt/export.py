"""Fitted models for PyTorch and for ONNX runtimes."""

from typing import Any

import numpy as np

from rosenblatt import __version__
from rosenblatt.errors import SettingError
from rosenblatt.models.base import Model
from rosenblatt.system.extras import require

# onnxruntime refuses the newest versions, which onnx would choose.
_OPSET, _IR_VERSION = 17, 8


def to_torch(model: Any) -> Any:
    """A `torch.nn.Module` that gives the model's scores, which for `LinearNeuron` are its predictions.

    Its weights are a float64 `nn.Linear` called `linear`. A classifier's `predict` gives places in `classes`,
    and a `LogisticNeuron`'s `predict_proba` the probabilities.
    """
    require("torch")
    from rosenblatt.torch_neuron import TorchNeuron

    _check(model)
    classes = model.classes_.tolist() if model.classifies else None
    return TorchNeuron(model.parameters(), classes, model.tie_rule() if classes else "negative")


def to_onnx(model: Any, dtype: Any = np.float64) -> Any:
    """An ONNX model from `X` to `prediction`, and to a classifier's `score` and `probabilities` if it has them.

    `dtype` is the input's type. The sums are in float64 either way.
    """
    require("onnx")
    import json

    from onnx import TensorProto, helper, numpy_helper

    _check(model)
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise SettingError(f"dtype must be float32 or float64, not {dtype!r}.")
    parameters, node, double = model.parameters(), helper.make_node, TensorProto.DOUBLE
    single = len(parameters) == 1
    constants = {
        "weights": parameters[:, :-1].T,
        "biases": parameters[:, -1],
        "shape": np.array([-1] if single else [-1, len(parameters)]),
    }
    score = "score" if model.classifies else "prediction"
    nodes = [
        node("Cast", ["X"], ["rows"], to=double),
        node("MatMul", ["rows", "weights"], ["products"]),
        node("Add", ["products", "biases"], ["sums"]),
        node("Reshape", ["sums", "shape"], [score]),
    ]
    outputs: dict[str, Any] = {score: (double, ["N"] if single else ["N", len(parameters)])}
    if model.classifies:
        constants["classes"] = _labels(model.classes_)
        if single:
            constants["zero"] = np.zeros(())
            nodes += [
                node("GreaterOrEqual" if model.tie_rule() == "positive" else "Greater", [score, "zero"], ["fires"]),
                node("Cast", ["fires"], ["place"], to=TensorProto.INT64),
            ]
        else:
            nodes.append(node("ArgMax", [score], ["place"], axis=1, keepdims=0))
        nodes.append(node("Gather", ["classes", "place"], ["prediction"]))
        outputs = {"prediction": (helper.np_dtype_to_tensor_dtype(constants["classes"].dtype), ["N"]), **outputs}
        if model.kind == "logistic":
            constants["spread"] = np.array([[0.0, 1.0]]) if single else np.ones(())
            nodes += [node("Mul", ["sums", "spread"], ["logits"]), node("Softmax", ["logits"], ["probabilities"])]
            outputs["probabilities"] = double, ["N", len(model.classes_)]
    rows = helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), ["N", model.n_features_in_]
    graph = helper.make_graph(
        nodes,
        f"rosenblatt_{model.kind}",
        [helper.make_tensor_value_info("X", *rows)],
        [helper.make_tensor_value_info(name, *kind) for name, kind in outputs.items()],
        [numpy_helper.from_array(values, name) for name, values in constants.items()],
    )
    exported = helper.make_model(
        graph,
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        producer_name="rosenblatt",
        producer_version=__version__,
    )
    if hasattr(model, "feature_names_in_"):
        helper.set_model_props(exported, {"features": json.dumps(model.feature_names_in_.tolist())})
    return exported


def _check(model: Any) -> None:
    if not isinstance(model, Model):
        raise SettingError(f"Only Rosenblatt's estimators can be exported, not {type(model).__name__}.")
    model.check_usable()


def _labels(classes: Any) -> Any:
    if classes.dtype.kind in "biuf":
        return classes
    return np.array([label if isinstance(label, bytes) else str(label) for label in classes], dtype=object)
