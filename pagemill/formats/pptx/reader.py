"""Opens a deck, and measures and reads it slide by slide. Parts are unpacked only on demand."""

import re
from collections import Counter
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import BinaryIO, NamedTuple

from pagemill.document import Page
from pagemill.errors import DocumentError
from pagemill.formats.ooxml.geometry import EMU_PER_POINT
from pagemill.formats.ooxml.package import XML_GROWTH, Package, XmlPart
from pagemill.formats.ooxml.pictures import PictureLoader
from pagemill.formats.ooxml.xml import child, children, number, qualified
from pagemill.formats.pictures.vector_images import EXTENSIONS
from pagemill.formats.pptx.hidden_text.table_layout import TableStyles
from pagemill.formats.pptx.shapes import ShapeReader
from pagemill.formats.pptx.slide import read_slide
from pagemill.formats.pptx.templates import Template
from pagemill.formats.reader import PartContent, ReadOptions
from pagemill.formats.text_budget import Measure

DEFAULT_SIZE = {"cx": 9144000, "cy": 6858000}  # what PowerPoint assumes when a deck states none

CACHED_PARTS = 256  # parts
TAG_SIZE = 2  # a tag is about as much work as this many characters

_TEXT = re.compile(rb">([^<]++)</(?:\w++:)?(?:t|v|text)>")
_REFERENCE = re.compile(rb""":(?:id|dm)=["']([^"']++)""")
_DRAWN = ("chart", "chartEx", "diagramData")  # read once for each shape that refers to them
_ANNOTATIONS = ("notesSlide", "comments")


class DeckReader:
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        package = Package(file, options.limits, "deck", "PowerPoint")
        named = XmlPart(package, "").related("officeDocument")
        self._deck = named[0] if named else XmlPart(package, "ppt/presentation.xml")
        root = self._deck.root
        self._slides = [qualified(s, "id") for s in children(child(root, "sldIdLst"), "sldId")]
        self._size = [
            round((side if side >= EMU_PER_POINT else default) / EMU_PER_POINT, 2)
            for name, default in DEFAULT_SIZE.items()
            for side in [number(child(root, "sldSz"), name)]
        ]
        self._pictures = PictureLoader(package, options)
        self._table_styles = TableStyles(self._deck)
        self._parts = SlideMeasurer(package)
        self._bare = Template(None, None, child(root, "defaultTextStyle"))
        self._templates: dict[str, Template] = {}
        self._masters: dict[str, XmlPart] = {}
        self.part_count = len(self._slides)

    def part_weights(self, options: ReadOptions) -> list[int]:
        """Counts a slide once for each picture, since a range holds all its pictures at once."""
        weights = [1] * self.part_count
        for index, rel_id in enumerate(self._slides if options.ocr != "off" else ()):
            with suppress(DocumentError):  # reading the slide will report it
                weights[index] = len(self._deck.follow(rel_id).related("image")) or 1
        return weights

    def measure(self, number: int) -> Measure:
        own = self._parts.measure(self._deck.follow(self._slides[number - 1]).name)
        return own._replace(repeated=own.repeated + self._duplicate_size)

    @cached_property
    def _duplicate_size(self) -> int:
        """The size of slides that are listed again. No program does so: a copy is a new part."""
        relationships = self._deck.relationships
        names = Counter(
            relationships[each].target.lower() for each in self._slides if each in relationships
        )
        size = 0
        for name, times in names.items():
            with suppress(DocumentError):  # reading the slide will report it
                size += (times - 1) * self._parts.measure(name, bare=True).size if times > 1 else 0
        return size

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        slide = self._deck.follow(self._slides[number - 1])
        page = Page(number, *self._size)
        shapes = ShapeReader(page, self._bare, self._pictures, self._table_styles)
        with shapes.isolating_damage():  # without its layout, a slide still has its text
            for layout in slide.related("slideLayout"):
                shapes.template = self._template(layout)
        return read_slide(slide, self._deck, shapes)

    def _template(self, layout: XmlPart) -> Template:
        if layout.name not in self._templates:
            masters = [self._masters.setdefault(m.name, m) for m in layout.related("slideMaster")]
            defaults = child(self._deck.root, "defaultTextStyle")
            self._templates[layout.name] = Template(layout, next(iter(masters), None), defaults)
        return self._templates[layout.name]


class _Markup(NamedTuple):
    characters: int
    tags: int
    references: Counter[bytes]


class SlideMeasurer:
    """Measures the text and markup that a slide uses, from its parts' bytes without parsing."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._scan = lru_cache(CACHED_PARTS)(self._scanned)
        self._relationships = lru_cache(CACHED_PARTS)(
            lambda name: XmlPart(package, name).relationships
        )

    def measure(self, slide: str, *, bare: bool = False) -> Measure:
        """Measures a slide, without its layout and master if `bare`."""
        references = self._scan(slide).references
        uses, stored = Counter([slide]), [slide]
        fixed = 0
        for rel_id, (kind, target, external) in self._relationships(slide).items():
            if external or target not in self._package:
                continue
            if kind in _DRAWN or kind in _ANNOTATIONS:
                uses[target] += references[rel_id.encode()] if kind in _DRAWN else 1
            elif kind == "slideLayout":
                fixed += 0 if bare else self._template_characters(target)
            elif not target.lower().endswith(EXTENSIONS):
                continue
            stored.append(target)
        characters, size, repeated = 0, fixed, 0
        for name, times in (+uses).items():
            markup = self._scan(name)
            each = markup.characters + TAG_SIZE * markup.tags
            characters += times * markup.characters
            size += times * each
            repeated += (times - 1) * each
        compressed: dict[object, int] = {n: self._package.compressed_size(n) for n in stored}
        return Measure(characters, size, repeated, compressed)

    def _template_characters(self, layout: str) -> int:
        """Counts a layout's and its master's text, mostly prompts that no slide shows."""
        links = self._relationships(layout).values()
        masters = [link.target for link in links if link.kind == "slideMaster"]
        return sum(self._scan(name).characters for name in (layout, *masters[:1]))

    def _scanned(self, name: str) -> _Markup:
        data = self._package.read(name, XML_GROWTH)
        characters = sum(map(len, _TEXT.findall(data)))
        return _Markup(characters, data.count(b"<"), Counter(_REFERENCE.findall(data)))
