"""Finds running headers, footers and page numbers: what repeats at the edge of nearby pages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import Block, Box, Kind
from pagemill.layout.structure.headings import body_size, is_larger
from pagemill.layout.text import ends_sentence

# Of the page's height.
EDGE = 0.05  # no body text stands this far out
OUTER_MARGIN = 0.075  # the first line of the body may stand just inside
MARGIN = 0.11
WIDE_MARGIN = 0.18  # what stands this far in has to repeat more often
DRIFT = 0.015
SAME_LINE = 0.005

NEARBY = (-4, -3, -2, -1, 1, 2, 3, 4)  # left and right pages differ, and a plate may lie between
DEEPEST = 6  # blocks from an edge
LINES = 4  # a longer block is body text
TITLE = 1.5  # times the body's size
SHORT = 4  # pages
COMPARED = 400  # characters of a block; a table may have thousands
FIRST_YEAR = 1900  # a lone number from here on is more likely a year than a page's
SENTENCE_SPACES = 7  # with more, what ends in a stop is a sentence and not a notice

_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(
    r"[-–—(\[|]? ?(?:(?i:page|seite|página|p\.) ?|第 ?)?"
    r"(?:(?:[A-Z]{1,3} ?[-–] ?)?\d{1,4}|[ivx]{1,5})"
    r"(?: ?(?:of|/|von|de) ?\d{1,4})? ?(?:쪽|페이지|页|頁)? ?[-–—)\]|]?"
)
_ROMAN = re.compile("[IVX]{1,5}")
_PAGE_WORD = re.compile(r"(?i)(?:page|seite|página|\bp\.) ?\d|\d ?(?:쪽|페이지|页|頁)")
_CAN_RUN = (Kind.PARAGRAPH, Kind.LIST_ITEM, Kind.FOOTNOTE, Kind.TABLE, Kind.CODE)


class _EdgeBlock(NamedTuple):
    """A block near the top or the bottom of its page."""

    position: int
    block: Block
    page: int
    top: bool
    depth: float  # from that edge to its middle
    pattern: str
    numbers: list[int]


def mark_furniture(blocks: Sequence[Block]) -> list[Block]:
    pages: dict[int, list[tuple[int, Block]]] = defaultdict(list)
    for position, block in enumerate(blocks):
        if block.cues and block.text:
            pages[block.page].append((position, block))
    edges = {(n, top): list(_edges(own, top)) for n, own in pages.items() for top in (True, False)}
    body = body_size(blocks)
    marked = list(blocks)
    for (page, top), own in edges.items():
        nearby = [edge for step in NEARBY for edge in edges.get((page + step, top), ())]
        alone, short = len(pages[page]) == 1, len(pages) <= SHORT
        kinds = [_kind(edge, nearby, body, alone=alone, short=short) for edge in own]
        numbered = [e.depth for e, kind in zip(own, kinds, strict=True) if kind is Kind.PAGE_NUMBER]
        reach = 1.0  # furniture lies outside all of the body
        for edge, kind in zip(own, kinds, strict=True):
            if edge.depth > reach + SAME_LINE:
                break
            if _is_numbered_content(edge, nearby, short=short):
                kind = None
            elif (
                not kind and not alone and _is_by_page_number(edge, own[0], nearby, numbered, body)
            ):
                kind = Kind.PAGE_HEADER if top else Kind.PAGE_FOOTER
            if kind:
                marked[edge.position] = replace(edge.block, kind=kind, level=None, cells=())
            elif edge.depth > MARGIN or (edge.block.font_size or body) >= body:
                reach = min(reach, edge.depth)
    for position in _side_notices(pages):
        marked[position] = replace(blocks[position], kind=Kind.PAGE_HEADER, level=None)
    return marked


def _side_notices(pages: dict[int, list[tuple[int, Block]]]) -> Iterator[int]:
    """The positions of lines that run up the side of page after page."""
    found: dict[tuple[int, str], int] = {}
    for page, own in pages.items():
        for position, block in own:
            box = block.boxes[0].box
            if (box.x1 < MARGIN or box.x0 > 1 - MARGIN) and box.height > 3 * box.width:
                found[page, block.text] = position
    for (page, text), position in found.items():
        if any((page + step, text) in found for step in NEARBY):
            yield position


def _is_numbered_content(edge: _EdgeBlock, nearby: Sequence[_EdgeBlock], *, short: bool) -> bool:
    """Whether it is content like `Article 2`, which may count up as a page number does."""
    block = edge.block
    if edge.depth < OUTER_MARGIN or not edge.numbers or _PAGE_NUMBER.fullmatch(block.text):
        return False
    if any(other.block.text == block.text for other in nearby) or _PAGE_WORD.search(block.text):
        return False
    titled = edge.top and (block.text.count(" ") < 2 or bool(block.cues and block.cues.bold))
    titled = titled and not block.text[0].isdigit()
    return titled or (
        short and (edge.top or block.kind is not Kind.PARAGRAPH) and _counts_up(edge, nearby)
    )


def _counts_up(edge: _EdgeBlock, nearby: Sequence[_EdgeBlock]) -> bool:
    return any(_says_the_same(edge, other) for other in nearby)


def _edges(page: list[tuple[int, Block]], top: bool) -> Iterator[_EdgeBlock]:
    def depth(box: Box) -> float:
        middle = (box.y0 + box.y1) / 2
        return middle if top else 1 - middle

    ordered = sorted(page, key=lambda placed: depth(placed[1].boxes[0].box))
    for rank, (position, block) in enumerate(ordered[:DEEPEST]):
        place = block.boxes[0]
        # A page printed from the web is numbered where its text ends.
        if depth(place.box) < WIDE_MARGIN or not (top or rank):
            text = block.text[:COMPARED]
            pattern = _NUMBER.sub("#", text).replace(" ", "").casefold()
            numbers = list(map(int, _NUMBER.findall(text)))
            yield _EdgeBlock(position, block, place.page, top, depth(place.box), pattern, numbers)


def _kind(
    edge: _EdgeBlock, nearby: Sequence[_EdgeBlock], body: float, *, alone: bool, short: bool
) -> Kind | None:
    block = edge.block
    if block.kind not in _CAN_RUN or (block.cues and block.cues.lines > LINES):
        return None
    twins = [other for other in nearby if _says_the_same(edge, other)]
    if _PAGE_NUMBER.fullmatch(block.text) or (not edge.top and _ROMAN.fullmatch(block.text)):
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
    edge: _EdgeBlock,
    outermost: _EdgeBlock,
    nearby: Sequence[_EdgeBlock],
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


def _offsets(edge: _EdgeBlock) -> set[int]:
    """The differences between the page's number and a number at either end of the block."""
    words = edge.block.text.split()
    return {int(w) - edge.page for w in (words[0], words[-1]) if _NUMBER.fullmatch(w)}


def _says_the_same(edge: _EdgeBlock, other: _EdgeBlock) -> bool:
    """Whether two blocks are the same, but for one number that goes up with the page."""
    if edge.pattern != other.pattern or len(edge.numbers) != len(other.numbers):
        return False
    steps = [b - a for a, b in zip(edge.numbers, other.numbers, strict=True) if a != b]
    return steps in ([], [other.page - edge.page])


def _is_body_text(block: Block, body: float) -> bool:
    """Whether it is a sentence in the body's type, or a table's note, that happens to repeat."""
    if block.kind is Kind.FOOTNOTE:
        numbered = any(map(str.isdigit, block.text.split()[0] + block.text[-1]))
        return not numbered or ends_sentence(block.text)
    sentence = ends_sentence(block.text) and block.text.count(" ") > SENTENCE_SPACES
    return sentence and (block.font_size or 0) >= body
