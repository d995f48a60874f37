"""Runs a page for one of MuPDF's devices with some of its glyphs or pictures left out."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import pymupdf
from pymupdf import _mupdf, mupdf

from pagemill.formats.pdf.hidden_text import text_objects
from pagemill.formats.pdf.hidden_text.display_list import unit_square
from pagemill.formats.pdf.hidden_text.recording import replay
from pagemill.formats.pdf.hidden_text.text_objects import DrawingId, Glyphs, Ids, Raw

TEXT_CALLS = ("fill_text", "stroke_text", "clip_text", "clip_stroke_text", "ignore_text")
_TEXT_CLIPS = ("clip_text", "clip_stroke_text")  # each is popped later, so none can be left out
_PASSED_ON = (
    *("fill_path", "stroke_path", "fill_shade", "fill_image", "fill_image_mask"),
    *("clip_path", "clip_stroke_path", "clip_image_mask", "pop_clip"),
    *("begin_mask", "end_mask", "begin_group", "end_group", "begin_tile", "end_tile"),
    *("begin_layer", "end_layer", "begin_structure", "end_structure"),
    *("render_flags", "set_default_colorspaces"),
)
_DEVICE_BYTES = 4096  # more than MuPDF's structure takes


class ContentFilter(NamedTuple):
    texts: Mapping[DrawingId, Raw]  # what is drawn in place of each
    replacements: Collection[int] = ()  # the ActualTexts to ignore
    all_text: bool = False  # but for `texts`
    pictures: Collection[DrawingId] = ()

    @classmethod
    def of_all_text_but(cls, glyphs: Glyphs) -> "ContentFilter":
        return cls({text.name: text.part(own) for text, own in glyphs.items()}, all_text=True)

    @classmethod
    def of(cls, glyphs: Glyphs, replacements: Collection[int] = ()) -> "ContentFilter":
        rest = {
            text.name: text.part(set(range(len(text.glyphs))).difference(numbers))
            if len(numbers) < len(text.glyphs)
            else mupdf.fz_new_text()
            for text, numbers in glyphs.items()
        }
        return cls(rest, replacements)

    def run(self, run: Callable[..., None], page: pymupdf.Page, target: Raw, matrix: Raw) -> None:
        """Sends the filtered page to `target` with `run`, which is a function of MuPDF's."""
        device = _FilterDevice(target, self) if any(self) else target
        if run is mupdf.fz_run_page_contents:
            replay(page, device, matrix)
        else:
            run(page.this, device, matrix, mupdf.FzCookie())
        if device is not target:
            mupdf.fz_close_device(device)
        mupdf.fz_close_device(target)

    def render(
        self, page: pymupdf.Page, clip: pymupdf.Rect, zoom: float, colours: pymupdf.Colorspace
    ) -> pymupdf.Pixmap:
        pixmap, device = blank(clip, zoom, colours)
        self.run(mupdf.fz_run_page, page, device, mupdf.FzMatrix())
        return pixmap


WITHOUT_TEXT = ContentFilter({}, all_text=True)


def blank(
    clip: pymupdf.Rect, zoom: float, colours: pymupdf.Colorspace
) -> tuple[pymupdf.Pixmap, Raw]:
    """White pixels for a part of the page, and a device that draws on them."""
    # PyMuPDF's own constructor asks for separations, which take every colour through CMYK.
    area = mupdf.FzIrect(*(clip * zoom).irect)
    own = mupdf.fz_new_pixmap_with_bbox(colours.this, area, mupdf.FzSeparations(), 0)
    mupdf.fz_clear_pixmap_with_value(own, 255)
    return pymupdf.Pixmap("raw", own), mupdf.fz_new_draw_device(mupdf.fz_scale(zoom, zoom), own)


def pass_on(calls: Collection[str], device: Raw, target: Raw) -> None:
    """Forwards these calls to `target` in C, with the functions of MuPDF's passthrough device."""
    forwarding = mupdf.fz_new_passthrough_device_of_size(target, _DEVICE_BYTES)
    own, onward = device.m_internal, target.m_internal
    own.passthrough, own.hints, own.flags = onward, onward.hints, onward.flags
    for call in calls:
        setattr(own, call, getattr(forwarding.m_internal, call))
    forwarding.m_internal.close_device = None  # it is dropped unused


class _FilterDevice(mupdf.FzDevice2):  # type: ignore[misc]
    def __init__(self, target: Raw, content_filter: ContentFilter) -> None:
        super().__init__()
        self._target, self._content_filter = target.m_internal, content_filter
        self._deduplicator, self._none = text_objects.TextDeduplicator(), mupdf.fz_new_text()
        self._names, self._pictures = Ids(), Ids()
        self._rest: Raw = None
        self._metatexts = 0
        self._passed: list[bool] = []
        pass_on(_PASSED_ON, self, target)
        is_bare = content_filter.all_text and not content_filter.texts
        for call in (*(_TEXT_CLIPS if is_bare else TEXT_CALLS), "begin_metatext", "end_metatext"):
            getattr(self, f"use_virtual_{call}")()
        if content_filter.pictures:
            self.use_virtual_fill_image()

    def fill_image(self, _: Raw, image: Raw, matrix: Raw, *rest: Raw) -> None:
        if self._pictures.of_next(unit_square(matrix)) not in self._content_filter.pictures:
            mupdf.ll_fz_fill_image(self._target, image, matrix, *rest)

    # PyMuPDF's wrappers of the first two want a colour as a list.
    def fill_text(self, _: Raw, text: Raw, *rest: Raw) -> None:
        _mupdf.ll_fz_fill_text(self._target, self._rest_of(text), *rest)

    def stroke_text(self, _: Raw, text: Raw, *rest: Raw) -> None:
        _mupdf.ll_fz_stroke_text(self._target, self._rest_of(text), *rest)

    def clip_text(self, _: Raw, text: Raw, *rest: Raw) -> None:
        mupdf.ll_fz_clip_text(self._target, self._rest_of(text), *rest)

    def clip_stroke_text(self, _: Raw, text: Raw, *rest: Raw) -> None:
        mupdf.ll_fz_clip_stroke_text(self._target, self._rest_of(text), *rest)

    def ignore_text(self, _: Raw, text: Raw, *rest: Raw) -> None:
        mupdf.ll_fz_ignore_text(self._target, self._rest_of(text), *rest)

    def begin_metatext(self, _: Raw, kind: int, text: str | None) -> None:
        self._metatexts += 1
        self._passed.append(self._metatexts not in self._content_filter.replacements)
        if self._passed[-1]:
            whole = (text or "").encode(errors="replace").decode()
            mupdf.ll_fz_begin_metatext(self._target, kind, whole)

    def end_metatext(self, _: Raw) -> None:
        if self._passed and self._passed.pop():
            mupdf.ll_fz_end_metatext(self._target)

    def _rest_of(self, text: Raw) -> Raw:
        content_filter = self._content_filter
        if (content_filter.all_text and not content_filter.texts) or not text.head:
            return self._none.m_internal
        if self._deduplicator.is_new(text):
            otherwise = self._none if content_filter.all_text else None
            self._rest = content_filter.texts.get(self._names.of_next_text(text), otherwise)
        return text if self._rest is None else self._rest.m_internal
