"""Builds an encoder's ONNX graph from its safetensors, since many models have no ONNX file.

A new architecture is a class and an entry in `ARCHITECTURES`. Tokens are looked up outside the
graph, in `feed`, so that the vocabulary stays in its file.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pagemill.inference.embedding.weights import Floats, Weights

if TYPE_CHECKING:
    from pagemill.inference.embedding.graph import OnnxGraph

Ids = NDArray[np.int64]  # texts by tokens
Inputs = dict[str, NDArray[Any]]
# The state of every token; of the first alone, which saves work; or a classifier's logits.
Output = Literal["tokens", "first", "logits"]

_MASKED = np.float32(-1e9)
_GLOBAL, _LOCAL = "full_attention", "sliding_attention"

ACTIVATIONS: dict[str, tuple[str, dict[str, float]]] = {
    "gelu": ("Gelu", {}),
    "gelu_new": ("FastGelu", {}),
    "gelu_pytorch_tanh": ("FastGelu", {}),
    "silu": ("QuickGelu", {"alpha": 1.0}),
}


class Batch(NamedTuple):
    ids: Ids
    mask: Ids
    types: Ids


@dataclass(frozen=True)
class Architecture:
    config: dict[str, Any]
    weights: Weights
    output: Output
    padded: bool  # whether a batch may hold several texts

    def build(self, graph: "OnnxGraph") -> str:
        """Adds the layers, and returns the name of the output."""
        raise NotImplementedError

    def feed(self, batch: Batch) -> Inputs:
        raise NotImplementedError


class Bert(Architecture):
    def build(self, graph: "OnnxGraph") -> str:
        config, epsilon = self.config, self.config["layer_norm_eps"]
        state = graph.norm(graph.input("tokens"), "embeddings.LayerNorm", epsilon)
        bias, count = graph.input("padding") if self.padded else "", config["num_hidden_layers"]

        def added(state: str, value: str, name: str) -> str:
            total = graph.node("Add", state, graph.linear(value, f"{name}.dense"))
            return graph.norm(total, f"{name}.LayerNorm", epsilon)

        for number in range(count):
            layer = f"encoder.layer.{number}"
            rows = 1 if number == count - 1 and self.output != "tokens" else None
            keys = [graph.linear(state, f"{layer}.attention.self.{n}") for n in ("key", "value")]
            state = graph.first(state, rows)
            query = graph.linear(state, f"{layer}.attention.self.query")
            own = bias and graph.first(bias, rows, axis=2)
            attended = graph.attention(query, *keys, bias=own, heads=config["num_attention_heads"])
            state = added(state, attended, f"{layer}.attention.output")
            wide = graph.linear(state, f"{layer}.intermediate.dense")
            state = added(state, _activated(graph, wide, config["hidden_act"]), f"{layer}.output")
        if self.output != "logits":
            return state
        dense, last = ("classifier.dense", "classifier.out_proj")
        if config["model_type"] == "bert":
            dense, last = "pooler.dense", "classifier"
        pooled = graph.node("Tanh", graph.linear(state, dense, exact=True))
        return graph.linear(pooled, last, exact=True)

    def feed(self, batch: Batch) -> Inputs:
        bert = self.config["model_type"] == "bert"
        places = np.arange(batch.ids.shape[1]) + (0 if bert else self.config["pad_token_id"] + 1)
        rows = {"word": batch.ids, "position": places, "token_type": batch.types if bert else 0}
        word, place, kind = (
            self.weights.read(f"embeddings.{name}_embeddings.weight", own)
            for name, own in rows.items()
        )
        return {"tokens": word + place + kind} | (_padding(batch.mask) if self.padded else {})


class ModernBert(Architecture):
    def build(self, graph: "OnnxGraph") -> str:
        config, epsilon = self.config, self.config["norm_eps"]
        state = graph.norm(graph.input("tokens"), "embeddings.norm", epsilon)
        for number, (reach, rows) in enumerate(self._layers()):
            layer = f"layers.{number}"
            normed = graph.norm(state, f"{layer}.attn_norm", epsilon) if number else state
            attended = self._attention(graph, normed, f"{layer}.attn.Wqkv", reach, rows)
            change = graph.linear(attended, f"{layer}.attn.Wo")
            state = graph.node("Add", graph.first(state, rows), change)
            normed = graph.norm(state, f"{layer}.mlp_norm", epsilon)
            wide, gate = (graph.linear(normed, f"{layer}.mlp.Wi", n, 2) for n in range(2))
            gated = graph.node("Mul", _activated(graph, wide, config["hidden_activation"]), gate)
            state = graph.node("Add", state, graph.linear(gated, f"{layer}.mlp.Wo"))
        return graph.norm(state, "final_norm", epsilon)

    def _attention(
        self, graph: "OnnxGraph", state: str, name: str, reach: str, rows: int | None
    ) -> str:
        heads = self.config["num_attention_heads"]
        angles = [graph.numbers(0), graph.input(f"{reach}.cos"), graph.input(f"{reach}.sin")]
        query, key, value = (
            graph.linear(source, name, part, 3)
            for part, source in enumerate((graph.first(state, rows), state, state))
        )
        query, key = (graph.fused("RotaryEmbedding", view, *angles) for view in (query, key))
        if reach == _GLOBAL:
            bias = graph.first(graph.input("padding"), rows, axis=2) if self.padded else ""
            return graph.attention(query, key, value, bias=bias, heads=heads)
        if rows:
            return graph.attention(query, key, value, bias=graph.input(f"near{rows}"), heads=heads)

        def picked(value: str, places: str) -> str:
            flat = graph.node("Reshape", value, graph.numbers(-1, self.config["hidden_size"]))
            return graph.node("Gather", flat, graph.input(places, whole=True))

        windows = (picked(query, "queries"), picked(key, "keys"), picked(value, "keys"))
        return picked(graph.attention(*windows, bias=graph.input("near"), heads=heads), "places")

    def feed(self, batch: Batch) -> Inputs:
        config, mask, places = self.config, batch.mask, np.arange(batch.ids.shape[1])
        head_size, distance = config["hidden_size"] // config["num_attention_heads"], self._distance
        inputs: Inputs = _windows(mask, distance) | (_padding(mask) if self.padded else {})
        inputs["tokens"] = self.weights.read("embeddings.tok_embeddings.weight", batch.ids)
        for reach in (_GLOBAL, _LOCAL):
            speeds = self._rope_theta(reach) ** -(np.arange(0, head_size, 2) / head_size)
            inputs[f"{reach}.cos"] = np.cos(np.outer(places, speeds)).astype(np.float32)
            inputs[f"{reach}.sin"] = np.sin(np.outer(places, speeds)).astype(np.float32)
        keys = None
        for reach, rows in self._layers():
            if rows and reach == _LOCAL:
                near = abs(places[:rows, None] - places[:keys]) <= distance
                inputs[f"near{rows}"] = _bias(near & (mask[:, None, None, :keys] == 1))
            keys = rows
        return inputs

    @property
    def _distance(self) -> int:
        return int(self.config["local_attention"] // 2)

    def _layers(self) -> list[tuple[str, int | None]]:
        """Each layer's reach, and how many of the first tokens the output needs from it."""
        reaches = self.config.get("layer_types") or [
            _LOCAL if number % self.config["global_attn_every_n_layers"] else _GLOBAL
            for number in range(self.config["num_hidden_layers"])
        ]
        layers, rows = [], None if self.output == "tokens" else 1
        for reach in reversed(reaches):
            layers.append((reach, rows))
            rows = rows + self._distance if rows and reach == _LOCAL else None
        return layers[::-1]

    def _rope_theta(self, reach: str) -> float:
        if "rope_parameters" in self.config:  # as transformers 5 saves it
            return float(self.config["rope_parameters"][reach]["rope_theta"])
        local = reach == _LOCAL and self.config.get("local_rope_theta")
        return float(local or self.config["global_rope_theta"])


