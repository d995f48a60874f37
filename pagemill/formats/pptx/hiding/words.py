"""Which words of a shape or a table are covered, tiny, clear or the colour of their ground."""

import math
from collections import defaultdict
from collections.abc import Sequence

from pagemill.document import Box
from pagemill.formats.pptx.geometry import Point, Transform
from pagemill.formats.pptx.hiding.bodies import Body, Usual, body_of
from pagemill.formats.pptx.hiding.colours import CLEAR, SOLID
from pagemill.formats.pptx.hiding.outlines import BOX, VAGUE, text_frame
from pagemill.formats.pptx.hiding.parting import Parted, Stretch, Unseen, parted
from pagemill.formats.pptx.hiding.patches import under_patches
from pagemill.formats.pptx.hiding.scene import Paint, Scene
from pagemill.formats.pptx.hiding.setting import (
    NARROWEST,
    WIDEST,
    Frame,
    Run,
    is_plain,
    set_words,
)
from pagemill.formats.pptx.markup import Element, child
from pagemill.formats.pptx.templates import Inherited

TINY = 1.5  # points
OVERFLOW = 24.0  # points; a word outside its frame may only have been wrapped too soon
WHOLE = [(x / 4, y / 4) for x in range(5) for y in range(5)]  # points all over a frame


def part_words(shape: Element, inherited: Inherited, where: Transform, scene: Scene) -> Parted:
    unseen: Unseen = {}
    if child(shape, "graphic", "graphicData", "tbl") is not None:
        for body, place, fill in scene.cells(shape, where):
            paint = Paint(
                scene.order_of(shape), place, fill, BOX if fill.opacity >= SOLID else VAGUE
            )
            unseen |= _unseen(shape, body, place, scene, paint)
    elif (text := child(shape, "txBody")) is not None:
        where = text_frame(inherited, where)
        own = (child(each, "txBody", "bodyPr") for each in inherited.line)
        frame = Frame(*where.size, [each for each in own if each is not None])
        body = body_of(text, frame, inherited.styles, _usual(inherited, scene), scene.palette)
        unseen = _unseen(shape, body, where, scene)
    return parted(shape, unseen) if unseen else Parted(shape, [])


def _usual(inherited: Inherited, scene: Scene) -> Usual:
    for shape in inherited.line:
        if (font := child(shape, "style", "fontRef")) is not None and len(font):
            return Usual(scene.palette.colour_in(font), styled=True)
    return Usual(scene.palette.named("tx1"), styled=False)


def _unseen(
    shape: Element, body: Body, where: Transform, scene: Scene, cell: Paint | None = None
) -> Unseen:
    runs = [run for paragraph in body.paragraphs for run in paragraph.runs if run.text.strip()]
    inks = set(body.inks.values())
    clear = {ink for ink in inks if not ink.shows_on(None)}
    unseen: Unseen = defaultdict(set)
    for run in runs:
        if run.font.size < TINY or body.inks[run.element] in clear:
            unseen[run.element].add((0, len(run.text)))
    if not (runs and body.frame.width and body.frame.height):
        return unseen
    reach = _reach(body, where)
    under, over = scene.around(shape, reach)
    if cell:
        under = [*(p for p in under if p.order != cell.order), *[cell] * (cell.fill != CLEAR)]
    grounds = scene.grounds(under)
    faint = not all(ink.shows_on(ground) for ink in inks for ground in grounds)
    # Text that is to shrink is made to fit by the program that shows it.
    runs_off = body.frame.shrinking is None and (scene.is_off(reach[:2]) or scene.is_off(reach[2:]))
    if not (over or faint or runs_off):
        return unseen
    bounds = where.bounds

    def hides(element: Element, point: Point) -> bool:
        return (
            (runs_off and scene.is_off(point, 0 if _lies_in(point, bounds) else OVERFLOW))
            or scene.is_covered(point, over)
            or (faint and not body.inks[element].shows_on(scene.ground(point, under)))
        )

    if min(where.a, where.d) < 0 or not is_plain(body.frame, body.paragraphs):
        everywhere = [where.apply(point) for point in WHOLE]
        found = _whole([r for r in runs if all(hides(r.element, point) for point in everywhere)])
    else:
        limit = _lowest(body.frame, where, scene) if runs_off else math.inf
        places, beyond = _places(body, where, limit)
        found = [word for word, own in places.items() if all(hides(word[0], p) for p in own)]
        found += beyond
        covers = (paint for paint in over if scene.is_opaque(paint))
        found += under_patches(body, where, covers, limit)
    for element, start, end in found:
        unseen[element].add((start, end))
    return unseen


def _whole(runs: Sequence[Run]) -> list[Stretch]:
    return [(run.element, 0, len(run.text)) for run in runs]


def _lies_in(point: Point, box: Box) -> bool:
    return box.x0 <= point[0] <= box.x1 and box.y0 <= point[1] <= box.y1


def _reach(body: Body, where: Transform) -> Box:
    """The frame, and at least as far as its text may run out of it."""
    frame, wraps = body.frame, body.frame.get("wrap") != "none"
    lengths = [sum(len(run.text) * run.font.size for run in each.runs) for each in body.paragraphs]
    height = sum(
        2
        * max([each.size, *(run.font.size for run in each.runs)])
        * (1 + breaks + wraps * length // frame.width)
        for each, length in zip(body.paragraphs, lengths, strict=True)
        for breaks in [sum(run.text == "\n" for run in each.runs)]
    )
    across, down = 0 if wraps else max(0, max(lengths) - frame.width), max(0, height - frame.height)
    x0, y0, x1, y1 = where.bounds
    up = down if frame.get("anchor", "t") != "t" else 0
    return Box(x0 - across, y0 - up, x1 + across, y1 + down)


def _lowest(frame: Frame, where: Transform, scene: Scene) -> float:
    """How far below the frame's top a line is sure to be off the slide."""
    if where.b or where.c or frame.get("anchor", "t") != "t":
        return math.inf
    return scene.page.height + OVERFLOW - where.f


def _places(
    body: Body, where: Transform, limit: float
) -> tuple[dict[Stretch, list[Point]], list[Stretch]]:
    """For each word, points on the slide: it is hidden only if all of them are.

    With the text that is beyond the limit even in the narrowest type.
    """
    frame = body.frame
    narrow = set_words(frame, body.paragraphs, NARROWEST, limit)
    wide = set_words(frame, body.paragraphs, WIDEST, limit)
    places: dict[Stretch, list[Point]] = defaultdict(list)
    for line in (*narrow.lines, *wide.lines):
        for run, start, end, box in line:
            places[run.element, start, end] += [
                where.apply(((box.x0 + share * box.width) / frame.width, y / frame.height))
                for share, y in ((0.3, box.y0), (0.7, box.y1))
            ]
    return places, [(run.element, start, len(run.text)) for run, start in narrow.beyond]
