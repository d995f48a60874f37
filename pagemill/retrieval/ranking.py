"""Ranks chunks for a query: by keyword and by vector, then fused, folded and reranked."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple

from pagemill.retrieval.analyzer import query_terms
from pagemill.retrieval.corpus import Row, View
from pagemill.retrieval.databases.protocol import Hit
from pagemill.retrieval.duplicates import Passage, fold
from pagemill.retrieval.excerpts import excerpts
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.fusion import coverage, fuse, with_neighbours
from pagemill.retrieval.models import SearchModels
from pagemill.retrieval.named_pages import named_pages

Mode = Literal["keyword", "vector", "both", "reranked"]

CANDIDATES = 50  # from each ranking, at least
MOST_CANDIDATES = 3200  # when nearly all of them are copies
RERANKED = 20  # candidates, at least
NAMED_PAGE_GAIN = 0.6  # in fused score
CHUNKS_A_PAGE = 20  # at most, as far as the search for a named page looks
LEAST_COVERAGE = 0.05  # or a query that shares no word would give every hit 0
# The reranker's logit is corrected by the fused score, which has seen the whole chunk. Alone, it
# ranks worse than that score for long questions and for tables.
BEST_FUSED_GAIN, FUSED_WEIGHT = 2.0, 12.0

_keyword_queries = ThreadPoolExecutor(thread_name_prefix="keywords")


class Ranked(NamedTuple):
    score: float
    copies: list[Passage]  # the first is the one to show


class Ranking:
    """One query."""

    def __init__(
        self, view: View, models: SearchModels, filter: Filter, query: str, *, folds: bool
    ) -> None:
        self._view, self._models, self._filter, self._folds = view, models, filter, folds
        self._query, self._terms = query, query_terms(query)
        self._vector: list[float] = []  # embedded once, however deep the search goes

    def best(self, k: int, mode: Mode) -> list[Ranked]:
        if mode == "reranked":
            return self._reranked(self._candidates(max(k, RERANKED), "both"))[:k]
        if not (found := self._candidates(k, mode)):
            return []
        top = max(LEAST_COVERAGE, coverage(self._terms, found[0].copies[0].row))
        return [Ranked(own.score / found[0].score * top, own.copies) for own in found]

    def _reranked(self, found: list[Ranked]) -> list[Ranked]:
        passages = excerpts([own.copies[0].row for own in found], self._terms)
        ranked = []
        for own, logit in zip(found, self._models.relevance(self._query, passages), strict=True):
            corrected = logit + BEST_FUSED_GAIN + FUSED_WEIGHT * (own.score - found[0].score)
            ranked.append(Ranked(1 / (1 + math.exp(min(-corrected, 700))), own.copies))
        return sorted(ranked, key=lambda own: -own.score)

    def _candidates(self, count: int, mode: Mode) -> list[Ranked]:
        """Looks deeper for as long as copies leave fewer than `count` different passages."""
        limit = max(count, CANDIDATES)
        while True:
            keyword, similar = self._hits(limit, mode)
            is_all = max(len(keyword), len(similar)) < limit
            rows = self._view.rows([*keyword, *similar], self._filter)
            keyword, similar = (
                [h for h in own if h.chunk_id in rows] for own in (keyword, similar)
            )
            scores = with_neighbours(fuse(self._query, self._terms, keyword, similar, rows), rows)
            self._add_named_pages(scores, rows)
            found = self._folded(scores, rows, count)
            if len(found) >= count or is_all or limit >= MOST_CANDIDATES:
                return found
            limit *= 4

    def _hits(self, limit: int, mode: Mode) -> tuple[Sequence[Hit], Sequence[Hit]]:
        view, terms = self._view, self._terms if mode != "vector" else []
        if mode == "keyword" or not view.embedding:
            return view.by_keyword(terms, self._filter, limit), []
        keyword = _keyword_queries.submit(view.by_keyword, terms, self._filter, limit)
        self._vector = self._vector or self._models.query_vector(view.embedding, self._query)
        similar = view.by_vector(self._vector, self._filter, limit)
        return keyword.result(), similar

    def _add_named_pages(self, scores: dict[str, float], rows: dict[str, Row]) -> None:
        """Raises the pages that the query names, in the document that matched best."""
        if not (scores and (pages := named_pages(self._query))):
            return
        doc_id = rows[max(scores, key=scores.__getitem__)]["doc_id"]
        for row in self._view.chunks(doc_id, self._filter, 0, max(pages) * CHUNKS_A_PAGE):
            if row["boxes"] and any(row["page_start"] <= n <= row["page_end"] for n in pages):
                rows[row["chunk_id"]] = row
                scores[row["chunk_id"]] = scores.get(row["chunk_id"], 0) + NAMED_PAGE_GAIN

    def _folded(self, scores: dict[str, float], rows: dict[str, Row], count: int) -> list[Ranked]:
        ordered = [rows[key] for key in sorted(scores, key=lambda key: -scores[key])]
        if self._folds:
            groups = fold(ordered, self._query, self._terms, count)
        else:
            groups = [[Passage(row, self._terms)] for row in ordered[:count]]
        return [Ranked(max(scores[own.row["chunk_id"]] for own in g), g) for g in groups]
