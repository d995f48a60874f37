"""What the reranker reads of each chunk.

A cross-encoder's time grows with the tokens, and it was trained on short passages. So it gets the
part of a chunk that holds most of the query's terms.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from pagemill.chunking.boundaries import sentence_ends
from pagemill.chunking.tokens import estimate_tokens
from pagemill.retrieval.analyzer import passage_terms
from pagemill.retrieval.bm25 import idf
from pagemill.retrieval.paths import searchable_name

WINDOW_TOKENS = 110
LEAST_TERMS = 2  # with fewer, as across languages, they do not tell where the answer is
NAME_PARTS = 3  # the nearest folders often tell the customer, the product or the year
HEADINGS = 2


def excerpts(rows: Sequence[dict[str, Any]], terms: Sequence[str]) -> list[str]:
    wanted = set(terms)
    units = [_sentences(row["text"]) for row in rows]
    held = [[wanted.intersection(passage_terms(unit)) for unit in own] for own in units]
    counts = Counter(term for own in held for found in own for term in found)
    total = sum(map(len, units))
    weights = {term: idf(count, total) for term, count in counts.items()}
    passages = []
    for row, own, found in zip(rows, units, held, strict=True):
        text = "".join(_window(own, found, weights))
        name = " / ".join(searchable_name(row["relative_path"]).split("/")[-NAME_PARTS:])
        headings = [heading for heading in row["headings"][-HEADINGS:] if heading not in text]
        passages.append(" > ".join([name.replace("_", " "), *headings]) + f"\n{text}")
    return passages


def _sentences(text: str) -> list[str]:
    return [
        line[start:end]
        for line in text.splitlines(keepends=True)
        for start, end in pairwise([0, *sentence_ends(line), len(line)])
        if line[start:end].strip()
    ]


def _window(units: list[str], held: list[set[str]], weights: dict[str, float]) -> list[str]:
    if len(set().union(*held)) < LEAST_TERMS:
        return units
    sizes = list(map(estimate_tokens, units))

    def around(start: int) -> range:
        end = start + 1
        while end < len(units) and sum(sizes[start : end + 1]) <= WINDOW_TOKENS:
            end += 1
        while start and sum(sizes[start - 1 : end]) <= WINDOW_TOKENS:
            start -= 1
        return range(start, end)

    def weight(window: range) -> float:
        return round(sum(weights[term] for term in set().union(*(held[n] for n in window))), 6)

    best = max((around(start) for start, found in enumerate(held) if found), key=weight)
    header = next((n for n, unit in enumerate(units) if "|" in unit), len(units))
    needs_header = header < best.start and any("|" in units[n] for n in best)
    return [units[n] for n in ([header, *best] if needs_header else best)]
