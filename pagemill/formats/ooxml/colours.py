"""Resolves the colours and fills of DrawingML through the document's theme."""

import colorsys
import re
from collections.abc import Iterable
from typing import NamedTuple

from pagemill.formats.ooxml.xml import Element, attribute, child, fraction, name_of, number

Colour = tuple[float, float, float]

SOLID = 0.95  # opacity
CONTRAST = 18 / 255  # text that differs less from its backdrop is not noticed
CHANNELS = (0.8, 1.0, 0.5)  # how well the eye tells shades of red, green and blue apart
BACKGROUNDS = 1000  # a style's number above this counts among the theme's background fills
GAMMA = 2.2
WHITE = (1.0, 1.0, 1.0)

FILLS = tuple(f"{{*}}{kind}Fill" for kind in ("no", "solid", "grad", "blip", "patt", "grp"))
_HEX = re.compile("[0-9A-Fa-f]{6}")
_NAMED = {"white": "FFFFFF", "black": "000000", "window": "FFFFFF", "windowText": "000000"}
_USUAL_MAP = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}


class Fill(NamedTuple):
    colour: Colour | None  # None if it has several, or one that is not understood
    opacity: float = 1.0  # the lowest, if it has several

    def shows_on(self, backdrop: Colour | None) -> bool:
        if self.colour is None or backdrop is None:
            return self.colour is None or self.opacity > CONTRAST
        apart = (w * abs(a - b) for w, a, b in zip(CHANNELS, self.colour, backdrop, strict=True))
        return self.opacity * max(apart) >= CONTRAST


CLEAR, UNKNOWN = Fill(WHITE, 0.0), Fill(None, 0.0)


def fill_in(owners: Iterable[Element | None]) -> Element | None:
    """Returns the fill element of the first owner that has one."""
    named = (fill for owner in owners if owner is not None for fill in owner.iterchildren(*FILLS))
    return next(named, None)


class Palette:
    def __init__(self, theme: Element | None, mapping: Element | None) -> None:
        self._elements = child(theme, "themeElements")
        self._scheme = child(self._elements, "clrScheme")
        self._mapping = _USUAL_MAP | (dict(mapping.attrib) if mapping is not None else {})

    def fill(self, fill: Element, given: Fill = UNKNOWN) -> Fill:
        """Resolves a fill element. `given` is the colour that a theme's style leaves open."""
        kind = name_of(fill)
        if kind == "noFill":
            return CLEAR
        if kind == "solidFill":
            return self.colour_in(fill, given)
        holders = list(fill.iter("{*}gs", "{*}fgClr", "{*}bgClr"))
        stops = {self.colour_in(holder, given) for holder in holders}
        if len(stops) > 1:
            return Fill(None, min(stop.opacity for stop in stops))
        return stops.pop() if stops else UNKNOWN

    def styled(self, reference: Element | None) -> Fill:
        """Resolves a `fillRef` or a `bgRef` to the theme's fill."""
        index = int(number(reference, "idx"))
        if index in (0, BACKGROUNDS):
            return CLEAR
        name = "bgFillStyleLst" if index > BACKGROUNDS else "fillStyleLst"
        styles, index = child(self._elements, "fmtScheme", name), index % BACKGROUNDS
        if styles is None or not 0 < index <= len(styles):
            return UNKNOWN
        return self.fill(styles[index - 1], self.colour_in(reference))

    def named(self, name: str) -> Fill:
        own = child(self._scheme, self._mapping.get(name, name)) if name.isalnum() else None
        return Fill(_plain(own[0])) if own is not None and len(own) else Fill(None)

    def typeface(self, name: str) -> str:
        """Resolves `+mn-lt` and `+mj-lt` to the theme's typefaces."""
        if not name.startswith("+"):
            return name
        group = "majorFont" if name.startswith("+mj") else "minorFont"
        return attribute(child(self._elements, "fontScheme", group, "latin"), "typeface")

    def colour_in(self, holder: Element | None, given: Fill = UNKNOWN) -> Fill:
        if holder is None or not len(holder):
            return UNKNOWN
        own, name = holder[0], attribute(holder[0], "val")
        if name_of(own) == "schemeClr":
            colour, opacity = given if name == "phClr" else self.named(name)
        else:
            colour, opacity = _plain(own), 1.0
        for change in own:
            kind, amount = name_of(change), fraction(change, "val")
            if kind.startswith("alpha"):
                relative = {"alphaMod": opacity * amount, "alphaOff": opacity + amount}
                opacity = relative.get(kind, amount)
            elif colour:
                colour = _changed(colour, kind, amount)
        return Fill(colour, opacity)


def _plain(colour: Element) -> Colour | None:
    if name_of(colour) == "scrgbClr":
        red, green, blue = (_bounded(fraction(colour, name)) ** (1 / GAMMA) for name in "rgb")
        return red, green, blue
    value = attribute(colour, "lastClr") or attribute(colour, "val")
    if not _HEX.fullmatch(value := _NAMED.get(value, value)):
        return None
    red, green, blue = (part / 255 for part in bytes.fromhex(value))
    return red, green, blue


def _changed(colour: Colour, kind: str, amount: float) -> Colour | None:
    if kind in ("tint", "shade"):
        rest = 1 - amount if kind == "tint" else 0
        red, green, blue = (_bounded(c**GAMMA * amount + rest) ** (1 / GAMMA) for c in colour)
        return red, green, blue
    hue, light, saturation = colorsys.rgb_to_hls(*colour)
    if kind == "satMod":
        saturation *= amount
    elif kind in ("lumMod", "lumOff"):
        light = light * amount if kind == "lumMod" else light + amount
    else:
        return None
    return colorsys.hls_to_rgb(hue, _bounded(light), _bounded(saturation))


def _bounded(value: float) -> float:
    return min(1.0, max(0.0, value))
