"""Interprets a page's content once, and replays it for each device that wants it."""

from weakref import WeakKeyDictionary

import pymupdf
from pymupdf import mupdf

from pagemill.formats.pdf.hidden_text.text_objects import Raw

_RECORDINGS: WeakKeyDictionary[pymupdf.Page, Raw] = WeakKeyDictionary()


def replay(page: pymupdf.Page, device: Raw, matrix: Raw) -> None:
    """Sends a device what `fz_run_page_contents` would, inside one tile that it should ignore."""
    if (recording := _RECORDINGS.get(page)) is None:
        recording = _RECORDINGS[page] = _record(page)
    everywhere = mupdf.FzRect(mupdf.FzRect.Fixed_INFINITE)
    mupdf.fz_run_display_list(recording, device, matrix, everywhere, mupdf.FzCookie())


def has_optional_content(page: pymupdf.Page) -> bool:
    """Whether the document has layers that may be off, which a recording leaves out."""
    document = page.parent
    return bool(document.xref_get_key(document.pdf_catalog(), "OCProperties")[0] != "null")


def _record(page: pymupdf.Page) -> Raw:
    area, place = mupdf.fz_bound_page(page.this), mupdf.FzMatrix()
    recording = mupdf.fz_new_display_list(area)
    device = mupdf.fz_new_list_device(recording)
    # Outside a tile, MuPDF does not replay what a clip hides, which is what must be found.
    mupdf.fz_begin_tile(device, area, area, 1, 1, place)
    mupdf.fz_run_page_contents(page.this, device, place, mupdf.FzCookie())
    mupdf.fz_end_tile(device)
    mupdf.fz_close_device(device)
    return recording
