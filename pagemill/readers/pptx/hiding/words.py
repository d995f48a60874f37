"""Which words of a shape or a table are covered, tiny, clear or the colour of their ground."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import accumulate
from typing import NamedTuple

from lxml import etree

from pagemill.document import Box, clean_text
from pagemill.readers.pptx.geometry import EMU_PER_POINT, Transform
from pagemill.readers.pptx.hiding.colours import CLEAR, SOLID, UNKNOWN, Fill, fill_in
from pagemill.readers.pptx.hiding.scene import Paint, Point, Scene
from pagemill.readers.pptx.hiding.setting import (
    PIECE,
    Frame,
    Paragraph,
    Run,
    having,
    is_plain,
    set_words,
)
from pagemill.readers.pptx.markup import (
    Element,
    attribute,
    child,
    children,
    content,
    flag,
    fraction,
    name_of,
    number,
)
from pagemill.readers.pptx.tables import cells_of
from pagemill.readers.pptx.templates import Inherited
from pagemill.readers.pptx.text import DEEPEST_LEVEL, DEFAULT_SIZE

TINY = 1.5  # points
OVERFLOW = 24.0  # points; a word outside its frame may only have been wrapped too soon
WHOLE = [(x / 4, y / 4) for x in range(5) for y in range(5)]  # points all over a frame

Unseen = dict[Element, set[tuple[int, int]]]  # for each run, stretches of its text

_CELL_MARGINS = {"marL": "lIns", "marT": "tIns", "marR": "rIns", "marB": "bIns", "anchor": "anchor"}


class _Body(NamedTuple):
    paragraphs: list[Paragraph]
    inks: dict[Element, Fill]  # of each run
    frame: Frame


class Parted(NamedTuple):
    seen: Element  # the shape without its hidden words
    hidden: list[str]  # those, for each paragraph that has any
    wholly: bool = False


def part_words(shape: Element, inherited: Inherited, where: Transform, scene: Scene) -> Parted:
    unseen: Unseen = {}
    size = math.hypot(where.a, where.b), math.hypot(where.c, where.d)
    if (table := child(shape, "graphic", "graphicData", "tbl")) is not None:
        unseen = _in_table(shape, table, where, size, scene)
    elif (text := child(shape, "txBody")) is not None:
        own = (child(each, "txBody", "bodyPr") for each in inherited.line)
        frame = Frame(*size, [each for each in own if each is not None])
        body = _body(text, frame, inherited.styles, _usual_ink(inherited, scene), scene)
        unseen = _unseen(shape, body, where, scene)
    return _parted(shape, unseen) if unseen else Parted(shape, [])


def _usual_ink(inherited: Inherited, scene: Scene) -> tuple[Fill, bool]:
    """And whether the shape's own style gives it, which goes before the deck's defaults."""
    for shape in inherited.line:
        if (font := child(shape, "style", "fontRef")) is not None and len(font):
            return scene.palette.colour_in(font), True
    return scene.palette.named("tx1"), False


def _body(
    text: Element, frame: Frame, lists: Sequence[Element], usual: tuple[Fill, bool], scene: Scene
) -> _Body:
    paragraphs, inks = [], {}
    scale = fraction(frame.shrinking, "fontScale") or 1.0
    for paragraph in children(text, "p"):
        own = child(paragraph, "pPr")
        level = f"lvl{min(max(0, int(number(own, 'lvl'))) + 1, DEEPEST_LEVEL)}pPr"
        styles = [e for e in (own, *(child(each, level) for each in lists)) if e is not None]
        defaults = [e for style in styles if (e := child(style, "defRPr")) is not None]
        inked = [e for e in defaults if not usual[1] or _is_a_shapes(e)]
        runs = []
        for run in paragraph.iterchildren("{*}r", "{*}fld", "{*}br"):
            direct = [font for font in [child(run, "rPr")] if font is not None]
            fonts = [*direct, *defaults]
            faces = (attribute(child(font, "latin"), "typeface") for font in fonts)
            face = scene.palette.typeface(next(filter(None, faces), "+mn-lt"))
            words = "\n" if name_of(run) == "br" else content(child(run, "t"))
            runs.append(Run(run, words, scale * _size(fonts), face, flag(having(fonts, "b"), "b")))
            inks[run] = _ink([*direct, *inked], usual[0], scene)
        blank = _size([*children(paragraph, "endParaRPr"), *defaults])
        paragraphs.append(Paragraph(styles, runs, scale * blank))
    return _Body(paragraphs, inks, frame)


def _is_a_shapes(font: Element) -> bool:
    return next(font.iterancestors("{*}txBody"), None) is not None


def _size(fonts: Sequence[Element]) -> float:
    return number(having(fonts, "sz"), "sz") / 100 or DEFAULT_SIZE


def _ink(fonts: Sequence[Element], usual: Fill, scene: Scene) -> Fill:
    """Unknown, and so seen, if more than its fill draws it."""
    for font in filter(len, fonts):
        edge, effects = fill_in([child(font, "ln")]), child(font, "effectLst")
        outlined = edge is not None and name_of(edge) != "noFill"
        if outlined or (effects is not None and len(effects)):
            return UNKNOWN
    fill = fill_in(fonts)
    ink = usual if fill is None else scene.palette.fill(fill)
    if ink.opacity and fonts and child(fonts[0], "hlinkClick") is not None:
        return UNKNOWN
    if fonts and (marked := child(fonts[0], "highlight")) is not None:
        return UNKNOWN if ink.shows_on(scene.palette.colour_in(marked).colour) else CLEAR
    return ink


def _unseen(
    shape: Element, body: _Body, where: Transform, scene: Scene, cell: Paint | None = None
) -> Unseen:
    runs = [run for paragraph in body.paragraphs for run in paragraph.runs if run.text.strip()]
    unseen: Unseen = defaultdict(set)
    for run in runs:
        if run.size < TINY or not body.inks[run.element].shows_on(None):
            unseen[run.element].add((0, len(run.text)))
    if not (runs and body.frame.width and body.frame.height):
        return unseen
    reach = _reach(body, where)
    under, over = scene.around(shape, reach)
    if cell:
        under = [*(p for p in under if p.order != cell.order), *[cell] * (cell.fill != CLEAR)]
    grounds = scene.grounds(under)
    faint = not all(ink.shows_on(g) for ink in set(body.inks.values()) for g in grounds)
    # Text that is to shrink is made to fit by the program that shows it.
    runs_off = body.frame.shrinking is None and (scene.is_off(reach[:2]) or scene.is_off(reach[2:]))
    if not (over or faint or runs_off):
        return unseen
    bounds = where.bounds
    for (element, start, end), points in _places(body, runs, where).items():
        if all(
            (runs_off and scene.is_off(point, 0 if _lies_in(point, bounds) else OVERFLOW))
            or scene.is_covered(point, over)
            or (faint and not body.inks[element].shows_on(scene.ground(point, under)))
            for point in points
        ):
            unseen[element].add((start, end))
    return unseen


def _lies_in(point: Point, box: Box) -> bool:
    return box.x0 <= point[0] <= box.x1 and box.y0 <= point[1] <= box.y1


def _reach(body: _Body, where: Transform) -> Box:
    """The frame, and at least as far as its text may run out of it."""
    frame, wraps = body.frame, body.frame.get("wrap") != "none"
    lengths = [sum(len(run.text) * run.size for run in each.runs) for each in body.paragraphs]
    height = sum(
        2
        * max([each.size, *(run.size for run in each.runs)])
        * (1 + breaks + wraps * length // frame.width)
        for each, length in zip(body.paragraphs, lengths, strict=True)
        for breaks in [sum(run.text == "\n" for run in each.runs)]
    )
    across, down = 0 if wraps else max(0, max(lengths) - frame.width), max(0, height - frame.height)
    x0, y0, x1, y1 = where.bounds
    up = down if frame.get("anchor", "t") != "t" else 0
    return Box(x0 - across, y0 - up, x1 + across, y1 + down)


def _places(
    body: _Body, runs: Sequence[Run], where: Transform
) -> dict[tuple[Element, int, int], list[Point]]:
    """For each word, points on the slide: it is hidden only if all of them are."""
    frame = body.frame
    if min(where.a, where.d) < 0 or not is_plain(frame, body.paragraphs):
        everywhere = [where.apply(point) for point in WHOLE]
        return {(run.element, 0, len(run.text)): everywhere for run in runs}
    places: dict[tuple[Element, int, int], list[Point]] = defaultdict(list)
    for wide in (False, True):
        for element, start, end, box in set_words(frame, body.paragraphs, wide=wide)[0]:
            places[element, start, end] += [
                where.apply(((box.x0 + share * box.width) / frame.width, y / frame.height))
                for share, y in ((0.3, box.y0), (0.7, box.y1))
            ]
    return places


def _in_table(
    shape: Element, table: Element, where: Transform, size: Point, scene: Scene
) -> Unseen:
    widths = [number(c, "w") / EMU_PER_POINT for c in children(child(table, "tblGrid"), "gridCol")]
    heights = [number(row, "h") / EMU_PER_POINT for row in children(table, "tr")]
    across = list(accumulate(widths, initial=0.0))
    # A table's style is not read, so only what a cell says itself is known.
    styled = any(map(len, children(table, "tblPr")))
    usual = UNKNOWN if styled else scene.palette.named("tx1"), True
    bodies = []
    for cell, element in cells_of(table):
        own = child(element, "tcPr")
        margins = {
            new: attribute(own, old) for old, new in _CELL_MARGINS.items() if attribute(own, old)
        }
        left, right = (
            across[min(n, len(widths))] for n in (cell.column, cell.column + cell.column_span)
        )
        frame = Frame(right - left, 0, [etree.Element("bodyPr", margins)])
        body = _body(child(element, "txBody"), frame, (), usual, scene)
        if cell.row_span == 1:  # a row grows to hold its text
            needed = set_words(frame, body.paragraphs, wide=False)[1]
            heights[cell.row] = max(heights[cell.row], needed)
        bodies.append((cell, fill_in([own]), left, body))
    down = list(accumulate(heights, initial=0.0))
    width, height = (side or 1.0 for side in size)
    unseen: Unseen = {}
    for cell, fill, left, body in bodies:
        top, bottom = down[cell.row], down[cell.row + cell.row_span]
        frame = body.frame._replace(height=bottom - top)
        inner = Transform(
            frame.width / width, 0, 0, frame.height / height, left / width, top / height
        )
        colour = (UNKNOWN if styled else CLEAR) if fill is None else scene.palette.fill(fill)
        place = where.after(inner)
        paint = Paint(scene.order_of(shape), place, colour, "box" * (colour.opacity >= SOLID))
        unseen |= _unseen(shape, body._replace(frame=frame), place, scene, paint)
    return unseen


def _parted(shape: Element, unseen: Unseen) -> Parted:
    seen, wholly = deepcopy(shape), True
    hidden: list[str] = []
    for paragraph, copy in zip(shape.iter("{*}p"), list(seen.iter("{*}p")), strict=True):
        taken = ""
        for run, twin in zip(paragraph, copy, strict=True):
            pieces = list(_pieces(content(child(run, "t")), unseen.get(run, set())))
            kept = "".join(text for text, is_hidden in pieces if not is_hidden)
            taken += "".join(text if is_hidden else " " for text, is_hidden in pieces)
            taken += " " * (name_of(run) == "br")
            wholly = wholly and not kept.strip() and name_of(run) not in ("m", "oMath", "oMathPara")
            if run in unseen and (holder := child(twin, "t")) is not None:
                holder.text = kept
        hidden += filter(None, [clean_text(taken)])
    return Parted(seen, hidden, wholly)


def _pieces(text: str, unseen: set[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    for piece in PIECE.finditer(text):
        is_hidden = piece.span() in unseen or (0, len(text)) in unseen
        yield piece[0], is_hidden and not piece[0].isspace()
