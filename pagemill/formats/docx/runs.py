"""Reads what a paragraph holds: its visible and its hidden text, and what is anchored in it."""

import re
from dataclasses import dataclass, field

from pagemill.document import Run
from pagemill.document.inline import PLAIN
from pagemill.formats.docx.backdrops import Backdrop
from pagemill.formats.docx.drawings import Drawings
from pagemill.formats.docx.fields import Fields, link_in, with_anchor
from pagemill.formats.docx.fonts import Look
from pagemill.formats.docx.markup import OFF, W, find, tags
from pagemill.formats.docx.notes import Notes
from pagemill.formats.docx.symbols import in_symbol_font, symbol
from pagemill.formats.flow.items import FORMULA, Item, as_hidden
from pagemill.formats.ooxml.equations import to_latex
from pagemill.formats.ooxml.xml import Element, qualified

_RUN, _TEXT, _PROPERTIES, _PARAGRAPH_PROPERTIES = tags("r t rPr pPr")
_FIELD_CODE, _FIELD_MARK = tags("instrText fldChar")
_CHARACTERS = dict(
    zip(tags("tab ptab br cr noBreakHyphen"), ("\t", "\t", "\n", "\n", "-"), strict=True)
)
_DRAWINGS = tags("drawing pict object")
_NOTES = tags("footnoteReference endnoteReference")
_SPACE = Run(" ")
_SCRIPTS = frozenset({"raised", "lowered"})
_HEX = re.compile("[0-9A-Fa-f]{1,6}")
_LATIN = re.compile("[!-~]")


@dataclass(slots=True)
class Content:
    runs: list[Run] = field(default_factory=list)
    hidden: list[Run] = field(default_factory=list)
    leading: list[Item] = field(default_factory=list)  # the pictures in line before its text
    anchored: list[Item] = field(default_factory=list)  # other drawings, notes and comments
    sizes: dict[float, int] = field(default_factory=dict)  # how many characters have each
    in_contents: bool = False  # in a table of contents
    is_monospaced: bool = True  # so far

    @property
    def is_empty(self) -> bool:
        return not (self.runs or self.leading or self.anchored)


