"""Finds the pictures of an Office package, and how they are cropped and turned."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial

from pagemill.document import WHOLE_PAGE, Box, Outcome
from pagemill.formats.ooxml import xml
from pagemill.formats.ooxml.geometry import Orientation, Transform
from pagemill.formats.ooxml.package import Package, XmlPart
from pagemill.formats.ooxml.xml import Element
from pagemill.formats.pictures.content import (
    ICON_POINTS,
    ONLY_A_LINK,
    PictureContent,
    authored_alt_text,
    read_picture,
)
from pagemill.formats.pictures.vector_images import EXTENSIONS, read_vector
from pagemill.formats.reader import ImageFile, ReadOptions

SOLID = 95_000  # opacity, in thousandths of a percent
PLAIN_BYTES = 200_000  # a picture of one colour is stored in fewer
CACHED_PICTURES = 16  # pictures, so that one which is on every slide is decoded once


def alt_text(properties: Element | None) -> str:
    texts = (authored_alt_text(xml.attribute(properties, name)) for name in ("descr", "title"))
    return next(filter(None, texts), "")


class PictureLoader:
    def __init__(self, package: Package, options: ReadOptions) -> None:
        self._package = package
        self._options = options
        self._load = lru_cache(CACHED_PICTURES)(self._load_or_report)
        self._own_text = lru_cache(CACHED_PICTURES)(self._vector_text)
        self._is_opaque = lru_cache(CACHED_PICTURES)(self._has_no_alpha)
        self._plain_colour = lru_cache(CACHED_PICTURES)(self._only_colour)

    def is_opaque(self, fill: Element, part: XmlPart) -> bool:
        """Tells whether nothing shows through a `blipFill`."""
        blip = xml.child(fill, "blip")
        link = part.relationships.get(xml.qualified(blip, "embed"))
        faded = xml.number(xml.child(blip, "alphaModFix"), "amt", 100_000) < SOLID
        cut, inset = xml.child(fill, "srcRect"), xml.child(fill, "stretch", "fillRect")
        short = any(xml.number(cut, side) < 0 or xml.number(inset, side) > 0 for side in "ltrb")
        if not link or link.external or faded or short or xml.child(blip, "clrChange") is not None:
            return False
        return self._is_opaque(link.target)

    def _has_no_alpha(self, name: str) -> bool:
        from pagemill.formats.pictures import pixels

        try:
            return pixels.is_opaque(self._package.read(name), self._options.limits)
        except Exception:  # a drawing, or a damaged picture, which reading it reports
            return False

    def plain_colour(self, fill: Element, part: XmlPart) -> tuple[float, float, float] | None:
        """Returns the colour of a `blipFill` that has only one."""
        blip = xml.child(fill, "blip")
        link = part.relationships.get(xml.qualified(blip, "embed"))
        has_effects = blip is not None and any(xml.name_of(each) != "extLst" for each in blip)
        if not link or link.external or has_effects:
            return None
        colour = self._plain_colour(link.target)
        return colour if colour and self.is_opaque(fill, part) else None

    def _only_colour(self, name: str) -> tuple[float, float, float] | None:
        from pagemill.formats.pictures import pixels

        try:
            if (stored := self._package.compressed_size(name)) > PLAIN_BYTES:
                return None
            return pixels.plain_colour(self._package.read(name), stored, self._options.limits)
        except Exception:  # a drawing, or a damaged picture
            return None

    def without(self, picture: PictureContent, parts: Sequence[Box]) -> PictureContent:
        """Returns the picture with these parts painted white."""
        if not (parts and (picture.image or picture.file)):
            return picture
        from pagemill.formats.pictures import pixels

        image, file, limits = picture.image, picture.file, self._options.limits
        if file and file.path.endswith((".png", ".jpg", ".gif", ".webp")):
            with suppress(OSError):  # its pixels are damaged, so it shows nothing
                file = ImageFile.of(pixels.painted_out(file.data, parts, limits), "png")
        return picture._replace(image=image and pixels.painted_out(image, parts, limits), file=file)

    def of_fill(self, fill: Element, part: XmlPart, where: Transform) -> PictureContent:
        """Loads the picture of a `blipFill`."""
        blip = xml.child(fill, "blip")
        own = xml.qualified(blip, "embed") or xml.qualified(blip, "link")
        svg = xml.qualified(xml.descendant(blip, "svgBlip"), "embed")
        if xml.child(fill, "tile") is not None or not (own or svg):  # a texture, or nothing
            return PictureContent()
        picture = self.of_link(own or svg, part, where, crop_of(fill))
        if own and svg and (text := self.of_link(svg, part, where).text):
            return PictureContent(text=text, file=picture.file)  # the raster twin need not be read
        return picture

    def of_link(
        self, rel_id: str, part: XmlPart, where: Transform, crop: Box = WHOLE_PAGE
    ) -> PictureContent:
        link = part.relationships.get(rel_id)
        if 0 < max(where.bounds.width, where.bounds.height) <= ICON_POINTS:
            # A formula that is pasted as a metafile may be as small, and costs no model.
            if link and not link.external and link.target.lower().endswith(EXTENSIONS):
                return PictureContent(text=self._own_text(link.target))
            return PictureContent()
        if link is None:
            return PictureContent(Outcome.UNDECODABLE, f"{part.name} lacks its picture `{rel_id}`")
        if link.external:
            return ONLY_A_LINK
        return self._load(link.target, crop, where.turn)

    def _vector_text(self, name: str) -> str:
        try:
            return vector.text if (vector := read_vector(self._package.read(name))) else ""
        except Exception:  # a damaged icon is no loss
            return ""

    def _load_or_report(self, name: str, crop: Box, turn: Orientation) -> PictureContent:
        return read_picture(name, partial(self._package.read, name), self._options, crop, turn)


def crop_of(fill: Element) -> Box:
    """Returns the part of a picture that is neither cropped nor stretched beyond its shape."""
    cut, stretched = xml.child(fill, "srcRect"), xml.child(fill, "stretch", "fillRect")
    ends = []
    for near, far in ("lr", "tb"):
        start, end = xml.fraction(cut, near), 1 - xml.fraction(cut, far)
        before, after = xml.fraction(stretched, near), xml.fraction(stretched, far)
        scale = (end - start) / (1 - before - after) if before + after < 1 else 0.0
        ends.append((start - min(0.0, before) * scale, end + min(0.0, after) * scale))
    (x0, x1), (y0, y1) = ends
    return Box.on_page((x0, y0, max(x0, x1), max(y0, y1)), 1, 1)
