"""Every setting, and which of them shape what is stored."""

import hashlib
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from pagemill.config.chunking import Chunking, Embedding, Visibility
from pagemill.config.engine import EngineSettings
from pagemill.config.values import Count, Ocr, Redo, Seconds, Settings, Share, changed


class Limits(Struct, frozen=True):
    file_mb: Count = 8192
    pages: Count = 100_000
    characters: Count = 500_000_000
    expansion: Count = 100
    page_seconds: Seconds = 120.0
    reader_memory_mb: Annotated[int, Meta(ge=256)] = 4096
    unpacked_mb: Count = 16384
    parts: Count = 100_000
    megapixels: Count = 179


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

    @property
    def remembered(self) -> Settings:
        """The settings that shape the output, which OUT keeps for its next run."""
        first = {"model": self.model, "ocr": self.ocr, "chunking": self.chunking.shaping}
        embedded = changed(self, "embed", "embed_model")
        if own := self.embedding.shaping | changed(self.embedding, "endpoint", "served_name"):
            embedded["embedding"] = own
        return first | self._added_reading | self._added_chunking | embedded

    @property
    def visibility(self) -> Visibility:
        return Visibility(self.hidden, self.notes)

    @property
    def _added_chunking(self) -> dict[str, Any]:
        return changed(self, "hidden", "notes")

    @property
    def _added_reading(self) -> dict[str, Any]:
        engine = {"engine": self.engine.shaping} if self.engine.shaping else {}
        return changed(self, "images", "lang") | engine

    @property
    def reading_fingerprint(self) -> str:
        settings = {"ocr": self.ocr, "model": self.model} | self._added_reading
        if self.ocr == "off":
            settings["model"] = None
            settings.pop("lang", None)
            settings.pop("engine", None)
        return _fingerprint(settings)

    @property
    def without_secrets(self) -> "Config":
        """An endpoint's or a database's URL may hold a password too."""
        return msgspec.structs.replace(self, password=None, endpoint=None, index=None)

    @property
    def chunking_fingerprint(self) -> str:
        return _fingerprint(self.chunking.shaping | self._added_chunking)

    @property
    def embedding_fingerprint(self) -> str | None:
        model = {"model": self.embed_model} | self.embedding.shaping
        return _fingerprint(model) if self.embed else None


def _fingerprint(settings: Settings) -> str:
    return hashlib.sha256(msgspec.json.encode(settings, order="sorted")).hexdigest()[:16]
