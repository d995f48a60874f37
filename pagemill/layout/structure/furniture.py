"""Finds running headers, footers and page numbers: what repeats at the edge of nearby pages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pagemill.document import Block, Box, Kind
from pagemill.layout.structure import margin_text
from pagemill.layout.structure.headings import body_size, is_larger
from pagemill.layout.structure.margin_content import SENTENCE_SPACES
from pagemill.layout.structure.margin_text import PAGE_NUMBER, PAGE_WORD, ROMAN, STAMP
from pagemill.layout.structure.page_data import SAME_LINE, EdgeBlock, Pagination, find_page_data
from pagemill.layout.structure.page_edges import (
    EDGE,
    MARGIN,
    OUTER_MARGIN,
    WIDE_MARGIN,
    Placed,
    is_in_side_margin,
)
from pagemill.layout.structure.single_pages import LINES, TITLE, lone_furniture
from pagemill.layout.text import ends_sentence

# Of the page's height.
DRIFT = 0.015

NEARBY = (-4, -3, -2, -1, 1, 2, 3, 4)  # left and right pages differ, and a plate may lie between
DEEPEST = 6  # blocks from an edge
LONE = 2  # pages; in so few, a running head need not repeat
SHORT = 4  # pages
FIRST_YEAR = 1900  # a lone number from here on is more likely a year than a page's

_NUMBER = re.compile(r"\d{1,9}")
_CAN_RUN = (Kind.PARAGRAPH, Kind.LIST_ITEM, Kind.FOOTNOTE, Kind.TABLE, Kind.CODE)


def mark_furniture(blocks: Sequence[Block]) -> list[Block]:
    pages: dict[int, list[Placed]] = defaultdict(list)
    for position, block in enumerate(blocks):
        if block.cues and block.in_body and not block.hidden:
            pages[block.page].append((position, block))
    edges = {(n, top): list(_edges(own, top)) for n, own in pages.items() for top in (True, False)}
    body, pagination = body_size(blocks), Pagination.of(pages)
    kinds = dict.fromkeys(_side_notices(pages), Kind.PAGE_HEADER)
    for own in pages.values() if len(pages) <= LONE else ():
        kinds.update(lone_furniture(own))
    for (page, top), own_edges in edges.items():
        nearby = [edge for step in NEARBY for edge in edges.get((page + step, top), ())]
        alone, short = len(pages[page]) == 1, len(pages) <= SHORT
        kinds.update(_repeated(own_edges, nearby, body, alone=alone, short=short))
        for position in find_page_data(own_edges, kinds, nearby, pagination):
            kinds.pop(position, None)
    return [
        replace(block, kind=kinds[n], level=None, cells=()) if n in kinds else block
        for n, block in enumerate(blocks)
    ]


def _repeated(
    own: Sequence[EdgeBlock],
    nearby: Sequence[EdgeBlock],
    body: float,
    *,
    alone: bool,
    short: bool,
) -> Iterator[tuple[int, Kind]]:
    """The furniture at one edge of a page, by what the pages near it have there."""
    kinds = [_kind(edge, nearby, body, alone=alone, short=short) for edge in own]
    numbered = [e.depth for e, kind in zip(own, kinds, strict=True) if kind is Kind.PAGE_NUMBER]
    reach = 1.0  # furniture lies outside all of the body
    for edge, kind in zip(own, kinds, strict=True):
        if edge.depth > reach + SAME_LINE:
            break
        if _is_numbered_content(edge, nearby, short=short):
            kind = None
        elif not kind and not alone and _is_by_page_number(edge, own[0], nearby, numbered, body):
            kind = Kind.PAGE_HEADER if edge.top else Kind.PAGE_FOOTER
        if kind:
            yield edge.position, kind
        elif edge.depth > MARGIN or (edge.block.font_size or body) >= body:
            reach = min(reach, edge.depth)


def _side_notices(pages: dict[int, list[Placed]]) -> Iterator[int]:
    """The positions of lines that run up the side: stamps, and those on page after page."""
    found = {
        (page, block.text): position
        for page, own in pages.items()
        for position, block in own
        if is_in_side_margin(block)
    }
    for (page, text), position in found.items():
        before = any((page + step, text) in found for step in NEARBY if step < 0)
        after = any((page + step, text) in found for step in NEARBY if step > 0)
        if before or STAMP.search(text) or (after and not margin_text.names_record(text)):
            yield position


def _is_numbered_content(edge: EdgeBlock, nearby: Sequence[EdgeBlock], *, short: bool) -> bool:
    """Whether it is content like `Article 2`, which may count up as a page number does."""
    block = edge.block
    if edge.depth < OUTER_MARGIN or not edge.numbers or PAGE_NUMBER.fullmatch(block.text):
        return False
    if any(other.block.text == block.text for other in nearby) or PAGE_WORD.search(block.text):
        return False
    titled = edge.top and (block.text.count(" ") < 2 or bool(block.cues and block.cues.bold))
    titled = titled and not block.text[0].isdigit()
    return titled or (
        short and (edge.top or block.kind is not Kind.PARAGRAPH) and _counts_up(edge, nearby)
    )


def _counts_up(edge: EdgeBlock, nearby: Sequence[EdgeBlock]) -> bool:
    return any(edge.says_the_same(other) for other in nearby)


def _edges(page: list[Placed], top: bool) -> Iterator[EdgeBlock]:
    def depth(box: Box) -> float:
        middle = (box.y0 + box.y1) / 2
        return middle if top else 1 - middle

    ordered = sorted(page, key=lambda placed: depth(placed[1].boxes[0].box))
    for rank, (position, block) in enumerate(ordered[:DEEPEST]):
        place = block.boxes[0]
        # A page printed from the web is numbered where its text ends.
        if depth(place.box) < WIDE_MARGIN or not (top or rank):
            yield EdgeBlock.of(position, block, top, depth(place.box))


def _kind(
    edge: EdgeBlock, nearby: Sequence[EdgeBlock], body: float, *, alone: bool, short: bool
) -> Kind | None:
    block = edge.block
    if block.kind not in _CAN_RUN or (block.cues and block.cues.lines > LINES):
        return None
    twins = [other for other in nearby if edge.says_the_same(other)]
    if PAGE_NUMBER.fullmatch(block.text) or (not edge.top and ROMAN.fullmatch(block.text)):
        counts_pages = any(other.numbers != edge.numbers for other in twins)
        plain = edge.depth < MARGIN and not alone and (not edge.top or not is_larger(block, body))
        highest = FIRST_YEAR if edge.depth < OUTER_MARGIN or twins else edge.page + 1
        if counts_pages or (plain and all(number < highest for number in edge.numbers[:1])):
            return Kind.PAGE_NUMBER
    twins = [other for other in twins if abs(other.depth - edge.depth) < DRIFT]
    in_margin = edge.depth < MARGIN
    # Two forms in a row have the same title, but a book's header comes more often.
    looks_it = in_margin and (short or not (block.cues and block.cues.bold))
    if alone or edge.depth > WIDE_MARGIN or len(twins) < (1 if looks_it else 2):
        return None
    repeats = sum(other.numbers == edge.numbers for other in twins)
    if edge.depth < EDGE and repeats and (block.font_size or 0) < TITLE * body:
        return Kind.PAGE_HEADER if edge.top else Kind.PAGE_FOOTER
    is_notice = not edge.top and len(twins) > 1 and block.kind is Kind.PARAGRAPH and in_margin
    if _is_body_text(block, body) and not is_notice:
        return None
    if edge.top and block.kind is not Kind.TABLE and (is_larger(block, body) or not in_margin):
        # A title stays where it first appears, and `Chapter 2` is no repeat of `Chapter 1`.
        earlier = [other for other in twins if other.page < edge.page]
        if not any(other.numbers == edge.numbers for other in earlier):
            return None
    return Kind.PAGE_HEADER if edge.top else Kind.PAGE_FOOTER


def _is_by_page_number(
    edge: EdgeBlock,
    outermost: EdgeBlock,
    nearby: Sequence[EdgeBlock],
    numbered: Sequence[float],
    body: float,
) -> bool:
    """Whether a block shares a line with the page number, as a header naming the section does."""
    block = edge.block
    aligned = [other for other in nearby if abs(other.depth - edge.depth) < SAME_LINE]
    if block.kind is not Kind.PARAGRAPH or not block.cues or block.cues.lines > 1:
        return False
    if edge.depth > min(WIDE_MARGIN, outermost.depth + SAME_LINE) or is_larger(block, body):
        return False
    if aligned and any(abs(depth - edge.depth) < SAME_LINE for depth in numbered):
        return True
    return sum(bool(_offsets(edge) & _offsets(other)) for other in aligned) > 1


def _offsets(edge: EdgeBlock) -> set[int]:
    """The differences between the page's number and a number at either end of the block."""
    words = edge.block.text.split()
    return {int(w) - edge.page for w in (words[0], words[-1]) if _NUMBER.fullmatch(w)}


def _is_body_text(block: Block, body: float) -> bool:
    """Whether it is a sentence in the body's type, or a table's note, that happens to repeat."""
    if block.kind is Kind.FOOTNOTE:
        numbered = any(map(str.isdigit, block.text.split()[0] + block.text[-1]))
        return not numbered or ends_sentence(block.text)
    sentence = ends_sentence(block.text) and block.text.count(" ") > SENTENCE_SPACES
    return sentence and (block.font_size or 0) >= body
