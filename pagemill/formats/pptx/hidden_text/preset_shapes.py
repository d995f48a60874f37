"""Gives a polygon inside each of Office's preset shapes, and the rectangle that holds its text."""

import math
from collections.abc import Callable

from pagemill.formats.ooxml.geometry import Point, Ring
from pagemill.formats.ooxml.xml import Element, attribute, child, children

BOXES = frozenset(
    """rect roundRect round1Rect round2SameRect round2DiagRect bevel wedgeRectCallout
    wedgeRoundRectCallout flowChartProcess flowChartAlternateProcess flowChartPredefinedProcess
    flowChartInternalStorage""".split()  # noqa: SIM905
    + [
        f"{kind}{number}"
        for kind in ("callout", "accentCallout", "borderCallout", "accentBorderCallout")
        for number in (1, 2, 3)
    ]
    + [
        f"actionButton{kind}"
        for kind in """Blank Home Help Information ForwardNext BackPrevious End Beginning Return
        Document Sound Movie""".split()  # noqa: SIM905
    ]
)
OVALS = frozenset(
    """ellipse wedgeEllipseCallout smileyFace flowChartConnector flowChartOr
    flowChartSummingJunction""".split()  # noqa: SIM905
)


def _box(x0: float, y0: float, x1: float, y1: float) -> Ring:
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def _oval(across: float, down: float, middle: float = 0.5) -> Ring:
    angles = (math.tau * step / 16 for step in range(16))
    return [(0.5 + across * math.cos(a), middle + down * math.sin(a)) for a in angles]


def _mirrored(upper: Ring) -> Ring:
    """Completes the upper half of a polygon with its mirror image."""
    return [*upper, *((x, 1 - y) for x, y in reversed(upper))]


def _chamfered(x: float, y: float) -> Ring:
    x, y = min(x, 0.5), min(y, 0.5)
    return _mirrored([(0, y), (x, 0), (1 - x, 0), (1, y)])


def _cross(x: float, y: float) -> Ring:
    x, y = min(x, 0.5), min(y, 0.5)
    return _mirrored([(0, y), (x, y), (x, 0), (1 - x, 0), (1 - x, y), (1, y)])


def _arrow(shaft: float, head: float, tail: float = 0.0) -> Ring:
    """Returns an arrow that points to the right."""
    side, neck = max(0.0, 1 - shaft) / 2, max(0.0, 1 - head)
    return _mirrored([(min(tail, neck), side), (neck, side), (neck, 0), (1, 0.5)])


def _turned(ring: Ring, *, swap: bool = False, flip: bool = False) -> Ring:
    ring = [(1 - x, y) for x, y in ring] if flip else ring
    return [(y, x) for x, y in ring] if swap else ring


