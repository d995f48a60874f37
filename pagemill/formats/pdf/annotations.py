"""Reads what people added to a page: form fields, typed text and comments."""

from collections.abc import Iterable, Iterator

import pymupdf
from pymupdf import mupdf

from pagemill.document import Block, Box, Kind, PageBox, clean_text
from pagemill.formats.pdf.coordinates import PageFrame
from pagemill.formats.pdf.drawings import Bar
from pagemill.layout.page.elements import Word

SIZE = 10.0  # points, for a field that leaves it to the viewer
LETTER = 0.5  # ems
ONE_LINE = 2.3  # ems; in a taller box, text begins at the top
SPECK = 4.0  # square points
LEVEL = 4.0  # points by which a stroke through a word may rise
UNTICKED = "☐"

_TICKED = (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON)
_WORDLESS = (pymupdf.PDF_WIDGET_TYPE_BUTTON, pymupdf.PDF_WIDGET_TYPE_SIGNATURE)
_ON_THE_PAGE = (pymupdf.PDF_ANNOT_FREE_TEXT, pymupdf.PDF_ANNOT_STAMP)
_STRIKES = (pymupdf.PDF_ANNOT_STRIKE_OUT,)
_STROKES = (pymupdf.PDF_ANNOT_LINE, pymupdf.PDF_ANNOT_INK)
_RED = 0xFF0000  # whatever its colour, such a stroke is a corrector's
_UNSEEN = pymupdf.PDF_ANNOT_IS_HIDDEN | pymupdf.PDF_ANNOT_IS_NO_VIEW


def added_words(frame: PageFrame, *, hidden: bool = False) -> Iterator[Word]:
    """The values of fields and typed annotations that are seen, or else those that are `hidden`.

    Each is set whole at its place, since its own appearance may be clipped, stale or missing.
    """
    if not (frame.page.first_widget or frame.page.first_annot):
        return
    for widget in frame.page.widgets():
        if _is_hidden(widget.xref, widget.rect, frame) == hidden:
            value = _value(widget, frame.page.parent)
            value = "" if hidden and value == UNTICKED else value
            yield from _as_word(value, frame.place(widget.rect), widget.text_fontsize or SIZE)
    for annotation in frame.page.annots(_ON_THE_PAGE):
        if _is_hidden(annotation.xref, annotation.rect, frame) == hidden:
            typed = annotation.type[0] == pymupdf.PDF_ANNOT_FREE_TEXT and annotation.info["content"]
            yield from _as_word(typed or annotation.get_text(), frame.place(annotation.rect), SIZE)


def struck_boxes(frame: PageFrame) -> Iterator[Box]:
    """The stretches of text that annotations strike out."""
    for annotation in frame.page.annots(_STRIKES) if frame.page.first_annot else ():
        if not _is_switched_off(annotation.xref, frame):
            corners = annotation.vertices or ()
            quads = [pymupdf.Quad(corners[n : n + 4]) for n in range(0, len(corners) - 3, 4)]
            yield from map(frame.place, [quad.rect for quad in quads] or [annotation.rect])


def drawn_strikes(frame: PageFrame) -> Iterator[Bar]:
    """The level strokes of a pen or a line tool, with which people strike text out too."""
    for annotation in frame.page.annots(_STROKES) if frame.page.first_annot else ():
        is_ink, points = annotation.type[0] == pymupdf.PDF_ANNOT_INK, annotation.vertices or []
        for stroke in filter(None, points if is_ink else [points]):
            box = frame.place(Box.around(Box(x, y, x, y) for x, y in stroke))
            if box.height < LEVEL and not _is_switched_off(annotation.xref, frame):
                yield Bar((box.y0 + box.y1) / 2, box.x0, box.x1, 0.0, _RED)


