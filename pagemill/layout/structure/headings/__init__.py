"""Finds a document's headings and its title, and gives them levels."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pagemill.document import Block, Kind
from pagemill.layout.structure.headings.candidates import Body, Candidate, body_of, find_candidates
from pagemill.layout.structure.headings.classifier import heading_scores, threshold
from pagemill.layout.structure.headings.features import describe, style_of
from pagemill.layout.structure.headings.levels import heading_levels
from pagemill.layout.structure.headings.passages import Passage, find_passages
from pagemill.layout.structure.headings.rules import stands_out
from pagemill.layout.structure.headings.title import find_title, front_matter, heads_all
from pagemill.layout.structure.headings.type_sizes import body_size, is_larger

__all__ = ["body_size", "is_larger", "rank_headings"]

PAGE_TOP = 0.2  # of the page's height
SAME_PLACE = 0.01  # of the page's height


def rank_headings(blocks: Sequence[Block]) -> list[Block]:
    """Marks headings, and joins the blocks of each. Declared headings keep their levels."""
    size = body_size(blocks)
    passages = find_passages(blocks, size)
    body = body_of(passages)
    if not body:
        return list(blocks)
    candidates = list(find_candidates(passages, body))
    found = set(_accepted(candidates, passages, body))
    if title := find_title(candidates, found, size):
        found = (found - front_matter(title, candidates, passages[-1].page)) | {title.passage}
    headings = list(_without_repeats([passage for passage in passages if passage in found]))
    top = headings.index(title.passage) if title and heads_all(title, found) else None
    levels = heading_levels([heading.block for heading in headings], size, title=top)
    ranked: list[Block | None] = [*blocks]
    for heading, level in zip(headings, levels, strict=True):
        first, *rest = heading.places
        ranked[first] = replace(heading.block, kind=Kind.HEADING, level=level)
        for place in rest:
            ranked[place] = None
    return [block for block in ranked if block is not None]


def _accepted(
    candidates: list[Candidate], passages: list[Passage], body: Body
) -> Iterator[Passage]:
    typeset = [candidate for candidate in candidates if not candidate.passage.cues.measured]
    rows = describe(typeset, passages, body)
    scored = zip(rows, heading_scores(rows, list(map(style_of, typeset))), strict=True)
    for candidate in candidates:
        passage, found = candidate.passage, stands_out(candidate, passages, body.size)
        if not passage.cues.measured:  # the trees know nothing of estimated sizes and no fonts
            row, score = next(scored)
            found = score > threshold(row, stands_out=found)
        if found or passage.block.kind is Kind.HEADING:
            yield passage


def _without_repeats(headings: list[Passage]) -> Iterator[Passage]:
    """Leaves out a section's heading where it stands again on top of the section's next page."""
    open_sections: list[Passage] = []
    for heading in headings:
        open_sections = [section for section in open_sections if section.size >= heading.size]
        if not (open_sections and _repeats(open_sections[-1], heading)):
            yield heading
        open_sections.append(heading)


def _repeats(earlier: Passage, heading: Passage) -> bool:
    return (
        heading.block.kind is not Kind.HEADING
        and (heading.block.text, heading.page) == (earlier.block.text, earlier.page + 1)
        and heading.box.y0 < PAGE_TOP
        and abs(heading.box.y0 - earlier.box.y0) < SAME_PLACE
    )
