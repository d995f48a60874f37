"""Resolves OpenDocument's styles: the look of text, the role of a paragraph, and list levels."""

import re
from collections.abc import Iterable
from functools import cache

from pagemill.document import Kind, Style
from pagemill.formats.flow.colours import blends, colour_of
from pagemill.formats.office.counting import Level
from pagemill.formats.office.paragraphs import Look, Role
from pagemill.formats.ooxml.colours import WHITE
from pagemill.formats.ooxml.xml import Element, child, name_of, qualified

LEVELS = 10
LEAST_SHIFT = 0.08  # of the type's size, which is what LibreOffice lowers a subscript by
_LONGEST_CHAIN = 32  # styles that are based on one another
_POINTS = {"pt": 1.0, "pc": 12.0, "in": 72.0, "cm": 72 / 2.54, "mm": 7.2 / 2.54, "px": 0.75}
_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,20})(pt|pc|in|cm|mm|px|%)")
_PLACEHOLDER = re.compile(r"%(\d\d?)%")
_NUMERALS = {  # by the first sign of the format's name, as in "가, 나, 다, ..."
    "": "",
    "a": "lowerLetter",
    "A": "upperLetter",
    "i": "lowerRoman",
    "I": "upperRoman",
    "0": "decimalZero",
    "*": "chicago",
    "①": "decimalEnclosedCircle",
    "가": "ganada",
    "ㄱ": "chosung",
    "㉮": "circledGanada",
    "㉠": "circledChosung",
    "일": "koreanCounting",
    "一": "chineseCounting",
    "甲": "ideographTraditional",
    "子": "ideographZodiac",
    "ア": "aiueo",
    "イ": "iroha",
    "а": "russianLower",
    "А": "russianUpper",
}
_NO_BACKGROUND = ("", "transparent", "#ffffff")
_BACKDROPS = ("fill", "font-relief", "text-outline", "text-shadow")  # white text shows with these
BULLET = Level()


class Styles:
    def __init__(self, roots: Iterable[Element]) -> None:
        """Later ones replace earlier ones of the same name."""
        self._styles: dict[tuple[str, str], Element] = {}
        self._lists: dict[str, Element] = {}
        self.outline = ""  # the name of the list style that numbers headings
        for root in (each for each in roots if each is not None):
            for style in root.iterchildren("{*}style", "{*}default-style"):
                self._styles[qualified(style, "family"), qualified(style, "name")] = style
            for style in root.iterchildren("{*}list-style"):
                self._lists[qualified(style, "name")] = style
            for style in root.iterchildren("{*}outline-style"):
                self.outline = qualified(style, "name") or "Outline"
                self._lists[self.outline] = style
        self.look, self.role = cache(self._look), cache(self._role)
        self.levels, self.is_blacked_out = cache(self._levels), cache(self._is_blacked_out)
        self.value, self.is_filled = cache(self._value), cache(self._is_filled)

    def _value(self, family: str, name: str, attribute: str) -> str | None:
        """Finds an attribute of a style or of its properties."""
        for style in reversed(self._chain(family, name)):
            for holder in (style, *style):
                if (value := qualified(holder, attribute, "\0")) != "\0":
                    return value
        return None

    def _is_filled(self, family: str, name: str) -> bool:
        chain = self._chain(family, name)
        return any(has_background(holder) for style in chain for holder in style)

    def _is_blacked_out(self, name: str) -> bool:
        """Whether a span has the colour of its own highlight."""
        ink, behind = (self.value("text", name, each) for each in ("color", "background-color"))
        is_automatic = self.value("text", name, "use-window-font-color") == "true"
        return not is_automatic and blends(colour_of(ink or ""), colour_of(behind or ""))

    def _look(self, family: str, name: str, around: Look) -> Look:
        """Text `blends` if it does so on white, whatever is behind it."""
        chain = self._chain(family, name)
        if family == "paragraph" and around.size is None:
            chain = self._chain(family, "", default=True) + chain
        for style in chain:
            if (properties := child(style, "text-properties")) is not None:
                around = _changed(around, properties)
        return around

    def _role(self, name: str, outline_level: int | None) -> Role:
        names = [
            qualified(style, "display-name") or qualified(style, "name").replace("_20_", " ")
            for style in reversed(self._chain("paragraph", name))
        ] or [name.replace("_20_", " ")]
        roles = [Role.of(each, outline_level) for each in names]
        # Direct formatting is an unnamed style, which is based on the named one.
        near = roles[: 2 if re.fullmatch(r"[PT]?\d+", name) else 1]
        inherited = [role for role in roles if role.kind in (Kind.CAPTION, Kind.CODE)]
        return next((r for r in near if r.is_title), None) or next(
            (role for role in (*near, *inherited) if role != Role()), Role()
        )

    def _levels(self, name: str) -> list[Level]:
        levels = [BULLET] * LEVELS
        for each in self._lists.get(name, ()):
            depth = whole_number(each, "level", 1) - 1
            if name_of(each).endswith(("number", "outline-level-style")) and 0 <= depth < LEVELS:
                levels[depth] = _level(each, depth, levels)
        return levels

    def _chain(self, family: str, name: str, *, default: bool = False) -> list[Element]:
        """The style after those that it is based on."""
        chain: list[Element] = []
        while (name or default) and len(chain) < _LONGEST_CHAIN:
            if (style := self._styles.get((family, name))) is None:
                break
            chain.insert(0, style)
            name, default = qualified(style, "parent-style-name"), False
        return chain


