"""Each block's place in the document: its headings, and how it is tied to the block before."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pagemill.chunking.splitting import Seam
from pagemill.document import Block, Kind

LEAD_IN_CHARACTERS = 200  # a paragraph above a table that is no longer says what the table is
LEAD_INS = 3  # such as a title, a date and a unit

Path = tuple[str, ...]


class Placed(NamedTuple):
    position: int
    block: Block
    headings: Path
    seam: Seam  # before it
    captions: tuple[int, ...] = ()  # a table's, as positions


def outline(blocks: Sequence[Block]) -> list[Placed]:
    """The blocks of the body."""
    placed = [each for section in _sections(blocks) for each in section]
    for index, each in enumerate(placed):
        if each.block.kind is Kind.TABLE:
            _tie_table(placed, index)
    return placed


def _sections(blocks: Sequence[Block]) -> Iterator[list[Placed]]:
    path: list[Block] = []
    positions: list[int] = []
    seam = Seam.PAGE
    for position, block in enumerate(blocks):
        if block.is_break or (block.in_body and block.kind is Kind.HEADING):
            last = blocks[positions[-1]] if positions else None
            if last and _leads_into(last, block):
                # Headings that stand one above the other are one title, whatever their levels.
                path.append(block)
            else:
                yield _section(blocks, positions, path, seam)
                same_page = last and block.text and last.boxes[-1].page == block.boxes[0].page
                positions, seam = [], Seam.SECTION if same_page else Seam.PAGE
                path = _above(path, block) + [block] * bool(block.text)
        if block.in_body:
            positions.append(position)
    yield _section(blocks, positions, path, seam)


def _above(path: list[Block], heading: Block) -> list[Block]:
    """Of headings that stood one above the other, only the last has subsections."""
    chain = [heading]
    for above in reversed(path):
        if (above.level or 1) < (chain[0].level or 1):
            chain.insert(0, above)
    return chain[:-1]


def _leads_into(last: Block, heading: Block) -> bool:
    """Not so a slide that is only a title: the next slide is another section."""
    deeper = (heading.level or 1) > (last.level or 1)
    same_page = last.boxes[0].page == heading.boxes[0].page
    return last.kind is Kind.HEADING and bool(heading.text) and (deeper or same_page)


def _section(
    blocks: Sequence[Block], positions: list[int], path: list[Block], seam: Seam
) -> list[Placed]:
    headings = tuple(heading.text for heading in path)
    seams = [seam, *(_seam(blocks[a], blocks[b]) for a, b in pairwise(positions))]
    return [Placed(n, blocks[n], headings, s) for n, s in zip(positions, seams, strict=False)]


def _seam(above: Block, below: Block) -> Seam:
    if above.kind is Kind.HEADING:
        return Seam.BOUND
    if {above.kind, below.kind} == {Kind.FIGURE, Kind.CAPTION}:
        return Seam.ITEM
    if Kind.TABLE in (above.kind, below.kind):
        return Seam.TABLE
    if below.kind in (Kind.LIST_ITEM, Kind.FORMULA) or above.text.endswith((":", "：")):
        return Seam.ITEM
    return Seam.PARAGRAPH


def _tie_table(placed: list[Placed], index: int) -> None:
    """Its caption is the one above it, else the one below, else the short lines that lead in."""
    first = index
    while index - first < LEAD_INS and _leads_in(placed, first):
        first -= 1
        if placed[first].block.kind is Kind.CAPTION:
            break
    last = index
    titled = placed[first].block.kind is Kind.CAPTION
    if not titled and index + 1 < len(placed) and placed[index + 1].block.kind is Kind.CAPTION:
        first, last = index, index + 1
    if first < index and placed[first].seam in (Seam.ITEM, Seam.PARAGRAPH):
        placed[first] = placed[first]._replace(seam=Seam.TABLE)
    for tied in range(first + 1, last + 1):
        placed[tied] = placed[tied]._replace(seam=Seam.BOUND)
    captions = tuple(placed[n].position for n in range(first, last + 1) if n != index)
    placed[index] = placed[index]._replace(captions=captions)


def _leads_in(placed: list[Placed], index: int) -> bool:
    """Whether the block before this one does."""
    if not index or placed[index].seam >= Seam.SECTION:
        return False
    above = placed[index - 1]
    if above.block.kind is Kind.CAPTION:
        owned = index > 1 and above.position in placed[index - 2].captions
        return not owned
    same_page = above.block.boxes[-1].page == placed[index].block.boxes[0].page
    short = len(above.block.text) <= LEAD_IN_CHARACTERS
    return above.block.kind is Kind.PARAGRAPH and short and same_page
