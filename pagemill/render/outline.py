"""What Markdown and HTML both need to know of a document's shape."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from pagemill.document import Block, Document, Kind
from pagemill.layout.text import DEEPEST_HEADING

HIDDEN_START, HIDDEN_END = "<details>\n<summary>Hidden</summary>", "</details>"
_NUMBER = re.compile(r"([0-9]{1,9})([.)]) +(?=\S)")  # CommonMark takes nine digits at most


class Item(NamedTuple):
    block: Block
    depth: int  # from 1, and never more than one deeper than the item before
    number: str  # empty for a bullet
    delimiter: str
    start: int  # of the text after the number


def sections(
    document: Document,
    write_block: Callable[[Block, Document], str],
    write_list: Callable[[Iterable[Item]], Iterable[str]],
) -> Iterator[str]:
    """Each list and each other block as text. A hidden run ends with its page."""
    shown = _shown(document.blocks)
    for hidden, blocks in groupby(shown, key=lambda block: block.hidden and block.boxes[0].page):
        if hidden:
            yield HIDDEN_START
        for is_list, run in groupby(blocks, key=lambda block: block.kind is Kind.LIST_ITEM):
            if is_list:
                yield "\n".join(write_list(_items(run)))
            else:
                yield from (write_block(block, document) for block in run)
        if hidden:
            yield HIDDEN_END


def _shown(blocks: Iterable[Block]) -> Iterator[Block]:
    """A break only stands between two things: at the top, `---` would open front matter."""
    pending, started = None, False
    for block in blocks:
        if block.is_break:
            pending = block if started else None
        elif block.in_body or (block.image and block.kind is Kind.FIGURE):
            if pending and pending.boxes[0].page == block.boxes[0].page:
                yield pending
            yield block
            pending, started = None, True


def _items(blocks: Iterable[Block]) -> Iterator[Item]:
    open_levels: list[int] = []
    for block in blocks:
        level = block.level or 1
        open_levels = [above for above in open_levels if above < level] + [level]
        if number := _NUMBER.match(block.text):
            yield Item(block, len(open_levels), number[1], number[2], number.end())
        else:
            yield Item(block, len(open_levels), "", "", 0)


def heading_level(block: Block) -> int:
    return min(block.level or 1, DEEPEST_HEADING)


def image_url(image: str, document: Document) -> str:
    """From the document's own file, which lies as deep in the folder as its source did."""
    return "../" * document.relative_path.count("/") + quote(image)
