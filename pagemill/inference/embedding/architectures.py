"""Builds an encoder's ONNX graph from its safetensors, since many models have no ONNX file.

A new architecture is a function and an entry in `BUILDERS`. Tokens are looked up outside the graph:
a multilingual vocabulary is most of a model's weights, and there it stays in its stored 16 bits.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]
Weights = Mapping[str, NDArray[Any]]

RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's fused operators
_OPSETS = (("", 18), (RUNTIME, 1))
_IR_VERSION = 9

Ids = NDArray[np.int64]  # texts by tokens, as is a mask
Feed = Callable[[Ids, Ids], dict[str, NDArray[Any]]]

_MASKED = np.float32(-1e9)


class OnnxGraph:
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
        """Adds a linear layer: number `part` of `parts` whose weights are stored as one."""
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


class Encoder(NamedTuple):
    model: bytes | str  # serialized, or a path
    feed: Feed


def can_build(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in BUILDERS
        and config.get("hidden_act", config.get("hidden_activation")) in ACTIVATIONS
        and config.get("position_embedding_type", "absolute") == "absolute"
        and "auto_map" not in config  # the makers' own code, under a borrowed name
    )


def _bert(config: dict[str, Any], weights: Weights) -> Encoder:
    graph, epsilon = OnnxGraph(weights), config["layer_norm_eps"]
    state = graph.norm(graph.input("tokens"), "embeddings.LayerNorm", epsilon)
    bias = graph.input("bias")

    def added(state: str, value: str, name: str) -> str:
        total = graph.node("Add", state, graph.linear(value, f"{name}.dense"))
        return graph.norm(total, f"{name}.LayerNorm", epsilon)

    for layer in (f"encoder.layer.{n}" for n in range(config["num_hidden_layers"])):
        views = [
            graph.linear(state, f"{layer}.attention.self.{n}") for n in ("query", "key", "value")
        ]
        attended = graph.attention(*views, bias=bias, heads=config["num_attention_heads"])
        state = added(state, attended, f"{layer}.attention.output")
        wide = graph.linear(state, f"{layer}.intermediate.dense")
        state = added(state, graph.activation(wide, config["hidden_act"]), f"{layer}.output")

    words, places, types = (
        weights[f"embeddings.{name}_embeddings.weight"]
        for name in ("word", "position", "token_type")
    )
    first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1

    def feed(ids: Ids, mask: Ids) -> dict[str, NDArray[Any]]:
        parts = (words[ids], places[first : first + ids.shape[1]], types[0])
        word, place, kind = (part.astype(np.float32) for part in parts)
        return {"tokens": word + place + kind, "bias": _bias(mask)}

    return Encoder(graph.serialized(state), feed)


def _modernbert(config: dict[str, Any], weights: Weights) -> Encoder:
    graph, epsilon, heads = OnnxGraph(weights), config["norm_eps"], config["num_attention_heads"]
    state = graph.norm(graph.input("tokens"), "embeddings.norm", epsilon)
    places = graph.input("places", TensorProto.INT64)
    reaches = {"full_attention": None, "sliding_attention": config["local_attention"] // 2}
    given = {r: [graph.input(f"{r}.{name}") for name in ("bias", "cos", "sin")] for r in reaches}

    for number, reach in enumerate(_layer_types(config)):
        layer, (bias, *angles) = f"layers.{number}", given[reach]
        normed = graph.norm(state, f"{layer}.attn_norm", epsilon) if number else state
        *turned, value = (graph.linear(normed, f"{layer}.attn.Wqkv", n, 3) for n in range(3))
        query, key = (
            graph.node("RotaryEmbedding", view, places, *angles, domain=RUNTIME) for view in turned
        )
        attended = graph.attention(query, key, value, bias=bias, heads=heads)
        state = graph.node("Add", state, graph.linear(attended, f"{layer}.attn.Wo"))
        normed = graph.norm(state, f"{layer}.mlp_norm", epsilon)
        wide, gate = (graph.linear(normed, f"{layer}.mlp.Wi", n, 2) for n in range(2))
        gated = graph.node("Mul", graph.activation(wide, config["hidden_activation"]), gate)
        state = graph.node("Add", state, graph.linear(gated, f"{layer}.mlp.Wo"))

    words, head_size = weights["embeddings.tok_embeddings.weight"], config["hidden_size"] // heads

    def feed(ids: Ids, mask: Ids) -> dict[str, NDArray[Any]]:
        places = np.arange(ids.shape[1], dtype=np.int64)
        inputs: dict[str, NDArray[Any]] = {"places": np.tile(places, (len(ids), 1))}
        inputs["tokens"] = words[ids].astype(np.float32)
        for reach, distance in reaches.items():
            speeds = _rope_theta(config, reach) ** -(np.arange(0, head_size, 2) / head_size)
            inputs[f"{reach}.cos"] = np.cos(np.outer(places, speeds)).astype(np.float32)
            inputs[f"{reach}.sin"] = np.sin(np.outer(places, speeds)).astype(np.float32)
            inputs[f"{reach}.bias"] = _bias(mask, distance)
        return inputs

    return Encoder(graph.serialized(graph.norm(state, "final_norm", epsilon)), feed)


def _layer_types(config: dict[str, Any]) -> list[str]:
    return config.get("layer_types") or [
        "sliding_attention" if number % config["global_attn_every_n_layers"] else "full_attention"
        for number in range(config["num_hidden_layers"])
    ]


def _rope_theta(config: dict[str, Any], reach: str) -> float:
    if "rope_parameters" in config:  # as transformers 5 saves it
        return float(config["rope_parameters"][reach]["rope_theta"])
    local = reach == "sliding_attention" and config.get("local_rope_theta")
    return float(local or config["global_rope_theta"])


def _bias(mask: Ids, distance: int | None = None) -> Floats:
    """Keeps each token from seeing padding, and tokens further away than `distance`."""
    places = np.arange(mask.shape[1])
    near = abs(places[:, None] - places) <= (distance or len(places))
    return np.where(near & (mask[:, None, None, :] == 1), np.float32(0), _MASKED)


BUILDERS = {"bert": _bert, "roberta": _bert, "xlm-roberta": _bert, "modernbert": _modernbert}
