"""An open document: its main part, and the side parts that say how its text looks."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from pagemill.document import Block
from pagemill.errors import Code, DocumentError, Failure
from pagemill.formats.docx.fonts import Fonts
from pagemill.formats.docx.lists import Definitions
from pagemill.formats.docx.markup import load
from pagemill.formats.docx.styles import Styles
from pagemill.formats.flow.items import Item
from pagemill.formats.ooxml.colours import Palette
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.pictures import PictureLoader
from pagemill.formats.ooxml.xml import Element
from pagemill.formats.reader import ReadOptions
from pagemill.formats.text_budget import DOCUMENT_BYTES


class Source:
    def __init__(self, main: XmlPart, options: ReadOptions, *, detects_code: bool) -> None:
        """With `detects_code`, a monospaced typeface marks code."""
        self.main, self.options, self.detects_code = main, options, detects_code
        self.omitted: Failure | None = None
        self.characters = self.monospaced = 0  # of the text read so far
        self.titles: set[str] = set()  # the text of the paragraphs in the Title style
        self._shared: dict[str, list[Item]] = {}
        self._repeated = 0
        self.check_relationships(main)
        self.pictures = PictureLoader(main.package, options)
        self.styles = Styles(self._side_root("styles"))
        self.settings = theme = None
        with suppress(DocumentError):  # no text, heading or list number depends on these two
            self.settings = (part := self.side_part("settings")) and load(part)
        with suppress(DocumentError):
            theme = (part := self.side_part("theme")) and part.root
        self.palette = Palette(theme, None)
        self.fonts = Fonts(self.styles, self.palette)

    @cached_property
    def lists(self) -> Definitions:
        return Definitions(self._side_root("numbering"), self.styles)

    @contextmanager
    def isolating_damage(self) -> Iterator[None]:
        """Records what cannot be read, and lets the reading go on."""
        try:
            yield
        except DocumentError as error:
            self.omitted = self.omitted or error.failure

    def check_relationships(self, part: XmlPart) -> None:
        """Damaged ones cost a part its links and pictures, but not its text."""
        relationships = {}
        with self.isolating_damage():
            relationships = part.relationships
        part.relationships = relationships

    def side_part(self, kind: str) -> XmlPart | None:
        usual = posixpath.join(posixpath.dirname(self.main.name), f"{kind}.xml")
        unlisted = XmlPart(self.main.package, usual) if usual in self.main.package else None
        return next(iter(self.main.related(kind)), unlisted)

    def once(self, part: XmlPart, read: Callable[[XmlPart], list[Item]]) -> list[Item]:
        """Reads a chart or the like once, however often the document uses it."""
        if (items := self._shared.get(part.name.lower())) is None:
            items = self._shared[part.name.lower()] = []
            items += read(part)
            return items
        self._repeated += sum(len(each.text) if isinstance(each, Block) else 1 for each in items)
        if self._repeated > self.options.limits.expansion * DOCUMENT_BYTES:
            message = f"the document repeats {part.name} very many times (limits.expansion)"
            raise DocumentError(Code.TOO_LARGE, message)
        return items

    def omit_subdocument(self) -> None:
        message = "the document links to subdocuments, which are not fetched; read those files too"
        self.omitted = self.omitted or Failure(Code.UNSUPPORTED, message)

    def _side_root(self, kind: str) -> Element | None:
        with self.isolating_damage():
            return (part := self.side_part(kind)) and load(part)
        return None
