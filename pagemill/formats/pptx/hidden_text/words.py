"""Finds the words that are covered, tiny, transparent or the colour of what is behind them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import accumulate, pairwise
from typing import NamedTuple

from pagemill.document import Box, clean_text
from pagemill.formats.ooxml.colours import CLEAR, SOLID
from pagemill.formats.ooxml.geometry import Point, Transform
from pagemill.formats.ooxml.xml import Element, child, content, name_of
from pagemill.formats.pptx.hidden_text import text_layout
from pagemill.formats.pptx.hidden_text.font_metrics import EXACT
from pagemill.formats.pptx.hidden_text.outlines import BOUNDS_ONLY, BOX, text_frame
from pagemill.formats.pptx.hidden_text.scene import PaintedArea, Scene
from pagemill.formats.pptx.hidden_text.text_layout import (
    PlacedWord,
    TextBody,
    TextDefaults,
    TextFrame,
)
from pagemill.formats.pptx.templates import Inherited
from pagemill.layout.geometry import shared_width

RunSlice = tuple[Element, int, int]  # of a run's text
HiddenSlices = dict[Element, set[tuple[int, int]]]  # for each run, the hidden ranges of its text

TINY = 1.5  # points
OVERFLOW = 24.0  # points; a word outside its frame may only have been wrapped too soon
WHOLE = [(x / 4, y / 4) for x in range(5) for y in range(5)]  # points all over a frame

PATCH_HEIGHT = 4.0  # ems; a taller shape is a patch only if narrow, as over a column of figures
PATCH_WIDTH = 8.0  # ems
PATCH_SLOPE = 0.05  # the slope by which a patch may differ from its line
STEP = 0.008  # of a line's length, between the font widths that are tried
UNLIKELY = 0.4  # ems of misfit that the narrowest and the widest font start with
FEWEST_LETTERS = 3  # letters; fewer at one end of a word go with the rest of it


class VisibilitySplit(NamedTuple):
    seen: Element  # the shape without its hidden words
    hidden: list[str]  # the hidden words of each paragraph that has any
    wholly: bool = False  # nothing of its text is visible


def _split_hidden(shape: Element, unseen: HiddenSlices) -> VisibilitySplit:
    seen, wholly = deepcopy(shape), True
    hidden: list[str] = []
    for paragraph, copy in zip(shape.iter("{*}p"), list(seen.iter("{*}p")), strict=True):
        taken = ""
        for run, copied in zip(paragraph, copy, strict=True):
            name, kept = name_of(run), ""
            for left, gone in _alternating(content(child(run, "t")), unseen.get(run, set())):
                # The two ends of a word whose middle is covered do not make a word.
                is_inside = kept[-1:].strip() and left[:1].strip() and left < "\u2e80"
                kept += " " + left if is_inside else left
                kept += " " * any(map(str.isspace, gone))  # it still separates the words around it
                taken += " " * bool(left) + gone
            taken += " " * (name == "br")
            wholly = wholly and not kept.strip() and name not in ("m", "oMath", "oMathPara")
            if run in unseen and (holder := child(copied, "t")) is not None:
                holder.text = kept
        hidden += filter(None, [clean_text(taken)])
    return VisibilitySplit(seen, hidden, wholly)


def _alternating(text: str, unseen: set[tuple[int, int]]) -> Iterator[tuple[str, str]]:
    """Yields pairs of visible text and the hidden text that follows it."""
    done = 0
    for start, end in sorted(unseen):
        if end > done:
            yield text[done:start], text[max(start, done) : end]
            done = end
    yield text[done:], ""


def split_by_visibility(
    shape: Element, inherited: Inherited, where: Transform, scene: Scene
) -> VisibilitySplit:
    unseen: HiddenSlices = {}
    if child(shape, "graphic", "graphicData", "tbl") is not None:
        for body, place, fill in scene.cells(shape, where):
            outline = BOX if fill.opacity >= SOLID else BOUNDS_ONLY
            area = PaintedArea(scene.order_of(shape), place, fill, outline)
            unseen |= _hidden_slices(shape, body, place, scene, area)
    elif (text := child(shape, "txBody")) is not None:
        where = text_frame(inherited, where)
        own = (child(each, "txBody", "bodyPr") for each in inherited.line)
        frame = TextFrame(*where.size, [each for each in own if each is not None])
        defaults = _text_defaults(inherited, scene)
        body = text_layout.body_of(text, frame, inherited.styles, defaults, scene.palette)
        unseen = _hidden_slices(shape, body, where, scene)
    return _split_hidden(shape, unseen) if unseen else VisibilitySplit(shape, [])


def _text_defaults(inherited: Inherited, scene: Scene) -> TextDefaults:
    for shape in inherited.line:
        if (font := child(shape, "style", "fontRef")) is not None and len(font):
            return TextDefaults(scene.palette.colour_in(font), styled=True)
    return TextDefaults(scene.palette.named("tx1"), styled=False)


def _hidden_slices(
    shape: Element, body: TextBody, where: Transform, scene: Scene, cell: PaintedArea | None = None
) -> HiddenSlices:
    runs = [run for paragraph in body.paragraphs for run in paragraph.runs if run.text.strip()]
    fills = set(body.fills.values())
    clear = {text_fill for text_fill in fills if not text_fill.shows_on(None)}
    unseen: HiddenSlices = defaultdict(set)
    for run in runs:
        if run.font.size < TINY or body.fills[run.element] in clear:
            unseen[run.element].add((0, len(run.text)))
    if not (runs and body.frame.width and body.frame.height):
        return unseen
    reach = _overflow_bounds(body, where)
    under, over = scene.around(shape, reach)
    if cell:
        under = [*(p for p in under if p.order != cell.order), *[cell] * (cell.fill != CLEAR)]
    backdrops = scene.backdrops(under)
    faint = not all(text_fill.shows_on(backdrop) for text_fill in fills for backdrop in backdrops)
    # Text that is to shrink is made to fit by the program that shows it.
    runs_off = body.frame.shrinking is None and (scene.is_off(reach[:2]) or scene.is_off(reach[2:]))
    if not (over or faint or runs_off):
        return unseen
    bounds = where.bounds

    def hides(element: Element, point: Point) -> bool:
        return (
            (runs_off and scene.is_off(point, 0 if _lies_in(point, bounds) else OVERFLOW))
            or scene.is_covered(point, over)
            or (faint and not body.fills[element].shows_on(scene.backdrop(point, under)))
        )

    if min(where.a, where.d) < 0 or not body.is_plain:
        everywhere = [where.apply(point) for point in WHOLE]
        whole = [run for run in runs if all(hides(run.element, point) for point in everywhere)]
        found = [(run.element, 0, len(run.text)) for run in whole]
    else:
        limit = _lowest(body.frame, where, scene) if runs_off else math.inf
        places, beyond = _sample_points(body, where, limit)
        found = [word for word, own in places.items() if all(hides(word[0], p) for p in own)]
        found += beyond
        covers = (area for area in over if scene.is_opaque(area))
        found += _under_patches(body, where, covers, limit)
    for element, start, end in found:
        unseen[element].add((start, end))
    return unseen


def _lies_in(point: Point, box: Box) -> bool:
    return box.x0 <= point[0] <= box.x1 and box.y0 <= point[1] <= box.y1


def _overflow_bounds(body: TextBody, where: Transform) -> Box:
    """Returns the frame, grown by as far as its text may overflow."""
    frame, wraps = body.frame, body.frame.get("wrap") != "none"
    lengths = [sum(len(run.text) * run.font.size for run in each.runs) for each in body.paragraphs]
    height = 0.0
    for each, length in zip(body.paragraphs, lengths, strict=True):
        lines = 1 + sum(run.text == "\n" for run in each.runs) + wraps * length // frame.width
        height += 2 * max([each.size, *(run.font.size for run in each.runs)]) * lines
    across, down = 0 if wraps else max(0, max(lengths) - frame.width), max(0, height - frame.height)
    x0, y0, x1, y1 = where.bounds
    up = down if frame.get("anchor", "t") != "t" else 0
    return Box(x0 - across, y0 - up, x1 + across, y1 + down)


def _lowest(frame: TextFrame, where: Transform, scene: Scene) -> float:
    """Returns how far below the frame's top a line is sure to be off the slide."""
    if where.b or where.c or frame.get("anchor", "t") != "t":
        return math.inf
    return scene.page.height + OVERFLOW - where.f


