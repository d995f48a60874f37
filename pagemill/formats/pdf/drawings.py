"""What a page draws besides text, sorted into rules, fills and other shapes."""

from collections.abc import Iterator

import pymupdf
from msgspec import Struct, field

from pagemill.document import Box
from pagemill.formats.pdf.coordinates import VECTOR, Json, PageFrame
from pagemill.layout.geometry import chains

THIN = 3.0  # points; a filled rectangle this thin is a rule
THICK_STROKE = 5.0  # a thicker line is a band of shading
STRAIGHT = 0.5  # points by which the ends of a horizontal line may differ
DOT = (2.0, 7.0)  # points a side
SQUARE = 0.3  # points by which a dot's sides may differ
REPAINTED = 0.9  # of a fill's area; so much inside another of its colour adds nothing
RECENT_FILLS = 20  # that are looked at for that other; they are sorted from the top
_WHITE = 0xFFFFFF


class Drawings(Struct):
    rules: list[Box] = field(default_factory=list)
    fills: list[Box] = field(default_factory=list)
    shapes: list[Box] = field(default_factory=list)
    dots: list[Box] = field(default_factory=list)  # small and square, as bullets are
    contours: list[Box] = field(default_factory=list)  # closed and filled, as letters are


def read_drawings(frame: PageFrame, blocks: list[Json]) -> Drawings:
    """Sorts a page's vectors. Any but rectangles and thin lines need the page run again."""
    drawings = Drawings()
    lines, shaded = [], []
    has_paths = False
    for vector in [block for block in blocks if block["type"] == VECTOR and block["alpha"]]:
        box = Box(*vector["bbox"])
        thin = min(box.width, box.height) < THIN
        # A stroke's box is widened by the longest mitre that it could have.
        has_paths = has_paths or not vector["isrect"] or (vector["stroked"] and not thin)
        if vector["color"] & _WHITE == _WHITE and not vector["stroked"]:
            continue
        if vector["isrect"] and not vector["stroked"] and _is_dot(box):
            drawings.dots.append(box)
        if thin and (vector["isrect"] or box.width + box.height > 5 * THIN):
            lines.append((vector["color"], box))
        elif vector["isrect"] and not vector["stroked"]:
            shaded.append((vector["color"], box))
    # A shaded row has slivers of its own colour between its cells.
    bands = {(colour, round(box.y0), round(box.y1)) for colour, box in shaded}
    for colour, box in lines:
        if (colour, round(box.y0), round(box.y1)) in bands:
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
    straight = [item for item in items if item[0] == "l" and _is_straight(*item[1], *item[2])]
    if "s" in path["type"] and path["stroke_opacity"] and path["width"] < THICK_STROKE:
        for kind, corners, *_ in path["items"]:
            if kind in ("re", "qu"):
                rectangle = pymupdf.Rect(corners) if kind == "re" else pymupdf.Quad(corners).rect
                drawings.rules += _edges(frame.place(rectangle.normalize()))
        for _, (x0, y0), (x1, y1) in straight:
            corners = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
            drawings.rules.append(frame.place(corners))
    box = frame.place(path["rect"])
    if items and _is_dot(box):
        drawings.dots.append(box)
    if len(straight) < len(items) and min(box.width, box.height) > THIN:
        drawings.shapes.append(box)
    if "f" in path["type"] and items:
        drawings.contours += map(frame.place, _contours(items))


def _is_dot(box: Box) -> bool:
    return DOT[0] < box.width < DOT[1] and abs(box.width - box.height) < SQUARE


def _is_straight(x0: float, y0: float, x1: float, y1: float) -> bool:
    return min(abs(x1 - x0), abs(y1 - y0)) < STRAIGHT


def _contours(items: list[tuple[object, ...]]) -> Iterator[Box]:
    """The box of each closed contour. One path may hold a letter or a whole paragraph."""
    for contour in chains(items, lambda a, b: a[-1] == b[1]):
        xs, ys = zip(*[point for item in contour for point in item[1:]], strict=True)
        yield Box(min(xs), min(ys), max(xs), max(ys))
