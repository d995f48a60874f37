"""Every setting (docs/config.md), and the fingerprints of those that decide what is stored."""

import hashlib
import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from pagemill.config.chunking import Chunking, Visibility
from pagemill.config.embedding import Embedding, Reranking
from pagemill.config.pipeline import Pipeline, Serving
from pagemill.config.service import Service
from pagemill.config.values import Count, Seconds, Share, non_defaults
from pagemill.config.watch import Watching

Settings = Mapping[str, Any]
StrPath = str | os.PathLike[str]
Ocr = Literal["auto", "off", "always"]
Redo = Literal["failed", "partial", "stale", "all"]
CPU_MODELS = ("rapidocr", "tesseract")
_OCR_ONLY = ("lang", "recognizer", "cascade", "layout_model")


class EngineSettings(Struct, frozen=True):
    """How a model's weights are run (docs/models/README.md)."""

    name: Literal["vllm", "transformers"] | None = None
    device: Literal["gpu", "cpu"] = "gpu"
    concurrency: Count | None = None
    arguments: str = ""
    weights: str | None = None
    revision: str | None = None
    trust_remote_code: bool = False
    served_name: str | None = None
    timeout_seconds: Seconds = 600.0
    outage_seconds: Seconds = 120.0
    version: str | None = None
    page_mode: str | None = None
    min_pixels: Count | None = None
    max_pixels: Count | None = None
    max_tokens: Count | None = None

    @property
    def request_settings(self) -> dict[str, Any]:
        """The settings that change the requests sent to a model."""
        return non_defaults(self, "version", "page_mode", "min_pixels", "max_pixels", "max_tokens")

    @property
    def output_settings(self) -> dict[str, Any]:
        """The settings that change the text that a model returns."""
        return self.request_settings | non_defaults(self, "weights", "revision")


class Limits(Struct, frozen=True):
    file_mb: Count = 8192
    pages: Count = 100_000
    characters: Count = 500_000_000
    cells: Count = 200_000_000
    expansion: Count = 100
    page_seconds: Seconds = 120.0
    reader_memory_mb: Annotated[int, Meta(ge=256)] = 4096
    unpacked_mb: Count = 16384
    parts: Count = 500_000
    megapixels: Count = 179
    depth: Count = 8


class Config(Struct, frozen=True):
    model: str = "rapidocr"
    ocr: Ocr = "auto"
    endpoint: str | None = None
    lang: tuple[str, ...] = ()
    images: bool = False
    hidden: bool = False
    notes: bool = True
    password: str | None = None
    embed: bool = False
    embed_model: str | None = None
    index: str | None = None
    workers: Count | None = None
    manifest: bool = False
    manifest_encoding: str | None = None
    replaces: str | None = None
    prune: bool = False
    max_prune_share: Share = 0.5
    dry_run: bool = False
    limit: Count | None = None
    redo: Redo | None = None
    max_failure_rate: Share = 0.05
    chunking: Chunking = Chunking()
    embedding: Embedding = Embedding()
    engine: EngineSettings = EngineSettings()
    limits: Limits = Limits()
    pipeline: Pipeline = Pipeline()
    serving: Serving = Serving()
    service: Service = Service()
    recognizer: str | None = None  # a hub id or a folder: PaddleOCR's Korean PP-OCRv5
    cascade: bool = False
    layout_model: str | None = None  # a hub id or a folder: PP-DocLayoutV3
    rerank: bool | None = None  # unless given: if OUT has vectors
    reranking: Reranking = Reranking()
    watch: bool = False
    watching: Watching = Watching()

    @property
    def stored_settings(self) -> Settings:
        """The settings that decide the output, which OUT keeps for its next run."""
        first = {"model": self.model, "ocr": self.ocr, "chunking": self.chunking.output_settings}
        embedded = non_defaults(self, "embed", "embed_model")
        if own := self.embedding.output_settings | non_defaults(
            self.embedding, "endpoint", "served_name"
        ):
            embedded["embedding"] = own
        return first | self._optional_reading | self._optional_chunking | embedded

    @property
    def worker_count(self) -> int:
        """The cores to use on one machine."""
        return self.workers or os.cpu_count() or 1

    @property
    def visibility(self) -> Visibility:
        return Visibility(self.hidden, self.notes)

    @property
    def _optional_chunking(self) -> dict[str, Any]:
        return non_defaults(self, "hidden", "notes")

    @property
    def _optional_reading(self) -> dict[str, Any]:
        engine = {"engine": self.engine.output_settings} if self.engine.output_settings else {}
        return non_defaults(self, "images", *_OCR_ONLY) | engine

    @property
    def reading_fingerprint(self) -> str:
        settings = {"ocr": self.ocr, "model": self.model} | self._optional_reading
        if self.ocr == "off":
            settings["model"] = None
            for name in (*_OCR_ONLY, "engine"):
                settings.pop(name, None)
        return _fingerprint(settings)

    @property
    def without_secrets(self) -> "Config":
        """A copy with no password, nor the URLs that may hold one."""
        return msgspec.structs.replace(self, password=None, endpoint=None, index=None)

    @property
    def chunking_fingerprint(self) -> str:
        return _fingerprint(self.chunking.output_settings | self._optional_chunking)

    @property
    def embedding_fingerprint(self) -> str | None:
        model = {"model": self.embed_model} | self.embedding.output_settings
        return _fingerprint(model) if self.embed else None


def _fingerprint(settings: Settings) -> str:
    return hashlib.sha256(msgspec.json.encode(settings, order="sorted")).hexdigest()[:16]
