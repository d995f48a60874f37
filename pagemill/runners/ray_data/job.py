"""What every stage of one run is told."""

import os
from collections.abc import Iterable
from itertools import islice
from typing import Self

import ray
from msgspec import Struct

from pagemill.config import Config
from pagemill.errors import PagemillError
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.sources.source import Source
from pagemill.sources.storage import is_local, locate
from pagemill.store.block_cache import BlockCache

PROBES = 8  # listed files; one or two may really have gone


class Job(Struct, frozen=True):
    config: Config
    name: str
    scratch: str | None = None  # without one, a document is not split into ranges
    out: str | None = None  # without one, no image is kept and nothing stored is used again
    rebuilding: bool = False  # then `out` is the old one, and no file is read
    embedding: EmbeddingRecord | None = None
    has_vectors: bool = False  # `out` has, of that model

    def copies(self) -> BlockCache | None:
        return BlockCache(self.out, self.config, rebuilding=self.rebuilding) if self.out else None


class Probe(Struct, frozen=True):
    """A place on the driver's disk that other nodes need too. Nodes come at any time, so each
    worker looks for itself."""

    name: str = ""
    node: str = ""
    paths: tuple[str, ...] = ()  # files in it

    @classmethod
    def of(cls, name: str, *urls: str) -> Self:
        paths = tuple(path for fs, path in map(locate, urls) if is_local(fs))
        return cls(name, ray.get_runtime_context().get_node_id(), paths)

    @classmethod
    def of_sources(cls, sources: Iterable[Source]) -> Self:
        listed = list(islice((source for source in sources if source.version), PROBES))
        return cls.of(listed[0].uri, *(os.fsdecode(s.address) for s in listed)) if listed else cls()

    def require(self) -> None:
        if not self.paths or any(map(os.path.exists, self.paths)):
            return
        if ray.get_runtime_context().get_node_id() != self.node:
            raise PagemillError(
                f"the node {ray.util.get_node_ip_address()} cannot see {self.name}: on a cluster, "
                "use a bucket, or a folder that every node mounts at the same path"
            )
