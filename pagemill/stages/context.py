"""What a runner gives the stages: the settings of the run, and the resources of one worker."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from pagemill.config import Config
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.inference.engine import Engine
from pagemill.sources.source import Source
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.parse import FileParser
from pagemill.stages.recognize import RegionFiller
from pagemill.stages.records import Output, ParsedRange, PartRange

if TYPE_CHECKING:
    from pagemill.inference.embedding.embedder import Embedder


class RunSpec(Struct, frozen=True):
    """What one run is to do. It is small, and is sent to every worker."""

    config: Config
    embedding: EmbeddingRecord | None = None  # the model of the vectors, if the run embeds
    chunks: bool = True  # without, the run ends with the assembled documents
    split: bool = True  # without, a document is one range
    out: str | None = None  # the OUT whose blocks may be used again
    rebuilding: bool = False  # then every document comes from `out`, and no file is read
    reuses_vectors: bool = False  # `out` has vectors of the same model

    @property
    def needs_ocr(self) -> bool:
        return self.config.ocr != "off" and not self.rebuilding


class Cache(Protocol):
    """The results of earlier runs, which an OUT holds."""

    def unchanged(self, sources: Sequence[Source]) -> dict[Source, list[PartRange]]:
        """Cached ranges for the files that need no reading, and for their children."""

    def known(self, plans: Sequence[list[PartRange]]) -> list[list[PartRange]]:
        """Each document's ranges, or one cached range if its bytes have been read before."""

    def load(self, ranges: Sequence[PartRange]) -> Iterable[Output]:
        """The documents of cached ranges."""

    def vectors(self, doc_ids: Sequence[str]) -> Mapping[str, bytes]:
        """The stored vectors of these documents, by `embed_text`."""


@dataclass
class Context:
    """A runner sets what its stages need, and may leave the rest."""

    spec: RunSpec
    parser: FileParser
    regions: RegionFiller | None = None
    embedder: Engine | None = None
    images: ImageFolder | None = None  # without one, no picture is kept
    cache: Cache | None = None
    # For a runner whose workers each see only some ranges of a document: it takes one range, and
    # gives all of them to exactly one caller.
    collect: Callable[[ParsedRange], list[ParsedRange] | None] | None = None
    # The copies of a context share these, since a tokenizer takes over a second to load.
    _tokenizers: "dict[EmbeddingRecord, Embedder]" = field(default_factory=dict)
    _loading: threading.Lock = field(default_factory=threading.Lock)

    @property
    def tokenizer(self) -> "Embedder | None":
        """The embedding model's, which measures chunks. No weights are loaded for it."""
        if not (record := self.spec.embedding):
            return None
        from pagemill.inference.embedding.embedder import load_embedder  # late: it imports NumPy

        with self._loading:
            if record not in self._tokenizers:
                self._tokenizers[record] = load_embedder(self.spec.config, record)
        return self._tokenizers[record]
