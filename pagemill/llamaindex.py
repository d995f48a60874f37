"""A LlamaIndex retriever over an OUT (docs/apps.md)."""

import asyncio
from typing import Any

from pagemill.config import StrPath
from pagemill.retrieval.corpus import Row
from pagemill.retrieval.filters import Filter, Names, Pairs
from pagemill.retrieval.ranking import Mode
from pagemill.retrieval.retrievers import fixed_searcher, metadata_of_hit, text_of
from pagemill.retrieval.search import Searcher
from pagemill.retrieval.sections import Context

try:
    from llama_index.core.callbacks import CallbackManager
    from llama_index.core.retrievers import BaseRetriever
    from llama_index.core.schema import (
        NodeRelationship,
        NodeWithScore,
        QueryBundle,
        RelatedNodeInfo,
        TextNode,
    )
except ModuleNotFoundError as error:
    raise ImportError("this retriever needs `pip install 'pagemill[llamaindex]'`") from error

__all__ = ["PagemillRetriever"]

_FOR_MODELS = ("citation", "headings")  # LlamaIndex puts all other metadata in the prompt too


class PagemillRetriever(BaseRetriever):
    """`out` is an OUT, or a `Searcher` whose models several retrievers share.

    A filter given here is fixed.
    """

    def __init__(
        self,
        out: StrPath | Searcher,
        *,
        k: int = 5,
        where: Pairs = (),
        any: Pairs = (),
        path: Names = (),
        format: Names = (),
        mode: Mode | None = None,
        min_score: float = 0,
        context: Context | None = None,
        fold: bool = True,
        base_url: str = "",
        callback_manager: CallbackManager | None = None,
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        self._searcher = fixed_searcher(out, Filter.of(where, any, path, format))
        self._options: dict[str, Any] = {"k": k, "mode": mode, "min_score": min_score}
        self._options |= {"context": context, "fold": fold}
        self._base_url = base_url

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        hits = self._searcher.search(query_bundle.query_str, **self._options)
        return [NodeWithScore(node=self._node(hit), score=hit["score"]) for hit in hits]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)

    def _node(self, hit: Row) -> TextNode:
        metadata = metadata_of_hit(hit, self._base_url)
        hidden = [key for key, value in metadata.items() if key not in _FOR_MODELS or not value]
        return TextNode(
            id_=hit["chunk_id"],
            text=text_of(hit),
            metadata=metadata,
            excluded_llm_metadata_keys=hidden,
            excluded_embed_metadata_keys=hidden,
            relationships={NodeRelationship.SOURCE: RelatedNodeInfo(node_id=hit["doc_id"])},
        )
