"""`search`: ranks chunks by keyword and by vector, and fuses the two rankings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from pagemill.config import Settings, StrPath, given_settings
from pagemill.errors import UsageError
from pagemill.retrieval.analyzer import query_terms
from pagemill.retrieval.corpus import Corpus, View
from pagemill.retrieval.databases.protocol import Hit
from pagemill.retrieval.filters import Filter

CANDIDATES = 50  # from each ranking, at least
RANK_OFFSET = 60  # reciprocal rank fusion's usual constant

Row = dict[str, Any]
Where = Mapping[str, Any] | Iterable[tuple[str, Any]]
Mode = Literal["both", "keyword", "vector"]


def search(
    out: StrPath,
    query: str,
    k: int = 5,
    where: Where = (),
    index: str | None = None,
    *,
    config: StrPath | None = None,
    **settings: Any,
) -> list[Row]:
    """Returns rows of `chunks` with a `score`, best first. Every pair in `where` must hold."""
    given = given_settings(config, settings | ({"index": index} if index else {}), "search")
    return Searcher(out, given).search(query, k, where)


class Searcher:
    """Answers many queries over OUT, loading the model once."""

    def __init__(self, out: StrPath, settings: Settings) -> None:
        self._corpus = Corpus(out, settings)
        self._embedder: Any = None

    def search(self, query: str, k: int, where: Where = (), mode: Mode = "both") -> list[Row]:
        query = query.encode(errors="replace").decode().strip()
        if not query:
            raise UsageError("the query is empty")
        if k < 1:
            raise UsageError(f"-k must be 1 or more, not {k}")
        view, filter, limit = self._corpus.current(), Filter.of(where), max(k, CANDIDATES)
        view.check(filter)
        terms = query_terms(query) if mode != "vector" else []
        vector = self._vector(view, query) if mode != "keyword" else None
        rankings = [view.by_keyword(terms, filter, limit)] if terms else []
        rankings += [view.by_vector(vector, filter, limit)] if vector else []
        rows = view.rows([hit for ranking in rankings for hit in ranking], filter)
        return [rows[key] | {"score": s} for key, s in _fused(rankings).items() if key in rows][:k]

    def _vector(self, view: View, query: str) -> list[float] | None:
        if not view.embedding:
            return None
        from pagemill.inference.embedding.embedder import load_embedder

        self._embedder = self._embedder or load_embedder(self._corpus.config, view.embedding)
        return list(self._embedder.query(query).tolist())


def _fused(rankings: Sequence[Sequence[Hit]]) -> dict[str, float]:
    """Fuses by reciprocal rank. A chunk that leads every ranking scores 1; keywords win a tie."""
    scores: dict[str, float] = defaultdict(float)
    for ranking in rankings:
        for rank, hit in enumerate(ranking):
            scores[hit.chunk_id] += RANK_OFFSET / (RANK_OFFSET + rank) / len(rankings)
    return dict(sorted(scores.items(), key=lambda scored: -scored[1]))
