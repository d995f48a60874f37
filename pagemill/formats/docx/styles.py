"""Resolves what a paragraph is, from its own properties and from the styles that it inherits."""

import re
from typing import Literal, NamedTuple

from pagemill.formats.docx.markup import OFF, VAL, W, find, integer, points, value
from pagemill.formats.ooxml.xml import Element

LEVELS = 9  # of headings and of lists; an outline level beyond them is body text
DEEPEST_STYLE = 32  # styles that are based on one another; it also ends a circle of them
TWIP = 1 / 20  # points

Role = Literal["title", "heading", "caption", "code", "contents"]
# Word stores its own styles under their English names, but other programs translate them.
_HEADING = re.compile(
    r"(?:heading|제목|見出し|标题|標題|[üu]?berschrift|titre|t[ií]?tulo|titolo|kop|rubrik|overskrift"
    r"|otsikko|nadpis|nag[łl]?[óo]?wek|заголовок)\s*([1-9])"
)
_TITLE = re.compile(r"title|제목|表題|标题|標題|titel|titre|t[ií]tulo|titolo|название")
_CONTENTS = re.compile(r"(?:toc|contents|목차|目次|目录)\s*([1-9])|table of figures")
_CAPTION = re.compile(r"(?:(?:image|table|figure) ?)?caption|캡션")
_CODE = re.compile(
    r"(?:(?:source|html|inline|program|sample|소스) ?)?(?:code|코드)"
    r"(?: ?(?:block|listing|sample|snippet|example|text|char|블록))*"
    r"|html ?(?:preformatted|typewriter|keyboard|sample)(?: char)?|preformatted ?text|source ?text"
    r"|verbatim(?: ?char)?|macro(?: text)?"
)


class Format(NamedTuple):
    """A paragraph's properties. None is what it leaves to its style."""

    style: str | None = None
    outline: int | None = None  # from 0
    list_id: str | None = None
    list_level: int | None = None  # from 0
    indent: float | None = None  # points
    shading: Element | None = None
    frame: Element | None = None
    mark_deleted: bool = False
    ends_section: bool = False


class ParagraphStyle(NamedTuple):
    ids: tuple[str, ...]  # its own, then those that it is based on
    role: Role | None
    level: int | None  # from 1, of a heading or of an entry in a table of contents
    format: Format


def format_of(properties: Element | None) -> Format:
    if properties is None:
        return Format()
    own = {each.tag: each for each in properties}
    numbered, indent, mark = own.get(f"{W}numPr"), own.get(f"{W}ind"), own.get(f"{W}rPr")
    style, outline = own.get(f"{W}pStyle"), own.get(f"{W}outlineLvl")
    return Format(
        None if style is None else style.get(VAL),
        None if outline is None else integer(outline.get(VAL)),
        None if numbered is None else value(numbered, "numId"),
        None if numbered is None else integer(value(numbered, "ilvl")),
        None if indent is None else points(indent.get(f"{W}left", indent.get(f"{W}start")), TWIP),
        own.get(f"{W}shd"),
        own.get(f"{W}framePr"),
        mark is not None and next(mark.iterchildren(f"{W}del", f"{W}moveFrom"), None) is not None,
        f"{W}sectPr" in own,
    )


def inheriting(own: Format, base: Format) -> Format:
    return Format._make(b if a is None else a for a, b in zip(own, base, strict=True))


class Styles:
    def __init__(self, root: Element | None) -> None:
        self.defaults = find(root, "docDefaults")
        self._elements: dict[str, Element] = {}
        self._default_ids: dict[str, str] = {}  # by type
        self._paragraphs: dict[str | None, ParagraphStyle] = {}
        for style in () if root is None else root.iterchildren(f"{W}style"):
            self._elements[id := style.get(f"{W}styleId", "")] = style
            if style.get(f"{W}default", "0") not in OFF:
                self._default_ids[style.get(f"{W}type", "paragraph")] = id

    def chain(self, id: str | None, type: str = "") -> list[Element]:
        """Returns a style, or else the default of this type, and those that it is based on."""
        found: list[Element] = []
        id = id if id in self._elements else self._default_ids.get(type)
        while id in self._elements and len(found) < DEEPEST_STYLE:
            found.append(self._elements[id])
            id = value(found[-1], "basedOn")
        return found

    def is_code(self, id: str | None) -> bool:
        return any(_CODE.fullmatch(_name(style)) for style in self.chain(id))

    def paragraph(self, id: str | None) -> ParagraphStyle:
        if id not in self._paragraphs:
            self._paragraphs[id] = self._resolved(id)
        return self._paragraphs[id]

    def _resolved(self, id: str | None) -> ParagraphStyle:
        chain = self.chain(id, "paragraph")
        formats = [format_of(find(style, "pPr")) for style in chain]
        format = format_of(find(self.defaults, "pPrDefault", "pPr"))
        for each in reversed(formats):
            format = inheriting(each, format)
        named = [(_name(style), each.outline) for style, each in zip(chain, formats, strict=True)]
        if id and id not in self._elements:  # Korean Word's id for "heading 1" is "1"
            named = [(f"heading {id}" if id.isdigit() and not self._elements else id.lower(), None)]
        ids = tuple(style.get(f"{W}styleId", "") for style in chain)
        return ParagraphStyle(ids, *_role(named), format)


def _name(style: Element) -> str:
    """The name without the aliases that follow it."""
    name = value(style, "name") or style.get(f"{W}styleId", "")
    return name.partition(",")[0].strip().lower()


def _role(named: list[tuple[str, int | None]]) -> tuple[Role | None, int | None]:
    """The nearest style with a known name or an outline level decides."""
    if named and _TITLE.fullmatch(named[0][0]):  # subtitles and bylines are based on it too
        return "title", 1
    is_body = False
    for name, outline in named:
        if found := _CONTENTS.fullmatch(name):
            return "contents", int(found[1] or 1)
        if _CAPTION.fullmatch(name):
            return "caption", None
        if _CODE.fullmatch(name):
            return "code", None
        if not is_body and (found := _HEADING.fullmatch(name)):
            return "heading", int(found[1])
        if not is_body and outline is not None and 0 <= outline < LEVELS:
            return "heading", outline + 1
        is_body = is_body or outline is not None
    return None, None


def has_header_row(table_properties: Element | None, chain: list[Element]) -> bool:
    """Whether the table's style sets its first row apart, and the table has that switched on."""
    look = find(table_properties, "tblLook")
    if look is not None and (switch := look.get(f"{W}firstRow")) is not None:
        is_switched_on = switch not in OFF
    else:  # Word 2007 has only a mask, in which it is 0x0020
        is_switched_on = look is not None and look.get(VAL, "")[-2:-1].lower() in set("2367abef")
    regions = (each for style in chain for each in style.iterchildren(f"{W}tblStylePr"))
    return is_switched_on and any(each.get(f"{W}type") == "firstRow" for each in regions)
