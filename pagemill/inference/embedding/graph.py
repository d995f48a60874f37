"""Writes an ONNX graph, layer by layer, in float32 or with int8 matrix products."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from pagemill.inference.embedding.weights import Floats, Weights

RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's fused operators
_OPSETS = (("", 18), (RUNTIME, 1))
_IR_VERSION = 9
# Without VNNI, x86 adds two products in 16 bits, which weights of more than 7 bits overflow.
_LARGEST_WEIGHT = 64
_SMALLEST_STEP = 1e-20  # for a row of zeros


class OnnxGraph:
    def __init__(self, weights: Weights, int8: bool) -> None:
        self._weights, self._int8 = weights, int8
        self._inputs: dict[str, Any] = {}
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._quantized: dict[str, tuple[str, str]] = {}

    def input(self, name: str, *, whole: bool = False) -> str:
        kind = TensorProto.INT64 if whole else TensorProto.FLOAT
        self._inputs[name] = helper.make_tensor_value_info(name, kind, None)
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def fused(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.node(operator, *inputs, domain=RUNTIME, **attributes)

    def constant(self, array: NDArray[Any]) -> str:
        name = f"weight{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def numbers(self, *numbers: int) -> str:
        return self.constant(np.array(numbers, np.int64))

    def first(self, value: str, tokens: int | None, axis: int = 1) -> str:
        """Keeps the first `tokens` of each text, or all."""
        return self.node("Slice", value, *map(self.numbers, (0, tokens, axis))) if tokens else value

    def linear(
        self, value: str, name: str, part: int = 0, parts: int = 1, *, exact: bool = False
    ) -> str:
        """Adds a linear layer: number `part` of `parts` whose weights are stored as one."""
        weight = np.split(self._weights.read(f"{name}.weight"), parts)[part]
        if self._int8 and not exact:
            product = self._int8_product(value, weight)
        else:
            product = self.node("MatMul", value, self.constant(weight.T))
        if f"{name}.bias" not in self._weights:
            return product
        bias = np.split(self._weights.read(f"{name}.bias"), parts)[part]
        return self.node("Add", product, self.constant(bias))

    def _int8_product(self, value: str, weight: Floats) -> str:
        """Scales each token by itself. A few tokens have values hundreds of times the others',
        so ONNX Runtime's one scale for a whole text would round the others to nothing."""
        one, zero = self._scalar(1), self.constant(np.array(128, np.uint8))
        if value not in self._quantized:
            largest = self.node("ReduceMax", self.node("Abs", value), self.numbers(-1))
            step = self.node("Mul", largest, self._scalar(1 / 127))
            step = self.node("Max", step, self._scalar(_SMALLEST_STEP))
            scaled = self.node("Mul", value, self.node("Reciprocal", step))
            self._quantized[value] = self.node("QuantizeLinear", scaled, one, zero), step
        tokens, step = self._quantized[value]
        steps = (abs(weight).max(1) / np.float32(_LARGEST_WEIGHT)).clip(min=_SMALLEST_STEP)
        whole = self.constant(np.rint(weight / steps[:, None]).astype(np.int8).T)
        product = self.fused("MatMulIntegerToFloat", tokens, whole, one, self.constant(steps), zero)
        return self.node("Mul", product, step)

    def _scalar(self, number: float) -> str:
        return self.constant(np.array(number, np.float32))

    def norm(self, value: str, name: str, epsilon: float) -> str:
        stored = [own for own in (f"{name}.weight", f"{name}.bias") if own in self._weights]
        constants = [self.constant(self._weights.read(own)) for own in stored]
        return self.node("LayerNormalization", value, *constants, epsilon=epsilon)

    def attention(self, query: str, key: str, value: str, *, bias: str, heads: int) -> str:
        """With no `bias`, ONNX Runtime takes its faster flash attention."""
        return self.fused("MultiHeadAttention", query, key, value, "", "", bias, num_heads=heads)

    def serialized(self, output: str) -> bytes:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        inputs = list(self._inputs.values())
        graph = helper.make_graph(self._nodes, "encoder", inputs, [result], self._constants)
        opsets = [helper.make_opsetid(*opset) for opset in _OPSETS]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())
