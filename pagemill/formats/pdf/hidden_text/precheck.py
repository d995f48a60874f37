"""A quick check that passes the pages which plainly hide no text, as most do."""

import re
from collections.abc import Iterator

import pymupdf
from pymupdf import mupdf

from pagemill.document import Box
from pagemill.formats.pdf.coordinates import VECTOR, Json
from pagemill.formats.pdf.hidden_text import display_list
from pagemill.formats.pdf.hidden_text.candidates import CLEAR_CONTRAST
from pagemill.formats.pdf.hidden_text.content_filter import TEXT_CALLS, pass_on
from pagemill.formats.pdf.hidden_text.display_list import SOLID, THIN, Device, box_of, path_box
from pagemill.formats.pdf.hidden_text.text_objects import FAR, Raw
from pagemill.layout.geometry import BoxIndex, grown

SMALL = 3.0  # points
NARROW = 0.5  # points for each letter
SLIVER = 1.0  # points of a letter that a clip may leave below its core
CORE = (0.55, 0.1)  # ems above the baseline, between which every letter has ink

_OPAQUE, _WHITE = 255, 0xFFFFFF
_MAY_BE_BLANK = re.compile("type ?3|t3|glyphless|blank|invisible", re.IGNORECASE)
_EVERYWHERE = Box(-FAR, -FAR, FAR, FAR)


def hides_nothing(page: pymupdf.Page, blocks: list[Json]) -> bool:
    """Whether all text is plainly seen. `blocks` are the displayed page's text and vectors."""
    if page.first_annot or page.first_widget:
        return False
    spans = list(_spans(blocks))
    if any(_is_odd(span, horizontal) for _, span, horizontal, _ in spans):
        return False
    size = page.rect.width, page.rect.height
    fills = [(n, b) for n, b in enumerate(blocks) if b["type"] == VECTOR and not b["stroked"]]
    if fills:
        index = BoxIndex((Box(*fill["bbox"]) for _, fill in fills), *size)
        for position, span, _, core in spans:
            for order, fill in (fills[n] for n in index.at(core)):
                is_background = order < position and fill["alpha"] == _OPAQUE
                if not (is_background and _differ(span["color"], fill["color"])):
                    return False
    survey = _RiskDevice(page)
    if survey.letters != _letters("".join([span["text"] for _, span, _, _ in spans])):
        return False
    index = BoxIndex(set(survey.risks), *size)
    return _EVERYWHERE not in survey.risks and not any(index.at(core) for *_, core in spans)


def _spans(blocks: list[Json]) -> Iterator[tuple[int, Json, bool, Box]]:
    """The spans, each with its block's position, whether it is horizontal, and its core's box."""
    for position, block in enumerate(blocks):
        for line in block.get("lines", ()):
            horizontal = line["dir"] == (1, 0) and not line["wmode"]
            for span in line["spans"]:
                if not span["text"].isspace():
                    x0, y0, x1, y1 = span["bbox"]
                    if horizontal:
                        baseline, size = span["origin"][1], span["size"]
                        y0, y1 = baseline - CORE[0] * size, baseline - CORE[1] * size
                    yield position, span, horizontal, Box(x0, y0, x1, y1)


def _is_odd(span: Json, horizontal: bool) -> bool:
    x0, y0, x1, y1 = span["bbox"]
    length = x1 - x0 if horizontal else min(x1 - x0, y1 - y0) * len(span["text"])
    return bool(
        span["alpha"] < _OPAQUE
        or span["size"] < SMALL
        or length < NARROW * len(span["text"])
        or not _differ(span["color"], _WHITE)
        or _MAY_BE_BLANK.search(span["font"])
    )


def _differ(one: int, other: int) -> bool:
    """Whether two colours differ clearly in red or in green."""
    red, green = (one >> 16 & 255) - (other >> 16 & 255), (one >> 8 & 255) - (other >> 8 & 255)
    return max(abs(red), abs(green)) > 255 * CLEAR_CONTRAST


def _letters(text: str) -> int:
    return sum(map(len, text.split()))


class _RiskDevice(Device):
    """Counts a page's letters with no clip and with every layer on, and notes where the page
    does anything but fill a path."""

    def __init__(self, page: pymupdf.Page) -> None:
        super().__init__()
        self.risks: list[Box] = []
        text = mupdf.FzStextPage(mupdf.FzRect(*_EVERYWHERE))
        options = mupdf.FzStextOptions(pymupdf.TEXT_PRESERVE_WHITESPACE)
        target = mupdf.fz_new_stext_device(text, options)
        pass_on(TEXT_CALLS, self, target)
        own = mupdf.pdf_page_from_fz_page(page.this)
        mupdf.pdf_run_page_contents_with_usage(own, self, mupdf.FzMatrix(), None, mupdf.FzCookie())
        mupdf.fz_close_device(self)
        mupdf.fz_close_device(target)
        self.letters = _letters(pymupdf.TextPage(text).extractText())

    def stroke_path(self, _: Raw, path: Raw, stroke: Raw, matrix: Raw, *rest: Raw) -> None:
        if (width := stroke.linewidth * mupdf.ll_fz_matrix_max_expansion(matrix)) >= THIN:
            self.risks.append(grown(path_box(path, matrix), width / 2, width / 2))

    def fill_image(self, _: Raw, image: Raw, matrix: Raw, *rest: Raw) -> None:
        self.risks.append(display_list.unit_square(matrix))

    fill_image_mask = clip_image_mask = fill_image

    def clip_path(self, _: Raw, path: Raw, even_odd: int, matrix: Raw, scissor: Raw) -> None:
        """Notes a clip's edges. Letters wholly outside a rectangle are missing from the count."""
        box = path_box(path, matrix)
        if display_list.is_rectangle(path, matrix):
            self.risks += (Box(box.x0, y - SLIVER, box.x1, y + SLIVER) for y in (box.y0, box.y1))
        else:
            self.risks.append(box)

    def begin_group(self, _: Raw, area: Raw, *rest: Raw) -> None:
        *_, blend, alpha = rest
        if blend != mupdf.FZ_BLEND_NORMAL or alpha < SOLID:
            self.risks.append(box_of(area))

    def begin_mask(self, _: Raw, area: Raw, *rest: Raw) -> None:
        self.risks.append(box_of(area))

    def begin_tile(self, _: Raw, area: Raw, view: Raw, *rest: Raw) -> int:
        matrix = rest[2]  # after the two steps
        self.risks.append(box_of(mupdf.ll_fz_transform_rect(area, matrix)))
        return 0

    def begin_metatext(self, _: Raw, kind: int, text: str | None) -> None:
        if kind == mupdf.FZ_METATEXT_ACTUALTEXT and any(map(str.isalnum, text or "")):
            self.risks.append(_EVERYWHERE)

    def fill_shade(self, *_: Raw) -> None:
        self.risks.append(_EVERYWHERE)

    clip_stroke_path = fill_shade
