"""Runs an embedding model or a cross-encoder on vLLM's pooling runner.

vLLM gets token ids and gives raw vectors, so that prefixes, truncation and normalization are the
same code as on the CPU. It batches the texts of all callers.
"""
# mypy: disable-error-code="import-not-found"

import asyncio
import os
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from pagemill.errors import PagemillError, describe
from pagemill.inference.embedding.architectures import architecture_of
from pagemill.inference.embedding.encoder import VLLM_POOLINGS, Encoder, EncoderSpec
from pagemill.inference.embedding.model_files import NO_LIMIT
from pagemill.inference.embedding.tokenizer import Tokens
from pagemill.inference.embedding.weights import Floats
from pagemill.inference.vlm.backends.vllm import (
    ENVIRONMENT,
    SHUTDOWN_SECONDS,
    VllmEngine,
    parsed_arguments,
)

# An encoder keeps no KV cache, so vLLM only checks that this share of the GPU is free. Its usual
# nine tenths would keep it from starting beside a vision-language model, as in `parse`.
ENCODER_MEMORY = 0.05


class VllmEncoder(VllmEngine, Encoder):
    def __init__(self, spec: EncoderSpec, folder: Path) -> None:
        os.environ.update(ENVIRONMENT | dict(os.environ))
        self._name, self._task = spec.files.name, "embed" if spec.pooling else "classify"
        super().__init__(pooling_arguments(spec, folder))
        # The engine answers on the loop that first asks it, and our callers are threads.
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        weakref.finalize(self, _stop, self._engine, self._loop)

    def run(self, texts: Sequence[Tokens], skipped: int = 0) -> list[Floats]:
        async def each() -> list[Floats]:
            return await asyncio.gather(*map(self._pooled, texts))

        try:
            return asyncio.run_coroutine_threadsafe(each(), self._loop).result()
        except Exception as error:
            self.check_health()
            cause = describe(error.__cause__ or error)
            raise PagemillError(f"cannot run {self._name}: {cause}") from None

    async def _pooled(self, text: Tokens) -> Floats:
        from vllm import PoolingParams
        from vllm.inputs import tokens_input

        params = PoolingParams(task=self._task, use_activation=False)
        if text.types and 1 in text.types:
            second = text.types.index(1), len(text.types)
            params.extra_kwargs = {"compressed_token_type_ids": second}
        outputs = self._engine.encode(tokens_input(text.ids), params, uuid4().hex)
        *_, last = [output async for output in outputs]
        return np.asarray(last.outputs.data.float().numpy())


def pooling_arguments(spec: EncoderSpec, folder: Path) -> Any:
    ours: dict[str, Any] = {"model": str(folder), "runner": "pooling", "skip_tokenizer_init": True}
    if spec.pooling:
        ours |= {"convert": "embed", "pooler_config": {"pooling_type": VLLM_POOLINGS[spec.pooling]}}
    if spec.max_tokens < NO_LIMIT:
        ours["max_model_len"] = spec.max_tokens
    if architecture_of(spec.files.json("config.json"), "tokens"):
        ours["gpu_memory_utilization"] = ENCODER_MEMORY
    return parsed_arguments(ours, spec.settings.arguments, spec.settings.section)


def _stop(engine: Any, loop: asyncio.AbstractEventLoop) -> None:
    engine.shutdown(SHUTDOWN_SECONDS)
    loop.call_soon_threadsafe(loop.stop)
