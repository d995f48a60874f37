"""What a page draws besides text, sorted into rules, fills and other shapes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pymupdf
from msgspec import Struct, field

from pagemill.document import Box
from pagemill.formats.pdf.coordinates import VECTOR, Json, PageFrame
from pagemill.formats.pdf.marks import BOX_SIDE, STRAIGHT, Colour, Mark, adjoin, colour_of, mark_of
from pagemill.layout.geometry import chains, grown

THIN = 3.0  # points; a filled rectangle this thin is a rule
THICK_STROKE = 5.0  # a thicker line is a band of shading
DOT = (2.0, 7.0)  # points a side
SQUARE = 0.3  # points by which a dot's sides may differ
REPAINTED = 0.9  # of a fill's area; so much inside another of its colour adds nothing
RECENT_FILLS = 20  # that are looked at for that other; they are sorted from the top
SPECK = 1.2  # points; a narrower path ticks no box
_WHITE = 0xFFFFFF


class Bar(NamedTuple):
    """A horizontal line, which may strike text out or divide a fraction."""

    y: float
    x0: float
    x1: float
    thickness: float
    colour: int


class Drawings(Struct):
    rules: list[Box] = field(default_factory=list)
    fills: list[Box] = field(default_factory=list)
    shapes: list[Box] = field(default_factory=list)
    dots: list[Box] = field(default_factory=list)  # small and square, as bullets are
    contours: list[Box] = field(default_factory=list)  # closed and filled, as letters are
    bars: list[Bar] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    area_colours: Counter[Colour] = field(default_factory=Counter)  # of fills larger than a mark

    def remove_bars(self, bars: Sequence[Bar]) -> None:
        """Forgets lines that turned out to be part of the text, and so divide no table."""
        for bar in bars:
            self.bars = [b for b in self.bars if abs(b.y - bar.y) + abs(b.x0 - bar.x0) > 1]
            self.remove_inside(grown(Box(bar.x0, bar.y, bar.x1, bar.y), 1, bar.thickness + 0.5))

    def remove_inside(self, area: Box) -> None:
        for boxes in (self.rules, self.fills, self.shapes, self.dots, self.contours):
            boxes[:] = [box for box in boxes if not is_within(box, area)]


def is_within(box: Box, outer: Box) -> bool:
    return outer.y0 <= box.y0 and box.y1 <= outer.y1 and outer.x0 <= box.x0 and box.x1 <= outer.x1


def read_drawings(frame: PageFrame, blocks: list[Json]) -> Drawings:
    """Sorts a page's vectors. Any but rectangles and thin lines need the page run again."""
    drawings = Drawings()
    lines, shaded = [], []
    has_paths = False
    for vector in [block for block in blocks if block["type"] == VECTOR and block["alpha"]]:
        x0, y0, x1, y1 = box = Box(*vector["bbox"])
        width, height, colour = x1 - x0, y1 - y0, vector["color"] & _WHITE
        is_rectangle, stroked = vector["isrect"], vector["stroked"]
        thin = width < THIN or height < THIN
        # A stroke's box is widened by the longest mitre that it could have.
        if stroked:
            has_paths = has_paths or not (is_rectangle and thin)
        elif not is_rectangle:  # a browser fills a border as a trapezium
            has_paths = has_paths or not thin or _is_dot(box)
        if height < THIN and width > height:
            drawings.bars.append(Bar((y0 + y1) / 2, x0, x1, height, colour))
        if colour == _WHITE and not stroked:
            continue
        if is_rectangle and not stroked and width < DOT[1] and _is_dot(box):
            drawings.dots.append(box)
        if thin and (is_rectangle or width + height > 5 * THIN):
            lines.append((colour, box))
        elif is_rectangle and not stroked:
            shaded.append((colour, box))
    for colour, box in shaded:
        if max(box.width, box.height) > BOX_SIDE[1]:
            drawings.area_colours[tuple(colour.to_bytes(3))] += 1
        elif not has_paths:
            drawings.marks.append(Mark(box, "square", tuple(colour.to_bytes(3))))
    # A shaded row has slivers of its own colour between its cells.
    bands = {(colour, round(box.y0), round(box.y1)) for colour, box in shaded}
    for colour, box in lines:
        if bands and (colour, round(box.y0), round(box.y1)) in bands:
            shaded.append((colour, box))
        else:
            drawings.rules.append(box)
    drawings.fills = _merged(shaded)
    for path in frame.page.get_cdrawings() if has_paths else ():
        _add_path(drawings, path, frame)
    return drawings


