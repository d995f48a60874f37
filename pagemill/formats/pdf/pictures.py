"""Finds the pictures, outlined text and pasted patches that may hold words for OCR."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagemill.document import Box, Reason
from pagemill.formats.pdf.image_boxes import image_boxes
from pagemill.formats.pdf.page_objects import Layer
from pagemill.formats.pdf.renderer import Appearance, RegionRenderer
from pagemill.formats.pdf.text_layer import TextRun
from pagemill.layout.geometry import (
    bounds,
    chains,
    clusters,
    grown,
    holds,
    intersection,
    shared_width,
)
from pagemill.layout.page.reading_order import MARGIN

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
STRIP_GAP = 0.7  # points between the strips of one picture

SMALLEST_LETTER, LARGEST_LETTER = 2.5, 80.0  # points; a letter's height
IN_A_WORD = 3  # contours side by side on one baseline
FEWEST_LETTERS = 8
IN_A_TEXT = 20  # a logo has fewer
SHAPES = 4  # of different widths; a chart's markers are all alike
IN_WORDS = 0.4  # of the contours around them; in a map or a drawing some line up by chance

PATCH_RIM = 0.5  # points, where a patch's edge would pass for a stroke
LOW_PATCH = 40.0  # points; a lower patch is part of a line
STRIP_WIDTH = 0.8  # of the page; so wide a picture beside an OCR layer is a part of its scan
PATCH_REACH = 6.0  # points from a patch to the words beside it


class PagePicture(NamedTuple):
    box: Box  # points in the frame
    reason: Reason
    under_text: bool = False
    printed: bool = True  # to leave it unread is to lose text


def find_pictures(layer: Layer, renderer: RegionRenderer, *, seals: bool) -> Iterator[PagePicture]:
    frame = layer.frame
    page = Box(0, 0, frame.width, frame.height)
    runs = [*layer.runs, *layer.watermarks]
    images = _images(layer, page)
    for box in images:
        if seals and _is_seal(box, layer, renderer):
            yield PagePicture(box, Reason.SEAL, under_text=True, printed=False)
        elif box.area >= PICTURE_AREA * page.area or _is_line(box, page):
            yield from _judged(box, page, runs, layer, renderer)
        elif _is_phrase(box, layer, renderer):
            yield PagePicture(box, Reason.PICTURE)
    for box, letters in _find_outlined_text(layer.drawings.contours):
        over = [run for run in runs if box.overlap(run.box)]
        in_margin = box.y1 < MARGIN * page.height or box.y0 > (1 - MARGIN) * page.height
        is_logo = in_margin and box.width < MARGIN_LINE_WIDTH * page.width
        is_logo = is_logo or (letters < IN_A_TEXT and not _is_amid_text(box, layer.runs))
        # Some producers draw the letters, and put their text in an invisible layer.
        known = _cover([run for run in over if run.invisible], box) > BACKGROUND_COVER
        if not is_logo and not known:
            yield PagePicture(box, Reason.OUTLINED, under_text=bool(over))


def _judged(
    box: Box, page: Box, runs: Sequence[TextRun], layer: Layer, renderer: RegionRenderer
) -> Iterator[PagePicture]:
    over = [run for run in runs if box.overlap(run.box) > run.box.area / 2]
    invisible = [run for run in over if run.invisible]
    horizontal = [run for run in over if run.angle is not None]
    covered = _cover(horizontal, box) > BACKGROUND_COVER
    if (covered and len(horizontal) > STAMP_LINES) or _cover(invisible, box) > OCR_LAYER_COVER:
        return
    bare = bool(over) or any(holds(box, word) for word in layer.added)
    # Some OCR puts its text behind the scan, in place of making it invisible.
    known = [layer.frame.on_page(r.box) for r in horizontal if r.size < STAMP_POINTS]
    appearance = renderer.appearance(layer.frame.on_page(box), bare=bare, known=known)
    is_scan = box.area > SCAN_AREA * page.area
    if appearance is Appearance.BLANK or (
        appearance is Appearance.OTHER and (covered or box.area < PICTURE_AREA * page.area)
    ):
        return
    # A cover's photograph is as large as a scan, but has no words to lose.
    printed = appearance is Appearance.PRINT or (is_scan and all(run.invisible for run in runs))
    yield PagePicture(box, Reason.SCAN if is_scan and printed else Reason.PICTURE, bare, printed)


def _images(layer: Layer, page: Box) -> list[Box]:
    """The boxes of the pictures. Those that touch are one, as a scanner's strips or layers are."""
    if not (boxes := image_boxes(layer.frame.page)):
        return []
    # Its resources list all but inline images and gradients, and a page full of text is no scan.
    if not layer.frame.page.get_images() and _cover(layer.runs, page) > BACKGROUND_COVER:
        return []
    boxes = [intersection(box, page) for box in map(layer.frame.turned, boxes) if box.overlap(page)]
    backgrounds = [box for box in boxes if _is_background(box, page, layer.runs)]
    groups = clusters([box for box in boxes if box not in backgrounds], STRIP_GAP)
    return [bounds(group) for group in groups]


