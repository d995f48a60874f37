"""Interprets a page's content once, and replays it for each device that wants it.

Every replay hands out the same text objects, so a text's address names it.
"""

from collections.abc import Callable, Iterator
from functools import partial
from weakref import WeakKeyDictionary

import pymupdf
from pymupdf import mupdf

from pagemill.formats.pdf.hidden_text.forwarding import OTHER_CALLS, TEXT_CALLS, pass_on
from pagemill.formats.pdf.hidden_text.text_objects import Raw

_EVERYWHERE = mupdf.FzRect(mupdf.FzRect.Fixed_INFINITE)
_IN_PLACE = mupdf.FzMatrix()

_CONTENTS: WeakKeyDictionary[pymupdf.Page, Raw] = WeakKeyDictionary()
_ANNOTATIONS: WeakKeyDictionary[pymupdf.Page, list[tuple[int, Raw]]] = WeakKeyDictionary()
_SHOWN: WeakKeyDictionary[pymupdf.Page, Raw] = WeakKeyDictionary()


def replay(page: pymupdf.Page, device: Raw, matrix: Raw) -> None:
    """Sends a device what `fz_run_page_contents` would, inside one tile that it should ignore."""
    mupdf.fz_run_display_list(_contents(page), device, matrix, _EVERYWHERE, mupdf.FzCookie())


def recordings(page: pymupdf.Page) -> list[tuple[int, Raw]]:
    """The page's own content with 0, then each annotation and field with its xref."""
    if page not in _ANNOTATIONS:
        _ANNOTATIONS[page] = [
            (_xref(each), _record(page, partial(mupdf.pdf_run_annot, each)))
            for each in _annotations(mupdf.pdf_page_from_fz_page(page.this))
        ]
    return [(0, _contents(page)), *_ANNOTATIONS[page]]


def record_every_layer(page: pymupdf.Page) -> Raw:
    """The page's own content with all its optional parts on."""
    own, run = mupdf.pdf_page_from_fz_page(page.this), mupdf.pdf_run_page_contents_with_usage
    return _record(page, lambda device, place, cookie: run(own, device, place, None, cookie))


def play(recording: Raw, device: Raw, area: Raw = _EVERYWHERE) -> None:
    mupdf.fz_run_display_list(recording, device, _IN_PLACE, area, mupdf.FzCookie())


def draw_all(page: pymupdf.Page, device: Raw) -> None:
    """Sends a device all that the page and its annotations draw, clipped away or not."""
    untiled = _WithoutOuterTile(device)
    for _, recording in recordings(page):
        play(recording, untiled)
    mupdf.fz_close_device(untiled)


def draw_area(page: pymupdf.Page, device: Raw, area: pymupdf.Rect) -> None:
    """Sends a device only what may show in an area, which MuPDF picks out in C."""
    if (shown := _SHOWN.get(page)) is None:
        shown = mupdf.fz_new_display_list(mupdf.fz_bound_page(page.this))
        recorder = mupdf.fz_new_list_device(shown)
        draw_all(page, recorder)
        mupdf.fz_close_device(recorder)
        _SHOWN[page] = shown
    play(shown, device, mupdf.FzRect(area.x0, area.y0, area.x1, area.y1))


def has_optional_content(page: pymupdf.Page) -> bool:
    """Whether the document has layers that may be off, which a recording leaves out."""
    document = page.parent
    return bool(document.xref_get_key(document.pdf_catalog(), "OCProperties")[0] != "null")


def _contents(page: pymupdf.Page) -> Raw:
    if (recording := _CONTENTS.get(page)) is None:
        recording = _CONTENTS[page] = _record(page, partial(mupdf.fz_run_page_contents, page.this))
    return recording


def _record(page: pymupdf.Page, run: Callable[[Raw, Raw, Raw], None]) -> Raw:
    area = mupdf.fz_bound_page(page.this)
    recording = mupdf.fz_new_display_list(area)
    device = mupdf.fz_new_list_device(recording)
    # Outside a tile, MuPDF does not replay what a clip hides, which is what must be found.
    mupdf.fz_begin_tile(device, area, area, 1, 1, _IN_PLACE)
    run(device, _IN_PLACE, mupdf.FzCookie())
    mupdf.fz_end_tile(device)
    mupdf.fz_close_device(device)
    return recording


def _annotations(page: Raw) -> Iterator[Raw]:
    """A page's annotations and fields, in the order in which they are drawn."""
    for annotation, following in (
        (mupdf.pdf_first_annot(page), mupdf.pdf_next_annot),
        (mupdf.pdf_first_widget(page), mupdf.pdf_next_widget),
    ):
        while annotation.m_internal:
            yield annotation
            annotation = following(annotation)


def _xref(annotation: Raw) -> int:
    return int(mupdf.pdf_to_num(mupdf.pdf_annot_obj(annotation)))


class _WithoutOuterTile(mupdf.FzDevice2):  # type: ignore[misc]
    def __init__(self, target: Raw) -> None:
        super().__init__()
        self._target, self._depth = target.m_internal, 0
        pass_on((*TEXT_CALLS, *OTHER_CALLS), self, target)
        self.use_virtual_begin_tile()
        self.use_virtual_end_tile()

    def begin_tile(self, _: Raw, *arguments: Raw) -> int:
        if self._depth:  # without its id, or one render would reuse a tile of another
            mupdf.ll_fz_begin_tile(self._target, *arguments[:5])
        self._depth += 1
        return 0  # so that the tile's content is run

    def end_tile(self, _: Raw) -> None:
        self._depth -= 1
        if self._depth:
            mupdf.ll_fz_end_tile(self._target)
