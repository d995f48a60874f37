"""Reads a story, which is Word's name for the body, a note or a header, into blocks."""

from collections.abc import Iterable
from functools import cached_property, partial

from pagemill.document import Block, Kind, Run
from pagemill.document.inline import printable
from pagemill.formats.docx.backdrops import Backdrop, shading_paint
from pagemill.formats.docx.drawings import Drawings
from pagemill.formats.docx.imported import read_imported
from pagemill.formats.docx.lists import Counters, Marker, Nesting
from pagemill.formats.docx.markup import W, tags
from pagemill.formats.docx.notes import Notes
from pagemill.formats.docx.runs import Content, RunReader
from pagemill.formats.docx.source import Source
from pagemill.formats.docx.styles import LEVELS, Format, ParagraphStyle, format_of
from pagemill.formats.docx.tables import read_table
from pagemill.formats.flow.items import (
    LONGEST_STYLED_HEADING,
    Item,
    is_code,
    paragraph,
    with_code_joined,
)
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.xml import Element, qualified

LONGEST_CODE_LINE = 200  # characters; a longer one in monospaced type is running text
_PARAGRAPH, _TABLE, _PROPERTIES, _IMPORTED = tags("p tbl pPr altChunk")
_NO_FORMAT = Format()


class Story:
    def __init__(
        self,
        source: Source,
        part: XmlPart,
        notes: Notes,
        unclosed: set[Element],
        counters: Counters | None = None,
    ) -> None:
        """`unclosed` are the part's fields that never end."""
        self._source, self._part, self._notes, self._unclosed = source, part, notes, unclosed
        self._counters, self._nesting = counters or Counters(), Nesting()
        self._is_box = counters is not None
        self._runs = RunReader(Drawings(source, part, self._text_box), notes, unclosed)

    def read(self, parent: Element, backdrop: Backdrop, *, in_cell: bool = False) -> list[Item]:
        return self.blocks(((each, backdrop) for each in parent), in_cell=in_cell)

    def blocks(
        self, elements: Iterable[tuple[Element, Backdrop]], *, in_cell: bool = False
    ) -> list[Item]:
        items: list[Item] = []
        carried: Content | None = None  # from a paragraph that runs on into the next
        self._nesting.end()
        for element, backdrop in elements:
            tag = element.tag
            if tag == _PARAGRAPH:
                content, carried = carried or Content(), None
                own = self._read_paragraph(element, content, backdrop)
                if own.mark_deleted or _is_drop_cap(own):
                    carried = content
                elif found := self._paragraph(content, own, in_cell):
                    items += found
                elif items and is_code(items[-1]):  # an empty line, if the listing goes on
                    items.append(Block(Kind.CODE, ""))
                if own.ends_section:
                    self._notes.end_section()
            elif tag != f"{W}tcPr" and (len(element) or tag == _IMPORTED):
                items += self._paragraph(carried, _NO_FORMAT, in_cell) if carried else ()
                items += self._other(element, backdrop)
                carried = None
        items += self._paragraph(carried, _NO_FORMAT, in_cell) if carried else ()
        self._nesting.end()
        if len(items) == 1 and not is_code(items[0]):  # as in most cells
            return items
        return list(with_code_joined(items))

    def _other(self, element: Element, backdrop: Backdrop) -> list[Item]:
        if element.tag == _TABLE:
            return read_table(element, backdrop, self._source, partial(self.read, in_cell=True))
        if element.tag == _IMPORTED:
            with self._source.isolating_damage():
                part = self._part.follow(qualified(element, "id"))
                return self._source.once(part, partial(read_imported, source=self._source))
            return []
        if next(element.iter(_PARAGRAPH), None) is not None:
            return self.read(element, backdrop)
        content = Content()  # an equation or a run that stands in no paragraph
        self._runs.read([element], content, None, backdrop)
        return self._paragraph(content, _NO_FORMAT, False)

    @cached_property
    def _box_counters(self) -> Counters:
        """Word numbers the lists of all text boxes together, apart from the body's."""
        return self._counters if self._is_box else Counters()

    def _text_box(self, box: Element, backdrop: Backdrop) -> list[Item]:
        story = Story(self._source, self._part, self._notes, self._unclosed, self._box_counters)
        return story.read(box, backdrop)

    def _read_paragraph(self, element: Element, into: Content, backdrop: Backdrop) -> Format:
        first = next(iter(element), None)
        own = format_of(first) if first is not None and first.tag == _PROPERTIES else _NO_FORMAT
        inherited = self._source.styles.paragraph(own.style).format
        if own.frame is not None or inherited.frame is not None:  # it floats, like a text box
            backdrop = backdrop._replace(colour=None)
        if (shading := inherited.shading if own.shading is None else own.shading) is not None:
            backdrop = backdrop.under(shading_paint(shading).fill(self._source.palette))
        self._runs.read(element, into, own.style, backdrop)
        return own

    def _paragraph(self, content: Content, own: Format, in_cell: bool) -> list[Item]:
        style = self._source.styles.paragraph(own.style)
        list_id, marker = own.list_id or style.format.list_id, None
        is_section_break = own.ends_section and content.is_empty  # which shows no number
        if list_id and list_id != "0" and not is_section_break:
            found = self._source.lists.get(list_id)
            marker = found and self._counters.next(found, own, style)
        blocks = self._text(content, own, style, marker)
        hidden = paragraph(content.hidden, hidden=True) if content.hidden else []
        if in_cell and marker and not (blocks or hidden):  # a column of automatic row numbers
            blocks = paragraph([Run(marker.label)])
        if blocks and blocks[0].kind in (Kind.HEADING, Kind.LIST_ITEM):
            return [*blocks, *content.leading, *content.anchored, *hidden]
        return [*content.leading, *blocks, *content.anchored, *hidden]

    def _text(
        self, content: Content, own: Format, style: ParagraphStyle, marker: Marker | None
    ) -> list[Block]:
        runs, sizes, role, level = content.runs, content.sizes, style.role, style.level
        if role == "contents" or content.in_contents:
            level = level if role == "contents" else 1
            return paragraph(runs, Kind.LIST_ITEM, level, label=marker.label if marker else "")
        if role in (None, "heading") and own.outline is not None:
            role, level = (
                ("heading", own.outline + 1) if 0 <= own.outline < LEVELS else (None, None)
            )
        if role == "code" or (role is None and not marker and _is_set_as_code(content)):
            self._nesting.end()
            return [Block(Kind.CODE, printable("".join(run.text for run in runs)))]
        if not runs:
            return []
        label = marker.label if marker else ""
        size = max(sizes, key=sizes.__getitem__) if sizes else None
        is_heading = role in ("title", "heading") and sum(sizes.values()) <= LONGEST_STYLED_HEADING
        if marker and not is_heading and role != "caption":
            depth = self._nesting.depth(marker)
            return paragraph(runs, Kind.LIST_ITEM, depth, label=label, font_size=size)
        self._nesting.end()
        if not is_heading:
            kind = Kind.CAPTION if role == "caption" else Kind.PARAGRAPH
            return paragraph(runs, kind, label=label, font_size=size)
        if all("italic" in run.styles or run.text.isspace() for run in runs):  # by design
            runs = [Run(run.text, run.styles - {"italic"}, run.link) for run in runs]
        blocks = paragraph(runs, Kind.HEADING, level, label=label, font_size=size)
        if role == "title" and blocks:
            self._source.titles.add(blocks[0].text)
        return blocks


def _is_set_as_code(content: Content) -> bool:
    if not (content.sizes and content.is_monospaced):
        return False
    lines = "".join(run.text for run in content.runs).split("\n")
    return max(map(len, lines)) <= LONGEST_CODE_LINE


def _is_drop_cap(own: Format) -> bool:
    return own.frame is not None and own.frame.get(f"{W}dropCap", "none") != "none"