def links(frame: PageFrame) -> Iterator[tuple[Box, str]]:
    """The areas that open an address. MuPDF's own list also resolves every link to a page."""
    page = mupdf.pdf_page_from_fz_page(frame.page.this).obj()
    annotations = mupdf.pdf_dict_get(page, mupdf.PDF_ENUM_NAME_Annots)
    for index in range(mupdf.pdf_array_len(annotations)):
        own = mupdf.pdf_array_get(annotations, index)
        if not (uri := mupdf.pdf_dict_getp(own, "A/URI")).m_internal:
            continue
        if not (target := clean_text(mupdf.pdf_to_text_string(uri))):
            continue
        points = mupdf.pdf_dict_get(own, mupdf.PDF_ENUM_NAME_QuadPoints)
        rects = [
            mupdf.fz_rect_from_quad(mupdf.pdf_to_quad(points, n))
            for n in range(0, mupdf.pdf_array_len(points) - 7, 8)
        ]
        for rect in rects or [mupdf.pdf_dict_get_rect(own, mupdf.PDF_ENUM_NAME_Rect)]:
            yield frame.from_file(rect), target


def comment_blocks(frame: PageFrame) -> Iterator[Block]:
    """Blocks for sticky notes and the like, and for watermarks that are annotations."""
    for annotation in frame.page.annots() if frame.page.first_annot else ():
        type = annotation.type[0]
        if type in _ON_THE_PAGE:
            continue
        marks = type == pymupdf.PDF_ANNOT_WATERMARK
        if text := clean_text(annotation.get_text() if marks else annotation.info["content"]):
            place = PageBox(frame.page.number + 1, frame.fractions(frame.place(annotation.rect)))
            hidden = _is_switched_off(annotation.xref, frame)  # a viewer lists all the others
            yield Block(Kind.WATERMARK if marks else Kind.COMMENT, text, (place,), hidden=hidden)


def _is_hidden(xref: int, rect: Iterable[float], frame: PageFrame) -> bool:
    on_page = frame.place(rect).overlap(Box(0, 0, frame.width, frame.height)) > SPECK
    return not on_page or xref in frame.visibility.annotations or _is_switched_off(xref, frame)


def _is_switched_off(xref: int, frame: PageFrame) -> bool:
    document = pymupdf._as_pdf_document(frame.page.parent)
    own = mupdf.pdf_new_indirect(document, xref, 0)
    if mupdf.pdf_dict_get_int(own, mupdf.PDF_ENUM_NAME_F) & _UNSEEN:
        return True
    layer = mupdf.pdf_dict_get(own, mupdf.PDF_ENUM_NAME_OC)
    return bool(mupdf.ll_pdf_is_ocg_hidden(document.m_internal, None, "View", layer.m_internal))


def _value(widget: pymupdf.Widget, document: pymupdf.Document) -> str:
    value = widget.field_value
    if widget.field_type in _TICKED:
        # Radio buttons share one value; each shows its own state.
        _, state = document.xref_get_key(widget.xref, "AS")
        ticked = value not in ("", "Off", None, False) if state == "null" else state != "/Off"
        return "☒" if ticked else UNTICKED
    if widget.field_type in _WORDLESS:
        return ""
    if widget.field_type == pymupdf.PDF_WIDGET_TYPE_TEXT:
        return "" if widget.field_flags & pymupdf.PDF_TX_FIELD_IS_PASSWORD else value or ""
    shown = dict(choice for choice in widget.choice_values or () if not isinstance(choice, str))
    chosen = _chosen(widget, document) or [str(value or "")]
    return ", ".join(str(shown.get(each, each) or "") for each in chosen)


def _chosen(widget: pymupdf.Widget, document: pymupdf.Document) -> list[str]:
    """The choices of a list field. PyMuPDF gives nothing if there are several."""
    field = mupdf.pdf_load_object(pymupdf._as_pdf_document(document), widget.xref)
    values = mupdf.pdf_dict_get_inheritable(field, mupdf.PDF_ENUM_NAME_V)
    return [mupdf.pdf_array_get_text_string(values, n) for n in range(mupdf.pdf_array_len(values))]


def _as_word(text: str, box: Box, size: float) -> Iterator[Word]:
    """Squeezes a text into the box as one word, so that layout never takes it apart."""
    if text := " ".join(clean_text(text).split()):
        size = max(1.0, min(size, box.height))
        top = box.y0 + ((box.height - size) / 2 if box.height < ONE_LINE * size else 2)
        right = min(box.x1, box.x0 + 1 + LETTER * size * len(text))
        yield Word(text, box.x0 + 1, top, max(right, box.x0 + 2), top + size, size)
