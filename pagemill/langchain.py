"""A LangChain retriever over an OUT (docs/apps.md)."""

import asyncio
from typing import Any

from pydantic import ConfigDict

from pagemill.config import StrPath
from pagemill.retrieval.filters import Filter, Names, Pairs
from pagemill.retrieval.ranking import Mode
from pagemill.retrieval.retrievers import fixed_searcher, metadata_of_hit, text_of
from pagemill.retrieval.search import Searcher
from pagemill.retrieval.sections import Context

try:
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
except ModuleNotFoundError as error:
    raise ImportError("this retriever needs `pip install 'pagemill[langchain]'`") from error

__all__ = ["PagemillRetriever"]


class PagemillRetriever(BaseRetriever):
    """`out` is an OUT, or a `Searcher` whose models several retrievers share.

    A filter given here is fixed. `invoke` takes the options of `Searcher.search`, and a filter
    there can only narrow it.
    """

    model_config = ConfigDict(extra="forbid")  # or a mistyped filter would be ignored

    out: Searcher
    k: int = 5
    mode: Mode | None = None
    min_score: float = 0
    context: Context | None = None
    fold: bool = True
    base_url: str = ""

    def __init__(
        self,
        out: StrPath | Searcher,
        *,
        where: Pairs = (),
        any: Pairs = (),
        path: Names = (),
        format: Names = (),
        **fields: Any,
    ) -> None:
        fields["out"] = fixed_searcher(out, Filter.of(where, any, path, format))
        super().__init__(**fields)

    def _get_relevant_documents(
        self, query: str, *, run_manager: object, verbose: bool = False, **options: Any
    ) -> list[Document]:
        own = {name: getattr(self, name) for name in ("k", "mode", "min_score", "context", "fold")}
        return [
            Document(text_of(hit), id=hit["chunk_id"], metadata=metadata_of_hit(hit, self.base_url))
            for hit in self.out.search(query, **own | options)
        ]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: object, **options: Any
    ) -> list[Document]:
        search = self._get_relevant_documents
        return await asyncio.to_thread(search, query, run_manager=run_manager, **options)
