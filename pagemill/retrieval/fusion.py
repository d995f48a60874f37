"""Fuses the rankings by keyword and by vector."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from pagemill.retrieval.corpus import Row
from pagemill.retrieval.databases.protocol import Hit


def fuse(
    terms: Sequence[str], keyword: Sequence[Hit], similar: Sequence[Hit], rows: Mapping[str, Row]
) -> dict[str, float]:
    """Returns a score from 0 to 1 for each chunk, best first."""
    scores: dict[str, float] = defaultdict(float)
    rankings = [ranking for ranking in (keyword, similar) if ranking]
    for ranking in rankings:
        top, low = ranking[0].score, ranking[-1].score if ranking is similar else 0
        for hit in ranking:
            scores[hit.chunk_id] += ((hit.score - low) / (top - low) if top > low else 1) / len(
                rankings
            )
    return dict(sorted(scores.items(), key=lambda scored: -scored[1]))
