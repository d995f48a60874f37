"""Gives words the styles and links of the spans that spell them."""

import re
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import pymupdf

from pagemill.document import Run, Style, has_right_to_left
from pagemill.formats.pdf.coordinates import Json
from pagemill.layout.page.elements import LOWERED_BY, RAISED_BY, SCRIPT, Word, face_styles
from pagemill.layout.text import with_figures_apart

LIFTED_BY = 0.28  # ems, for a mark that is as large as its text
SCRIPT_LETTERS = 12  # more that are smaller and higher follow a drop cap

_BOLD = re.compile(r"bold|black|heavy|demi|medi\b|[-,]bd|cmbx|sfbx|-b$|extrab", re.IGNORECASE)
_ITALIC = re.compile(r"ital|obli|[-,]it$|cmti", re.IGNORECASE)
_MONO = re.compile(
    r"courier|mono(?!type)|consol|menlo|cmtt|sftt|typewriter|(?<!uni)code|monl", re.IGNORECASE
)
_OUTLINED_AND_FILLED = pymupdf.mupdf.FZ_STEXT_FILLED | pymupdf.mupdf.FZ_STEXT_STROKED

Look = tuple[frozenset[Style], str | None]  # with its link


@lru_cache(1024)
def face(font: str, flags: int, drawing: int) -> tuple[bool, bool, bool]:
    """Whether a font is bold, italic and monospace. Its flags are often unset."""
    outlined = drawing & _OUTLINED_AND_FILLED == _OUTLINED_AND_FILLED
    return (
        bool(flags & pymupdf.TEXT_FONT_BOLD or outlined or _BOLD.search(font)),
        bool(flags & pymupdf.TEXT_FONT_ITALIC or _ITALIC.search(font)),
        bool(_MONO.search(font)),
    )


def look_of(span: Json) -> Look:
    styles = face_styles(*face(span["font"], span["flags"], span["char_flags"]))
    return styles | {"struck"} if "struck" in span else styles, span.get("link")


def add_styled_runs(words: list[Word], spans: list[Json], main: Json, *, upright: bool) -> None:
    """Gives runs to the words whose face does not tell all of their look."""
    spans = [span for span in spans if not span["text"].isspace()]
    looks = [look_of(span) for span in spans]
    if upright and main["alpha"]:  # OCR gives each word of its layer another size
        for index, script in _scripts(spans, main).items():
            looks[index] = looks[index][0] | {script}, looks[index][1]
    if len(set(looks)) < 2:
        return
    texts = ["".join(span["text"].split()) for span in spans]
    letters = [look for look, text in zip(looks, texts, strict=True) for _ in text]
    if len(letters) != sum([len(word.text) for word in words]) or has_right_to_left("".join(texts)):
        return  # the spans do not spell the words in order
    end = 0
    for word in words:
        start, end = end, end + len(word.text)
        own = letters[start:end]
        word.runs = ()
        if own.count((face_styles(word.bold, word.italic, word.mono), None)) < len(own):
            alike = groupby(zip(own, word.text, strict=True), itemgetter(0))
            runs = [Run("".join([c for _, c in group]), *look) for look, group in alike]
            word.runs = tuple(with_figures_apart(runs))
            word.text = "".join([run.text for run in word.runs])


def _scripts(spans: list[Json], main: Json) -> dict[int, Style]:
    """The spans that are raised or lowered from the text before them, or at first after them."""
    found: dict[int, Style] = {}
    base = max(spans[:2], key=itemgetter("size"), default=main)
    for index, span in enumerate(spans):
        script = _script(span, base)
        if not script and span["size"] < SCRIPT * main["size"]:
            script = _script(span, main)
        if script:
            found[index] = script
        else:
            base = span
    return found


def _script(span: Json, base: Json) -> Style | None:
    rise = (base["origin"][1] - span["origin"][1]) / base["size"]
    if -LOWERED_BY <= rise <= RAISED_BY:
        return None
    text = span["text"].strip()
    if span["size"] >= SCRIPT * base["size"]:
        is_mark = text.isdigit() and len(text) < 3 and span["size"] <= base["size"]
        return "raised" if is_mark and rise > LIFTED_BY else None
    if len(base["text"].strip()) == 1 and len(text) > SCRIPT_LETTERS:
        return None
    return "raised" if rise > 0 else "lowered"
