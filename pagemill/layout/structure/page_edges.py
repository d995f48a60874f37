"""A page's margins, the rows of blocks that stand in them, and what kind of page it is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from pagemill.document import Block, Kind
from pagemill.layout.structure import margin_text
from pagemill.layout.structure.headings import body_size

# Of the page's height, from its edge to the middle of a line.
EDGE = 0.05  # no body text stands this far out
OUTER_MARGIN = 0.075  # the first line of the body may stand just inside
MARGIN = 0.11
WIDE_MARGIN = 0.18  # what stands this far in needs more evidence

# Of the page's width.
OFF_CENTRE = 0.04
SIDE = 0.1

# In ems, between the furniture and the body.
APART = 0.6  # more than between the lines of a paragraph
WELL_APART = 1.2  # more than between two paragraphs
FAR_APART = 2.0  # more than above a heading

SMALLER = 0.95  # times the body's size
BODY_CHARACTERS = 120  # a card or a label has fewer, and all of it is content
USUAL_POINTS = 10.0  # running text is seldom smaller
LINE_CHARACTERS = 60  # a salutation or an invoice's label stands on a short line
LEADING = 1.2  # ems

Placed = tuple[int, Block]  # with its position in the document


class Row(NamedTuple):
    """Blocks side by side at the top or the bottom of the page."""

    placed: list[Placed]
    top: bool
    depth: float
    gap: float  # ems to the next row inwards
    inner: Block
    follows_head: bool = False  # a running head has been found further out


class PageFacts(NamedTuple):
    body: float  # the size of its running text
    is_correspondence: bool
    is_sparse: bool
    starts_midway: bool
    is_later: bool = False  # its number shows that it is no first page, so it has no title

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> Self:
        running = [b for b in blocks if b.cues and b.cues.lines > 1 and b.kind is not Kind.FOOTNOTE]
        return cls(
            max(body_size(running), body_size(blocks)) or max(b.font_size or 0 for b in blocks),
            is_correspondence(blocks),
            sum(len(block.text) for block in blocks) < BODY_CHARACTERS,
            starts_midway(blocks),
        )

    @property
    def usual(self) -> float:
        """The size of its document's text, which a page of tables or notes does not show."""
        return max(self.body, USUAL_POINTS)


def is_correspondence(blocks: Sequence[Block]) -> bool:
    """Whether the page is a letter, a memo or an invoice, whose margins name who sent it."""
    return any(
        margin_text.opens_like_correspondence(block.text)
        for block in blocks
        if len(block.text) < LINE_CHARACTERS or block.kind is Kind.TABLE
    )


def starts_midway(blocks: Sequence[Block]) -> bool:
    """Whether the page's first paragraph began on the page before."""
    first = next((b for b in blocks if b.cues and b.cues.lines > 1 and not b.cells), None)
    if not first or first.kind is not Kind.PARAGRAPH:
        return False
    return first.text[0].islower() and first.text.split()[0].isalpha()


def is_in_side_margin(block: Block) -> bool:
    """Whether it is a line that runs up or down the side of the page."""
    box = block.boxes[0].box
    return (box.x1 < SIDE or box.x0 > 1 - SIDE) and box.height > 3 * box.width and not block.cells


def rows_from_edge(page: Sequence[Placed], top: bool) -> Iterator[Row]:
    """The rows from one edge inwards, but for the last, which is at the other edge."""

    def span(placed: Placed) -> tuple[float, float]:
        box = placed[1].boxes[0].box
        return (box.y0, box.y1) if top else (1 - box.y1, 1 - box.y0)

    ordered = sorted(page, key=span)
    row = ordered[:1]
    for placed in ordered[1:]:
        near, far = span(row[0])[0], max(span(each)[1] for each in row)
        em = max(min(em_of(block) for _, block in row), 0.001)
        if span(placed)[0] > far - em / 4:
            yield Row(row, top, (near + far) / 2, (span(placed)[0] - far) / em, placed[1])
            row = []
        row.append(placed)


def em_of(block: Block) -> float:
    """The size of a block's type, as a fraction of the page's height."""
    lines = block.cues.lines if block.cues else 1
    return block.boxes[0].box.height / (1 + LEADING * (lines - 1))


def is_bold(block: Block) -> bool:
    return bool(block.cues and block.cues.bold)


def is_one_line(block: Block) -> bool:
    return bool(block.cues and block.cues.lines == 1 and not block.cells)


def is_centred(block: Block) -> bool:
    box = block.boxes[0].box
    return abs(box.x0 + box.x1 - 1) < 2 * OFF_CENTRE


def is_far_out(row: Row) -> bool:
    """Whether it is a plain line in the outer margin with a part on the right, as no heading is."""
    blocks = [block for _, block in row.placed]
    plain = all(is_one_line(block) and not is_bold(block) for block in blocks)
    on_right = any(block.boxes[0].box.x0 > 0.5 for block in blocks)
    return plain and on_right and row.depth < OUTER_MARGIN and row.gap > WELL_APART
