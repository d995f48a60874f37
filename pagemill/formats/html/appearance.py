"""Works out how an element's text looks, and whether a person sees it at all."""

import re
from functools import lru_cache
from typing import NamedTuple

from pagemill.document import Style
from pagemill.formats.flow.colours import BLACK, blends
from pagemill.formats.flow.items import TINY
from pagemill.formats.html.cascade import Declarations
from pagemill.formats.html.dom import BLOCKS, HEADINGS
from pagemill.formats.ooxml.colours import WHITE, Colour

BODY_POINTS = 12.0
FAINTEST = 0.02  # opacity
OFF_SCREEN_POINTS = -700  # further left or up than any layout reaches


TAG_STYLES: dict[str, Style] = {
    **dict.fromkeys(["b", "strong", "dt"], "bold"),
    **dict.fromkeys(["i", "em", "cite", "var", "dfn"], "italic"),
    **dict.fromkeys(["s", "del", "strike"], "struck"),
    **dict.fromkeys(["code", "kbd", "samp", "tt"], "code"),
    "sup": "raised",
    "sub": "lowered",
}
PREFORMATTED = {"pre", "xmp", "listing", "plaintext"}
_POINTS = {"px": 0.75, "pt": 1.0, "in": 72.0, "cm": 28.35, "mm": 2.835, "rem": 12.0, "": 0.75}
_SHARES = {"em": 1.0, "%": 0.01, "ex": 0.5}
_NAMED_SIZES = {"small": 10.0, "medium": 12.0, "large": 13.5, "x-large": 18.0, "xx-large": 24.0}
_LENGTH = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))([a-z%]*)")
_FONT_SIZE = re.compile(r"(?<![^\s])(?:[\d.]+(?:p[xt]|r?em|%)|0)(?![^\s/])")
_TRANSPARENT = re.compile(r"transparent|rgba?\((?:[^,/]*,){3}\s*0?\.?0+\s*\)|#(?:\w{6}00|\w{3}0)")
_CLIPPED = re.compile(r"rect\((?:\s*[01](?:px)?[\s,]*){4}\)|inset\((?:50|100)%\)")


class Look(NamedTuple):
    """What an element passes on to those inside it. A colour is None if it is not known."""

    styles: frozenset[Style] = frozenset()
    points: float = BODY_POINTS
    colour: Colour | None = BLACK
    background: Colour | None = WHITE
    transparent: bool = False
    invisible: bool = False
    keeps_lines: bool = False
    list_style: str = ""
    is_flex: bool = False  # its children stand apart


class Appearance(NamedTuple):
    look: Look
    is_block: bool
    stands_apart: bool  # it is in a line, but its words do not join those beside it
    removed: bool  # nothing inside it can be seen
    unseen: bool  # its own text cannot, but an element inside it may set that right


@lru_cache(8192)
def appearance(tag: str, declarations: Declarations, parent: Look) -> Appearance:
    css = dict(declarations)
    display = css.get("display", "")
    look = _with_colours(tag, declarations, parent)._replace(
        styles=_styles(tag, css, parent.styles),
        points=_points(declarations, parent.points),
        invisible=css["visibility"] in ("hidden", "collapse")
        if css.get("visibility", "inherit") != "inherit"
        else parent.invisible,
        keeps_lines=css["white-space"].startswith(("pre", "break"))
        if "white-space" in css
        else parent.keeps_lines or tag in PREFORMATTED or tag == "textarea",
        list_style=_list_style(tag, declarations, parent.list_style),
        is_flex=display.endswith(("flex", "grid")),
    )
    is_inline = display.startswith("inline") and tag in ("div", "p")
    is_block = (tag in BLOCKS and not is_inline) or display in ("block", "list-item")
    unseen = (
        look.invisible
        or look.transparent
        or look.points <= TINY
        or blends(look.colour, look.background)
    )
    stands_apart = parent.is_flex or is_inline or tag in ("button", "text", "textarea")
    stands_apart = stands_apart or css.get("float") == "right"  # on the left, it may be an initial
    return Appearance(look, is_block, stands_apart, _is_removed(css), unseen)