ARCHITECTURES: dict[str, type[Architecture]] = {
    "bert": Bert,
    "roberta": Bert,
    "xlm-roberta": Bert,
    "modernbert": ModernBert,
}


def architecture_of(config: dict[str, Any], output: Output) -> type[Architecture] | None:
    found = ARCHITECTURES.get(config.get("model_type", ""))
    usable = (
        config.get("hidden_act", config.get("hidden_activation")) in ACTIVATIONS
        and config.get("position_embedding_type", "absolute") == "absolute"
        and "auto_map" not in config  # the makers' own code, under a borrowed name
        and (output != "logits" or found is Bert)
    )
    return found if usable else None


def _activated(graph: "OnnxGraph", value: str, name: str) -> str:
    operator, attributes = ACTIVATIONS[name]
    return graph.fused(operator, value, **attributes)


def _bias(visible: NDArray[np.bool_]) -> Floats:
    return np.where(visible, np.float32(0), _MASKED)


def _padding(mask: Ids) -> Inputs:
    return {"padding": _bias(mask[:, None, None, :].repeat(mask.shape[1], 2) == 1)}


def _windows(mask: Ids, distance: int) -> Inputs:
    """Cuts each text into blocks of queries, each with only the keys within `distance` of it, so
    that local attention takes linear time. Places count through the whole batch."""
    texts, length = mask.shape
    size, margin = (length, 0) if length <= 3 * distance else (distance, distance)
    starts = np.arange(0, length, size)[:, None]
    queries, keys = starts + np.arange(size), starts + np.arange(-margin, size + margin)
    near = abs(queries[:, :, None] - keys[:, None, :]) <= distance
    inside = keys.clip(0, length - 1)
    real = (keys == inside) & (mask[:, inside] == 1)
    firsts = np.arange(texts, dtype=np.int64)[:, None]
    return {
        "queries": (firsts[..., None] * length + queries.clip(max=length - 1)).reshape(-1, size),
        "keys": (firsts[..., None] * length + inside).reshape(-1, keys.shape[1]),
        "near": _bias(near & real[:, :, None, :]).reshape(-1, 1, size, keys.shape[1]),
        "places": firsts * queries.size + np.arange(length),
    }
