"""Finds where a page draws images and gradients, without decoding or rendering any."""

import pymupdf
from pymupdf import mupdf

from pagemill.document import Box
from pagemill.formats.pdf.hidden_text.display_list import Device, box_of, unit_square
from pagemill.formats.pdf.hidden_text.recording import replay
from pagemill.formats.pdf.hidden_text.text_objects import Raw

FAINT = 0.5  # opacity; a fainter image is a watermark or a shadow


def image_boxes(page: pymupdf.Page) -> list[Box]:
    """The boxes in points on the page as displayed, those of annotations and fields included."""
    device, place = _ImageDevice(), mupdf.FzMatrix()
    replay(page, device, place)
    mupdf.fz_run_page_annots(page.this, device, place, mupdf.FzCookie())
    mupdf.fz_run_page_widgets(page.this, device, place, mupdf.FzCookie())
    mupdf.fz_close_device(device)
    return device.boxes


class _ImageDevice(Device):
    def __init__(self) -> None:
        super().__init__()
        self.boxes: list[Box] = []

    def fill_image(self, _: Raw, image: Raw, matrix: Raw, alpha: float, how: Raw) -> None:
        if alpha >= FAINT:
            self.boxes.append(unit_square(matrix))

    def fill_image_mask(self, _: Raw, image: Raw, matrix: Raw, *paint: Raw) -> None:
        self.fill_image(_, image, matrix, *paint[2:])

    def fill_shade(self, _: Raw, shade: Raw, matrix: Raw, alpha: float, how: Raw) -> None:
        clip = mupdf.ll_fz_device_current_scissor(self.m_internal)
        shown = mupdf.ll_fz_intersect_rect(mupdf.ll_fz_bound_shade(shade, matrix), clip)
        if alpha >= FAINT:
            self.boxes.append(box_of(mupdf.ll_fz_irect_from_rect(shown)))