def _sample_points(
    body: TextBody, where: Transform, limit: float
) -> tuple[dict[RunSlice, list[Point]], list[RunSlice]]:
    """Returns points on the slide for each word, which is hidden only if all of them are.

    The second value is the text that is below the limit even in the narrowest type.
    """
    frame = body.frame
    narrow = body.lay_out(text_layout.NARROWEST, limit)
    wide = body.lay_out(text_layout.WIDEST, limit)
    places: dict[RunSlice, list[Point]] = defaultdict(list)
    for line in (*narrow.lines, *wide.lines):
        for run, start, end, box in line:
            places[run.element, start, end] += [
                where.apply(((box.x0 + share * box.width) / frame.width, y / frame.height))
                for share, y in ((0.3, box.y0), (0.7, box.y1))
            ]
    return places, [(run.element, start, len(run.text)) for run, start in narrow.beyond]


def _under_patches(
    body: TextBody, where: Transform, covers: Iterable[PaintedArea], limit: float
) -> list[RunSlice]:
    """Finds the text under patches: small opaque shapes on a line, as over a price.

    Far along a line, a word's estimated place may be off by more than its length. But whoever drew
    the patch fitted it to the words, so the font width that fits it best is taken for the true one.
    """
    runs = [run for paragraph in body.paragraphs for run in paragraph.runs]
    size = max(run.font.size for run in runs)
    boxes = filter(None, (_in_frame(area, body, where) for area in covers))
    patches = [
        box for box in boxes if box.height <= PATCH_HEIGHT * size or box.width <= PATCH_WIDTH * size
    ]
    if not patches:
        return []
    if body.frame.get("anchor", "t") == "t":
        limit = min(limit, max(patch.y1 for patch in patches))
    likeliest = body.lay_out(text_layout.LIKELIEST, limit).lines
    # Line breaks are uncertain too, but a patch at the height of no line hides nothing.
    if not (patches := [patch for patch in patches if any(_words_in_rows_of(patch, likeliest))]):
        return []
    steps = round(max(EXACT, *(run.font.face.error for run in runs)) / STEP)
    best: dict[Box, tuple[float, float, list[PlacedWord]]] = {}
    for stretch in (step / steps for step in range(-steps, steps + 1)):
        lines = body.lay_out(stretch, limit).lines
        for patch in patches:
            words = [w for w in _words_in_rows_of(patch, lines) if shared_width(w.box, patch) > 0]
            cost = _misfit(patch, words) / size + UNLIKELY * stretch**2
            if patch not in best or cost < best[patch][0]:
                best[patch] = cost, stretch, words
    return [
        found
        for patch, (_, stretch, words) in best.items()
        for word in words
        if (found := _covered(word, patch, stretch))
    ]


