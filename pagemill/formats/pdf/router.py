"""Decides which parts of a page need a model, and renders only those."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from pagemill.document import WHOLE_PAGE, Block, Box, Kind, PageBox, Reason, Region, clean_text
from pagemill.document.layout_cues import LOOKS_PRINTED
from pagemill.formats.pdf.annotations import comment_blocks
from pagemill.formats.pdf.declared_headings import DeclaredHeadings
from pagemill.formats.pdf.garbled_text import garbled, without_unmapped
from pagemill.formats.pdf.page_objects import Layer
from pagemill.formats.pdf.pictures import SCAN_AREA, PagePicture, find_patches, find_pictures
from pagemill.formats.pdf.renderer import Appearance, RegionRenderer
from pagemill.formats.pdf.text_layer import TextRun
from pagemill.formats.reader import ImageFile, OcrRegion, ReadOptions
from pagemill.layout.geometry import clusters, grown, holds
from pagemill.layout.page.analysis import lay_out

MOSTLY = 0.5  # of a page's characters; with more garbled, a model does better with all of it
MARGIN = 0.004  # of the page, around a block that a model is to read
GRAZED = 0.05  # of the smaller of two boxes, which neighbouring lines may share
SAME_PLACE = 0.9  # of a picture's area, inside the figure that layout placed for it

Item = Block | OcrRegion


class Router:
    """Routes one layer. It works in the layer's frame, and answers on the page as displayed."""

    def __init__(self, layer: Layer, options: ReadOptions) -> None:
        self._layer, self._frame, self._options = layer, layer.frame, options
        self._renderer = RegionRenderer(layer.frame, options)
        self._number: int = layer.frame.page.number + 1
        self.files: list[ImageFile] = []  # of the figures that `route` kept

    def route(self, headings: DeclaredHeadings) -> list[Item]:
        """The blocks that can be trusted, and OCR regions for the rest, in reading order."""
        layer, illegible = self._layer, garbled(self._layer.runs)
        whole = self._reason_to_read_whole(illegible)
        seals = Reason.SEAL in self._options.reads and self._options.ocr != "off"
        wanted = layer.is_main and (not whole or self._options.images)
        pictures = list(find_pictures(layer, self._renderer, seals=seals)) if wanted else []
        apart = [picture for picture in pictures if not picture.under_text]
        blocks = lay_out(layer.layout_input([picture.box for picture in apart]), self._number)
        headings.mark(blocks, self._frame)
        whole = whole or self._reason_to_read_bare_page(blocks, pictures)
        if whole and (ocr_region := self._ocr_region(WHOLE_PAGE, whole, blocks)):
            items: list[Item] = [ocr_region]
        else:
            items = self._with_hard_blocks(blocks, illegible)
            items, rest = self._with_patches(items, pictures) if layer.is_main else (items, [])
            items = self._with_pictures(items, rest)
        if self._options.images:
            charts = [b.boxes[0].box for b in blocks if b.cues and b.cues.model_task == "chart"]
            photos = [self._frame.fractions(p.box) for p in pictures if p.reason is Reason.PICTURE]
            for box in (*charts, *photos):
                self._keep_figure(box, items)
        marks = [self._watermark(run) for run in layer.watermarks]
        items += [*marks, *comment_blocks(self._frame)] if layer.is_main else []
        items = [self._displayed(item) if isinstance(item, Block) else item for item in items]
        return [*items, *layer.hidden]

    def _reason_to_read_whole(self, illegible: Sequence[TextRun]) -> Reason | None:
        runs = self._layer.runs
        if self._options.ocr == "always":
            return Reason.FORCED if runs else Reason.SCAN
        if illegible and _length(illegible) > MOSTLY * _length(runs):
            return Reason.GARBLED
        return None

    def _reason_to_read_bare_page(
        self, blocks: Sequence[Block], pictures: Sequence[PagePicture]
    ) -> Reason | None:
        """Why a page with no text layer needs OCR. Its words may be strokes, tiles or a pattern."""
        if any(block.text for block in blocks) or self._layer.watermarks:
            return None
        if reasons := {picture.reason for picture in pictures} - {Reason.SEAL}:
            return Reason.OUTLINED if reasons == {Reason.OUTLINED} else Reason.SCAN
        if not self._frame.page.get_bboxlog():
            return None
        drawn = self._layer.drawings.contours or self._layer.drawings.shapes
        if self._renderer.appearance(WHOLE_PAGE) is Appearance.PRINT and (
            drawn or not self._layer.drawings.rules
        ):
            return Reason.OUTLINED if drawn else Reason.SCAN
        return None

    def _with_hard_blocks(self, blocks: list[Block], illegible: Sequence[TextRun]) -> list[Item]:
        garbled_boxes = [self._frame.fractions(run.box) for run in illegible]
        reads = self._options.reads if self._options.ocr != "off" else frozenset()

        def reason(block: Block) -> Reason | None:
            if block.text and any(holds(block.boxes[0].box, box) for box in garbled_boxes):
                return Reason.GARBLED
            model_task = block.cues and block.cues.model_task
            return Reason(model_task) if model_task and model_task in reads else None

        items: list[Item] = []
        for why, run in groupby(blocks, reason):
            if why is None:
                items += run
                continue
            group = list(run)
            box = Box.around(block.boxes[0].box for block in group)
            inside = sum(box.overlap(block.boxes[0].box) > 0 for block in blocks)
            together = why is Reason.GARBLED and inside == len(group)
            for own in [group] if together else [[block] for block in group]:
                area = _padded(Box.around(block.boxes[0].box for block in own))
                items += [region] if (region := self._ocr_region(area, why, own)) else own
        return items

    def _with_patches(
        self, items: list[Item], pictures: Sequence[PagePicture]
    ) -> tuple[list[Item], list[PagePicture]]:
        """Adds a region for each patch and the blocks that it touches, so that its words are read
        in their sentence. Also returns the pictures that are still to be read."""
        frame = self._frame
        boxes = list(find_patches(self._layer, self._renderer, pictures))
        boxes += map(frame.turned, frame.visibility.unsure if self._options.ocr != "off" else ())
        blocks = [item for item in items if isinstance(item, Block) and item.text]
        rest = list(pictures)
        for area in _enclosing([frame.fractions(box) for box in boxes], blocks):
            own = [block for block in blocks if holds(area, block.boxes[0].box)]
            reason = Reason.SCAN if area.area > SCAN_AREA else Reason.PICTURE
            # No higher, or the tails of the line above would be read as signs.
            wide = _padded(area)._replace(y0=area.y0, y1=area.y1)
            if ocr_region := self._ocr_region(wide, reason, own, error=LOOKS_PRINTED):
                taken = set(map(id, own))
                first = next((n for n, item in enumerate(items) if id(item) in taken), None)
                items.insert(_place_of(area, items) if first is None else first, ocr_region)
                items = [item for item in items if id(item) not in taken]
                rest = [p for p in rest if not _is_inside(frame.fractions(p.box), area)]
        return items, rest

    def _with_pictures(self, items: list[Item], pictures: Sequence[PagePicture]) -> list[Item]:
        for picture in pictures:
            box = self._frame.fractions(picture.box)
            error = LOOKS_PRINTED if picture.printed else None
            region = self._ocr_region(box, picture.reason, (), bare=picture.under_text, error=error)
            if region:
                items.insert(_place_of(box, items), region)
        return [item for item in items if isinstance(item, OcrRegion) or item.text]

    def _keep_figure(self, box: Box, items: list[Item]) -> None:
        """Keeps a figure as a block outside any OCR region, whose blocks a reply replaces."""
        shown = self._frame.displayed(box)
        file = ImageFile.of(self._renderer.figure(shown), "png")
        self.files.append(file)
        figure = Block(Kind.FIGURE, "", (PageBox(self._number, box),), image=file.path)
        for index, item in enumerate(items):
            if isinstance(item, OcrRegion) and holds(item.region.box, shown):
                items.insert(index, figure)
                return
            if isinstance(item, Block) and (item.kind, item.boxes) == (figure.kind, figure.boxes):
                items[index] = replace(item, image=file.path)
                return
        items.insert(_place_of(box, items), figure)

    def _ocr_region(
        self,
        box: Box,
        reason: Reason,
        fallback: Sequence[Block],
        *,
        bare: bool = False,
        error: str | None = None,
    ) -> OcrRegion | None:
        """A rendered region for a model, or None if there turns out to be nothing to see."""
        region = Region(self._number, self._frame.displayed(box), reason)
        if reason is Reason.GARBLED:
            fallback = [_legible_part(block) for block in fallback]
        kept = tuple(self._displayed(block) for block in fallback if block.text)
        if self._options.ocr == "off":
            region = replace(region, error=error if reason is Reason.PICTURE else None)
            return OcrRegion(region, 0, None, kept)
        image = self._renderer.for_model(region.box, bare=bare)
        return OcrRegion(region, 0, image, kept) if image else None

    def _watermark(self, run: TextRun) -> Block:
        place = PageBox(self._number, self._frame.fractions(run.box))
        return Block(Kind.WATERMARK, clean_text(run.text), (place,))

    def _displayed(self, block: Block) -> Block:
        if not self._frame.angle:
            return block
        return block.moved(lambda place: PageBox(self._number, self._frame.displayed(place.box)))


