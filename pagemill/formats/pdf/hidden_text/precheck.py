"""A quick check that passes the pages which plainly hide no text, as most do."""

import re
from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import accumulate

import pymupdf
from pymupdf import mupdf

from pagemill.document import Box
from pagemill.formats.pdf.coordinates import VECTOR, Json
from pagemill.formats.pdf.hidden_text import display_list
from pagemill.formats.pdf.hidden_text.candidates import CLEAR_CONTRAST
from pagemill.formats.pdf.hidden_text.display_list import SOLID, THIN, Device, box_of, path_box
from pagemill.formats.pdf.hidden_text.forwarding import TEXT_CALLS, pass_on
from pagemill.formats.pdf.hidden_text.recording import has_optional_content, replay
from pagemill.formats.pdf.hidden_text.text_objects import FAR, Raw
from pagemill.layout.geometry import grown

SMALL = 3.0  # points
NARROW = 0.5  # points for each letter
SLIVER = 1.0  # points of a letter that a clip may leave below its core
CORE = (0.55, 0.1)  # ems above the baseline, between which every letter has ink

_OPAQUE, _WHITE = 255, 0xFFFFFF
_MAY_BE_BLANK = re.compile("type ?3|t3|glyphless|blank|invisible", re.IGNORECASE)
_EVERYWHERE = Box(-FAR, -FAR, FAR, FAR)

# Its core's top, bottom, left and right; its block's position; its colour and its text.
_Span = tuple[float, float, float, float, int, int, str]
_Edges = tuple[float, float, float, float]


def hides_nothing(page: pymupdf.Page, blocks: list[Json]) -> bool:
    """Whether all text is plainly seen. `blocks` are the displayed page's text and vectors."""
    if page.first_annot or page.first_widget:
        return False
    spans = _plain_spans(blocks)
    if spans is None:
        return False
    cores = _Cores(spans)
    for order, fill in enumerate(blocks):
        if fill["type"] == VECTOR and not fill["stroked"]:
            for *_, position, colour, _ in cores.at(*fill["bbox"]):
                is_background = order < position and fill["alpha"] == _OPAQUE
                if not (is_background and _differ(colour, fill["color"])):
                    return False
    survey = _RiskDevice(page)
    if survey.letters != _letters("".join([span[-1] for span in spans])):
        return False
    return _EVERYWHERE not in survey.risks and not any(cores.at(*risk) for risk in survey.risks)


def _plain_spans(blocks: list[Json]) -> list[_Span] | None:
    """The spans that are not blank, or None if one is faint, tiny, or in an odd font."""
    spans: list[_Span] = []
    for position, block in enumerate(blocks):
        for line in block.get("lines", ()):
            horizontal = line["dir"] == (1, 0) and not line["wmode"]
            for span in line["spans"]:
                if (text := span["text"]).isspace():
                    continue
                (x0, y0, x1, y1), size, colour = span["bbox"], span["size"], span["color"]
                length = x1 - x0 if horizontal else min(x1 - x0, y1 - y0) * len(text)
                if span["alpha"] < _OPAQUE or size < SMALL or length < NARROW * len(text):
                    return None
                if _may_not_show(span["font"], colour):
                    return None
                if horizontal:
                    baseline = span["origin"][1]
                    y0, y1 = baseline - CORE[0] * size, baseline - CORE[1] * size
                spans.append((y0, y1, x0, x1, position, colour, text))
    return spans


@lru_cache(1024)
def _may_not_show(font: str, colour: int) -> bool:
    return not _differ(colour, _WHITE) or bool(_MAY_BE_BLANK.search(font))


class _Cores:
    """Finds the spans whose cores overlap a box. Most boxes lie between lines, or along one."""

    def __init__(self, spans: list[_Span]) -> None:
        self._spans = sorted(spans)
        self._tops = [span[0] for span in self._spans]
        self._lowest = list(accumulate([span[1] for span in self._spans], max))

    def at(self, x0: float, y0: float, x1: float, y1: float) -> list[_Span]:
        near = self._spans[bisect_right(self._lowest, y0) : bisect_left(self._tops, y1)]
        return near and [span for span in near if span[2] < x1 and x0 < span[3] and y0 < span[1]]


def _differ(one: int, other: int) -> bool:
    """Whether two colours differ clearly in red or in green."""
    red, green = (one >> 16 & 255) - (other >> 16 & 255), (one >> 8 & 255) - (other >> 8 & 255)
    return max(abs(red), abs(green)) > 255 * CLEAR_CONTRAST


