"""Runs a page for one of MuPDF's devices with some of its glyphs or pictures left out."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import pymupdf
from pymupdf import _mupdf, mupdf

from pagemill.formats.pdf.hidden_text.display_list import unit_square
from pagemill.formats.pdf.hidden_text.forwarding import OTHER_CALLS, TEXT_CALLS, TILE_CALLS, pass_on
from pagemill.formats.pdf.hidden_text.recording import draw_all, draw_area
from pagemill.formats.pdf.hidden_text.text_objects import DrawingId, Glyphs, Ids, Raw

RIM = 2  # pixels around a clip, from which a shape may still touch its outer pixels

_TEXT_CLIPS = ("clip_text", "clip_stroke_text")  # each is popped later, so none can be left out


class ContentFilter(NamedTuple):
    texts: Mapping[int, Raw]  # what is drawn in place of each, by its address
    replacements: Collection[int] = ()  # the ActualTexts to ignore
    all_text: bool = False  # but for `texts`
    pictures: Collection[DrawingId] = ()

    @classmethod
    def of_all_text_but(cls, glyphs: Glyphs) -> "ContentFilter":
        return cls({text.address: text.part(own) for text, own in glyphs.items()}, all_text=True)

    @classmethod
    def of(cls, glyphs: Glyphs, replacements: Collection[int] = ()) -> "ContentFilter":
        rest = {
            text.address: text.part(set(range(len(text.glyphs))).difference(numbers))
            if len(numbers) < len(text.glyphs)
            else mupdf.fz_new_text()
            for text, numbers in glyphs.items()
        }
        return cls(rest, replacements)

    @contextmanager
    def before(self, target: Raw) -> Iterator[Raw]:
        """A device that filters what it is sent for `target`. Both are closed afterwards."""
        device = _FilterDevice(target, self) if any(self) else target
        yield device
        if device is not target:
            mupdf.fz_close_device(device)
        mupdf.fz_close_device(target)

    def render(
        self,
        page: pymupdf.Page,
        clip: pymupdf.Rect,
        zoom: float,
        colours: pymupdf.Colorspace,
        *,
        row_step: int = 1,
    ) -> pymupdf.Pixmap:
        """With a `row_step`, gives a sample of the pictures' rows, which are not blended."""
        pixmap, target = blank(clip, zoom, colours, row_step)
        if row_step > 1:
            mupdf.fz_enable_device_hints(target, mupdf.FZ_DONT_INTERPOLATE_IMAGES)
        with self.before(target) as device:
            if self.pictures:  # they are named by counting them all
                draw_all(page, device)
            else:
                rim = RIM * row_step / zoom
                draw_area(page, device, clip + pymupdf.Rect(-rim, -rim, rim, rim))
        return pixmap


WITHOUT_TEXT = ContentFilter({}, all_text=True)


def blank(
    clip: pymupdf.Rect, zoom: float, colours: pymupdf.Colorspace, row_step: int = 1
) -> tuple[pymupdf.Pixmap, Raw]:
    """White pixels for a part of the page, and a device that draws on them."""
    # PyMuPDF's own constructor asks for separations, which take every colour through CMYK.
    scale = mupdf.fz_scale(zoom, zoom / row_step)
    x0, y0, x1, y1 = clip.x0 * zoom, clip.y0 * zoom, clip.x1 * zoom, clip.y1 * zoom
    area = mupdf.fz_round_rect(mupdf.FzRect(x0, y0 / row_step, x1, y1 / row_step))
    own = mupdf.fz_new_pixmap_with_bbox(colours.this, area, mupdf.FzSeparations(), 0)
    mupdf.fz_clear_pixmap_with_value(own, 255)
    return pymupdf.Pixmap("raw", own), mupdf.fz_new_draw_device(scale, own)


class _FilterDevice(mupdf.FzDevice2):  # type: ignore[misc]
    def __init__(self, target: Raw, content_filter: ContentFilter) -> None:
        super().__init__()
        self._target, self._content_filter = target.m_internal, content_filter
        self._none, self._pictures = mupdf.fz_new_text(), Ids()
        self._metatexts = 0
        self._passed: list[bool] = []
        pass_on((*OTHER_CALLS, *TILE_CALLS), self, target)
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
        otherwise = self._none if content_filter.all_text else None
        rest = content_filter.texts.get(int(text.this), otherwise)
        return text if rest is None else rest.m_internal
