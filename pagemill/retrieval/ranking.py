"""Ranks chunks for a query: by keyword and by vector, then fused, folded and reranked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from pagemill.retrieval.analyzer import query_terms
from pagemill.retrieval.corpus import Row, View
from pagemill.retrieval.databases.protocol import Hit
from pagemill.retrieval.duplicates import Passage, fold
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.fusion import fuse
from pagemill.retrieval.models import SearchModels

Mode = Literal["keyword", "vector", "both", "reranked"]

CANDIDATES = 50  # from each ranking, at least
MOST_CANDIDATES = 3200  # when nearly all of them are copies
RERANKED = 24  # candidates, at least
FUSED_WEIGHT = 4.0  # in the reranker's logits


class Ranked(NamedTuple):
    score: float
    copies: list[Passage]  # the first is the one to show


@dataclass(frozen=True)
class Ranking:
    view: View
    models: SearchModels
    filter: Filter
    folds: bool = True

    def best(self, query: str, k: int, mode: Mode) -> list[Ranked]:
        if mode != "reranked":
            return self.candidates(query, k, mode)
        found = self.candidates(query, max(k, RERANKED), "both")
        logits = self.models.relevance(query, [passage_of(own.copies[0].row) for own in found])
        scored = (
            Ranked(1 / (1 + math.exp(-logit - FUSED_WEIGHT * (own.score - 0.5))), own.copies)
            for own, logit in zip(found, logits, strict=True)
        )
        return sorted(scored, key=lambda own: -own.score)[:k]

    def candidates(self, query: str, count: int, mode: Mode) -> list[Ranked]:
        """Looks deeper for as long as copies leave fewer than `count` different passages."""
        terms, record = query_terms(query), self.view.embedding
        vector = self.models.query_vector(record, query) if record and mode != "keyword" else None
        limit = max(count, CANDIDATES)
        while True:
            keyword = self.view.by_keyword(terms, self.filter, limit) if mode != "vector" else []
            similar = self.view.by_vector(vector, self.filter, limit) if vector else []
            rows = self.view.rows([*keyword, *similar], self.filter)
            scores = fuse(terms, _current(keyword, rows), _current(similar, rows), rows)
            found = self._folded(scores, rows, terms, count)
            is_all = max(len(keyword), len(similar)) < limit
            if len(found) >= count or is_all or limit >= MOST_CANDIDATES:
                return found[:count]
            limit *= 4

    def _folded(
        self, scores: dict[str, float], rows: dict[str, Row], terms: Sequence[str], count: int
    ) -> list[Ranked]:
        ordered = [rows[chunk_id] for chunk_id in scores]
        groups = fold(ordered, terms, count) if self.folds else [[Passage(row)] for row in ordered]
        return [Ranked(max(scores[own.row["chunk_id"]] for own in g), g) for g in groups]


def passage_of(row: Row) -> str:
    """What the reranker reads. The path often tells the customer, the product or the year."""
    *folders, name = PurePosixPath(row["relative_path"]).with_suffix("").parts
    return f"{' / '.join([*folders[-3:], name]).replace('_', ' ')}\n{row['embed_text']}"


def _current(hits: list[Hit], rows: dict[str, Row]) -> list[Hit]:
    return [hit for hit in hits if hit.chunk_id in rows]
