"""Text objects as MuPDF hands them to a device, with the glyphs and words in them."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from pymupdf import mupdf

from pagemill.document import Box
from pagemill.layout.geometry import grown

Raw: TypeAlias = Any  # one of MuPDF's C structures, which have no types
Colour = tuple[float, float, float]
Glyphs = Mapping["TextObject", Collection[int]]  # by their numbers
DrawingId = tuple[Hashable, int]  # a place, and how many have been drawn there
# Around their origins: by font, size and direction, then by glyph and advance.
GlyphBoxes = defaultdict[Hashable, dict[Hashable, tuple[float, float, float, float]]]

FAR = 1e6  # points; text may lie far off its page
WORD_GAP = 0.15  # ems
LEADING = 0.2  # ems on either side of a word
BODY = (-0.1, 0.75)  # ems above the baseline, between which most of a letter lies

_IDENTITY = mupdf.FzMatrix()


class Glyph(NamedTuple):
    number: int  # in its text
    character: str
    box: Box  # empty if it draws nothing
    size: float  # points


@dataclass(eq=False)
class GlyphWord:
    source: "TextObject"
    glyphs: list[Glyph]
    horizontal: bool  # it runs across the page, and not up or down

    @property
    def text(self) -> str:
        return "".join([glyph.character for glyph in self.glyphs])

    @cached_property
    def box(self) -> Box:
        return Box.around([glyph.box for glyph in self.glyphs])

    @property
    def line_box(self) -> Box:
        """The word's box with some of the space between the lines."""
        margin = LEADING * self.glyphs[0].size
        return grown(self.box, 0, margin) if self.horizontal else grown(self.box, margin, 0)


class Ids(Counter[Hashable]):
    """Gives each picture an id that is the same whenever its page is run."""

    def of_next(self, place: Hashable) -> DrawingId:
        self[place] += 1
        return place, self[place]


@dataclass(eq=False)
class TextObject:
    """Text that one operation draws. Boxes are points on the page as displayed."""

    recording: Raw  # which owns it
    glyph_boxes: GlyphBoxes  # shared by the texts of a page
    raw: Raw
    address: int
    first_span: Raw
    matrix: Raw
    box: Box
    clip: Box
    order: int  # how many graphics came before it
    annotation: int  # the xref of the one that draws it; 0 in the page's own content
    masked: bool  # a mask, a blend or a clip that is no rectangle decides how it looks
    colours: list[tuple[Colour, float]] = field(default_factory=list)  # each with its opacity
    outlined: bool = False
    invisible: bool = True  # as the text that OCR lays over a scan is

    def spans(self) -> Iterator[Raw]:
        span = self.first_span
        while span is not None:
            yield span
            span = span.next

    def axes(self, span: Raw) -> tuple[float, float, float, float]:
        """Where one em along the span and one em up from it lead."""
        both = mupdf.ll_fz_concat(span.trm, self.matrix)
        return both.a, both.b, both.c, both.d

    @cached_property
    def glyphs(self) -> list[Glyph]:
        """Every glyph, spaces included."""
        return [glyph for glyph, _, _ in self._placed]

    @cached_property
    def words(self) -> list[GlyphWord]:
        words: list[GlyphWord] = []
        parted = True
        for glyph, follows, horizontal in self._placed:
            if glyph.character.isspace():
                parted = True
                continue
            if parted or not follows:
                words.append(GlyphWord(self, [], horizontal))
            words[-1].glyphs.append(glyph)
            parted = False
        return words

    @cached_property
    def _placed(self) -> list[tuple[Glyph, bool, bool]]:
        """The glyphs, with whether each adjoins the one before it and whether it runs across."""
        placed: list[tuple[Glyph, bool, bool]] = []
        m = self.matrix
        ma, mb, mc, md, me, mf = m.a, m.b, m.c, m.d, m.e, m.f
        end, box = (math.inf, math.inf), self.box
        for span in self.spans():
            a, b, c, d = self.axes(span)
            size, down, items = math.hypot(c, d), span.wmode, mupdf.FzTextSpan(span).items
            horizontal = (abs(a) >= abs(b)) != bool(down)
            font = span.font
            shapes = self.glyph_boxes[int(font.this), a, b, c, d, down, self.invisible]
            for index in range(span.len):
                item = items(index)
                gid, code, follows = item.gid, item.ucs, True
                if gid >= 0:  # else it is a further letter of a ligature
                    across, up, advance = item.x, item.y, item.adv
                    x, y = across * ma + up * mc + me, across * mb + up * md + mf
                    if (key := (gid, advance)) not in shapes:
                        u0, v0, u1, v1 = self._unit_box(font, gid, 1 if down else advance)
                        xs = u0 * a + v0 * c, u0 * a + v1 * c, u1 * a + v0 * c, u1 * a + v1 * c
                        ys = u0 * b + v0 * d, u0 * b + v1 * d, u1 * b + v0 * d, u1 * b + v1 * d
                        shapes[key] = min(xs), min(ys), max(xs), max(ys)
                    x0, y0, x1, y1 = shapes[key]
                    box = Box(x + x0, y + y0, x + x1, y + y1)
                    follows = math.dist(end, (x, y)) <= WORD_GAP * size
                    end = (x - c, y - d) if down else (x + advance * a, y + advance * b)
                character = chr(code) if 0 <= code <= 0x10FFFF else "\ufffd"
                placed.append((Glyph(len(placed), character, box, size), follows, horizontal))
        return placed

    def _unit_box(self, font: Raw, gid: int, advance: float) -> Box:
        """A glyph's box in ems. An OCR layer's glyphs are blank, so their advance has to do."""
        if not self.invisible or font.t3procs:
            ink = mupdf.ll_fz_bound_glyph(font, gid, _IDENTITY.internal())
            if (box := Box(ink.x0, ink.y0, ink.x1, ink.y1)).width > 0 and box.area > 1e-6:
                return box
        return Box(0, BODY[0], advance, BODY[1]) if self.invisible else Box(0, 0, 0, 0)

    def whole(self) -> Raw:
        return mupdf.FzText(mupdf.ll_fz_keep_text(self.raw))

    def part(self, numbers: Container[int]) -> Raw:
        """A text of only these glyphs."""
        part, number = mupdf.fz_new_text(), 0
        raw = part.m_internal
        for span in self.spans():
            items, font, own = mupdf.FzTextSpan(span).items, span.font, span.trm
            place = mupdf.ll_fz_make_matrix(own.a, own.b, own.c, own.d, 0, 0)
            manner = span.wmode, span.bidi_level, span.markup_dir, span.language
            for index in range(span.len):
                if number + index in numbers:
                    item = items(index)
                    place.e, place.f = item.x, item.y
                    codes = item.gid, item.ucs, item.cid
                    mupdf.ll_fz_show_glyph_aux(raw, font, place, item.adv, *codes, *manner)
            number += span.len
        return part
