"""Opens a Word document, and reads its body, notes, headers and footers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import BinaryIO

from pagemill.document import Block, Kind
from pagemill.errors import Code, DocumentError
from pagemill.formats.docx.backdrops import Backdrop, over_drawings, page_colour
from pagemill.formats.docx.fields import unclosed_fields
from pagemill.formats.docx.markup import W, load_story, tags
from pagemill.formats.docx.notes import Notes, ReadBlocks
from pagemill.formats.docx.source import Source
from pagemill.formats.docx.story import Story
from pagemill.formats.flow.items import Item
from pagemill.formats.flow.lists import with_structure
from pagemill.formats.flow.reader import Flow, FlowReader
from pagemill.formats.ooxml.package import XML_GROWTH, Package, XmlPart
from pagemill.formats.ooxml.xml import Element, qualified
from pagemill.formats.reader import ReadOptions
from pagemill.formats.text_budget import DOCUMENT_BYTES

MOST_CODE = 0.6  # of the text; with more in monospaced type, that is just the document's typeface
TAG_SIZE = 2  # a tag is about as much work as this many characters
_TEXT = re.compile(rb">([^<]++)</(?:\w++:)?t>")
_MARGINS = dict(
    zip(tags("headerReference footerReference"), (Kind.PAGE_HEADER, Kind.PAGE_FOOTER), strict=True)
)


class DocxReader(FlowReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        package = Package(file, options.limits, "document", "Word")
        self._main, self._options = XmlPart(package, "word/document.xml"), options
        pictures = 0
        with suppress(DocumentError):  # `parse` reports it, if it matters
            named = XmlPart(package, "").related("officeDocument")
            self._main = next((part for part in named if part.name in package), self._main)
            if options.ocr != "off" or options.images:
                pictures = len(self._main.related("image"))
        super().__init__(options, pictures)

    def parse(self) -> Flow:
        _refuse_expansion(self._main, self._options.limits.expansion)
        root = load_story(self._main)
        if root.tag != f"{W}document":
            message = f"{self._main.name} holds no Word document; open and save the file in Word"
            raise DocumentError(Code.DAMAGED, message)
        source = Source(self._main, self._options, detects_code=True)
        flow = _read(root, source)
        if source.monospaced > MOST_CODE * source.characters:
            return _read(root, Source(self._main, self._options, detects_code=False))
        return flow


def _refuse_expansion(part: XmlPart, times: int) -> None:
    package = part.package
    if part.name not in package:
        return
    allowed = times * max(package.compressed_size(part.name), DOCUMENT_BYTES)
    if package.size(part.name) <= allowed:
        return
    data = package.read(part.name, XML_GROWTH)
    size = TAG_SIZE * data.count(b"<")
    if size > allowed or size + sum(map(len, _TEXT.findall(data))) > allowed:
        message = f"the document's text is over {times:,} times the bytes that store it"
        raise DocumentError(Code.TOO_LARGE, f"{message} (limits.expansion)")


def _read(root: Element, source: Source) -> Flow:
    def open_story(part: XmlPart, own: Element) -> ReadBlocks:
        source.check_relationships(part)
        story = Story(source, part, notes, unclosed_fields(own))
        return partial(story.read, backdrop=Backdrop(None if drawn else page.colour))

    sections = list(root.iter(f"{W}sectPr"))
    margins = list(_margins(sections, source))
    page = Backdrop(page_colour(root, source.settings, (each for _, _, each in margins)))
    bodies = list(root.iterchildren(f"{W}body"))
    drawn = {block for body in bodies for block in over_drawings(body)}
    notes = Notes(source, sections, open_story)
    story = Story(source, source.main, notes, unclosed_fields(root))
    blocks = (block for body in bodies for block in body)
    items = story.blocks((block, Backdrop() if block in drawn else page) for block in blocks)
    # Only now is it known whether a title lies in a hidden shape or cell.
    shown = (item for item in items if isinstance(item, Block) and not item.hidden)
    titles = (b.text for b in shown if b.kind is Kind.HEADING and b.text in source.titles)
    title = next(titles, None)
    items = [*with_structure(items), *notes.endnotes]

    furniture = dict.fromkeys(
        block
        for kind, part, each in margins
        for block in _furniture(kind, open_story(part, each)(each))
    )
    headers, footers = ([b for b in furniture if b.kind is kind] for kind in _MARGINS.values())
    return Flow([*headers, *items, *notes.uncited(), *footers], title, source.omitted)


def _furniture(kind: Kind, items: list[Item]) -> Iterator[Block]:
    """Joins the text of a header or a footer. Its pictures are logos, and are not read."""
    blocks = [item for item in items if isinstance(item, Block) and item.kind is not Kind.FIGURE]
    for hidden in (False, True):
        if text := "\n".join(block.text for block in blocks if block.hidden == hidden):
            yield Block(kind, text, hidden=hidden)


def _margins(sections: list[Element], source: Source) -> Iterator[tuple[Kind, XmlPart, Element]]:
    """Yields each header and footer that a section names, once."""
    seen = set()
    for reference in (each for section in sections for each in section.iterchildren(*_MARGINS)):
        with source.isolating_damage():
            part = source.main.follow(qualified(reference, "id"))
            if part.name not in seen:
                seen.add(part.name)
                yield _MARGINS[reference.tag], part, load_story(part)
