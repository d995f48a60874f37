"""Reads a page's text layer as words with their boxes and faces."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import pymupdf
from msgspec import Struct

from pagemill.document import Box, Run
from pagemill.formats.pdf.annotations import drawn_strikes, links, struck_boxes
from pagemill.formats.pdf.characters.accents import compose_accents
from pagemill.formats.pdf.characters.fractions import join_fractions
from pagemill.formats.pdf.characters.page_text import PageText, text_of
from pagemill.formats.pdf.characters.radicals import replace_radicals
from pagemill.formats.pdf.characters.ruby import take_ruby
from pagemill.formats.pdf.characters.slanted_strikes import mark_slanted_strikes
from pagemill.formats.pdf.characters.strikes import mark_inside, mark_strikes
from pagemill.formats.pdf.characters.typed_strikes import mark_typed_strikes
from pagemill.formats.pdf.characters.unmapped import spell_unmapped
from pagemill.formats.pdf.coordinates import Json, PageFrame, RawWord
from pagemill.formats.pdf.drawings import Drawings
from pagemill.formats.pdf.glyphs import edited_words, needs_glyphs, spell_lines
from pagemill.formats.pdf.inline_styles import add_styled_runs, face, look_of
from pagemill.layout.page.elements import Word, styled_text

SKEW = 0.1  # the sine of the angle up to which a line is horizontal, as in a scan's OCR layer

_RGB = 0xFFFFFF
_TURNS = {(1, 0): 0, (0, -1): 90, (-1, 0): 180, (0, 1): 270}


class TextRun(Struct, eq=False):
    """What MuPDF calls a line: words on one baseline with no wide gap."""

    words: list[Word]
    box: Box
    angle: int | None  # by which to turn the frame to read it; None if it is slanted
    span: Json  # its longest stretch in one face
    is_ruby: bool = False  # the readings that are printed along a line

    @property
    def text(self) -> str:
        return " ".join([word.text for word in self.words])

    @property
    def size(self) -> float:
        return float(self.span["size"])

    @property
    def invisible(self) -> bool:
        """Whether the run is not drawn, but stands for print that is."""
        return not self.span["alpha"]

    def as_word(self) -> Word:
        runs = styled_text(self.words).all_runs
        first = self.words[0]
        word = Word(self.text, *self.box, self.size, first.bold, runs=runs)
        word.font, word.colour = first.font, first.colour
        return word.respelled(f"({word.text})") if self.is_ruby else word


def read_runs(
    text_page: pymupdf.TextPage, blocks: list[Json], drawn: tuple[PageFrame, Drawings] | tuple[()]
) -> list[TextRun]:
    """`drawn` is the page that shows the text and its drawings, or nothing for hidden text."""
    text = PageText(text_page, blocks)
    by_glyphs = needs_glyphs(text.text)
    words = {} if by_glyphs else {id(a): b for a, b in _words_by_line(text_page, text.lines)}
    spell_unmapped(text, drawn[0] if drawn else None)
    compose_accents(text)
    replace_radicals(text)
    if drawn:
        _read_marks(text, *drawn)
    if by_glyphs:
        text.load_chars()
        ruby = take_ruby(text)
        lines = [line for line in text.lines if line["spans"]]
        spelled = list(spell_lines(lines, drawn[1].rules if drawn else ()))
        spelled += [(line, edited_words(line)) for line in ruby]
    else:
        spelled = [
            (line, edited_words(line) if "edited" in line else words.get(id(line), []))
            for line in text.lines
        ]
    return [run for line, own in spelled if own and (run := _run(line, own))]


def _read_marks(text: PageText, frame: PageFrame, drawings: Drawings) -> None:
    join_fractions(text, drawings)
    drawings.bars += drawn_strikes(frame)
    mark_strikes(text, drawings, list(struck_boxes(frame)))
    mark_slanted_strikes(text, drawings, frame)
    mark_typed_strikes(text)
    for box, target in links(frame):
        mark_inside(text, box, "link", target)


def _run(line: Json, words: list[RawWord]) -> TextRun | None:
    if not (spans := [span for span in line["spans"] if span["size"] > 0]):
        return None
    across, down = line["dir"]
    slanted = abs(down) > SKEW and abs(across) > SKEW
    angle = None if slanted else _TURNS.get((round(across), round(down)))
    if len(spans) == 1:
        main = spans[0]
        placed = _in_face(words, main, upright=not line["wmode"])
    else:
        main = max(spans, key=lambda span: len(span["text"].strip()))
        upright = angle == 0 and not line["wmode"]
        placed = _words(words, spans if upright else [main], upright=not line["wmode"])
        add_styled_runs(placed, spans, main, upright=upright)
    placed[-1].spaced = spans[-1]["text"][-1:] == " "
    return TextRun(placed, Box(*line["bbox"]), angle, main, "ruby" in line)


def _words_by_line(
    text_page: pymupdf.TextPage, lines: list[Json]
) -> Iterator[tuple[Json, list[RawWord]]]:
    """Pairs MuPDF's lines, which have the faces, with its words, which have the boxes."""
    start = 0
    for _, group in groupby(text_page.extractWORDS(), itemgetter(5, 6)):
        words = list(group)
        x0, y0, x1, y1 = words[0][:4]
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        for index in range(start, len(lines)):
            left, top, right, bottom = lines[index]["bbox"]
            if not (top - 1 < y < bottom + 1 and left - 1 < x < right + 1):
                continue
            if lines[index]["spans"][0]["text"].strip() or text_of(lines[index]).strip():
                start = index + 1
                yield lines[index], words
                break


def characters_by_angle(runs: list[TextRun]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for run in runs:
        if run.angle is not None:
            counts[run.angle] += sum([len(word.text) + 1 for word in run.words]) - 1
    return counts


def _words(found: list[RawWord], spans: list[Json], *, upright: bool) -> list[Word]:
    if len(spans) == 1:
        return _in_face(found, spans[0], upright=upright)
    spans = [span for span in spans if not span["text"].isspace()] or spans
    spans.sort(key=lambda span: span["bbox"][0])
    words: list[Word] = []
    start = 0
    for span, following in zip(spans, [*spans[1:], None], strict=True):
        edge = following["bbox"][0] if following else float("inf")
        end = start
        while end < len(found) and found[end][0] + found[end][2] < 2 * edge:
            end += 1
        words += _in_face(found[start:end], span, upright=upright)
        start = end
    return words


def _in_face(found: list[RawWord], span: Json, *, upright: bool) -> list[Word]:
    size = span["size"]
    bottom = span["origin"][1] + size / 5 if upright else span["bbox"][3]
    top = bottom - size
    bold, italic, mono = face(span["font"], span["flags"], span["char_flags"])
    rest = bottom, size, bold, italic, mono, None, False, (), span["font"], span["color"] & _RGB
    words = [Word(w[4], w[0], top, w[2], *rest) for w in found]
    for word in words if "struck" in span or "link" in span else ():
        word.runs = (Run(word.text, *look_of(span)),)
    return words
