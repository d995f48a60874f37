"""Where a page's pictures are, and which of them may hold words that its text layer lacks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagemill.document import Box, Reason
from pagemill.formats.pdf.layer import Layer
from pagemill.formats.pdf.lettering import IN_A_TEXT, find_lettering
from pagemill.formats.pdf.pixels import Canvas, Look
from pagemill.formats.pdf.text import Run
from pagemill.layout.page.columns import MARGIN
from pagemill.layout.page.lines import bounds, clusters, holds, shared_width

PICTURE_AREA = 0.03  # of the page; smaller ones are logos and icons, unless they are lines:
LINE_WIDTH = 0.2  # of the page; and in its margins:
MARGIN_LINE_WIDTH = 0.5
LINE_HEIGHT = 6.0  # points; less is a rule
PHRASE_SHAPE = 2.0  # width over height, at least; an icon is square
PHRASE_STROKES = 8  # that a row of pixels crosses in five or six letters
SCAN_AREA = 0.65  # of the page; a picture this large is the page
BACKGROUND_COVER = 0.15  # of a picture; with more text over it, it is that text's background
STAMP_LINES = 8  # unless there are no more lines than these
STAMP_POINTS = 24.0  # larger type over a picture is no copy of its words
OCR_LAYER_COVER = 0.01  # of a picture; less invisible text is a filing mark, not its words
SEAL_SIDES = (25.0, 180.0)  # points
SEAL_SHAPE = 1.6  # length over width, at most; a seal is round, square or oval
SEAM = 0.7  # points between the strips of one picture


class Picture(NamedTuple):
    box: Box  # points in the frame
    reason: Reason
    under_text: bool = False
    printed: bool = True  # to leave it unread is to lose text


def find_pictures(layer: Layer, canvas: Canvas, *, seals: bool) -> Iterator[Picture]:
    frame = layer.frame
    page = Box(0, 0, frame.width, frame.height)
    runs = [*layer.runs, *layer.watermarks]
    images = _images(layer, page)
    for box in images:
        if seals and _is_seal(box, layer, canvas):
            yield Picture(box, Reason.SEAL, under_text=True, printed=False)
        elif box.area >= PICTURE_AREA * page.area or _is_line(box, page):
            yield from _judged(box, page, runs, layer, canvas)
        elif _is_phrase(box, layer, canvas):
            yield Picture(box, Reason.PICTURE)
    for box, letters in find_lettering(layer.drawings.contours):
        over = [run for run in runs if box.overlap(run.box)]
        in_margin = box.y1 < MARGIN * page.height or box.y0 > (1 - MARGIN) * page.height
        is_logo = in_margin and box.width < MARGIN_LINE_WIDTH * page.width
        is_logo = is_logo or (letters < IN_A_TEXT and not _is_amid_text(box, layer.runs))
        # Some producers draw the letters, and put their text in an invisible layer.
        known = _cover([run for run in over if run.invisible], box) > BACKGROUND_COVER
        if not is_logo and not known:
            yield Picture(box, Reason.OUTLINED, under_text=bool(over))


def _judged(
    box: Box, page: Box, runs: Sequence[Run], layer: Layer, canvas: Canvas
) -> Iterator[Picture]:
    over = [run for run in runs if box.overlap(run.box) > run.box.area / 2]
    invisible = [run for run in over if run.invisible]
    level = [run for run in over if run.angle is not None]
    covered = _cover(level, box) > BACKGROUND_COVER
    if (covered and len(level) > STAMP_LINES) or _cover(invisible, box) > OCR_LAYER_COVER:
        return
    bare = bool(over) or any(holds(box, word) for word in layer.added)
    # Some OCR puts its text behind the scan, in place of making it invisible.
    known = [layer.frame.on_page(r.box) for r in level if r.size < STAMP_POINTS]
    look = canvas.look(layer.frame.on_page(box), bare=bare, known=known)
    is_scan = box.area > SCAN_AREA * page.area
    if look is Look.BLANK or (
        look is Look.OTHER and (covered or box.area < PICTURE_AREA * page.area)
    ):
        return
    # A cover's photograph is as large as a scan, but has no words to lose.
    printed = look is Look.PRINT or (is_scan and all(run.invisible for run in runs))
    yield Picture(box, Reason.SCAN if is_scan and printed else Reason.PICTURE, bare, printed)


def _images(layer: Layer, page: Box) -> list[Box]:
    """Pictures that touch are one: scanners store a page as strips, or as layers."""
    # Finding pictures runs the page again. Its resources list all but inline ones, and a page
    # full of text is no inline scan.
    if not layer.frame.page.get_images() and _cover(layer.runs, page) > BACKGROUND_COVER:
        return []
    boxes = [layer.frame.place(image["bbox"]) for image in layer.frame.page.get_image_info()]
    boxes = [_within(box, page) for box in boxes if box.overlap(page)]
    grounds = [box for box in boxes if _is_ground(box, page, layer.runs)]
    return [bounds(group) for group in clusters([b for b in boxes if b not in grounds], SEAM)]


def _is_ground(box: Box, page: Box, runs: Sequence[Run]) -> bool:
    """Stationery, which would swallow every picture that is printed on it."""
    if box.area < SCAN_AREA * page.area:
        return False
    over = [run for run in runs if holds(box, run.box)]
    return len(over) > STAMP_LINES and _cover(over, box) > BACKGROUND_COVER


def _within(box: Box, page: Box) -> Box:
    return Box(max(box.x0, 0), max(box.y0, 0), min(box.x1, page.x1), min(box.y1, page.y1))


def _is_line(box: Box, page: Box) -> bool:
    in_body = box.y1 > MARGIN * page.height and box.y0 < (1 - MARGIN) * page.height
    narrowest = (LINE_WIDTH if in_body else MARGIN_LINE_WIDTH) * page.width
    return box.width > narrowest and box.height > LINE_HEIGHT


def _is_phrase(box: Box, layer: Layer, canvas: Canvas) -> bool:
    """A browser prints text with a filter, such as a shadow, as a picture."""
    if box.height <= LINE_HEIGHT or box.width < PHRASE_SHAPE * box.height:
        return False
    if any(holds(box, word) for run in layer.runs if run.box.overlap(box) for word in run.words):
        return False
    amid = _is_amid_text(box, layer.runs)
    return amid and canvas.has_writing(layer.frame.on_page(box), PHRASE_STROKES)


def _is_amid_text(box: Box, runs: Sequence[Run]) -> bool:
    """A logo heads its page or ends it."""
    long = [run.box for run in runs if len(run.words) > 5 and shared_width(run.box, box) > 0]
    return any(line.y0 < box.y0 for line in long) and any(line.y1 > box.y1 for line in long)


def _is_seal(box: Box, layer: Layer, canvas: Canvas) -> bool:
    short, long = sorted((box.width, box.height))
    fits = SEAL_SIDES[0] < short and long < min(SEAL_SIDES[1], SEAL_SHAPE * short)
    below_letterhead = box.y0 > MARGIN * layer.frame.height
    return fits and below_letterhead and canvas.is_red(layer.frame.on_page(box))


def _cover(runs: Sequence[Run], box: Box) -> float:
    return sum([run.box.area for run in runs]) / box.area
