"""Reads the sections of a document, and finishes its headings, lists and notes."""

from collections.abc import Iterator

from pagemill.document import Kind
from pagemill.errors import DocumentError
from pagemill.formats.flow.headings import infer_headings
from pagemill.formats.flow.items import Item
from pagemill.formats.flow.lists import with_lists
from pagemill.formats.flow.notes import with_notes_after_lists
from pagemill.formats.flow.reader import Flow
from pagemill.formats.hwp.context import Context
from pagemill.formats.hwp.inline import as_kind
from pagemill.formats.hwp.objects import floats
from pagemill.formats.hwp.outline import outline_depth
from pagemill.formats.hwp.paragraphs import read_list, read_paragraphs
from pagemill.formats.hwp.source import Source
from pagemill.formats.hwp.styles import PAPER, UNKNOWN, over
from pagemill.formats.ooxml.colours import Fill
from pagemill.formats.ooxml.xml import Element, attribute, child, children, descendant, number
from pagemill.formats.reader import ReadOptions

PAGE_PARAGRAPHS = 60  # a page has no more, so an object lies under no paragraph that is farther
_LAYERED = ("BEHIND_TEXT", "IN_FRONT_OF_TEXT")


def read_body(source: Source, options: ReadOptions) -> Flow:
    context, items = Context(source, options, read_list), list[Item]()
    for name in source.master_pages:
        with context.isolating_damage():
            page = read_list(context, child(source.package.xml(name), "subList"), UNKNOWN)
            context.furniture += as_kind(page, Kind.PAGE_HEADER)
    sections: list[Element] = []
    for name in source.sections:
        with context.isolating_damage():
            sections.append(source.package.xml(name))
    context.outline_depth = outline_depth(context.styles, sections)
    context.has_footnotes = any(descendant(each, "footNote") is not None for each in sections)
    for section in sections:
        items += read_paragraphs(context, _on_their_fills(context, section))
    if context.omitted and not items:
        raise DocumentError(context.omitted.code, context.omitted.message)
    body = with_notes_after_lists(with_lists(infer_headings(items)))
    furniture = dict.fromkeys(context.furniture)
    return Flow([*body, *context.endnotes, *furniture], omitted=context.omitted)


def _on_their_fills(context: Context, section: Element) -> Iterator[tuple[Element, Fill]]:
    """Gives each paragraph the colour of the page, unless something may lie in between."""
    settings, paragraphs = descendant(section, "secPr"), children(section, "p")
    fills = {
        over(PAPER, context.styles.fill(each)) for each in children(settings, "pageBorderFill")
    }
    page = UNKNOWN if len(fills) > 1 or number(settings, "masterPageCnt") else over(PAPER, *fills)
    covered: set[int] = set()
    for index, element in enumerate(paragraphs):
        for position in element.iter("{*}pos"):
            owner = position.getparent()
            if attribute(owner, "textWrap") in _LAYERED and floats(owner):
                covered.update(range(index - PAGE_PARAGRAPHS, index + PAGE_PARAGRAPHS))
                if next(owner.iterancestors("{*}header", "{*}footer"), None) is not None:
                    page = UNKNOWN
    for index, element in enumerate(paragraphs):
        yield element, UNKNOWN if index in covered else page
