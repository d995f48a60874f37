"""The rules for which blocks are headings, and of what level, by how their type stands out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import Block, Kind
from pagemill.layout.text import DEEPEST_HEADING, ENUMERATOR, ends_sentence, section_depth

HEADING_CHARACTERS = 150  # two lines or so; longer text in large or bold type is emphasis
SHORT_WORDS = 10  # a heading that shows only by capitals, italics or a number has no more
BOLD_SIZE = 0.88  # times the body's size; smaller bold type is a label
PAGE_BODY = 400  # characters; with so many, a page has a body size of its own

_WORD = re.compile(r"[^\W\d_]{2}")
_SUBSECTION = re.compile(
    r"(?:\d{1,2}(?:\.\d{1,2})+\.?|제 ?\d+ ?[장절관]|第.{1,3}[章节節]) [^\sa-z\d]"
)

LARGER_TYPE = 1.15  # times the body's size; less is a font's own variation
LARGER_MEASURED_TYPE = 1.3


class _Style(NamedTuple):
    """A heading's type. Of two styles, the greater is the more prominent."""

    size: float
    bold: bool
    shallowness: int  # 2.1 lies above 2.1.1
    capitals: bool
    upright: bool


def rank_headings(blocks: Sequence[Block]) -> list[Block]:
    """Marks headings. Those that the file declared keep their levels and set their style's."""
    whole = body_size(blocks)
    styles: dict[int, _Style] = {}
    for _, on_page in groupby(enumerate(blocks), lambda placed: placed[1].page):
        placed = [(index, block) for index, block in on_page if block.cues and block.in_body]
        running = (block for _, block in placed if block.cues and block.cues.lines > 2)
        body = body_size(running, characters=PAGE_BODY) or whole
        for (index, block), (_, below) in zip(placed, [*placed[1:], (0, None)], strict=False):
            if block.kind is Kind.HEADING or _is_heading(block, below, body, whole):
                styles[index] = _style(block, whole)
    declared = [
        (s, blocks[n].level or 1) for n, s in styles.items() if blocks[n].kind is Kind.HEADING
    ]
    levels = _levels(Counter(styles.values()), declared)
    ranked = list(blocks)
    open_sections: list[tuple[int, int]] = []  # each with its style's level and its own
    for index, style in styles.items():
        rank = level = (
            blocks[index].level or 1 if blocks[index].kind is Kind.HEADING else levels[style]
        )
        open_sections = [section for section in open_sections if section[0] < rank]
        if blocks[index].kind is not Kind.HEADING:
            level = open_sections[-1][1] + 1 if open_sections else rank  # no level is left out
            ranked[index] = replace(blocks[index], kind=Kind.HEADING, level=min(level, rank))
        open_sections.append((rank, level))
    return ranked


def _is_heading(block: Block, below: Block | None, body: float, whole: float) -> bool:
    text, cues = block.text, block.cues
    if (
        not cues
        or cues.model_task
        or cues.entry
        or cues.lines > 3
        or len(text) > HEADING_CHARACTERS
    ):
        return False
    numbered = block.kind is Kind.LIST_ITEM and ENUMERATOR.match(text)
    if not (block.kind is Kind.PARAGRAPH or numbered) or not _WORD.search(text):
        return False
    if text[0] == "(" and text[-1] == ")":  # (In millions)
        return False
    short = text.count(" ") < SHORT_WORDS
    sentence = ends_sentence(text) and text[-1] not in "?:"
    if is_larger(block, max(body, whole)):
        return short or not sentence
    if (
        (block.font_size or 0) < BOLD_SIZE * min(body, whole)
        or text[0].islower()
        or text[-1] in ",;"
    ):
        return False
    if cues.bold:
        return short or not sentence or (cues.lines == 1 and below is not None)
    if not short or sentence or cues.lines > 1 or below is None:
        return False
    leads_text = below.kind is Kind.PARAGRAPH and len(below.text) > HEADING_CHARACTERS / 2
    return bool(_SUBSECTION.match(text)) or (leads_text and (cues.italic or _in_capitals(text)))


def _in_capitals(text: str) -> bool:
    return text.isupper() and sum(map(str.isupper, text)) > len(text) / 2


def _style(block: Block, body: float) -> _Style:
    assert block.cues
    size = block.font_size or body
    if block.cues.measured and body:  # in steps of a quarter, which OCR can tell apart
        size = round(4 * size / body) * body / 4
    depth = section_depth(block.text)
    return _Style(
        round(size), block.cues.bold, -depth, _in_capitals(block.text), not block.cues.italic
    )


def _levels(counts: Counter[_Style], declared: list[tuple[_Style, int]]) -> dict[_Style, int]:
    """A level for each style. A cover has too many styles, so a rare one shares the next level."""
    votes: dict[_Style, Counter[int]] = defaultdict(Counter)
    for style, level in declared:
        votes[style][level] += 1
    ordered = sorted(counts, reverse=True)
    common = {*ordered[:1], *sorted(ordered, key=lambda s: -counts[s])[: DEEPEST_HEADING - 1]}
    levels, level = {}, 1
    for style in ordered:
        if votes[style]:
            level = max(votes[style], key=lambda voted: (votes[style][voted], voted))
        levels[style] = min(level, DEEPEST_HEADING)
        level += style in common or bool(votes[style])
    return levels


def body_size(blocks: Iterable[Block], *, characters: int = 0) -> float:
    """The size of the running text, or 0 unless more than `characters` are set in it."""
    sizes: Counter[float] = Counter()
    for block in blocks:
        if block.font_size and block.cues:
            sizes[block.font_size] += len(block.text)
    return next((size for size, count in sizes.most_common(1) if count > characters), 0.0)


def is_larger(block: Block, body: float) -> bool:
    measured = block.cues and block.cues.measured
    return (block.font_size or 0) >= (LARGER_MEASURED_TYPE if measured else LARGER_TYPE) * body