_DIAMOND = [(0.5, 0.0), (1, 0.5), (0.5, 1), (0, 0.5)]
# These take no adjustment that moves their outline inwards.
_FIXED: dict[str, Ring] = {
    **dict.fromkeys(("diamond", "flowChartDecision", "flowChartSort"), _DIAMOND),
    **dict.fromkeys(("cloud", "cloudCallout"), _oval(0.42, 0.39, 0.48)),
    **dict.fromkeys(("heptagon", "decagon", "dodecagon"), _oval(0.45, 0.45)),
    "pentagon": [(0.5, 0), (1, 0.38), (0.81, 1), (0.19, 1), (0, 0.38)],
    "rtTriangle": [(0, 0), (1, 1), (0, 1)],
    "heart": [(0.05, 0.25), (0.95, 0.25), (0.85, 0.6), (0.5, 0.95), (0.15, 0.6)],
    "irregularSeal1": _box(0.22, 0.3, 0.77, 0.64),
    "irregularSeal2": _box(0.25, 0.3, 0.67, 0.73),
    "flowChartTerminator": _chamfered(0.16, 0.5),
    "flowChartDocument": _box(0, 0, 1, 0.8),
    "flowChartMultidocument": _box(0, 0.17, 0.86, 0.8),
    "flowChartInputOutput": [(0.2, 0), (1, 0), (0.8, 1), (0, 1)],
    "flowChartPreparation": _chamfered(0.2, 0.5),
    "flowChartManualInput": [(0, 0.2), (1, 0), (1, 1), (0, 1)],
    "flowChartManualOperation": [(0, 0), (1, 0), (0.8, 1), (0.2, 1)],
    "flowChartOffpageConnector": [(0, 0), (1, 0), (1, 0.8), (0.5, 1), (0, 0.8)],
    "flowChartPunchedCard": [(0, 0.2), (0.2, 0), (1, 0), (1, 1), (0, 1)],
    "flowChartPunchedTape": _box(0, 0.2, 1, 0.8),
    "flowChartExtract": [(0.5, 0), (1, 1), (0, 1)],
    "flowChartMerge": [(0, 0), (1, 0), (0.5, 1)],
    "flowChartOnlineStorage": _box(0.17, 0, 0.83, 1),
    "flowChartDelay": [(0, 0), (0.5, 0), (0.85, 0.15), (1, 0.5), (0.85, 0.85), (0.5, 1), (0, 1)],
    "flowChartMagneticDisk": _box(0, 0.17, 1, 0.83),
    "flowChartMagneticDrum": _box(0.17, 0, 0.83, 1),
    "flowChartMagneticTape": _oval(0.5, 0.5),
    "flowChartDisplay": _chamfered(0.17, 0.5),
}
# The defaults of a shape's adjustments, and its polygon. That is given the adjustments, and the
# shorter side over the width and over the height, since most adjustments are shares of that side.
_Polygon = Callable[[list[float], float, float], Ring]
_ADJUSTED: dict[str, tuple[tuple[float, ...], _Polygon]] = {
    **dict.fromkeys(
        ("snip1Rect", "foldedCorner"), ((0.167,), lambda a, x, y: _chamfered(a[0] * x, a[0] * y))
    ),
    **dict.fromkeys(
        ("snip2SameRect", "snip2DiagRect", "snipRoundRect"),
        ((0.167, 0.167), lambda a, x, y: _chamfered(max(a) * x, max(a) * y)),
    ),
    "octagon": ((0.293,), lambda a, x, y: _chamfered(a[0] * x, a[0] * y)),
    "hexagon": ((0.25,), lambda a, x, y: _chamfered(a[0] * x, 0.5)),
    "cube": ((0.25,), lambda a, x, y: _chamfered(a[0] * x, a[0] * y)),
    "plaque": ((0.167,), lambda a, x, y: _cross(a[0] * x, a[0] * y)),
    "plus": ((0.25,), lambda a, x, y: _cross(a[0] * x, a[0] * y)),
    "can": ((0.25,), lambda a, x, y: _chamfered(0.5, a[0] * y / 2)),
    "teardrop": ((1.0,), lambda a, x, y: _oval(0.5, 0.5) if a[0] >= 0.71 else ()),
    "triangle": ((0.5,), lambda a, x, y: [(min(a[0], 1), 0), (1, 1), (0, 1)]),
    "parallelogram": (
        (0.25,),
        lambda a, x, y: [(min(a[0] * x, 1), 0), (1, 0), (max(1 - a[0] * x, 0), 1), (0, 1)],
    ),
    "trapezoid": (
        (0.25,),
        lambda a, x, y: [(min(a[0] * x, 0.5), 0), (max(1 - a[0] * x, 0.5), 0), (1, 1), (0, 1)],
    ),
    "homePlate": ((0.5,), lambda a, x, y: _arrow(1, a[0] * x)),
    "chevron": ((0.5,), lambda a, x, y: _chevron(min(a[0] * x, 1))),
    "rightArrow": ((0.5, 0.5), lambda a, x, y: _arrow(a[0], a[1] * x)),
    "leftArrow": ((0.5, 0.5), lambda a, x, y: _turned(_arrow(a[0], a[1] * x), flip=True)),
    "downArrow": ((0.5, 0.5), lambda a, x, y: _turned(_arrow(a[0], a[1] * y), swap=True)),
    "upArrow": ((0.5, 0.5), lambda a, x, y: _turned(_arrow(a[0], a[1] * y), swap=True, flip=True)),
    "stripedRightArrow": ((0.5, 0.5), lambda a, x, y: _arrow(a[0], a[1] * x, 0.16 * x)),
    **dict.fromkeys(
        ("leftRightArrow", "notchedRightArrow"),
        ((0.5, 0.5), lambda a, x, y: _arrow(a[0], min(a[1] * x, 0.5), a[1] * x)),
    ),
    "upDownArrow": (
        (0.5, 0.5),
        lambda a, x, y: _turned(_arrow(a[0], min(a[1] * y, 0.5), a[1] * y), swap=True),
    ),
    "rightArrowCallout": ((0.25, 0.25, 0.25, 0.65), lambda a, x, y: _box(0, 0, a[3], 1)),
    "leftArrowCallout": ((0.25, 0.25, 0.25, 0.65), lambda a, x, y: _box(1 - a[3], 0, 1, 1)),
    "downArrowCallout": ((0.25, 0.25, 0.25, 0.65), lambda a, x, y: _box(0, 0, 1, a[3])),
    "upArrowCallout": ((0.25, 0.25, 0.25, 0.65), lambda a, x, y: _box(0, 1 - a[3], 1, 1)),
    **dict.fromkeys(
        ("horizontalScroll", "verticalScroll"),
        ((0.125,), lambda a, x, y: _box(a[0] * x, a[0] * y, 1 - a[0] * x, 1 - a[0] * y)),
    ),
    "wave": ((0.125, 0.0), lambda a, x, y: _box(2 * a[1], 2 * a[0], 1 - 2 * a[1], 1 - 2 * a[0])),
    "doubleWave": (
        (0.0625, 0.0),
        lambda a, x, y: _box(2 * a[1], 2 * a[0], 1 - 2 * a[1], 1 - 2 * a[0]),
    ),
    "ribbon": ((0.167, 0.5), lambda a, x, y: _box(0.5 - a[1] / 2, a[0], 0.5 + a[1] / 2, 1)),
    "ribbon2": ((0.167, 0.5), lambda a, x, y: _box(0.5 - a[1] / 2, 0, 0.5 + a[1] / 2, 1 - a[0])),
    **{
        f"star{points}": ((inner,), lambda a, x, y: _oval(0.9 * a[0], 0.9 * a[0], 0.51))
        for points, inner in {4: 0.125, 5: 0.19, 6: 0.288, 7: 0.346, 10: 0.425}.items()
    },
    **{
        f"star{points}": ((0.375,), lambda a, x, y: _oval(a[0], a[0]))
        for points in (8, 12, 16, 24, 32)
    },
}
_Rectangle = tuple[float, float, float, float]
_WHOLE: _Rectangle = (0, 0, 1, 1)
# For shapes whose text stands well inside their frame. The arguments are those of a _Polygon.
_TEXT_RECTANGLES: dict[str, Callable[[list[float], float, float], _Rectangle]] = {
    **dict.fromkeys(OVALS, lambda a, x, y: (0.146, 0.146, 0.854, 0.854)),
    **dict.fromkeys(("diamond", "flowChartDecision"), lambda a, x, y: (0.25, 0.25, 0.75, 0.75)),
    **dict.fromkeys(("cloud", "cloudCallout"), lambda a, x, y: (0.14, 0.15, 0.79, 0.8)),
    "triangle": lambda a, x, y: (a[0] / 2, 0.5, 0.5 + a[0] / 2, 1),
    "flowChartExtract": lambda a, x, y: (0.25, 0.5, 0.75, 1),
    "flowChartMerge": lambda a, x, y: (0.25, 0, 0.75, 0.5),
    "rtTriangle": lambda a, x, y: (1 / 12, 7 / 12, 7 / 12, 11 / 12),
    "chevron": lambda a, x, y: (a[0] * x, 0, 1 - a[0] * x, 1),
    "homePlate": lambda a, x, y: (0, 0, 1 - a[0] * x / 2, 1),
    "trapezoid": lambda a, x, y: (a[0] * x / 1.5, a[0] * x / 1.5, 1 - a[0] * x / 1.5, 1),
    "parallelogram": lambda a, x, y: _inset((1 + 5 * a[0] * x) / 12),
    "hexagon": lambda a, x, y: _inset((1 + 4 * a[0] * x) / 12),
    "can": lambda a, x, y: (0, a[0] * y, 1, 1 - a[0] * y / 2),
    "cube": lambda a, x, y: (0, a[0] * y, 1 - a[0] * x, 1),
    "rightArrow": lambda a, x, y: (0, (1 - a[0]) / 2, 1 - a[0] * a[1] * x, (1 + a[0]) / 2),
    "leftArrow": lambda a, x, y: (a[0] * a[1] * x, (1 - a[0]) / 2, 1, (1 + a[0]) / 2),
    "rightArrowCallout": lambda a, x, y: (0, 0, a[3], 1),
    "leftArrowCallout": lambda a, x, y: (1 - a[3], 0, 1, 1),
    "downArrowCallout": lambda a, x, y: (0, 0, 1, a[3]),
    "upArrowCallout": lambda a, x, y: (0, 1 - a[3], 1, 1),
}


