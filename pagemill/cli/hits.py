"""What `search` and `eval` print."""

import re
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pagemill.cli.summary import plain

if TYPE_CHECKING:
    from pagemill.retrieval.evaluation import Evaluation

SHOWN_CHARACTERS = 400
SHOWN_DUPLICATES = 3
INDENT = "   "


def hit_lines(rank: int, hit: dict[str, Any]) -> Iterator[str]:
    yield plain(f"{rank}. {_place(hit)}")
    if hit["headings"]:
        yield plain(INDENT + " > ".join(hit["headings"]))
    if "context" in hit:
        yield from (plain(INDENT + line).rstrip() for line in hit["context"]["text"].splitlines())
    else:
        yield textwrap.fill(_excerpt(hit), 100, initial_indent=INDENT, subsequent_indent=INDENT)
    for own in hit["duplicates"][:SHOWN_DUPLICATES]:
        yield plain(f"{INDENT}{'differs in' if 'text' in own else 'also in'} {_place(own)}")
    if more := len(hit["duplicates"][SHOWN_DUPLICATES:]):
        yield f"{INDENT}and in {more} more"


def _place(hit: dict[str, Any]) -> str:
    place = hit["location"]
    if pages := re.fullmatch(
        r"p\. (\d+)(?:–(\d+))?", place
    ):  # a terminal has space to spell it out
        place = f"pages {pages[1]}-{pages[2]}" if pages[2] else f"page {pages[1]}"
    return ", ".join(filter(None, [hit["source_uri"].removeprefix("file://"), place]))


def _excerpt(hit: dict[str, Any]) -> str:
    """The start of the text, or else the part from the place that matched."""
    text, citation = hit["text"], hit["citation"]
    start = citation["start"] if citation["end"] > SHOWN_CHARACTERS else 0
    shown = " ".join(text[start:].split())
    return plain(
        "…" * bool(start) + shown[:SHOWN_CHARACTERS] + "…" * (len(shown) > SHOWN_CHARACTERS)
    )


def evaluation_lines(found: "Evaluation") -> Iterator[str]:
    yield from map(plain, found.problems)
    if not found.modes:
        return
    count, top = f"{found.questions:,} questions", f"recall@{found.k}"
    yield f"{count:<16}{'recall@1':>10}{top:>11}{'MRR':>8}"
    for mode, score in found.modes.items():
        yield f"{mode:<16}{score.recall_at_1:>10.3f}{score.recall:>11.3f}{score.mrr:>8.3f}"
    mode, score = list(found.modes.items())[-1]
    yield f"\n{len(score.misses) or 'none'} missed by {mode}"
    for miss in score.misses:
        yield "\n" + plain(f"{miss.id}: {' '.join(miss.question.split())}")
        yield plain(f"{INDENT}expected  {'; '.join(miss.expected)}")
        yield plain(f"{INDENT}found     {'; '.join(miss.found) or 'nothing'}")
