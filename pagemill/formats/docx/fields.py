"""Follows fields, which may nest and span paragraphs. Their results are text; their codes not."""

import re
import unicodedata
from dataclasses import dataclass, field
from itertools import pairwise

from pagemill.formats.docx.markup import VAL, W, find, integer, is_on, value
from pagemill.formats.docx.symbols import symbol
from pagemill.formats.ooxml.xml import Element

LONGEST_CODE = 4096  # characters that are looked at; a citation's code holds its whole record
_ARGUMENT = re.compile(r'"([^"]*)"|(\S+)')
_RUBY = re.compile(r"\\o(?:\\a\w)?\(\\s\\(?:up|do) ?\d+\(([^()]*)\)[,;]([^()]*)\)", re.I)
_ENCLOSED = re.compile(r"\\o(?:\\a\w)?\(([○◯□△◇])[,;]([^()]*)\)", re.I)
_FRACTION = re.compile(r"\\f\(([^(),;]*)[,;]([^()]*)\)", re.I)
_SWITCH = re.compile(r'\\\* *(?:"[^"]*"|\S+)|\\[a-z]+ ?-?\d*', re.I)
_CIRCLED = {
    unicodedata.normalize("NFKC", sign): sign
    for sign in map(chr, (*range(0x2460, 0x2474), *range(0x24B6, 0x24EA), *range(0x3251, 0x32C0)))
}


@dataclass
class _Field:
    form: Element | None  # the settings of a check box or a drop-down list
    in_outer_code: bool
    link: str | None
    in_contents: bool
    code: list[str] = field(default_factory=list)
    has_result: bool = False


class Fields:
    """The fields that are open at a place in a story."""

    def __init__(self, unclosed: set[Element]) -> None:
        self.in_code = self.in_contents = False
        self.link: str | None = None
        self._open: list[_Field] = []
        self._unclosed = unclosed
        self._numbered = 0

    def add_code(self, text: str) -> None:
        if self._open:
            self._open[-1].code.append(text)

    def mark(self, element: Element) -> str:
        """Takes a `fldChar`. Returns the text of a field that ends here and stores no result."""
        kind, shown = element.get(f"{W}fldCharType"), ""
        if kind == "begin" and element not in self._unclosed:
            self._open.append(
                _Field(find(element, "ffData"), self.in_code, self.link, self.in_contents)
            )
        elif kind == "separate" and self._open:
            last = self._open[-1]
            code = "".join(last.code)[:LONGEST_CODE]
            last.has_result, last.link = True, link_in(code) or last.link
            last.in_contents = last.in_contents or code.upper().split()[:1] == ["TOC"]
        elif kind == "end" and self._open:
            last = self._open.pop()
            shown = _form_value(last.form)
            if not (shown or last.has_result):
                shown = self.computed("".join(last.code))
        top = self._open[-1] if self._open else None
        self.in_code = top is not None and (top.in_outer_code or not top.has_result)
        self.link, self.in_contents = (top.link, top.in_contents) if top else (None, False)
        return shown

    def computed(self, code: str) -> str:
        """Returns what Word draws from the code alone."""
        name, _, rest = code[:LONGEST_CODE].strip().partition(" ")
        name = name.upper()
        if name in ("MACROBUTTON", "GOTOBUTTON"):
            return rest.strip().partition(" ")[2]
        if name in ("AUTONUM", "AUTONUMLGL", "AUTONUMOUT"):
            self._numbered += 1
            return f"{self._numbered}."
        if name == "SYMBOL" and (found := re.match(r"\s*(?:0x([\da-fA-F]{1,6})|(\d{1,7}))", rest)):
            character = int(found[1], 16) if found[1] else int(found[2])
            return symbol(character, _after(_arguments(rest), r"\f"))
        return _equation(rest) if name == "EQ" else ""


def unclosed_fields(root: Element) -> set[Element]:
    """Finds the beginnings with no end, whose code would take in all the text after them."""
    begun: list[Element] = []
    for mark in root.iter(f"{W}fldChar"):
        kind = mark.get(f"{W}fldCharType")
        if kind == "begin":
            begun.append(mark)
        elif kind == "end" and begun:
            begun.pop()
    return set(begun)


def link_in(code: str) -> str | None:
    """Returns the address of a HYPERLINK field that leads out of the document."""
    if code.lstrip()[:9].upper() != "HYPERLINK":
        return None
    words = _arguments(code)
    for before, word in pairwise(words):
        if before.lower() not in (r"\l", r"\o", r"\t", r"\*") and not re.fullmatch(r"\\.", word):
            return with_anchor(word.replace("\\\\", "\\"), _after(words, r"\l"))
    return None


def with_anchor(address: str, anchor: str | None) -> str | None:
    address = address.strip()
    return f"{address}#{anchor}" if address and anchor else address or None


def _arguments(code: str) -> list[str]:
    return [quoted or bare for quoted, bare in _ARGUMENT.findall(code)]


def _after(words: list[str], switch: str) -> str:
    return next((b for a, b in pairwise(words) if a.lower() == switch), "")


def _form_value(form: Element | None) -> str:
    if (box := find(form, "checkBox")) is not None:
        state = find(box, "checked")
        return "☒" if is_on(find(box, "default") if state is None else state) else "☐"
    if (choices := find(form, "ddList")) is not None:
        entries = [each.get(VAL, "") for each in choices.iterchildren(f"{W}listEntry")]
        index = integer(value(choices, "result") or value(choices, "default")) or 0
        return entries[index] if 0 <= index < len(entries) else ""
    return ""


def _equation(code: str) -> str:
    """East Asian editions of Word write ruby and enclosed characters as EQ fields."""
    if found := _RUBY.search(code):
        return f"{found[2]}({found[1]})"
    if found := _ENCLOSED.search(code):
        return (found[1] in "○◯" and _CIRCLED.get(found[2])) or f"({found[2]})"
    return _SWITCH.sub("", _FRACTION.sub(r"\1/\2", code)).strip()
