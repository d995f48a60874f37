"""Sorts a page's text into what a person sees and what is hidden."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import pymupdf

from pagemill.document import Box
from pagemill.formats.pdf.hiding.bars import Typed, find_bars, touching
from pagemill.formats.pdf.hiding.grounds import Grounds
from pagemill.formats.pdf.hiding.omitting import ALL_TEXT, Glyphs, Omission
from pagemill.formats.pdf.hiding.painting import Painting
from pagemill.formats.pdf.hiding.replacements import is_false
from pagemill.formats.pdf.hiding.suspects import PaintIndex, find_suspects
from pagemill.formats.pdf.hiding.texts import Text, Word
from pagemill.layout.page.lines import holds


class Sight(NamedTuple):
    omission: Omission  # leaves only what is seen
    hidden: Glyphs  # of the page's own content
    replacements: tuple[tuple[str, Box], ...]  # ActualTexts that are not what is drawn
    annotations: frozenset[int]  # the xrefs of those whose text is all hidden
    bare: Omission = ALL_TEXT  # leaves no text but the bars, which may cover a scan
    patches: tuple[Box, ...] = ()  # where a picture is seen in place of hidden text
    unsure: tuple[Box, ...] = ()  # where one only seems to show the ordinary text behind it


class _Unseen(NamedTuple):
    glyphs: dict[Text, set[int]]
    bare: Omission
    patches: tuple[Box, ...]
    unsure: tuple[Box, ...]


ALL_SEEN = Sight(Omission({}), {}, (), frozenset())


def sight_of(page: pymupdf.Page, typed: Sequence[Typed]) -> Sight:
    painting = Painting(page)
    unseen, bare, patches, unsure = _unseen(page, painting, typed)
    unseen = {text: _with_spaces(text, unseen[text]) for text in painting.texts if unseen.get(text)}
    false = [each for each in painting.replacements if is_false(each)]
    ignored = {each.number for each in false}
    ignored |= {r.number for r in painting.replacements if any(t in unseen for t in r.texts)}
    own = {text: numbers for text, numbers in unseen.items() if not text.annotation}
    off = {text: range(len(text.glyphs)) for text in _switched_off(page, painting)}
    visibility = {
        text.annotation
        for text in painting.texts
        if text.annotation and len(unseen.get(text, ())) < len(text.glyphs) and text.words
    }
    return Sight(
        Omission.of(unseen, ignored),
        {**own, **off},
        tuple(
            (each.text, Box.around([t.box for t in each.texts] or [painting.page_box]))
            for each in false
        ),
        frozenset({text.annotation for text in unseen if text.annotation} - visibility),
        bare,
        patches,
        unsure,
    )


def _unseen(page: pymupdf.Page, painting: Painting, typed: Sequence[Typed]) -> _Unseen:
    index = PaintIndex(painting)
    suspects = find_suspects(painting, index, Grounds(page))
    unseen = defaultdict(set, suspects.unseen)
    bars = find_bars(painting, typed)
    if suspects.doubtful or unseen or bars or any(text.invisible for text in painting.texts):
        painting.name_texts()
    bare = Omission.of_all_text_but(bars)
    over = [
        word
        for text in painting.texts
        if text.invisible
        for word in text.words
        if word.glyphs[0].number not in unseen[text]
    ]
    behind: list[Word] = []
    barred = touching(painting, bars) if bars else {}
    # Imported late: most pages render nothing, and `parse` should start quickly.
    if suspects.doubtful:
        from pagemill.formats.pdf.hiding.contrast import compare, unseen_glyphs
        from pagemill.formats.pdf.hiding.overprints import overprinted

        compared = compare(page, suspects.doubtful)
        for text, numbers in unseen_glyphs(compared.shares, suspects.covered).items():
            own = [word for word in text.words if _is_behind_picture(word, numbers, index)]
            unseen[text] |= numbers - {glyph.number for word in own for glyph in word.glyphs}
            behind += own
        if compared.nicking:
            _add(unseen, overprinted(painting, compared))
    if barred:  # apart from the others, since the bars must stay on the page
        from pagemill.formats.pdf.hiding.contrast import compare, unseen_glyphs

        _add(unseen, unseen_glyphs(compare(page, barred).shares, barred))
    patches: list[Box] = []
    unsure: list[Box] = []
    if over or behind:
        from pagemill.formats.pdf.hiding.scans import Scans

        hidden, replaced, unsure = Scans(page, index, bare, over, behind).verdict()
        for word in (*hidden, *replaced):
            unseen[word.source].update(glyph.number for glyph in word.glyphs)
        patches = [word.line_box for word in replaced]
    return _Unseen(unseen, bare, (*patches, *_pictures_on(unseen, index)), tuple(unsure))


def _add(unseen: dict[Text, set[int]], more: Glyphs) -> None:
    for text, numbers in more.items():
        unseen[text].update(numbers)


def _pictures_on(unseen: Glyphs, index: PaintIndex) -> list[Box]:
    """Those that a person sees where these glyphs are."""
    found: dict[Box, None] = {}
    for text, numbers in unseen.items() if any(p.is_picture for p in index.paints) else ():
        for box in (text.glyphs[number].box for number in numbers):
            orders = [order for order in index.at(box) if holds(index.paints[order].box, box)]
            later = orders and (text.invisible or orders[-1] >= text.order)
            if later and (top := index.paints[orders[-1]]).is_picture:
                found[top.box] = None
    return list(found)


def _is_behind_picture(word: Word, unseen: set[int], index: PaintIndex) -> bool:
    """Some OCR puts its text there, in place of making it invisible."""
    if any(glyph.box.area and glyph.number not in unseen for glyph in word.glyphs):
        return False
    box = word.box
    later = (index.paints[order] for order in index.at(box) if order >= word.source.order)
    return any(paint.is_picture and holds(paint.box, box) for paint in later)


def _with_spaces(text: Text, unseen: set[int]) -> set[int]:
    """A space is hidden with the word beside it. If it stayed, it would join the words around a
    gap into one line, and what is printed into the gap could not go between them."""
    glyphs, spaces = text.glyphs, set()
    for blank, group in groupby(glyphs, lambda g: g.character.isspace() or not g.box.area):
        numbers = [glyph.number for glyph in group]
        if blank and (numbers[0] - 1 in unseen or numbers[-1] + 1 in unseen):
            spaces.update(numbers)
    return unseen | spaces


def _switched_off(page: pymupdf.Page, painting: Painting) -> Iterator[Text]:
    """The texts of optional content that is off."""
    document = page.parent
    if document.xref_get_key(document.pdf_catalog(), "OCProperties")[0] == "null":
        return
    every = Painting(page, every_layer=True).texts
    if len(every) == sum(not text.annotation for text in painting.texts):
        return
    shown = Counter((text.box, _spelling(text)) for text in painting.texts)
    for text in every:
        shown[text.box, _spelling(text)] -= 1
        if shown[text.box, _spelling(text)] < 0:
            yield text


def _spelling(text: Text) -> str:
    return "".join([glyph.character for glyph in text.glyphs])
