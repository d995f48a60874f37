"""Sorts a page's text into what a person sees and what is hidden."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import pymupdf

from pagemill.document import Box
from pagemill.formats.pdf.hidden_text.candidates import Background, GraphicIndex, find_candidates
from pagemill.formats.pdf.hidden_text.content_filter import WITHOUT_TEXT, ContentFilter
from pagemill.formats.pdf.hidden_text.display_list import ActualText, DisplayList
from pagemill.formats.pdf.hidden_text.recording import has_optional_content
from pagemill.formats.pdf.hidden_text.redaction_bars import TypedBar, find_bars, touching
from pagemill.formats.pdf.hidden_text.text_objects import Glyphs, GlyphWord, TextObject
from pagemill.layout.geometry import holds

CLUSTER = 6  # letters that one glyph may stand for, as a ligature or an Indic syllable does
LETTER_AREA = 4.0  # square points, for each letter of a picture that stands for words
FEWEST_LETTERS = 3  # letters; fewer may be a font's poor guess at a symbol

# Scripts in which a font's own mapping can be believed.
_PLAIN = re.compile(r"[0-9a-z\u0370-\u052f\u1100-\u11ff\u3040-\u30ff\u4e00-\u9fff]+")
_UNMAPPED = re.compile("[\ufffd\ue000-\uf8ff\x00-\x08]")


class PageVisibility(NamedTuple):
    content_filter: ContentFilter  # leaves only what is seen
    hidden: Glyphs  # of the page's own content
    replacements: tuple[tuple[str, Box], ...]  # ActualTexts that are not what is drawn
    annotations: frozenset[int]  # the xrefs of those whose text is all hidden
    bare: ContentFilter = WITHOUT_TEXT  # leaves no text but the bars, which may cover a scan
    patches: tuple[Box, ...] = ()  # where a picture is seen in place of hidden text
    unsure: tuple[Box, ...] = ()  # where one only seems to show the ordinary text behind it


class _Unseen(NamedTuple):
    glyphs: dict[TextObject, set[int]]
    bare: ContentFilter
    patches: tuple[Box, ...]
    unsure: tuple[Box, ...]


ALL_VISIBLE = PageVisibility(ContentFilter({}), {}, (), frozenset())


def find_visibility(page: pymupdf.Page, typed: Sequence[TypedBar]) -> PageVisibility:
    display = DisplayList(page)
    unseen, bare, patches, unsure = _unseen(page, display, typed)
    unseen = {text: _with_spaces(text, unseen[text]) for text in display.texts if unseen.get(text)}
    false = [each for each in display.replacements if _is_false_actual_text(each)]
    ignored = {each.number for each in false}
    ignored |= {r.number for r in display.replacements if any(t in unseen for t in r.texts)}
    own = {text: numbers for text, numbers in unseen.items() if not text.annotation}
    off = {text: range(len(text.glyphs)) for text in _switched_off(page, display)}
    partly_seen = {
        text.annotation
        for text in display.texts
        if text.annotation and len(unseen.get(text, ())) < len(text.glyphs) and text.words
    }
    replacements = tuple(
        (each.text, Box.around([t.box for t in each.texts] or [display.page_box])) for each in false
    )
    annotations = frozenset({text.annotation for text in unseen if text.annotation} - partly_seen)
    seen = ContentFilter.of(unseen, ignored)
    return PageVisibility(seen, {**own, **off}, replacements, annotations, bare, patches, unsure)


def _unseen(page: pymupdf.Page, display: DisplayList, typed: Sequence[TypedBar]) -> _Unseen:
    index = GraphicIndex(display)
    candidates = find_candidates(display, index, Background(page, display))
    unseen = defaultdict(set, candidates.unseen)
    bars = find_bars(display, typed)
    bare = ContentFilter.of_all_text_but(bars)
    over = [
        word
        for text in display.texts
        if text.invisible
        for word in text.words
        if word.glyphs[0].number not in unseen[text]
    ]
    behind: list[GlyphWord] = []
    barred = touching(display, bars) if bars else {}
    # Imported late: most pages render nothing, and `parse` should start quickly.
    if candidates.uncertain:
        from pagemill.formats.pdf.hidden_text.contrast import compare, overprinted, unseen_glyphs

        compared = compare(page, candidates.uncertain)
        for text, numbers in unseen_glyphs(compared.shares, candidates.covered).items():
            own = [word for word in text.words if _is_behind_picture(word, numbers, index)]
            unseen[text] |= numbers - {glyph.number for word in own for glyph in word.glyphs}
            behind += own
        if compared.overprinting:
            _add(unseen, overprinted(display, compared))
    if barred:  # apart from the others, since the bars must stay on the page
        from pagemill.formats.pdf.hidden_text.contrast import compare, unseen_glyphs

        _add(unseen, unseen_glyphs(compare(page, barred).shares, barred))
    patches: list[Box] = []
    unsure: list[Box] = []
    if over or behind:
        from pagemill.formats.pdf.hidden_text.ocr_layer import OcrLayerCheck

        hidden, replaced, unsure = OcrLayerCheck(page, index, bare, over, behind).verdict()
        for word in (*hidden, *replaced):
            unseen[word.source].update(glyph.number for glyph in word.glyphs)
        patches = [word.line_box for word in replaced]
    return _Unseen(unseen, bare, (*patches, *_pictures_on(unseen, index)), tuple(unsure))


def _add(unseen: dict[TextObject, set[int]], more: Glyphs) -> None:
    for text, numbers in more.items():
        unseen[text].update(numbers)


def _pictures_on(unseen: Glyphs, index: GraphicIndex) -> list[Box]:
    """The pictures that a person sees where these glyphs are."""
    found: dict[Box, None] = {}
    for text, numbers in unseen.items() if any(p.is_picture for p in index.graphics) else ():
        for box in (text.glyphs[number].box for number in numbers):
            orders = [order for order in index.at(box) if holds(index.graphics[order].box, box)]
            later = orders and (text.invisible or orders[-1] >= text.order)
            if later and (top := index.graphics[orders[-1]]).is_picture:
                found[top.box] = None
    return list(found)


def _is_behind_picture(word: GlyphWord, unseen: set[int], index: GraphicIndex) -> bool:
    """Whether a picture covers a word. Some OCR puts its text there, and not invisibly on top."""
    if any(glyph.box.area and glyph.number not in unseen for glyph in word.glyphs):
        return False
    box = word.box
    later = (index.graphics[order] for order in index.at(box) if order >= word.source.order)
    return any(graphic.is_picture and holds(graphic.box, box) for graphic in later)


def _with_spaces(text: TextObject, unseen: set[int]) -> set[int]:
    """Adds the spaces beside hidden words. A space that stayed would join the words around a
    gap into one line, and what is printed into the gap could not go between them."""
    glyphs, spaces = text.glyphs, set()
    for blank, group in groupby(glyphs, lambda g: g.character.isspace() or not g.box.area):
        numbers = [glyph.number for glyph in group]
        if blank and (numbers[0] - 1 in unseen or numbers[-1] + 1 in unseen):
            spaces.update(numbers)
    return unseen | spaces


def _switched_off(page: pymupdf.Page, display: DisplayList) -> Iterator[TextObject]:
    """The texts of optional content that is off."""
    if not has_optional_content(page):
        return
    every = DisplayList(page, every_layer=True).texts
    if len(every) == sum(not text.annotation for text in display.texts):
        return
    shown = Counter((text.box, _spelling(text)) for text in display.texts)
    for text in every:
        shown[text.box, _spelling(text)] -= 1
        if shown[text.box, _spelling(text)] < 0:
            yield text


def _spelling(text: TextObject) -> str:
    return "".join([glyph.character for glyph in text.glyphs])


def _is_false_actual_text(replacement: ActualText) -> bool:
    if not (said := _letters(replacement.text)):
        return False
    glyphs = [glyph.character for text in replacement.texts for glyph in text.glyphs]
    written = "".join(glyphs)
    drawn = _letters(written)
    capacity = CLUSTER * len(glyphs) + sum(box.area for box in replacement.drawn) / LETTER_AREA
    if len(said) > capacity and (not glyphs or " " in replacement.text.strip()):
        return True
    if sorted(said) == sorted(drawn) or _UNMAPPED.search(written) or not _PLAIN.fullmatch(drawn):
        return False
    if drawn.isdigit() and said.isdigit():
        return True
    # A word that is broken at a line's end, or begins with a drop cap, is given whole.
    whole_word = said.isalpha() and drawn in said and " " not in replacement.text.strip()
    return len(drawn) >= FEWEST_LETTERS and not whole_word


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
