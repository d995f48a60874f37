"""From token ids to a pooled vector or a logit, on ONNX Runtime or on vLLM."""

import os
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple, Protocol

from pagemill.config.embedding import EncoderSettings
from pagemill.inference.embedding.architectures import architecture_of
from pagemill.inference.embedding.model_files import ModelFiles
from pagemill.inference.embedding.tokenizer import Tokens
from pagemill.inference.embedding.weights import Floats

CUDA = "CUDAExecutionProvider"
VLLM_POOLINGS: dict[tuple[str, ...], str] = {
    ("cls",): "CLS",
    ("mean",): "MEAN",
    ("lasttoken",): "LAST",
}


class EncoderSpec(NamedTuple):
    files: ModelFiles
    settings: EncoderSettings
    max_tokens: int
    int8: bool
    pooling: tuple[str, ...] = ()  # none for a cross-encoder
    skips_prefix: bool = False  # whether the first tokens of a text may be left out of pooling


class Encoder(Protocol):
    """It is thread-safe."""

    def run(self, texts: Sequence[Tokens], skipped: int = 0) -> list[Floats]:
        """For each text, its vector as pooled but not normalized, or else its logit."""

    def check_health(self) -> None:
        return


class LazyEncoder(Encoder):
    """Loads the weights on first use: counting tokens needs none."""

    def __init__(self, spec: EncoderSpec) -> None:
        self._spec, self._loading = spec, threading.Lock()
        self._loaded: Encoder | None = None

    def run(self, texts: Sequence[Tokens], skipped: int = 0) -> list[Floats]:
        with self._loading:
            loaded = self._loaded = self._loaded or _load(self._spec)
        return loaded.run(texts, skipped)

    def check_health(self) -> None:
        if self._loaded:
            self._loaded.check_health()


def import_onnxruntime() -> Any:
    # ONNX Runtime reports to Microsoft unless this is set before it loads.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def _load(spec: EncoderSpec) -> Encoder:
    if spec.settings.gpu and _suits_vllm(spec) and (folder := spec.files.with_safetensors()):
        from pagemill.inference.embedding.vllm_encoder import VllmEncoder

        return VllmEncoder(spec, folder)
    from pagemill.inference.embedding.onnx_encoder import OnnxEncoder

    return OnnxEncoder(spec)


def _suits_vllm(spec: EncoderSpec) -> bool:
    """vLLM must pool as ONNX Runtime would. Whether it knows an architecture that we do not shows
    only when it starts, so for such a model onnxruntime-gpu comes first."""
    if not find_spec("vllm") or spec.skips_prefix or spec.pooling not in (*VLLM_POOLINGS, ()):
        return False
    is_known = architecture_of(spec.files.json("config.json"), "tokens")
    return bool(is_known) or CUDA not in import_onnxruntime().get_available_providers()
