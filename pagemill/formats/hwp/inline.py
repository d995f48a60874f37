"""Reads the runs of a paragraph: its text, fields, notes, form controls and anchored objects."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pagemill.document import Block, Kind, Run
from pagemill.formats.flow.items import FORMULA, Item, as_hidden, note_label
from pagemill.formats.flow.notes import comment, folded
from pagemill.formats.hwp import characters, controls
from pagemill.formats.hwp.context import Context
from pagemill.formats.hwp.equations import to_latex
from pagemill.formats.hwp.numbering import auto_number
from pagemill.formats.hwp.objects import OBJECTS, read_caption, read_object
from pagemill.formats.hwp.styles import UNKNOWN, CharShape, is_unseen
from pagemill.formats.ooxml.colours import Fill
from pagemill.formats.ooxml.xml import Element, attribute, child, content, descendant, flag, name_of

_CHARACTERS = {"tab": " ", "lineBreak": "\n", "nbSpace": " ", "fwSpace": " "}
_FURNITURE = {"header": Kind.PAGE_HEADER, "footer": Kind.PAGE_FOOTER}
_CAPTION_NUMBERS = ("PICTURE", "TABLE", "EQUATION")
_DEFAULT_SHAPE = CharShape()


class Anchored(NamedTuple):
    element: Element
    items: list[Item]


class Line:
    """What one paragraph holds."""

    def __init__(self) -> None:
        self.pieces: list[Run | Anchored] = []
        self.hidden: list[Run] = []
        self.after: list[Item] = []  # notes and comments
        self.sizes: Counter[float] = Counter()  # characters, by points
        self.goes_on = False  # its end is a tracked deletion


class _Field(NamedTuple):
    key: str
    link: str | None
    prompt: str
    line: Line
    start: int  # among the line's pieces


class InlineReader:
    """Reads the paragraphs of one list. Fields and tracked deletions may span several."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._fields: list[_Field] = []
        self._is_deleting = self._is_highlighted = False
        self._line, self._shape, self._backdrop = Line(), _DEFAULT_SHAPE, UNKNOWN

    def read(self, element: Element, backdrop: Fill) -> Line:
        if not self._line.goes_on:
            self._line = Line()
        self._line.goes_on, self._backdrop = False, backdrop
        for run in element.iterchildren("{*}run"):
            shapes = self._context.styles.characters
            self._shape = shapes.get(run.get("charPrIDRef"), _DEFAULT_SHAPE)
            self._read_all(run)
        self._line.goes_on |= self._is_deleting
        return self._line

    def _read_all(self, parent: Iterable[Element]) -> None:
        for element in parent:
            name = name_of(element)
            if name == "t":
                self._add(element.text)
                for mark in element:
                    self._read_all([mark])
                    self._add(mark.tail)
            elif name == "ctrl":
                self._read_all(element)
            elif name == "switch":  # a chart, and an OLE object for older programs
                case = child(element, "case")
                if case is None or not any(name_of(each) in OBJECTS for each in case):
                    case = child(element, "default")
                self._read_all(() if case is None else case)
            elif not self._read_mark(name, element) and not self._is_deleting:
                self._read_control(name, element)

    def _read_mark(self, name: str, element: Element) -> bool:
        match name:
            case "deleteBegin" | "deleteEnd":
                self._is_deleting = name == "deleteBegin"
                self._line.goes_on = flag(element, "paraend")
            case "markpenBegin" | "markpenEnd":
                self._is_highlighted = name == "markpenBegin"
            case "secPr":
                self._context.outline_id = attribute(element, "outlineShapeIDRef")
            case "fieldBegin":
                self._begin_field(element)
            case "fieldEnd":
                self._end_field(attribute(element, "beginIDRef"))
            case _:
                return False
        return True

    def _read_control(self, name: str, element: Element) -> None:
        context, line = self._context, self._line
        if name in _CHARACTERS:
            self._add(_CHARACTERS[name])
        elif name in OBJECTS:
            line.pieces.append(Anchored(element, read_object(context, element, self._backdrop)))
        elif name == "equation":
            line.pieces.append(Run(to_latex(content(child(element, "script"))), FORMULA))
            line.after += read_caption(context, element, self._backdrop)
        elif name in ("footNote", "endNote"):
            self._read_note(element, line.after if name == "footNote" else context.endnotes)
        elif name in _FURNITURE:
            context.furniture += as_kind(self._sub_list(element), _FURNITURE[name])
        elif name == "hiddenComment":
            line.after += as_hidden(self._sub_list(element))
        elif name == "autoNum" and attribute(element, "numType") in _CAPTION_NUMBERS:
            form = child(element, "autoNumFormat")
            self._add(attribute(form, "prefixChar") + auto_number(element))
            self._add(attribute(form, "suffixChar"))
        else:
            self._add(controls.text_of(name, element))

    def _add(self, text: str | None) -> None:
        if not text or self._is_deleting:
            return
        line, shape, text = self._line, self._shape, characters.in_unicode(text)
        if text.isspace():
            line.hidden += [Run(" ")] if line.hidden else []
        elif is_unseen(shape, UNKNOWN if self._is_highlighted else self._backdrop):
            line.hidden.append(Run(text))
            text = " "
        else:
            line.hidden += [Run(" ")] if line.hidden else []
            line.sizes[shape.prominence] += len(text)
        link = self._fields[-1].link if self._fields else None
        line.pieces.append(Run(text, shape.styles, link))

    def _sub_list(self, element: Element) -> list[Item]:
        return self._context.read_list(child(element, "subList"), UNKNOWN)

    def _read_note(self, element: Element, notes: list[Item]) -> None:
        own = descendant(element, "autoNum")
        is_own = attribute(own, "numType") in ("FOOTNOTE", "ENDNOTE")
        mark = auto_number(own) if is_own else attribute(element, "number", "*")
        is_ambiguous = self._context.has_footnotes and name_of(element) == "endNote"
        label = note_label(f"미주 {mark}" if is_ambiguous else mark)
        self._line.pieces.append(Run(label))
        notes += folded(self._sub_list(element), Kind.FOOTNOTE, label)

    def _begin_field(self, element: Element) -> None:
        if attribute(element, "type") == "MEMO" and not self._is_deleting:
            author = controls.parameter(element, "Author")
            self._line.after += comment(self._sub_list(element), author)
        link = controls.link_of(element) or (self._fields[-1].link if self._fields else None)
        key, prompt = attribute(element, "id"), controls.prompt_of(element)
        self._fields.append(_Field(key, link, prompt, self._line, len(self._line.pieces)))

    def _end_field(self, key: str) -> None:
        if not self._fields:
            return
        is_crossed = len(self._fields) > 1 and self._fields[-2].key == key != self._fields[-1].key
        field, line = self._fields.pop(-2 if is_crossed else -1), self._line
        if field.prompt and field.line is line:
            runs = [piece for piece in line.pieces[field.start :] if isinstance(piece, Run)]
            text = "".join(run.text for run in runs)
            if len(runs) == len(line.pieces) - field.start and text.split() == field.prompt.split():
                del line.pieces[field.start :]
                line.hidden.append(Run(f" {text} "))  # it is not printed


def as_kind(items: Iterable[Item], kind: Kind) -> Iterator[Block]:
    """The text of the items, with no structure."""
    for item in items:
        if isinstance(item, Block) and item.text and item.kind is not Kind.FIGURE:
            yield Block(kind, item.text, hidden=item.hidden)