def inner_polygon(preset: Element, size: Point) -> Ring:
    """Returns a polygon in the unit square, or none for a hollow, thin or unknown shape."""
    name = attribute(preset, "prst")
    if name not in _ADJUSTED:
        return _FIXED.get(name, ())
    return _ADJUSTED[name][1](*given) if (given := _arguments(preset, size)) else ()


def text_rectangle(preset: Element, size: Point) -> _Rectangle:
    rectangle = _TEXT_RECTANGLES.get(attribute(preset, "prst"))
    return rectangle(*given) if rectangle and (given := _arguments(preset, size)) else _WHOLE


def _arguments(preset: Element, size: Point) -> tuple[list[float], float, float] | None:
    name = attribute(preset, "prst")
    adjustments = list(_ADJUSTED[name][0]) if name in _ADJUSTED else []
    for guide in children(child(preset, "avLst"), "gd"):
        key, value = attribute(guide, "name"), attribute(guide, "fmla").removeprefix("val ")
        index = {"adj": 0, "adj1": 0, "adj2": 1, "adj3": 2, "adj4": 3}.get(key, len(adjustments))
        if index < len(adjustments):
            if not value.removeprefix("-").isdecimal():
                return None
            adjustments[index] = abs(float(value)) / 100_000
    return (adjustments, min(size) / size[0], min(size) / size[1]) if min(size) else None


def _inset(by: float) -> _Rectangle:
    return by, by, 1 - by, 1 - by


def _chevron(point: float) -> Ring:
    return _mirrored([(point, 0.5), (0, 0), (1 - point, 0), (1, 0.5)])
