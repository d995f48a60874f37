"""The models that a search calls: the embedder for its query, and the reranker."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from pagemill.config import Config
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
        from pagemill.inference.embedding.embedder import load_embedder

        with self._loading_embedder:
            if not self._embedder or self._embedder.record != record:
                self._embedder = load_embedder(self._config, record)
            embedder = self._embedder
        return list(embedder.query(text).tolist())

    def relevance(self, query: str, passages: Sequence[str]) -> list[float]:
        if not passages:
            return []
        from pagemill.inference.reranking.reranker import Reranker

        with self._loading_reranker:
            reranker = self._reranker = self._reranker or Reranker(self._config)
        return reranker.relevance(query, passages)