class RunReader:
    """Reads the paragraphs of one story, in order."""

    def __init__(self, drawings: Drawings, notes: Notes, unclosed: set[Element]) -> None:
        self._drawings, self._notes, self._fields = drawings, notes, Fields(unclosed)
        self._source, self._part = drawings.source, drawings.part
        self._content, self._backdrop = Content(), Backdrop()
        self._style: str | None = None
        self._unmarked: Element | None = None  # a note's reference, whose mark is the next text

    def read(self, paragraph: Element, into: Content, style: str | None, under: Backdrop) -> None:
        self._content, self._style, self._backdrop = into, style, under
        self._children(paragraph, None)
        if self._unmarked is not None:
            self._add("*", self._look(None), None)

    def _look(self, properties: Element | None) -> Look:
        return self._source.fonts.look(properties, self._style, self._backdrop)

    def _children(self, parent: Element | None, link: str | None) -> None:
        for element in () if parent is None else parent:
            tag = element.tag
            if tag == _RUN:
                self._run(element, link)
            elif tag == _PARAGRAPH_PROPERTIES:
                continue
            elif tag == f"{W}hyperlink":
                target = self._part.relationships.get(qualified(element, "id"))
                address = target.target if target and target.external else ""
                self._children(element, with_anchor(address, element.get(f"{W}anchor")) or link)
                self._content.in_contents |= not address and _is_contents_entry(element)
            elif tag == f"{W}fldSimple":
                code = element.get(f"{W}instr", "")
                self._children(element, link_in(code) or link)
                if not len(element):
                    self._add(self._fields.computed(code), self._look(None), link)
            elif tag.endswith(("}oMath", "}oMathPara")):
                self._equation(element)
            elif tag == f"{W}subDoc":
                self._source.omit_subdocument()
            else:
                self._children(element, link)

    def _run(self, run: Element, link: str | None) -> None:
        properties, look, fields = None, None, self._fields
        for element in run:
            tag = element.tag
            if tag == _PROPERTIES:
                properties = element
            elif tag == _FIELD_CODE or (tag == _TEXT and fields.in_code):
                fields.add_code(element.text or "")
            elif tag == _FIELD_MARK:
                if shown := fields.mark(element):
                    self._add(shown, self._look(properties)._replace(symbol_font=""), link)
            elif not fields.in_code:
                look = look or self._look(properties)
                if tag == _TEXT:
                    self._add(element.text or "", look, link)
                else:
                    self._special(element, look, link)

    def _special(self, element: Element, look: Look, link: str | None) -> None:
        tag, content = element.tag, self._content
        if tag in _CHARACTERS:
            self._add(_CHARACTERS[tag], look, link)
        elif tag == f"{W}sym" and _HEX.fullmatch(code := element.get(f"{W}char", "")):
            text = symbol(int(code, 16), element.get(f"{W}font", ""))
            self._add(text, look._replace(symbol_font=""), link)
        elif tag in _DRAWINGS:
            items = self._drawings.read(element)
            is_leading = not content.sizes and len(element) and element[0].tag.endswith("}inline")
            place = content.leading if is_leading else content.anchored
            place += as_hidden(items) if look.vanished else items
        elif tag in _NOTES and element.get(f"{W}customMarkFollows", "0") not in OFF:
            self._unmarked = element
        elif tag in _NOTES:
            self._cite(element, "", look)
        elif tag == f"{W}commentReference":
            items = self._notes.comment(element)
            content.anchored += as_hidden(items) if look.vanished else items
        elif tag == f"{W}ruby":
            self._children(find(element, "rubyBase"), link)
            reading = element.iterfind(f"{W}rt/{W}r/{W}t")
            if text := "".join(each.text or "" for each in reading).strip():
                self._add(f"({text})", self._look(find(element, "rt", "r", "rPr")), link)
        elif tag == _RUN:  # which some programs write inside another
            self._run(element, link)

    def _cite(self, reference: Element, mark: str, look: Look) -> None:
        label, items = self._notes.cite(reference, mark, hidden=look.vanished)
        (self._content.hidden if look.vanished else self._content.runs).append(Run(label))
        self._content.anchored += items

    def _equation(self, equation: Element) -> None:
        if self._fields.in_code or not (latex := to_latex(equation)):
            return
        content = self._content
        looks = (self._look(find(run, "rPr")) for run in equation.iter("{*}r"))
        if (first := next(looks, None)) and first.hidden and all(look.hidden for look in looks):
            content.hidden.append(Run(latex, FORMULA))
        else:
            content.runs.append(Run(latex, FORMULA))
            content.is_monospaced = False

    def _add(self, text: str, look: Look, link: str | None) -> None:
        if not text or self._fields.in_code:
            return
        content, source, is_space = self._content, self._source, text.isspace()
        if look.symbol_font:
            text = in_symbol_font(text, look.symbol_font)
        if self._unmarked is not None and not is_space:
            reference, self._unmarked = self._unmarked, None
            self._cite(reference, text.strip(), look)
            return
        styles, link, text = look.styles, link or self._fields.link, text.replace("\xad", "")
        if look.hidden:
            content.hidden.append(Run(text, styles, link))
            if not look.vanished:  # it leaves a gap
                content.runs.append(Run(text, PLAIN) if is_space else _SPACE)
            return
        if content.hidden:
            content.hidden.append(_SPACE)
        if not is_space:
            content.sizes[look.size] = content.sizes.get(look.size, 0) + len(text)
            content.in_contents = content.in_contents or self._fields.in_contents
            source.characters += len(text)
        if is_code := look.monospaced and source.detects_code:
            source.monospaced += 0 if is_space else len(text)
            # The typeface is that of Latin letters; Hangul beside them has another.
            styles = styles | {"code"} if is_space or _LATIN.search(text) else styles
        if not is_space and (styles & _SCRIPTS or not (is_code or "code" in styles)):
            content.is_monospaced = False
        content.runs.append(Run(text, styles, link))


def _is_contents_entry(link: Element) -> bool:
    """Outside Word, an entry may be only a link within the document, with a tab before its page."""
    texts = list(link.iter(_TEXT))
    has_tab = next(link.iter(f"{W}tab"), None) is not None
    return has_tab and len(texts) > 1 and (texts[-1].text or "").strip().isdigit()
