"""Opens a deck and reads it slide by slide."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from pptx.package import Package
from pptx.shapes.picture import Picture

from pagemill.document import WHOLE_PAGE, Block, Kind, Page, PageBox
from pagemill.readers.content import Hole, ImageFile, PageContent, ReadOptions
from pagemill.readers.pptx.graphics import graphic_blocks
from pagemill.readers.pptx.pictures import alt_text, picture_hole
from pagemill.readers.pptx.shapes import shapes_in_reading_order
from pagemill.readers.pptx.text import shape_blocks, text_of

EMU_PER_POINT = 12700
DEFAULT_SIZE = (9144000, 6858000)  # what PowerPoint assumes when a deck states none


class DeckReader:
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        # `pptx.Presentation` refuses slide shows and templates, which hold the same parts.
        deck = Package.open(file).presentation_part.presentation
        self._slides = deck.slides
        self._size = (deck.slide_width or DEFAULT_SIZE[0], deck.slide_height or DEFAULT_SIZE[1])
        self.page_count = len(self._slides)

    def read_page(self, number: int, options: ReadOptions) -> PageContent:
        slide = self._slides[number - 1]
        blocks: list[Block] = []
        holes: list[Hole] = []
        files: list[ImageFile] = []
        for shape, box in shapes_in_reading_order(slide, *self._size):
            place = PageBox(number, box)
            if isinstance(shape, Picture):
                path = None
                if options.images and shape.element.blip_rId:
                    part = shape.part.related_part(shape.element.blip_rId)
                    files.append(ImageFile.of(part.blob, part.partname.ext.lower()))
                    path = files[-1].path
                blocks.append(Block(Kind.FIGURE, alt_text(shape), (place,), image=path))
                if hole := picture_hole(shape, place, len(blocks), options):
                    holes.append(hole)
            elif shape.has_text_frame:
                blocks += shape_blocks(shape, place)
            else:
                blocks += graphic_blocks(shape, place)
        blocks += _notes(slide, number)
        width, height = (round(side / EMU_PER_POINT, 2) for side in self._size)
        page = Page(number, width, height)
        return PageContent(page, tuple(blocks), tuple(holes), files=tuple(files))


def _notes(slide: Any, number: int) -> Iterator[Block]:
    body = slide.notes_slide.notes_placeholder if slide.has_notes_slide else None
    if body is not None and (text := text_of(body.element)):
        yield Block(Kind.NOTE, text, (PageBox(number, WHOLE_PAGE),))