def whole_number(element: Element, name: str, default: int = 1) -> int:
    text = qualified(element, name)
    return int(text) if text.isdecimal() and len(text) < 10 else default


def points(length: str, whole: float = 0.0) -> float | None:
    """`whole` is what a percentage is taken of."""
    found = _LENGTH.fullmatch(length)
    return float(found[1]) * _POINTS.get(found[2], whole / 100) if found else None


def has_background(properties: Element) -> bool:
    return (
        qualified(properties, "background-color").lower() not in _NO_BACKGROUND
        or any(qualified(properties, name, "none") not in ("none", "false") for name in _BACKDROPS)
        or bool(qualified(child(properties, "background-image"), "href"))
    )


def _changed(look: Look, properties: Element) -> Look:
    own = {key.rpartition("}")[2]: value for key, value in properties.items()}
    flags: dict[Style, bool] = {}
    if weight := own.get("font-weight"):
        flags["bold"] = weight in ("bold", "600", "700", "800", "900")
    if slant := own.get("font-style"):
        flags["italic"] = slant != "normal"
    if line := own.get("text-line-through-style"):
        flags["struck"] = line != "none"
    if position := own.get("text-position", "").split():
        rise = {"super": 1, "sub": -1}.get(position[0]) or points(position[0], 1) or 0
        flags |= {"raised": rise >= LEAST_SHIFT, "lowered": rise <= -LEAST_SHIFT}
    styles = look.styles.difference(flags) | {name for name, is_on in flags.items() if is_on}
    font = own.get("font-name", look.font).rstrip("0123456789")
    is_white = blends(colour_of(own["color"]), WHITE) if "color" in own else look.blends
    return Look(
        styles,
        points(own.get("font-size", ""), look.size or 12) or look.size,
        font if font == "Symbol" or "dings" in font else "",
        own["display"] == "none" if "display" in own else look.hidden,
        is_white and own.get("use-window-font-color") != "true",
    )


def _level(element: Element, depth: int, above: list[Level]) -> Level:
    style = _NUMERALS.get(qualified(element, "num-format")[:1], "decimal")
    pattern: list[str | int] = []
    if written := qualified(element, "num-list-format"):
        pieces = enumerate(_PLACEHOLDER.split(written))
        pattern = [max(0, int(piece) - 1) if index % 2 else piece for index, piece in pieces]
    else:
        first = max(0, depth + 1 - whole_number(element, "display-levels"))
        for upper in range(first, depth) if style else ():
            pattern += [upper, "."] if above[upper].style else []
        pattern = [qualified(element, "num-prefix"), *pattern, depth]
        pattern.append(qualified(element, "num-suffix"))
    is_legal = qualified(element, "is-legal") == "true"
    return Level(style, tuple(pattern), whole_number(element, "start-value"), is_legal)
