"""Groups the blocks that would be one heading: its wrapped lines, and a number set apart."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from pagemill.document import Block, Box, Kind, PageBox
from pagemill.document.layout_cues import Cues
from pagemill.layout.structure.headings.numbering import Scheme, number_of
from pagemill.layout.structure.headings.type_sizes import is_larger
from pagemill.layout.structure.headings.wording import (
    COVER_LINE,
    OPEN_END,
    OPEN_START,
    SECTION_NAME,
    letters_of,
)
from pagemill.layout.text import ends_sentence, is_spaceless, join_lines

MOST_LINES = 4  # of a heading; a cover's title may have them all
WRAPPED = 0.55  # lines of space between the lines of one heading
UNDER_LABEL = 3.5  # lines of space between `Chapter 2` and its title
POSTER = 2.5  # times the body's size; such type is spaced as its designer likes
FULL = 0.7  # of the column; a shorter line in the body's size ended by itself
PROSE = 90  # characters; so many are running text even with no full stop
SENTENCE = 30  # characters

Face = tuple[float, str, int, bool, bool]  # size, font, colour, bold, italic

_TEXTS = (Kind.PARAGRAPH, Kind.LIST_ITEM, Kind.HEADING)


class Passage(Struct, eq=False):
    """One block of the body, or several that are joined if they prove to be a heading."""

    places: list[int]  # among the document's blocks
    block: Block
    cues: Cues
    page: int
    box: Box
    size: float  # points; 0 for a table or a figure
    face: Face
    is_text: bool
    is_prose: bool

    @classmethod
    def of(cls, places: list[int], block: Block, cues: Cues) -> Self:
        at, size = block.boxes[0], block.font_size or 0
        face = size, cues.font, cues.colour, cues.bold, cues.italic
        plain = block.kind in _TEXTS and not (cues.entry or cues.model_task)
        is_text = plain and bool(size and block.text)
        is_prose = is_text and not cues.bold and _runs_on(block.text)
        return cls(places, block, cues, at.page, at.box, size, face, is_text, is_prose)

    @property
    def line_height(self) -> float:
        return self.box.height / self.cues.lines or 1.0


def length_of(text: str) -> int:
    """Characters, of which a Korean, Chinese or Japanese one says as much as two Latin ones."""
    return len(text) * (2 if is_spaceless(text[:40]) else 1)


def _runs_on(text: str) -> bool:
    return len(text) > PROSE or length_of(text) > (SENTENCE if ends_sentence(text) else PROSE)


def find_passages(blocks: Sequence[Block], body: float) -> list[Passage]:
    passages: list[Passage] = []
    for place, block in enumerate(blocks):
        if not block.cues or not block.boxes or not (block.in_body or block.kind is Kind.FIGURE):
            continue
        passage = Passage.of([place], block, block.cues)
        if passages and _belong_together(passages[-1], passage, body):
            passage = _joined(passages.pop(), passage)
        passages.append(passage)
    return passages


def _belong_together(above: Passage, below: Passage, body: float) -> bool:
    a, b = above.block, below.block
    if not (below.cues.bold or is_larger(b, body)) or below.cues.lines > MOST_LINES:
        return False
    if above.page != below.page or not (above.is_text and below.is_text):
        return False
    if a.kind is b.kind is Kind.HEADING and a.level != b.level:
        return False
    if above.cues.title and below.cues.title:
        return not letters_of(a.text).endswith(letters_of(b.text))
    if (number := number_of(b.text)) and not OPEN_END.search(a.text):
        return number.scheme is Scheme.LETTER and _is_label(above, below, body)
    return _is_label(above, below, body) or _wraps(above, below, body)


def _is_label(above: Passage, below: Passage, body: float) -> bool:
    """Whether `above` is only the number of the heading `below`."""
    text = above.block.text
    number = number_of(text + " ")
    if not number or number.end < len(text) or above.box.y0 > below.box.y1:
        return False
    if not (is_larger(above.block, body) or above.cues.bold or number.scheme.is_named):
        return False
    if below.size < above.size and not is_larger(below.block, body):
        return False
    reach = UNDER_LABEL if number.scheme.is_named else 1
    return below.box.y0 - above.box.y1 < reach * max(above.line_height, below.line_height)


def _wraps(above: Passage, below: Passage, body: float) -> bool:
    a, b = above.block, below.block
    if (a.kind is Kind.HEADING) != (b.kind is Kind.HEADING) or above.cues.lines > MOST_LINES:
        return False
    space = (below.box.y0 - above.box.y1) / below.line_height
    if not -1 < space < 2 * WRAPPED or above.box.x0 > below.box.x1 or below.box.x0 > above.box.x1:
        return False
    broken = bool(OPEN_END.search(a.text) or OPEN_START.match(b.text))
    unfinished = broken or b.text[0].islower()
    poster = above.size == below.size > POSTER * body
    if (above.face != below.face and not poster) or above.cues.measured:
        alike = broken or (unfinished and above.size == below.size)
        return alike and space < WRAPPED and is_larger(a, body) and is_larger(b, body)
    if ends_sentence(a.text) and a.text[-1] != ":":
        return False
    if COVER_LINE.match(a.text) or COVER_LINE.match(b.text) or SECTION_NAME.fullmatch(b.text):
        return False
    if unfinished or poster:
        return True
    return space < WRAPPED and (is_larger(a, body) or above.cues.fill > FULL)


def _joined(above: Passage, below: Passage) -> Passage:
    box = Box.around([above.box, below.box])
    cues = replace(
        below.cues,
        lines=above.cues.lines + below.cues.lines,
        fill=max(above.cues.fill, below.cues.fill),
    )
    size = below.size if number_of(above.block.text + " ") else max(above.size, below.size)
    first = above.block.styled  # a designer breaks a Korean heading between words
    text = join_lines([first.respelled(first.text + " "), below.block.styled])
    declared = above.block if above.block.kind is Kind.HEADING else below.block
    block = replace(
        declared.with_text(text),
        boxes=(PageBox(above.page, box),),
        font_size=size,
        cues=cues,
    )
    return Passage.of([*above.places, *below.places], block, cues)
