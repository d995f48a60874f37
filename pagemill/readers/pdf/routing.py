"""Decides which parts of a page need a model, and renders only those."""

from collections.abc import Sequence

import pymupdf

from pagemill.document import WHOLE_PAGE, Block, Box, Reason, Region
from pagemill.readers.content import Hole, ReadOptions
from pagemill.readers.pdf.text import Line

GARBLED_SHARE = 0.2  # of the characters; a few unmapped bullets or symbols are normal
PICTURE_AREA = 0.03  # of the page; smaller pictures are logos and icons
SCAN_AREA = 0.5  # of the page; a picture this large is the page
BACKGROUND_COVER = 0.15  # of a picture; with more text over it, it is that text's background
OCR_LAYER_COVER = 0.01  # of a picture; less invisible text is a filing mark, not its words


def route_page(
    page: pymupdf.Page, groups: list[list[Line]], blocks: tuple[Block, ...], options: ReadOptions
) -> tuple[tuple[Block, ...], tuple[Hole, ...]]:
    """The blocks that can be trusted, and holes for the rest."""
    number = page.number + 1
    lines = [line for group in groups for line in group]
    if reason := _reason_to_read_whole(blocks, options):
        if not page.get_bboxlog() and not page.first_annot:
            return (), ()
        hole = _hole(page, Region(number, WHOLE_PAGE, reason), 0, options, fallback=blocks)
        return ((), (hole,)) if hole else (blocks, ())
    holes = []
    for box in _pictures(page, lines):
        over = [line for line in lines if line.box.overlap(box) > line.box.area / 2]
        hidden = [line for line in over if not line.visible]
        if _cover(over, box) > BACKGROUND_COVER or _cover(hidden, box) > OCR_LAYER_COVER:
            continue
        region = Region(number, box, Reason.SCAN if box.area > SCAN_AREA else Reason.PICTURE)
        if hole := _hole(page, region, _index_below(box, blocks), options, known=over):
            holes.append(hole)
    return blocks, tuple(holes)


def _reason_to_read_whole(blocks: tuple[Block, ...], options: ReadOptions) -> Reason | None:
    text = "".join(block.text for block in blocks)
    if not text:
        return Reason.SCAN
    if text.count("\ufffd") > GARBLED_SHARE * len(text):
        return Reason.GARBLED
    return Reason.FORCED if options.ocr == "always" else None


def _cover(lines: list[Line], box: Box) -> float:
    return sum(line.box.area for line in lines) / box.area


def _pictures(page: pymupdf.Page, lines: list[Line]) -> list[Box]:
    """Pictures that touch are one: scanners store a page as strips, or as layers."""
    # Finding pictures runs the page again. Its resources list all but inline ones, and a page
    # full of text is no inline scan.
    if not page.get_images() and _cover(lines, WHOLE_PAGE) > BACKGROUND_COVER:
        return []
    pictures: list[Box] = []
    for image in page.get_image_info():
        corners = pymupdf.Rect(image["bbox"]) * page.rotation_matrix
        box = Box.on_page(corners, page.rect.width, page.rect.height)
        while touching := [other for other in pictures if _touch(box, other)]:
            pictures = [other for other in pictures if other not in touching]
            box = Box.around([box, *touching])
        pictures.append(box)
    large = [box for box in pictures if box.area >= PICTURE_AREA]
    return sorted(large, key=lambda box: (box.y0, box.x0))


def _touch(a: Box, b: Box, slack: float = 0.001) -> bool:
    return a.overlap(Box(b.x0 - slack, b.y0 - slack, b.x1 + slack, b.y1 + slack)) > 0


def _index_below(box: Box, blocks: tuple[Block, ...]) -> int:
    """Just after the last block that lies above the box."""
    above = [i for i, block in enumerate(blocks) if block.boxes[0].box.y0 < box.y0]
    nearest = max(above, key=lambda i: (blocks[i].boxes[0].box.y0, i), default=-1)
    return nearest + 1


def _hole(
    page: pymupdf.Page,
    region: Region,
    index: int,
    options: ReadOptions,
    *,
    known: Sequence[Line] = (),
    fallback: tuple[Block, ...] = (),
) -> Hole | None:
    """None if the region turns out to be blank."""
    if options.ocr == "off":
        return Hole(region, index, None, fallback)
    # Imported late: most documents render nothing, and `parse` should start quickly.
    from PIL import Image

    from pagemill.readers.images import encode_for_model

    to_points = pymupdf.Matrix(page.rect.width, page.rect.height)
    clip = pymupdf.Rect(region.box) * to_points
    zoom = min(options.dpi / 72, options.max_side / max(clip.width, clip.height))
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom), clip=clip)
    for line in known:  # painted out, or its words would come twice
        pixmap.set_rect((pymupdf.Rect(line.box) * to_points * zoom).irect, (255, 255, 255))
    pixels = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples_mv)
    image = encode_for_model(pixels, options)
    return Hole(region, index, image, fallback) if image else None
