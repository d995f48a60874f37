"""Reads a page's text layer as words with their boxes and faces."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from operator import itemgetter

import pymupdf
from msgspec import Struct

from pagemill.document import Box, Run, Style, has_right_to_left
from pagemill.formats.pdf.coordinates import Json, RawWord
from pagemill.formats.pdf.glyphs import needs_glyphs, spell_lines
from pagemill.layout.page.elements import Word, face_styles, styled_text
from pagemill.layout.text import RAISED

SKEW = 0.1  # the sine of the angle up to which a line is horizontal, as in a scan's OCR layer
SMALLER = 0.85  # times the size of the text beside it, for a superscript
RAISED_BY, LOWERED_BY = 0.2, 0.1  # ems from the baseline, at least

_POWER = re.compile(r"[-−]?[0-9,]+")
_BOLD = re.compile(r"bold|black|heavy|demi|medi\b|[-,]bd|cmbx|sfbx|-b$|extrab", re.IGNORECASE)
_ITALIC = re.compile(r"ital|obli|[-,]it$|cmti", re.IGNORECASE)
_MONO = re.compile(
    r"courier|mono(?!type)|consol|menlo|cmtt|sftt|typewriter|(?<!uni)code|monl", re.IGNORECASE
)
_OUTLINED_AND_FILLED = pymupdf.mupdf.FZ_STEXT_FILLED | pymupdf.mupdf.FZ_STEXT_STROKED
_RGB = 0xFFFFFF
_TURNS = {(1, 0): 0, (0, -1): 90, (-1, 0): 180, (0, 1): 270}


class TextRun(Struct, eq=False):
    """What MuPDF calls a line: words on one baseline with no wide gap."""

    words: list[Word]
    box: Box
    angle: int | None  # by which to turn the frame to read it; None if it is slanted
    span: Json  # its longest stretch in one face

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
        return word


def read_runs(
    text_page: pymupdf.TextPage, blocks: list[Json], rules: Sequence[Box]
) -> list[TextRun]:
    lines = _lines(blocks)
    if needs_glyphs("".join([span["text"] for line in lines for span in line["spans"]])):
        spelled = spell_lines(_lines(text_page.extractRAWDICT()["blocks"]), rules)
    else:
        spelled = _words_by_line(text_page, lines)
    runs = []
    for line, words in spelled:
        spans = [span for span in line["spans"] if span["size"] > 0]
        if not spans:
            continue
        across, down = line["dir"]
        slanted = min(abs(across), abs(down)) > SKEW
        angle = None if slanted else _TURNS.get((round(across), round(down)))
        main = spans[0] if len(spans) == 1 else max(spans, key=lambda s: len(s["text"].strip()))
        placed = _words(
            words, spans if angle == 0 and not line["wmode"] else [main], upright=not line["wmode"]
        )
        if len(spans) > 1 and main["alpha"]:  # OCR gives each word of its layer another size
            _add_styled_runs(placed, spans, main, upright=angle == 0 and not line["wmode"])
        placed[-1].spaced = spans[-1]["text"][-1:] == " "
        runs.append(TextRun(placed, Box(*line["bbox"]), angle, main))
    return runs


def _lines(blocks: list[Json]) -> list[Json]:
    return [line for block in blocks for line in block.get("lines", ()) if line["spans"]]


def _words_by_line(
    text_page: pymupdf.TextPage, lines: list[Json]
) -> Iterator[tuple[Json, list[RawWord]]]:
    """Pairs MuPDF's lines, which have the faces, with its words, which have the boxes."""
    start = 0
    for _, group in groupby(text_page.extractWORDS(), itemgetter(5, 6)):
        words = list(group)
        x0, y0, x1, y1 = words[0][:4]
        for index in range(start, len(lines)):
            left, top, right, bottom = lines[index]["bbox"]
            inside = left - 1 < (x0 + x1) / 2 < right + 1 and top - 1 < (y0 + y1) / 2 < bottom + 1
            if inside and any(span["text"].strip() for span in lines[index]["spans"]):
                start = index + 1
                yield lines[index], words
                break


def characters_by_angle(runs: list[TextRun]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for run in runs:
        if run.angle is not None:
            counts[run.angle] += len(run.text)
    return counts


def _words(found: list[RawWord], spans: list[Json], *, upright: bool) -> list[Word]:
    if len(spans) == 1:
        return _in_face(found, spans[0], upright=upright)
    spans = [span for span in spans if not span["text"].isspace()] or spans
    spans.sort(key=lambda span: span["bbox"][0])
    for before, span in pairwise(spans):
        if (
            span["flags"] & pymupdf.TEXT_FONT_SUPERSCRIPT
            and span["size"] < SMALLER * before["size"]
        ):
            found = [_with_raised(word, before["text"][-1], span) for word in found]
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


def _add_styled_runs(words: list[Word], spans: list[Json], main: Json, *, upright: bool) -> None:
    """Gives runs to the words that change their style midway, or are raised or lowered."""
    texts = ["".join(span["text"].split()) for span in spans]
    looks = [_styles(span, main if upright else span) for span in spans]
    if len({look for look, text in zip(looks, texts, strict=True) if text}) < 2:
        return
    letters = [look for look, text in zip(looks, texts, strict=True) for _ in text]
    if len(letters) != sum([len(word.text) for word in words]) or has_right_to_left("".join(texts)):
        return  # the spans do not spell the words in order
    end = 0
    for word in words:
        start, end = end, end + len(word.text)
        own = letters[start:end]
        if own.count(face_styles(word.bold, word.italic, word.mono)) < len(own):
            alike = groupby(zip(own, word.text, strict=True), itemgetter(0))
            word.runs = tuple(Run("".join(c for _, c in group), look) for look, group in alike)


def _styles(span: Json, main: Json) -> frozenset[Style]:
    styles = face_styles(*_face(span["font"], span["flags"], span["char_flags"]))
    if span["size"] >= SMALLER * main["size"]:
        return styles
    rise = (main["origin"][1] - span["origin"][1]) / main["size"]
    if rise > RAISED_BY:
        return styles | {"raised"}
    return styles | {"lowered"} if rise < -LOWERED_BY else styles


def _with_raised(word: RawWord, before: str, span: Json) -> RawWord:
    """Writes a raised number after a digit as a superscript, or 10⁶ would be 106."""
    raised = span["text"].strip()
    if not (before.isdigit() and word[0] < span["bbox"][0] < word[2] and _POWER.fullmatch(raised)):
        return word
    head, found, tail = word[4].rpartition(before + raised)
    return (*word[:4], head + before + raised.translate(RAISED) + tail) if found else word


def _in_face(found: list[RawWord], span: Json, *, upright: bool) -> list[Word]:
    size = span["size"]
    bottom = span["origin"][1] + size / 5 if upright else span["bbox"][3]
    top = bottom - size
    bold, italic, mono = _face(span["font"], span["flags"], span["char_flags"])
    rest = bottom, size, bold, italic, mono, None, False, (), span["font"], span["color"] & _RGB
    return [Word(w[4], w[0], top, w[2], *rest) for w in found]


@lru_cache(1024)
def _face(font: str, flags: int, drawing: int) -> tuple[bool, bool, bool]:
    """Whether a font is bold, italic and monospace. Its flags are often unset."""
    outlined = drawing & _OUTLINED_AND_FILLED == _OUTLINED_AND_FILLED
    return (
        bool(flags & pymupdf.TEXT_FONT_BOLD or outlined or _BOLD.search(font)),
        bool(flags & pymupdf.TEXT_FONT_ITALIC or _ITALIC.search(font)),
        bool(_MONO.search(font)),
    )
