"""Finds the row or sentence of a chunk that best matches a query."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pagemill.chunking.boundaries import sentence_ends
from pagemill.chunking.places import Place
from pagemill.chunking.tables import BAR
from pagemill.retrieval.analyzer import passage_terms, query_terms
from pagemill.retrieval.bm25 import idf

_WORD = re.compile(r"[^\W_]+")
_TOKEN = re.compile(r"[^\s|]+")
_LINE = re.compile(r"[^\n]*\S[^\n]*")
_LATIN = "0-9A-Za-z"


class Match(NamedTuple):
    """Offsets in a chunk's text."""

    start: int  # of the rows or sentences that hold it
    end: int
    first: int  # of the words that matched
    last: int


class _Unit(NamedTuple):
    """A table's row, or a sentence."""

    start: int
    end: int
    table: int | None  # its block
    is_header: bool


def best_match(text: str, places: Sequence[Place], query: str) -> Match | None:
    """Prefers the query as a phrase, and then the most of its rarer terms."""
    units = list(_units(text, places))
    return _phrase(text, units, query) or _most_terms(text, units, query)


def _units(text: str, places: Sequence[Place]) -> Iterator[_Unit]:
    starts = [place.start for place in places]
    for line in _LINE.finditer(text):
        place = places[bisect_right(starts, line.end() - 1) - 1] if places else None
        if place and place.row is not None:
            yield _Unit(*line.span(), place.block, place.header)
            continue
        cuts = [] if BAR in line[0] and not place else sentence_ends(line[0])
        for start, end in pairwise([0, *cuts, len(line[0])]):
            if own := line[0][start:end].rstrip():
                yield _Unit(line.start() + start, line.start() + start + len(own), None, False)


def _phrase(text: str, units: Sequence[_Unit], query: str) -> Match | None:
    """Case, spaces and punctuation may differ, since cells are apart by `|`."""
    query = unicodedata.normalize("NFC", query)
    if not (words := _WORD.findall(query)) or sum(map(len, words)) > len(text):
        return None
    pattern = words[0] + "".join(
        (r"[\W_]+" if a[-1].isdigit() and b[0].isdigit() else r"[\W_]*") + b
        for a, b in pairwise(words)
    )
    # Korean takes particles, and Chinese has no spaces, so only other words must end.
    opening = f"(?<![{_LATIN}])" if words[0][0].isascii() else ""
    closing = f"(?![{_LATIN}])" if words[-1][-1].isascii() else ""
    typed = "".join(query.split())
    ranked = []
    for found in re.finditer(opening + pattern + closing, text, re.IGNORECASE):
        held = [unit for unit in units if unit.start < found.end() and found.start() < unit.end]
        # A header that is printed again runs into rows which are far from where it first stands.
        own = [unit for unit in held if not unit.is_header] or held
        start, end = own[0].start, own[-1].end
        is_exact = typed in re.sub(r"[\s|]", "", text[held[0].start : held[-1].end])
        match = Match(start, end, max(start, found.start()), min(end, found.end()))
        ranked.append((len(held) > 1, not is_exact, own[0].is_header, match))
    return min(ranked)[-1] if ranked else None


def _most_terms(text: str, units: Sequence[_Unit], query: str) -> Match | None:
    """A term is rare if few of the chunk's own rows and sentences hold it."""
    wanted = set(query_terms(query))
    # A Korean word gives several terms, which together count as much as any other word.
    shares = {term: 1 / len(own) for own in map(query_terms, query.split()) for term in own}
    held = [wanted.intersection(passage_terms(text[unit.start : unit.end])) for unit in units]
    counts = Counter(term for own in held for term in own)
    if not counts:
        return None
    named: defaultdict[int | None, set[str]] = defaultdict(set)
    for unit, own in zip(units, held, strict=True):
        if unit.is_header:
            named[unit.table] |= own

    def score(index: int) -> tuple[float, int]:
        unit, own = units[index], held[index]
        if not unit.is_header and own - named[unit.table]:
            own = own | named[unit.table]  # a row is asked for by its label and a column's name
        weights = (shares.get(term, 1) * idf(counts[term], len(units)) for term in own)
        return round(sum(weights), 6), -unit.is_header

    best = units[max(range(len(units)), key=score)]
    tokens = list(_TOKEN.finditer(text, best.start, best.end))
    starts = (own.start() for own in tokens if not wanted.isdisjoint(passage_terms(own[0])))
    ends = (own.end() for own in tokens[::-1] if not wanted.isdisjoint(passage_terms(own[0])))
    return Match(best.start, best.end, next(starts, best.start), next(ends, best.end))
