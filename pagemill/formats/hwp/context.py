"""What the readers of paragraphs and of objects share while they read one document."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pagemill.errors import Code, DocumentError
from pagemill.formats.flow.items import Item
from pagemill.formats.hwp.numbering import Numbering
from pagemill.formats.hwp.source import HEADER, Source
from pagemill.formats.hwp.styles import Styles
from pagemill.formats.ooxml.colours import Fill
from pagemill.formats.ooxml.xml import Element
from pagemill.formats.reader import ReadOptions

# Reads the paragraphs of a `subList`, which lie on the fill.
ListReader = Callable[["Context", Element | None, Fill], list[Item]]


class Context:
    def __init__(self, source: Source, options: ReadOptions, read_list: ListReader) -> None:
        self.source, self.options, self._read_list = source, options, read_list
        self.omitted = source.omitted
        self.styles = Styles(source.package.xml(HEADER) if HEADER in source.package else None)
        self.numbering = Numbering(self.styles.numberings)
        self.outline_id = ""  # the numbering of the section's outline
        self.outline_depth = 0  # the levels of it that are headings
        self.has_footnotes = False
        self.endnotes: list[Item] = []
        self.furniture: list[Item] = []
        self.charts: set[str] = set()  # those that have been read

    def read_list(self, holder: Element | None, backdrop: Fill) -> list[Item]:
        return self._read_list(self, holder, backdrop)

    @contextmanager
    def isolating_damage(self) -> Iterator[None]:
        try:
            yield
        except DocumentError as error:
            if error.code is not Code.DAMAGED:
                raise
            self.omitted = self.omitted or error.failure
