"""An ONNX graph that is written like arithmetic: each step gives the name of its result."""

from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from rosenblatt import __version__

# onnxruntime refuses the newest versions, which onnx would choose.
_OPSETS = {"": 17, "ai.onnx.ml": 2}
_IR_VERSION = 8


class Graph:
    """A graph under construction. No input takes one of the `reserved` names, which are for the outputs."""

    def __init__(self, reserved: tuple[str, ...]) -> None:
        self._nodes = list[Any]()
        self._constants = list[Any]()
        self._inputs = list[Any]()
        self._outputs = list[Any]()
        self._taken = {"", *reserved}

    def input(self, name: str, dtype: Any, *shape: int) -> str:
        """An input with an entry of this shape for each row."""
        name = self._free(name)
        self._inputs.append(_described(name, dtype, shape))
        return name

    def output(self, name: str, value: str, dtype: Any, *shape: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(_described(name, dtype, shape))

    def step(self, operator: str, *operands: Any, domain: str = "", **attributes: Any) -> str:
        """Add an operator, and return its result's name. An operand is the name of a result, or else a constant."""
        names = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        result = self._free(f"{operator}/{len(self._nodes)}")
        self._nodes.append(helper.make_node(operator, names, [result], domain=domain, **attributes))
        return result

    def cast(self, value: str, dtype: Any) -> str:
        return self.step("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def finished(self, name: str, properties: dict[str, str]) -> Any:
        domains = sorted({node.domain for node in self._nodes})
        model = helper.make_model(
            helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid(domain, _OPSETS[domain]) for domain in domains],
            producer_name="rosenblatt",
            producer_version=__version__,
        )
        helper.set_model_props(model, properties)
        return model

    def _constant(self, value: Any) -> str:
        name = self._free(f"constant/{len(self._constants)}")
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _free(self, name: str) -> str:
        """Take this name or, if it is in use, one like it."""
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def _described(name: str, dtype: Any, shape: tuple[int, ...]) -> Any:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), ["N", *shape])
