"""Writes an ONNX graph a node at a time, over a model's own weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]
Weights = Mapping[str, NDArray[Any]]

RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's fused operators
_OPSETS = (("", 18), (RUNTIME, 1))
_IR_VERSION = 9


class Graph:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def linear(self, value: str, name: str, part: int = 0, parts: int = 1) -> str:
        """With `parts`, one of the layers whose weights are stored as one."""
        weight = np.split(self._weights[f"{name}.weight"], parts)[part]
        product = self.node("MatMul", value, self._constant(weight.T))
        if (bias := self._weights.get(f"{name}.bias")) is None:
            return product
        return self.node("Add", product, self._constant(np.split(bias, parts)[part]))

    def norm(self, value: str, name: str, epsilon: float) -> str:
        stored = (self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias"))
        constants = [self._constant(each) for each in stored if each is not None]
        return self.node("LayerNormalization", value, *constants, epsilon=epsilon)

    def attention(self, query: str, key: str, value: str, *, bias: str, heads: int) -> str:
        inputs = (query, key, value, "", "", bias)
        return self.node("MultiHeadAttention", *inputs, domain=RUNTIME, num_heads=heads)

    def activation(self, value: str, name: str) -> str:
        operator, attributes = ACTIVATIONS[name]
        return self.node(operator, value, domain=RUNTIME, **attributes)

    def serialized(self, output: str) -> bytes:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", self._inputs, [result], self._constants)
        opsets = [helper.make_opsetid(*opset) for opset in _OPSETS]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"weight{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array.astype(np.float32), name))
        return name


ACTIVATIONS: dict[str, tuple[str, dict[str, float]]] = {
    "gelu": ("Gelu", {}),
    "gelu_new": ("FastGelu", {}),
    "gelu_pytorch_tanh": ("FastGelu", {}),
    "silu": ("QuickGelu", {"alpha": 1.0}),
}
