"""Opens a deck and reads it slide by slide. A part is unpacked only when a slide needs it."""

from collections import Counter
from contextlib import suppress
from functools import cached_property
from typing import BinaryIO

from pagemill.document import Page
from pagemill.errors import DocumentError
from pagemill.formats.pptx.geometry import EMU_PER_POINT
from pagemill.formats.pptx.hiding.table_styles import TableStyles
from pagemill.formats.pptx.markup import child, children, number, qualified
from pagemill.formats.pptx.measuring import Parts
from pagemill.formats.pptx.package import Package, Part
from pagemill.formats.pptx.pictures import Pictures
from pagemill.formats.pptx.shapes import Shapes
from pagemill.formats.pptx.slides import read_slide
from pagemill.formats.pptx.templates import Template
from pagemill.formats.reader import PartContent, ReadOptions
from pagemill.formats.text_budget import Measure

DEFAULT_SIZE = {"cx": 9144000, "cy": 6858000}  # what PowerPoint assumes when a deck states none


class DeckReader:
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        package = Package(file, options.limits)
        named = Part(package, "").related("officeDocument")
        self._deck = named[0] if named else Part(package, "ppt/presentation.xml")
        root = self._deck.root
        self._slides = [qualified(s, "id") for s in children(child(root, "sldIdLst"), "sldId")]
        self._size = [
            round((side if side >= EMU_PER_POINT else default) / EMU_PER_POINT, 2)
            for name, default in DEFAULT_SIZE.items()
            for side in [number(child(root, "sldSz"), name)]
        ]
        self._pictures = Pictures(package, options)
        self._table_styles = TableStyles(self._deck)
        self._parts = Parts(package)
        self._bare = Template(None, None, child(root, "defaultTextStyle"))
        self._templates: dict[str, Template] = {}
        self._masters: dict[str, Part] = {}
        self.part_count = len(self._slides)

    def part_weights(self, options: ReadOptions) -> list[int]:
        """A slide counts once for each picture, since a range holds all its pictures at once."""
        weights = [1] * self.part_count
        for index, link_id in enumerate(self._slides if options.ocr != "off" else ()):
            with suppress(DocumentError):  # reading the slide will report it
                weights[index] = len(self._deck.follow(link_id).related("image")) or 1
        return weights

    def measure(self, number: int) -> Measure:
        own = self._parts.measure(self._deck.follow(self._slides[number - 1]).name)
        return own._replace(repeated=own.repeated + self._listed_again)

    @cached_property
    def _listed_again(self) -> int:
        """The size of the slides' repeats. No program lists a slide twice: a copy is a new part."""
        links = self._deck.links
        names = Counter(links[each].target.lower() for each in self._slides if each in links)
        size = 0
        for name, times in names.items():
            with suppress(DocumentError):  # reading the slide will report it
                size += (times - 1) * self._parts.measure(name, bare=True).size if times > 1 else 0
        return size

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        slide = self._deck.follow(self._slides[number - 1])
        shapes = Shapes(Page(number, *self._size), self._bare, self._pictures, self._table_styles)
        with shapes.apart():  # without its layout, a slide still has its text
            for layout in slide.related("slideLayout"):
                shapes.template = self._template(layout)
        return read_slide(slide, self._deck, shapes)

    def _template(self, layout: Part) -> Template:
        if layout.name not in self._templates:
            masters = [self._masters.setdefault(m.name, m) for m in layout.related("slideMaster")]
            defaults = child(self._deck.root, "defaultTextStyle")
            self._templates[layout.name] = Template(layout, next(iter(masters), None), defaults)
        return self._templates[layout.name]