def _is_background(box: Box, page: Box, runs: Sequence[TextRun]) -> bool:
    """Whether a picture is stationery, which would swallow every picture printed on it."""
    if box.area < SCAN_AREA * page.area:
        return False
    over = [run for run in runs if holds(box, run.box)]
    return len(over) > STAMP_LINES and _cover(over, box) > BACKGROUND_COVER


def _is_line(box: Box, page: Box) -> bool:
    in_body = box.y1 > MARGIN * page.height and box.y0 < (1 - MARGIN) * page.height
    narrowest = (LINE_WIDTH if in_body else MARGIN_LINE_WIDTH) * page.width
    return box.width > narrowest and box.height > LINE_HEIGHT


def _is_phrase(box: Box, layer: Layer, renderer: RegionRenderer) -> bool:
    """Whether a small picture is words, as which a browser prints text with a shadow."""
    if box.height <= LINE_HEIGHT or box.width < PHRASE_SHAPE * box.height:
        return False
    if any(holds(box, word) for run in layer.runs if run.box.overlap(box) for word in run.words):
        return False
    amid = _is_amid_text(box, layer.runs)
    return amid and renderer.has_writing(layer.frame.on_page(box), PHRASE_STROKES)


def _is_amid_text(box: Box, runs: Sequence[TextRun]) -> bool:
    """Whether text lies both above and below a box, unlike a logo."""
    long = [run.box for run in runs if len(run.words) > 5 and shared_width(run.box, box) > 0]
    return any(line.y0 < box.y0 for line in long) and any(line.y1 > box.y1 for line in long)


def _is_seal(box: Box, layer: Layer, renderer: RegionRenderer) -> bool:
    short, long = sorted((box.width, box.height))
    fits = SEAL_SIDES[0] < short and long < min(SEAL_SIDES[1], SEAL_SHAPE * short)
    below_letterhead = box.y0 > MARGIN * layer.frame.height
    return fits and below_letterhead and renderer.is_red(layer.frame.on_page(box))


def _cover(runs: Sequence[TextRun], box: Box) -> float:
    return sum([run.box.area for run in runs]) / box.area


def _find_outlined_text(contours: Sequence[Box]) -> list[tuple[Box, int]]:
    """The areas where text is drawn as outlines, each with its number of letters."""
    sized = (c for c in contours if SMALLEST_LETTER < c.height < LARGEST_LETTER)
    letters = [c for c in sized if c.width < 2.5 * c.height]
    if len(letters) < FEWEST_LETTERS:
        return []
    words = _outlined_words(letters)
    widened = {_widened(bounds(word)): word for word in words}
    found = []
    for cluster in clusters(widened, 0):
        own = [letter for box in cluster for letter in widened[box]]
        area = bounds(cluster)
        if len(own) >= FEWEST_LETTERS and len({round(4 * c.width) for c in own}) >= SHAPES:
            around = sum(area.overlap(contour) > 0 for contour in contours)
            if len(own) > IN_WORDS * around:
                found.append((area, len(own)))
    return found


def _outlined_words(letters: list[Box]) -> list[list[Box]]:
    rows: list[list[Box]] = []
    for letter in sorted(letters, key=lambda box: box.y1):
        if rows and letter.y1 - rows[-1][0].y1 < letter.height / 8:
            rows[-1].append(letter)
        else:
            rows.append([letter])
    words = []
    for row in rows:
        words += chains(sorted(row), lambda a, b: b.x0 - a.x1 <= 2 * b.height)
    return [word for word in words if len(word) >= IN_A_WORD]


def _widened(box: Box) -> Box:
    """Widens a word's box to meet the next line, and to take in a short word at either end."""
    return grown(box, 3 * box.height, box.height)


def find_patches(
    layer: Layer, renderer: RegionRenderer, pictures: Sequence[PagePicture]
) -> Iterator[Box]:
    """Where a picture replaces text, widened to meet its line. `pictures` are read anyway."""
    frame = layer.frame
    for box in map(frame.turned, frame.visibility.patches):
        if box.width > STRIP_WIDTH * frame.width and any(run.invisible for run in layer.runs):
            continue
        if any(holds(picture.box, box) for picture in pictures if picture.printed):
            continue
        if box.height > LOW_PATCH and any(holds(picture.box, box) for picture in pictures):
            continue
        # It is then a scan whose layer has lost a word, or the background of newer text.
        if any(holds(box, w) for run in layer.runs if run.box.overlap(box) for w in run.words):
            continue
        if renderer.has_writing(frame.on_page(grown(box, -PATCH_RIM, -PATCH_RIM)), 1):
            yield grown(box, PATCH_REACH, 0)