def _styles(tag: str, css: dict[str, str], inherited: frozenset[Style]) -> frozenset[Style]:
    styles = {*inherited, TAG_STYLES[tag]} if tag in TAG_STYLES else set(inherited)
    weight, font = css.get("font-weight", ""), css.get("font", "").split()
    if weight in ("normal", "lighter", "100", "200", "300", "400", "500"):
        styles.discard("bold")
    elif (weight.startswith(("bold", "6", "7", "8", "9")) or "bold" in font) and tag != "th":
        styles.add("bold")
    if css.get("font-style") == "normal":
        styles.discard("italic")
    elif css.get("font-style") in ("italic", "oblique") and tag not in HEADINGS:
        styles.add("italic")
    if "line-through" in css.get("text-decoration", "") + css.get("text-decoration-line", ""):
        styles.add("struck")
    if (place := css.get("vertical-align")) in ("super", "sub") and tag not in BLOCKS:
        styles.add("raised" if place == "super" else "lowered")
    return frozenset(styles)


def _points(declarations: Declarations, inherited: float) -> float:
    points = inherited
    for name, value in declarations:
        if name == "font" and (found := _FONT_SIZE.search(value)):
            name, value = "font-size", found[0]
        if name == "font-size" and value != "inherit":
            length = _length(value, inherited)
            points = _NAMED_SIZES.get(value, BODY_POINTS) if length is None else length
    return points


def _length(value: str, em: float = BODY_POINTS) -> float | None:
    """In points."""
    if not (found := _LENGTH.fullmatch(value)):
        return None
    unit = em * _SHARES[found[2]] if found[2] in _SHARES else _POINTS.get(found[2])
    return None if unit is None else float(found[1]) * unit


def _list_style(tag: str, declarations: Declarations, inherited: str) -> str:
    style = {"ol": "decimal", "ul": "", "menu": "", "dir": ""}.get(tag, inherited)
    for name, value in declarations:
        if name in ("list-style", "list-style-type"):
            types = [word for word in value.split() if word not in ("inside", "outside")]
            style = types[0] if types else ""
    return inherited if style == "inherit" else style


def _with_colours(tag: str, declarations: Declarations, parent: Look) -> Look:
    colour, background, transparent = parent.colour, parent.background, parent.transparent
    if tag in ("a", "button", "select", "textarea", "input", "mark", "svg"):  # have their own
        colour, transparent = None, False
    css, own = dict(declarations), "transparent"
    if (value := css.get("color", "inherit")) != "inherit":
        colour, transparent = _colour(value), _TRANSPARENT.fullmatch(value) is not None
    for name, value in declarations:
        own = value if name in ("background", "background-color") else own
    if own != "none" and not _TRANSPARENT.fullmatch(own):
        background = _colour(own)
    elif css.get("position", "static") != "static" or tag in ("button", "mark"):
        background = None  # it may lie over a picture
    if "(" in css.get("background-image", "") or css.get("text-shadow", "none") != "none":
        background = None
    is_painted = background is None and css.keys() & {"background", "background-image"}
    transparent = transparent and not is_painted  # as letters that are filled with a gradient
    return parent._replace(colour=colour, background=background, transparent=transparent)


@lru_cache(1024)
def _colour(value: str) -> Colour | None:
    from PIL.ImageColor import getrgb

    try:
        red, green, blue, *alpha = getrgb(f"#{value}" if _is_bare_hex(value) else value)
    except ValueError:
        return None
    return None if alpha and alpha[0] < 255 else (red / 255, green / 255, blue / 255)


def _is_bare_hex(value: str) -> bool:
    return re.fullmatch("[0-9a-f]{6}", value) is not None


def _is_removed(css: dict[str, str]) -> bool:
    if css.get("display") == "none":
        return True
    fades_in = css.keys() & {"animation", "animation-name", "transition"}
    opacity = _LENGTH.fullmatch(css.get("opacity", ""))
    if opacity and float(opacity[1]) <= FAINTEST and not fades_in:
        return True
    if "hidden" in (css.get("overflow"), css.get("overflow-y")):
        sizes = [_length(css.get(name, "")) for name in ("height", "max-height", "width")]
        is_padded = any(_length(css.get(f"padding{side}", "0")) != 0 for side in ("", "-bottom"))
        if any(size is not None and size < 1 for size in sizes) and not is_padded:
            return True
    is_placed = css.get("position") in ("absolute", "fixed")
    if is_placed and _CLIPPED.fullmatch(css.get("clip") or css.get("clip-path", "")):
        return True
    offsets = ("text-indent", "left", "top") if is_placed else ("text-indent",)
    return any((_length(css.get(name, "")) or 0) < OFF_SCREEN_POINTS for name in offsets)
