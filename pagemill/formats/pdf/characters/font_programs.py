"""Finds the glyph behind a character, for when the file's own mapping to Unicode is no use."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from pymupdf import mupdf

from pagemill.formats.pdf.coordinates import Json, PageFrame
from pagemill.formats.pdf.hidden_text.display_list import Device
from pagemill.formats.pdf.hidden_text.text_objects import Raw

NAME_LENGTH = 20  # characters of a font's name that PyMuPDF is sure to keep


class Glyph(NamedTuple):
    font: mupdf.FzFont
    number: int

    @property
    def name(self) -> str:
        return str(mupdf.fz_get_glyph_name2(self.font, self.number))

    @property
    def advance(self) -> float:
        """In ems."""
        return float(mupdf.fz_advance_glyph(self.font, self.number, 0))


def _short(font: str) -> str:
    return (font[7:] if font[6:7] == "+" else font)[:NAME_LENGTH]


class DrawnGlyphs(Device):
    """The glyphs that a page draws in some fonts."""

    def __init__(self, frame: PageFrame, fonts: Collection[str]) -> None:
        super().__init__()
        self._wanted = set(map(_short, fonts))
        self._fonts: dict[int, mupdf.FzFont] = {}
        self._places: dict[tuple[str, int, int], Glyph] = {}
        self._letters: defaultdict[int, dict[int, int]] = defaultdict(dict)
        mupdf.fz_run_page_contents(frame.page.this, self, frame.matrix, mupdf.FzCookie())
        mupdf.fz_close_device(self)

    def of(self, char: Json, span: Json) -> Glyph | None:
        font, (x, y) = _short(span["font"]), map(round, char["origin"])
        near = ((font, x + dx, y + dy) for dx in (0, -1, 1) for dy in (0, -1, 1))
        return next((self._places[place] for place in near if place in self._places), None)

    def letter(self, letter: str, beside: Glyph) -> Glyph | None:
        """A letter in another glyph's font, if the page draws it."""
        number = self._letters[beside.font.m_internal_value()].get(ord(letter))
        return None if number is None else Glyph(beside.font, number)

    def fill_text(self, _: Raw, text: Raw, matrix: Raw, *rest: Raw) -> None:
        span = text.head
        while span:
            if (name := _short(mupdf.ll_fz_font_name(span.font))) in self._wanted:
                self._record(span, name, matrix)
            span = span.next

    def _record(self, span: Raw, name: str, matrix: Raw) -> None:
        font = mupdf.FzFont(mupdf.ll_fz_keep_font(span.font))
        font = self._fonts.setdefault(font.m_internal_value(), font)
        letters, items = self._letters[font.m_internal_value()], mupdf.FzTextSpan(span).items
        a, b, c, d, e, f = matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f
        code = 0
        for item in map(items, range(span.len)):
            if (number := item.gid) < 0:  # a further letter: the glyph before is a ligature
                letters.pop(code, None)
                continue
            x, y, code = item.x, item.y, item.ucs
            letters[code] = number
            place = name, round(x * a + y * c + e), round(x * b + y * d + f)
            self._places[place] = Glyph(font, number)
