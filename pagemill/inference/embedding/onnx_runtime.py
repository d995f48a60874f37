"""Runs an embedding model in this process with ONNX Runtime, on the CPU or a GPU."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from pagemill.config import Embedding
from pagemill.errors import PagemillError, UsageError, describe
from pagemill.inference.embedding.architectures import BUILDERS, Encoder, Floats, Ids, can_build
from pagemill.inference.embedding.model_files import ModelCard, ModelFiles, Tokenizer

GPU_BATCH = 64  # on the CPU a batch gains nothing, and a text alone always gives the same bits
ONNX_FILES = ("onnx/model.onnx", "model.onnx")
_TASK_PREFIX = re.compile(r"^(?:bert|roberta|model)\.")
_CUDA = "CUDAExecutionProvider"

_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(0),
    "mean": lambda tokens: tokens.mean(0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, 0, range(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}


class Runtime:
    def __init__(
        self, files: ModelFiles, card: ModelCard, tokenizer: Tokenizer, settings: Embedding
    ) -> None:
        if unknown := [*card.other_modules, *(set(card.pooling) - _POOLINGS.keys())]:
            raise UsageError(
                f"{files.name} needs `{unknown[0]}`, which pagemill cannot run; "
                "serve it, and set embedding.endpoint"
            )
        self._files, self._card, self._tokenizer, self._settings = files, card, tokenizer, settings
        self._config = files.json("config.json")

    @property
    def dimension(self) -> int:
        size = self._config.get("hidden_size") or self.embed(["."], "").shape[1]
        return int(size * len(self._card.pooling))

    def embed(self, texts: Sequence[str], prefix: str) -> Floats:
        encoded = [self._tokenizer.truncated_ids((prefix + text).strip()) for text in texts]
        skipped = 0
        if prefix and not self._card.pools_prefix:
            skipped = len(self._tokenizer.ids(prefix.strip())) - self._tokenizer.closing
        size = self._settings.batch_size or (GPU_BATCH if self._settings.gpu else 1)
        by_length = sorted(range(len(texts)), key=lambda index: len(encoded[index]))
        vectors = {}
        for start in range(0, len(texts), size):
            batch = by_length[start : start + size]
            for index, tokens in zip(batch, self._run([encoded[n] for n in batch]), strict=True):
                own = tokens[skipped : len(encoded[index])]
                vectors[index] = np.concatenate([_POOLINGS[m](own) for m in self._card.pooling])
        return np.array([vectors[index] for index in range(len(texts))], np.float32)

    def _run(self, batch: list[list[int]]) -> Floats:
        lengths = np.array([len(ids) for ids in batch])
        mask = (np.arange(lengths.max()) < lengths[:, None]).astype(np.int64)
        ids = np.zeros_like(mask)
        ids[mask == 1] = np.concatenate(batch)
        session, feed = self._loaded
        try:
            inputs = feed(ids, mask)
            wanted = {each.name: inputs[each.name] for each in session.get_inputs()}
            return np.asarray(session.run(None, wanted)[0])
        except Exception as error:
            raise PagemillError(f"cannot run {self._files.name}: {describe(error)}") from None

    @cached_property
    def _loaded(self) -> tuple[Any, Callable[[Ids, Ids], dict[str, NDArray[Any]]]]:
        """The session and its feed, loaded on first use: counting tokens needs no weights."""
        # ONNX Runtime reports to Microsoft unless this is set before it loads.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        if self._settings.gpu and _CUDA not in onnxruntime.get_available_providers():
            raise UsageError(
                "embedding.gpu needs the package onnxruntime-gpu in place of onnxruntime"
            )
        options = onnxruntime.SessionOptions()
        # One core: parallelism comes from the pool, and sums stay in one order.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        providers = [_CUDA if self._settings.gpu else "CPUExecutionProvider"]
        try:
            encoder = self._encoder()
            session = onnxruntime.InferenceSession(encoder.model, options, providers)
        except PagemillError:
            raise
        except Exception as error:
            raise PagemillError(f"cannot load {self._files.name}: {describe(error)}") from None
        if providers[0] not in session.get_providers():  # it falls back to the CPU unasked
            raise PagemillError("embedding.gpu is set, but ONNX Runtime could not start CUDA")
        return session, encoder.feed

    def _encoder(self) -> Encoder:
        """Builds the graph from safetensors if it can, or else takes the published ONNX file."""
        if can_build(self._config) and (path := self._files.weights("model.safetensors")):
            weights = {_TASK_PREFIX.sub("", name): array for name, array in load_file(path).items()}
            return BUILDERS[self._config["model_type"]](self._config, weights)
        for name in ONNX_FILES:
            if path := self._files.weights(name):
                return Encoder(str(path), _published_feed)
        raise UsageError(
            f"{self._files.name} has no {ONNX_FILES[0]}, and no model.safetensors of a kind that "
            f"pagemill converts ({', '.join(BUILDERS)}); export it, or set embedding.endpoint"
        )


def _published_feed(ids: Ids, mask: Ids) -> dict[str, NDArray[Any]]:
    return {
        "input_ids": ids,
        "attention_mask": mask,
        "token_type_ids": np.zeros_like(ids),
        "position_ids": mask.cumsum(1) - 1,
    }
