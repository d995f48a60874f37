"""What people added to a page: form fields, typed text and comments."""

import textwrap
from collections.abc import Iterator

import pymupdf

from pagemill.document import Block, Box, Kind, PageBox, clean_text
from pagemill.layout.sheet import Word
from pagemill.readers.pdf.frame import Frame

SIZE = 10.0  # points, for a field that leaves it to the viewer
LETTER = 0.5  # ems
LEADING = 1.15

_TICKED = (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON)
_WORDLESS = (pymupdf.PDF_WIDGET_TYPE_BUTTON, pymupdf.PDF_WIDGET_TYPE_SIGNATURE)
_ON_THE_PAGE = (pymupdf.PDF_ANNOT_FREE_TEXT, pymupdf.PDF_ANNOT_STAMP)
_UNSEEN = pymupdf.PDF_ANNOT_IS_HIDDEN | pymupdf.PDF_ANNOT_IS_NO_VIEW
_HIDDEN_FIELD = 1


def filled_in(frame: Frame) -> Iterator[list[Word]]:
    """Whole values, set at their places: their own appearance may be clipped, stale or missing."""
    for widget in frame.page.widgets():
        if widget.field_display != _HIDDEN_FIELD:
            value = _value(widget, frame.page.parent)
            yield from _set(value, frame.place(widget.rect), widget.text_fontsize or SIZE)
    for annotation in frame.page.annots(_ON_THE_PAGE):
        if not annotation.flags & _UNSEEN:
            typed = annotation.type[0] == pymupdf.PDF_ANNOT_FREE_TEXT and annotation.info["content"]
            yield from _set(typed or annotation.get_text(), frame.place(annotation.rect), SIZE)


def other_text(frame: Frame) -> Iterator[Block]:
    """Sticky notes and the like, and watermarks that were added as annotations."""
    for annotation in frame.page.annots():
        type = annotation.type[0]
        if type in _ON_THE_PAGE or annotation.flags & _UNSEEN:
            continue
        marks = type == pymupdf.PDF_ANNOT_WATERMARK
        if text := clean_text(annotation.get_text() if marks else annotation.info["content"]):
            place = PageBox(frame.page.number + 1, frame.fractions(frame.place(annotation.rect)))
            yield Block(Kind.WATERMARK if marks else Kind.COMMENT, text, (place,))


def _value(widget: pymupdf.Widget, document: pymupdf.Document) -> str:
    value = widget.field_value
    if widget.field_type in _TICKED:
        # Radio buttons share one value; each shows its own state.
        _, state = document.xref_get_key(widget.xref, "AS")
        ticked = value not in ("", "Off", None, False) if state == "null" else state != "/Off"
        return "☒" if ticked else "☐"
    if widget.field_type in _WORDLESS:
        return ""
    if widget.field_type == pymupdf.PDF_WIDGET_TYPE_TEXT:
        return "" if widget.field_flags & pymupdf.PDF_TX_FIELD_IS_PASSWORD else value or ""
    shown = dict(choice for choice in widget.choice_values or () if not isinstance(choice, str))
    return str(shown.get(value, value) or "")


def _set(text: str, box: Box, size: float) -> Iterator[list[Word]]:
    """Squeezed, if need be, to stay inside the box."""
    size = max(1.0, min(size, box.height))
    room = max(1, int(box.height / (LEADING * size)))
    width = max(1, int(box.width / (LETTER * size)))
    lines = [
        line
        for paragraph in clean_text(text).splitlines()
        for line in textwrap.wrap(paragraph, width, break_long_words=False, break_on_hyphens=False)
    ]
    if len(lines) > room:
        lines[room - 1 :] = [" ".join(lines[room - 1 :])]
    top = box.y0 + (box.height - size) / 2 if room == 1 else box.y0 + 1
    for line in lines:
        letter = min(LETTER * size, box.width / len(line))
        words, x = [], box.x0 + 1
        for word in line.split():
            words.append(Word(word, x, top, x + letter * len(word), top + size, size))
            x += letter * (len(word) + 0.5)
        yield words
        top += LEADING * size
