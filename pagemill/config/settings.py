"""Every setting (docs/config.md), and the fingerprints of those that decide what is stored."""

import hashlib
import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from pagemill.errors import UsageError

Settings = Mapping[str, Any]
StrPath = str | os.PathLike[str]
Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=1e6)]
Share = Annotated[float, Meta(ge=0, le=1)]
Ocr = Literal["auto", "off", "always"]
Redo = Literal["failed", "partial", "stale", "all"]
CPU_MODELS = ("rapidocr", "tesseract")
_OCR_ONLY = ("lang", "recognizer", "cascade", "layout_model")
_PLAIN_URL = re.compile(r"https?://[^\s/@?#]+(/[^\s?#]*)?")


def _non_defaults(section: Struct, *names: str) -> dict[str, Any]:
    """Returns the named settings that differ from their defaults.

    A fingerprint holds only these, so that a new setting makes nothing stale.
    """
    values, defaults = msgspec.to_builtins(section), msgspec.to_builtins(type(section)())
    return {name: values[name] for name in names if values[name] != defaults[name]}


class Chunking(Struct, frozen=True):
    max_tokens: Annotated[int, Meta(ge=16)] = 400

    @property
    def output_settings(self) -> dict[str, Any]:
        """The settings that change the chunks."""
        return {"max_tokens": self.max_tokens}


class Visibility(Struct, frozen=True):
    """What chunks, titles, Markdown and HTML hold besides the text that a page shows."""

    hidden: bool = False
    notes: bool = True  # speaker notes and comments


AS_SEEN = Visibility()


class Embedding(Struct, frozen=True):
    gpu: bool = False
    endpoint: str | None = None
    served_name: str | None = None
    batch_size: Count | None = None
    wait_seconds: Seconds = 60.0
    query_prefix: str | None = None
    passage_prefix: str | None = None

    def __post_init__(self) -> None:
        if self.endpoint is not None and not _PLAIN_URL.fullmatch(self.endpoint):
            raise UsageError(
                "`embedding.endpoint` must be an http(s) URL with no password or query, such as "
                "http://127.0.0.1:8000/v1; a key goes in PAGEMILL_EMBED_API_KEY"
            )

    @property
    def output_settings(self) -> dict[str, Any]:
        """The settings that change the vectors, besides `embed_model`."""
        return _non_defaults(self, "query_prefix", "passage_prefix")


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
        return _non_defaults(self, "version", "page_mode", "min_pixels", "max_pixels", "max_tokens")

    @property
    def output_settings(self) -> dict[str, Any]:
        """The settings that change the text that a model returns."""
        return self.request_settings | _non_defaults(self, "weights", "revision")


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


class Pipeline(Struct, frozen=True):
    range_pages: Count = 32
    commit_mb: Count = 64
    commit_seconds: Seconds = 30.0
    scratch: str | None = None


class Serving(Struct, frozen=True):
    application: str | None = None
    min_replicas: Annotated[int, Meta(ge=0)] = 0
    max_replicas: Count | None = None
    wait_seconds: Seconds = 1200.0


class Service(Struct, frozen=True):
    upload_mb: Count = 256
    upload_seconds: Seconds = 600.0
    queue: Count = 64
    keep_seconds: Seconds = 3600.0
    keep_mb: Count = 4096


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

    @property
    def stored_settings(self) -> Settings:
        """The settings that decide the output, which OUT keeps for its next run."""
        first = {"model": self.model, "ocr": self.ocr, "chunking": self.chunking.output_settings}
        embedded = _non_defaults(self, "embed", "embed_model")
        if own := self.embedding.output_settings | _non_defaults(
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
        return _non_defaults(self, "hidden", "notes")

    @property
    def _optional_reading(self) -> dict[str, Any]:
        engine = {"engine": self.engine.output_settings} if self.engine.output_settings else {}
        return _non_defaults(self, "images", *_OCR_ONLY) | engine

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
