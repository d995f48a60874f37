"""Takes the recognizer's ONNX graph apart, so that each part runs only as much as it must."""

import runpy
from importlib.metadata import distribution
from typing import Any

import numpy as np

from pagemill.inference.ocr.ppocr.runtime import Network, bundled

ROW_STRIDE = 16  # pixels down a line that end as one feature


def _parsed(model: bytes) -> Any:
    # The schema alone: `import onnx` takes over a second, which is a third of a page.
    schema = runpy.run_path(str(distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")))
    return schema["ModelProto"].FromString(model)


class RecognizerGraph:
    """A body that turns a line into frames of features, and a head that scores each character."""

    def __init__(self) -> None:
        self._model = _parsed(bundled("PP-OCRv6_rec_small.onnx"))
        del self._model.graph.value_info[:]
        (listed,) = (pair.value for pair in self._model.metadata_props if pair.key == "character")
        self.alphabet = ["", *listed.removesuffix("\n").split("\n"), " "]

    def body(self, height: int) -> Network:
        """For lines of this height, whatever it was exported for."""
        model = type(self._model)()
        model.CopyFrom(self._model)
        graph = model.graph
        graph.input[0].type.tensor_type.shape.dim[2].dim_value = height
        (pooling,) = (node for node in graph.node if node.op_type == "AveragePool")
        for attribute in pooling.attribute:
            if attribute.name in ("kernel_shape", "strides"):
                attribute.ints[0] = -(-height // ROW_STRIDE)
        _end_at(graph, graph.node[-4].input[0])
        del graph.node[-4:]  # MatMul, Add, Identity and Softmax: the head
        return Network(model.SerializeToString())

    def head(self, characters: list[int]) -> Network:
        """From frames to the logits of these characters of the alphabet."""
        whole = self._model
        model = type(whole)(ir_version=whole.ir_version, opset_import=whole.opset_import)
        product, total = whole.graph.node[-4:-2]
        model.graph.node.extend([product, total])
        model.graph.input.add(name=product.input[0]).type.tensor_type.elem_type = 1  # float
        _end_at(model.graph, total.output[0])
        for tensor in whole.graph.initializer:
            if tensor.name in (product.input[1], total.input[1]):
                weights = np.frombuffer(tensor.raw_data, "<f4").reshape(tensor.dims)
                kept = weights.take(characters, axis=-1)
                model.graph.initializer.add(
                    name=tensor.name, data_type=1, dims=kept.shape, raw_data=kept.tobytes()
                )
        return Network(model.SerializeToString())


def _end_at(graph: Any, name: str) -> None:
    del graph.output[:]
    graph.output.add(name=name)