def _length(runs: Sequence[TextRun]) -> int:
    return sum(len(run.text) for run in runs)


def _padded(box: Box) -> Box:
    return Box.on_page(grown(box, MARGIN, MARGIN), 1, 1)


def _enclosing(areas: list[Box], blocks: Sequence[Block]) -> list[Box]:
    """Grows the areas until they cut no block, and lie apart."""
    boxes = [block.boxes[0].box for block in blocks]

    def with_cut_blocks(area: Box) -> Box:
        cut = (box for box in boxes if box.overlap(area) > GRAZED * min(box.area, area.area))
        return Box.around([area, *cut])

    while True:
        larger = [Box.around(group) for group in clusters(map(with_cut_blocks, areas), 0)]
        if sorted(larger) == sorted(areas):
            return larger
        areas = larger


def _is_inside(box: Box, area: Box) -> bool:
    return area.overlap(box) > SAME_PLACE * box.area


def _legible_part(block: Block) -> Block:
    return block if block.cells else block.with_text(without_unmapped(block.styled))


def _place_of(box: Box, items: Sequence[Item]) -> int:
    """Where a box goes among the items: at its empty figure, or after the nearest block above."""
    blocks = [(n, item) for n, item in enumerate(items) if isinstance(item, Block)]
    for index, block in blocks:
        if not block.text and _is_inside(box, block.boxes[0].box):
            return index
    above = [(block.boxes[0].box.y0, n) for n, block in blocks if block.boxes[0].box.y0 < box.y0]
    return max(above)[1] + 1 if above else 0
