"""The messages to and from the process that segments pages."""

from msgspec import Struct
from msgspec.structs import replace

from pagemill.document import Block, Box, Kind, PageBox
from pagemill.inference.vlm.adapter import Task


class PageImage(Struct, frozen=True):
    image: bytes


class Segment(Struct, frozen=True):
    box: Box  # in the page's image
    task: Task
    image: bytes  # upright
    kind: Kind | None = None  # of its plain text, which cannot tell that it is a heading
    level: int | None = None

    def placed(self, block: Block) -> Block:
        if self.kind and block.kind is Kind.PARAGRAPH:
            text = block.text.replace("\n", " ") if self.kind is Kind.HEADING else block.text
            block = replace(block, kind=self.kind, level=self.level, text=text)
        boxes = tuple(PageBox(1, place.box.inside(self.box)) for place in block.boxes)
        return replace(block, boxes=boxes)


class Segmentation(Struct, frozen=True):
    segments: tuple[Segment, ...] = ()  # in reading order; none if no line of text was found
    error: str | None = None
