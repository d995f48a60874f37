"""How much text and markup a slide uses, from its parts' bytes and without parsing them."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from pagemill.formats.pptx.package import XML_GROWTH, Package, Part
from pagemill.formats.pptx.vectors import EXTENSIONS
from pagemill.formats.text_budget import Measure

REMEMBERED = 256  # parts
TAG_SIZE = 2  # a tag is about as much work as this many characters

_TEXT = re.compile(rb">([^<]++)</(?:\w++:)?(?:t|v|text)>")
_REFERENCE = re.compile(rb""":(?:id|dm)=["']([^"']++)""")
_DRAWN = ("chart", "chartEx", "diagramData")  # read once for each shape that refers to them
_REMARKS = ("notesSlide", "comments")


class _Markup(NamedTuple):
    characters: int
    tags: int
    references: Counter[bytes]


class Parts:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._scan = lru_cache(REMEMBERED)(self._scanned)
        self._links = lru_cache(REMEMBERED)(lambda name: Part(package, name).links)

    def measure(self, slide: str, *, bare: bool = False) -> Measure:
        """If `bare`, without its layout and master."""
        references = self._scan(slide).references
        uses, stored = Counter([slide]), [slide]
        fixed = 0
        for link_id, (kind, target, external) in self._links(slide).items():
            if external or target not in self._package:
                continue
            if kind in _DRAWN or kind in _REMARKS:
                uses[target] += references[link_id.encode()] if kind in _DRAWN else 1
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
        return Measure(characters, size, repeated, {n: self._package.stored(n) for n in stored})

    def _template_characters(self, layout: str) -> int:
        """Most are prompts, which no slide shows, so they are no part of its characters."""
        masters = [
            link.target for link in self._links(layout).values() if link.kind == "slideMaster"
        ]
        return sum(self._scan(name).characters for name in (layout, *masters[:1]))

    def _scanned(self, name: str) -> _Markup:
        data = self._package.read(name, XML_GROWTH)
        characters = sum(map(len, _TEXT.findall(data)))
        return _Markup(characters, data.count(b"<"), Counter(_REFERENCE.findall(data)))
