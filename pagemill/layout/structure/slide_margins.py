"""Finds footers, slide numbers and logos that were pasted on each slide, and not on the master."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from statistics import median

from msgspec.structs import replace

from pagemill.document import Block, Box, Kind

MARGIN = 0.12  # of the slide's height
FEWEST_SLIDES = 3
FEWEST_SHARE = 0.5  # of the deck; what repeats through one section says what that section is about
DRIFT = 0.02  # of the slide's height
LONGEST = 200  # characters

_NUMBER = re.compile(r"\d{1,9}")
_OF = re.compile(r" ?(?:of|/) ?\d| ?[-–|·)]")


def margin_kind(box: Box) -> Kind | None:
    middle = (box.y0 + box.y1) / 2
    if middle < MARGIN:
        return Kind.PAGE_HEADER
    return Kind.PAGE_FOOTER if middle > 1 - MARGIN else None


def mark_repeats(blocks: Sequence[Block], slide_count: int) -> list[Block]:
    """Makes furniture of what stands at one height in a margin of most slides."""
    twins: dict[tuple[Kind, Hashable], dict[int, float]] = defaultdict(dict)
    for position, block in enumerate(blocks):
        for key in _repeat_keys(block):
            box = block.boxes[0].box
            twins[key][position] = (box.y0 + box.y1) / 2
    marked = list(blocks)
    for (kind, _), heights in twins.items():
        usual = median(heights.values())
        aligned = [position for position, height in heights.items() if abs(height - usual) <= DRIFT]
        slides = {blocks[position].page for position in aligned}
        if len(slides) >= max(FEWEST_SLIDES, FEWEST_SHARE * slide_count):
            for position in aligned:
                marked[position] = replace(blocks[position], kind=kind)
    return marked


def _repeat_keys(block: Block) -> Iterator[tuple[Kind, Hashable]]:
    """Each kind that a block may be, with what its repeats share: all but a rising number."""
    text, place = block.text, block.boxes[0]
    kind = margin_kind(place.box)
    if not (kind and block.kind in (Kind.PARAGRAPH, Kind.FIGURE) and 0 < len(text) <= LONGEST):
        return
    yield kind, text
    worded = any(map(str.isalpha, text))
    if kind is Kind.PAGE_FOOTER or not worded:  # at the top, `Step 2` is no repeat of `Step 1`
        for number in _NUMBER.finditer(text):
            if (
                worded
                and 0 < number.start() < number.end() < len(text)
                and not _OF.match(text, number.end())
            ):
                continue  # in mid-sentence, it counts something else
            rest = text[: number.start()], int(number[0]) - place.page, text[number.end() :]
            yield kind if worded else Kind.PAGE_NUMBER, rest
