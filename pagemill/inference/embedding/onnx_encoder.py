"""Runs a transformer encoder on token ids with ONNX Runtime, for embedding and for reranking."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from pagemill.errors import PagemillError, UsageError, describe
from pagemill.inference.embedding.architectures import (
    ARCHITECTURES,
    Batch,
    Inputs,
    Output,
    architecture_of,
)
from pagemill.inference.embedding.encoder import CUDA, Encoder, EncoderSpec, import_onnxruntime
from pagemill.inference.embedding.graph import OnnxGraph
from pagemill.inference.embedding.pooling import POOLINGS
from pagemill.inference.embedding.tokenizer import Tokens
from pagemill.inference.embedding.weights import Floats, Weights

GPU_BATCH = 64  # on the CPU a batch gains nothing, and a text alone always gives the same bits
ONNX_FILES = ("onnx/model.onnx", "model.onnx")

Feed = Callable[[Batch], Inputs]


class OnnxEncoder(Encoder):
    def __init__(self, spec: EncoderSpec) -> None:
        self._files, self._pooling, self._gpu = spec.files, spec.pooling, spec.settings.gpu
        self._output: Output = "tokens" if spec.pooling else "logits"
        if spec.pooling == ("cls",) and not spec.skips_prefix:
            self._output = "first"
        self._int8 = spec.int8 and not self._gpu  # CUDA lacks these operators, and needs no help
        # Padding would change the last bits of a sum, and rounding to int8 magnifies that.
        usual = GPU_BATCH if self._gpu else 1
        self._batch_size = 1 if self._int8 else spec.settings.batch_size or usual
        self._turn = threading.Lock() if self._gpu else nullcontext()  # a GPU's memory holds one
        self._session, self._feed = self._load()

    def run(self, texts: Sequence[Tokens], skipped: int = 0) -> list[Floats]:
        by_length = sorted(range(len(texts)), key=lambda index: len(texts[index].ids))
        found = {}
        for start in range(0, len(texts), self._batch_size):
            batch = by_length[start : start + self._batch_size]
            for index, states in zip(batch, self._run([texts[n] for n in batch]), strict=True):
                own = states[skipped : len(texts[index].ids)]
                pooled = [POOLINGS[mode](own) for mode in self._pooling]
                found[index] = np.concatenate(pooled) if pooled else own.ravel()
        return [found[index] for index in range(len(texts))]

    def _run(self, texts: list[Tokens]) -> Floats:
        lengths = np.array([len(text.ids) for text in texts])
        mask = (np.arange(lengths.max()) < lengths[:, None]).astype(np.int64)
        ids, types = np.zeros_like(mask), np.zeros_like(mask)
        for row, text in enumerate(texts):
            ids[row, : lengths[row]], types[row, : lengths[row]] = text.ids, text.types or 0
        try:
            inputs = self._feed(Batch(ids, mask, types))
            wanted = {each.name: inputs[each.name] for each in self._session.get_inputs()}
            with self._turn:
                return np.asarray(self._session.run(None, wanted)[0])
        except Exception as error:
            raise PagemillError(f"cannot run {self._files.name}: {describe(error)}") from None

    def _load(self) -> tuple[Any, Feed]:
        onnxruntime, setting = import_onnxruntime(), f"{self._files.section}.gpu"
        if self._gpu and CUDA not in onnxruntime.get_available_providers():
            raise UsageError(
                f"{setting} needs the package onnxruntime-gpu in place of onnxruntime, or else "
                "the extra `vllm` and a model that it runs"
            )
        options = onnxruntime.SessionOptions()
        # One core: parallelism comes from the callers, and sums stay in one order.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        providers = [CUDA if self._gpu else "CPUExecutionProvider"]
        try:
            model, feed = self._model()
            session = onnxruntime.InferenceSession(model, options, providers)
        except PagemillError:
            raise
        except Exception as error:
            raise PagemillError(f"cannot load {self._files.name}: {describe(error)}") from None
        if providers[0] not in session.get_providers():  # it falls back to the CPU unasked
            raise PagemillError(f"{setting} is set, but ONNX Runtime could not start CUDA")
        return session, feed

    def _model(self) -> tuple[bytes | str, Feed]:
        """Builds the graph from safetensors if it can, or else takes the published ONNX file."""
        files, config = self._files, self._files.json("config.json")
        kind = architecture_of(config, self._output)
        if kind and (path := files.weights("model.safetensors")):
            weights = Weights(path)
            architecture = kind(config, weights, self._output, padded=self._batch_size > 1)
            graph = OnnxGraph(weights, self._int8)
            return graph.serialized(architecture.build(graph)), architecture.feed
        convertible = (
            f"model.safetensors of a kind that pagemill converts ({', '.join(ARCHITECTURES)})"
        )
        if self._int8:
            raise UsageError(f"{files.name} has no {convertible}, so it cannot run in int8")
        for name in ONNX_FILES:
            if path := files.weights(name):
                return str(path), _published_feed
        raise UsageError(
            f"{files.name} has no {ONNX_FILES[0]}, and no {convertible}; export it, or set "
            f"{files.section}.endpoint"
        )


def _published_feed(batch: Batch) -> Inputs:
    return {
        "input_ids": batch.ids,
        "attention_mask": batch.mask,
        "token_type_ids": batch.types,
        "position_ids": batch.mask.cumsum(1) - 1,
    }