def _letters(text: str) -> int:
    return len("".join(text.split()))


class _RiskDevice(Device):
    """Counts a page's letters with no clip and with every layer on, and notes where the page
    does anything but fill a path."""

    def __init__(self, page: pymupdf.Page) -> None:
        super().__init__()
        self.risks: list[_Edges] = []
        self._is_recording = not has_optional_content(page)
        text = mupdf.FzStextPage(mupdf.FzRect(*_EVERYWHERE))
        options = mupdf.FzStextOptions(pymupdf.TEXT_PRESERVE_WHITESPACE)
        target = mupdf.fz_new_stext_device(text, options)
        self._target, self._shaped_depth = target, 0  # clips, from the first that is no rectangle
        pass_on(TEXT_CALLS, self, target)
        if self._is_recording:
            replay(page, self, mupdf.FzMatrix())
        else:
            own, place = mupdf.pdf_page_from_fz_page(page.this), mupdf.FzMatrix()
            mupdf.pdf_run_page_contents_with_usage(own, self, place, None, mupdf.FzCookie())
        mupdf.fz_close_device(self)
        mupdf.fz_close_device(target)
        written = mupdf.fz_buffer_extract(mupdf.fz_new_buffer_from_stext_page(text))
        self.letters = _letters(written.decode(errors="replace"))

    def stroke_path(self, _: Raw, path: Raw, stroke: Raw, matrix: Raw, *rest: Raw) -> None:
        if (width := stroke.linewidth * mupdf.ll_fz_matrix_max_expansion(matrix)) >= THIN:
            self.risks.append(grown(path_box(path, matrix), width / 2, width / 2))

    def fill_image(self, _: Raw, image: Raw, matrix: Raw, *rest: Raw) -> None:
        self.risks.append(display_list.unit_square(matrix))

    fill_image_mask = fill_image

    def clip_image_mask(self, *arguments: Raw) -> None:
        self.fill_image(*arguments)
        self._shaped_depth += bool(self._shaped_depth)

    def clip_path(self, _: Raw, path: Raw, even_odd: int, matrix: Raw, scissor: Raw) -> None:
        """Notes a clip's edges. Letters wholly outside a rectangle are missing from the count."""
        if self._shaped_depth:
            self._shaped_depth += 1
        elif display_list.is_rectangle(path, matrix):
            x0, y0, x1, y1 = path_box(path, matrix)
            self.risks += (x0, y0 - SLIVER, x1, y0 + SLIVER), (x0, y1 - SLIVER, x1, y1 + SLIVER)
        else:  # browsers clip a table's borders so; it matters only if text is drawn meanwhile
            self._shaped_depth = 1
            for call in TEXT_CALLS:
                getattr(self, f"use_virtual_{call}")()

    def pop_clip(self, _: Raw) -> None:
        if self._shaped_depth == 1:
            pass_on(TEXT_CALLS, self, self._target)
        self._shaped_depth = max(0, self._shaped_depth - 1)

    def begin_group(self, _: Raw, area: Raw, *rest: Raw) -> None:
        *_, blend, alpha = rest
        if blend != mupdf.FZ_BLEND_NORMAL or alpha < SOLID:
            self.risks.append(box_of(area))

    def begin_mask(self, _: Raw, area: Raw, *rest: Raw) -> None:
        self.risks.append(box_of(area))
        self._shaped_depth += bool(self._shaped_depth)

    def begin_tile(self, _: Raw, area: Raw, view: Raw, *rest: Raw) -> int:
        matrix = rest[2]  # after the two steps
        if not self._is_recording:
            self.risks.append(box_of(mupdf.ll_fz_transform_rect(area, matrix)))
        self._is_recording = False  # the first tile is the recording's own
        return 0

    def begin_metatext(self, _: Raw, kind: int, text: str | None) -> None:
        if kind == mupdf.FZ_METATEXT_ACTUALTEXT and any(map(str.isalnum, text or "")):
            self.risks.append(_EVERYWHERE)

    def fill_shade(self, *_: Raw) -> None:
        self.risks.append(_EVERYWHERE)

    clip_stroke_path = fill_shade
    # Except inside a clip that is no rectangle, texts are passed on and do not come here.
    fill_text = stroke_text = clip_text = clip_stroke_text = ignore_text = fill_shade