def _in_frame(area: PaintedArea, body: TextBody, where: Transform) -> Box | None:
    """Returns an area's inner box in points from the text frame's corner, unless it slants."""
    if not (inner := area.outline.inner_box):
        return None
    place = area.where.after(inner)
    corners = (where.invert(place.apply(point)) for point in ((0, 0), (1, 0), (1, 1)))
    (x0, y0), (x, y), (x1, y1) = ((x * body.frame.width, y * body.frame.height) for x, y in corners)
    across, down = sorted((abs(x - x0), abs(y - y0)))
    if across > PATCH_SLOPE * down:
        return None
    return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def _words_in_rows_of(patch: Box, lines: Sequence[Sequence[PlacedWord]]) -> Iterator[PlacedWord]:
    for line in lines:
        if line and patch.y0 < line[0].box.y1 and line[0].box.y0 < patch.y1:
            yield from (word for word in line if patch.y0 <= word.box.y0 < word.box.y1 <= patch.y1)


def _misfit(patch: Box, words: Sequence[PlacedWord]) -> float:
    """Returns how far the sides of a patch are from the gaps between words, in points."""
    sides = patch.x0, patch.x1
    cuts = (min(side - word.box.x0, word.box.x1 - side) for word in words for side in sides)
    return sum(cut for cut in cuts if cut > 0)


def _covered(word: PlacedWord, patch: Box, stretch: float) -> RunSlice | None:
    text = word.run.text[word.start : word.end]
    widths = (word.run.font.width(character, stretch) for character in text)
    edges = accumulate(widths, initial=word.box.x0)
    under = [n for n, (x0, x1) in enumerate(pairwise(edges)) if patch.x0 < (x0 + x1) / 2 < patch.x1]
    if 2 * len(under) > len(text) and len(text) - len(under) < FEWEST_LETTERS:
        return word.run.element, word.start, word.end
    if len(under) < FEWEST_LETTERS:
        return None
    return word.run.element, word.start + under[0], word.start + under[-1] + 1
