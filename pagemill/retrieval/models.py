"""The models that a search calls: the embedder for its query, and the reranker."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

from msgspec.structs import replace

from pagemill.config import Config
from pagemill.errors import UsageError
from pagemill.inference.embedding.record import EmbeddingRecord

if TYPE_CHECKING:
    from pagemill.inference.embedding.embedder import Embedder
    from pagemill.inference.reranking.reranker import Reranker


class SearchModels(Protocol):
    """Thread-safe. Each model is loaded once, when it is first needed."""

    def query_vector(self, record: EmbeddingRecord, text: str) -> list[float]:
        """The query's vector, in the space of the OUT whose record this is."""

    def relevance(self, query: str, passages: Sequence[str]) -> list[float]:
        """The cross-encoder's logit for each passage."""


class LocalModels(SearchModels):
    """Runs the models in this process, or calls their endpoints."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._embedder: Embedder | None = None
        self._reranker: Reranker | None = None
        self._loading_embedder, self._loading_reranker = threading.Lock(), threading.Lock()

    def query_vector(self, record: EmbeddingRecord, text: str) -> list[float]:
        with self._loading_embedder:
            if not self._embedder or self._embedder.record != record:
                self._embedder = self._query_embedder(record)
            embedder = self._embedder
        return list(embedder.query(text).tolist())

    def relevance(self, query: str, passages: Sequence[str]) -> list[float]:
        if not passages:
            return []
        from pagemill.inference.reranking.reranker import Reranker

        with self._loading_reranker:
            reranker = self._reranker = self._reranker or Reranker(self._config)
        return reranker.relevance(query, passages)

    def _query_embedder(self, record: EmbeddingRecord) -> "Embedder":
        """A CPU embeds a query in less time than a GPU takes to start, if it can run the model."""
        from pagemill.inference.embedding.embedder import load_embedder

        config = self._config
        if config.embedding.gpu and not config.embedding.endpoint:
            on_cpu = replace(config, embedding=replace(config.embedding, gpu=False))
            with suppress(UsageError):
                (embedder := load_embedder(on_cpu, record)).query(".")
                return embedder
        return load_embedder(config, record)