def _edges(box: Box) -> list[Box]:
    x0, y0, x1, y1 = box
    return [Box(x0, y0, x1, y0), Box(x0, y1, x1, y1), Box(x0, y0, x0, y1), Box(x1, y0, x1, y1)]


def _merged(shaded: list[tuple[int, Box]]) -> list[Box]:
    """Joins the fills of a shaded row, which is painted cell by cell and line by line."""
    rows: list[tuple[int, Box]] = []
    shaded.sort(key=lambda fill: (fill[0], round(fill[1].y0), round(fill[1].y1), fill[1].x0))
    for colour, box in shaded:
        last_colour, last = rows[-1] if rows else (None, box)
        aligned = abs(last.y0 - box.y0) + abs(last.y1 - box.y1) < 2
        if colour == last_colour and aligned and box.x0 < last.x1 + 1.5:
            rows[-1] = (colour, last._replace(x1=max(last.x1, box.x1)))
        else:
            rows.append((colour, box))
    kept: list[tuple[int, Box]] = []
    for colour, box in sorted(rows, key=lambda fill: (round(fill[1].y0), -fill[1].area)):
        if not any(
            c == colour and big.overlap(box) > REPAINTED * box.area
            for c, big in kept[-RECENT_FILLS:]
        ):
            kept.append((colour, box))
    return [box for _, box in kept]


def _add_path(drawings: Drawings, path: Json, frame: PageFrame) -> None:
    items = [item for item in path["items"] if item[0] in "lc"]
    straight = [item for item in items if item[0] == "l" and _is_straight(item[1], item[2])]
    if "s" in path["type"] and path["stroke_opacity"] and path["width"] < THICK_STROKE:
        for kind, corners, *_ in path["items"]:
            if kind in ("re", "qu"):
                rectangle = pymupdf.Rect(corners) if kind == "re" else pymupdf.Quad(corners).rect
                drawings.rules += _edges(frame.place(rectangle.normalize()))
        for _, (x0, y0), (x1, y1) in straight:
            corners = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
            drawings.rules.append(rule := frame.place(corners))
            if rule.height < STRAIGHT and len(straight) == len(items):
                ink = int.from_bytes(bytes(colour_of(path["color"]) or ()))
                drawings.bars.append(Bar(rule.y0, rule.x0, rule.x1, path["width"], ink))
    box = frame.place(path["rect"])
    if SPECK < box.width < 2 * BOX_SIDE[1] and SPECK < box.height < 2 * BOX_SIDE[1]:
        drawings.marks.append(mark_of(path, box))
    if items and _is_dot(box):
        drawings.dots.append(box)
    if len(straight) < len(items) and min(box.width, box.height) > THIN:
        drawings.shapes.append(box)
    if "f" in path["type"] and items:
        drawings.contours += map(frame.place, _contours(items))


def _is_dot(box: Box) -> bool:
    return DOT[0] < box.width < DOT[1] and abs(box.width - box.height) < SQUARE


def _is_straight(start: Sequence[float], end: Sequence[float]) -> bool:
    return abs(end[0] - start[0]) < STRAIGHT or abs(end[1] - start[1]) < STRAIGHT


def _contours(items: list[tuple[object, ...]]) -> Iterator[Box]:
    """The box of each closed contour. One path may hold a letter or a whole paragraph."""
    for contour in chains(items, adjoin):
        xs, ys = zip(*[point for item in contour for point in item[1:]], strict=True)
        yield Box(min(xs), min(ys), max(xs), max(ys))
