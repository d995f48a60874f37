"""Fuses the rankings by keyword and by vector.

Fusion by rank would let a chunk that shares one stray word with the query, and is somewhat similar,
pass the answer that only the vectors can find. So it adds scores, and weighs the keywords by how
well they matched.
"""

from collections.abc import Mapping, Sequence

from pagemill.retrieval.analyzer import passage_terms
from pagemill.retrieval.corpus import Row
from pagemill.retrieval.databases.protocol import Hit

KEYWORD_WEIGHT = 3.0  # if one chunk holds all of the query's terms; the vectors weigh 1
NEIGHBOUR_SHARE = 0.3  # of the way to a better neighbour's score
ONLY_THE_BEST = 4  # a power, so that a chunk that is only somewhat similar gains next to nothing
WIDE_SCRIPT = 1.3  # UTF-8 bytes a character, above which a text is not mainly in Latin letters


def fuse(
    query: str,
    terms: Sequence[str],
    keyword: Sequence[Hit],
    similar: Sequence[Hit],
    rows: Mapping[str, Row],
) -> dict[str, float]:
    """Returns each chunk's score, where the best has about 1."""
    by_keyword = _scaled(keyword, 0)
    by_vector = _scaled(similar, similar[-1].score) if similar else {}
    weight = KEYWORD_WEIGHT * coverage(terms, rows[keyword[0].chunk_id]) if keyword else 0
    scores = {}
    for chunk_id in by_keyword | by_vector:
        words, meaning = by_keyword.get(chunk_id, 0), by_vector.get(chunk_id, 0)
        if keyword and meaning > words and _is_wide(query) != _is_wide(rows[chunk_id]["text"]):
            words = max(words, meaning**ONLY_THE_BEST)  # in another script, it could not match
        scores[chunk_id] = (weight or 1) * words + meaning
    best = max(scores.values(), default=0) or 1
    return {chunk_id: score / best for chunk_id, score in scores.items()}


def with_neighbours(scores: Mapping[str, float], rows: Mapping[str, Row]) -> dict[str, float]:
    """An answer often stands beside the chunk that names its subject."""
    at = {(rows[key]["doc_id"], rows[key]["position"]): key for key in scores}
    raised = dict(scores)
    for (doc_id, position), key in at.items():
        after = at.get((doc_id, position + 1))
        if after and rows[after]["page_start"] <= rows[key]["page_end"]:
            low, high = sorted((key, after), key=scores.__getitem__)
            share = scores[low] + NEIGHBOUR_SHARE * (scores[high] - scores[low])
            raised[low] = max(raised[low], share)
    return raised


def coverage(terms: Sequence[str], row: Row) -> float:
    """The share of the query's terms that a chunk or its path holds."""
    held = set(passage_terms(f"{row['relative_path']} {row['embed_text']}"))
    return len(held.intersection(terms)) / max(1, len(terms))


def _scaled(hits: Sequence[Hit], zero: float) -> dict[str, float]:
    span = hits[0].score - zero if hits else 0
    return {hit.chunk_id: (hit.score - zero) / span if span > 0 else 1 for hit in hits}


def _is_wide(text: str) -> bool:
    return len(text.encode(errors="replace")) > WIDE_SCRIPT * len(text)
