"""Records what a page paints, in order: its texts, and all that may lie under or over them."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple, Self

import pymupdf
from pymupdf import mupdf

from pagemill.document import Box
from pagemill.formats.pdf.hidden_text.recording import play, record_every_layer, recordings
from pagemill.formats.pdf.hidden_text.text_objects import (
    Colour,
    DrawingId,
    GlyphBoxes,
    Ids,
    Raw,
    TextObject,
)
from pagemill.layout.geometry import grown, intersection

SHEER = 0.3  # opacity; a graphic with less hides nothing
SOLID = 0.95
THIN = 1.5  # points; a narrower line or rectangle hides no letter
FLAT = 0.01  # points

_RGB = mupdf.ll_fz_device_rgb()


class Device(mupdf.FzDevice2):  # type: ignore[misc]
    """A MuPDF device. MuPDF calls the methods that a subclass overrides, with a context first."""

    def __init__(self) -> None:
        super().__init__()
        for call in vars(type(self)):
            if enable := getattr(self, f"use_virtual_{call}", None):
                enable()


class Graphic(NamedTuple):
    box: Box  # points on the page as displayed
    colour: Colour | None = None  # if it has only one, and is opaque
    fills_box: bool = False
    is_picture: bool = False
    name: DrawingId | None = None  # of a picture that is more than a stencil


class ActualText(NamedTuple):
    """A text that stands in the text layer in place of what is drawn inside it."""

    number: int
    text: str
    texts: list[TextObject]
    drawn: list[Box]


class _ClipState(NamedTuple):
    clip: Box
    masked: bool = False
    in_mask: bool = False


class DisplayList(Device):
    def __init__(self, page: pymupdf.Page, *, every_layer: bool = False) -> None:
        """With `every_layer`, records only the page's own content, with all optional parts on."""
        super().__init__()
        self.page_box = Box(*page.rect)
        self.texts: list[TextObject] = []
        self.graphics: list[Graphic] = []
        self.replacements: list[ActualText] = []
        self._states = [_ClipState(self.page_box)]
        self._by_address: dict[int, TextObject] = {}  # one may be both filled and stroked
        self._pictures = Ids()
        self._glyph_boxes: GlyphBoxes = defaultdict(dict)
        self._colours: dict[tuple[object, ...], Colour] = {}
        self._open: list[ActualText] = []
        self._metatexts = 0
        self._sliver = Graphic(Box(0, 0, 0, 0))
        parts = [(0, record_every_layer(page))] if every_layer else recordings(page)
        for annotation, recording in parts:
            self._annotation, self._recording, self._has_begun = annotation, recording, False
            play(recording, self)
        mupdf.fz_close_device(self)

    def fill_text(
        self, _: Raw, raw: Raw, matrix: Raw, space: Raw, colour: Raw, alpha: float, how: Raw
    ) -> None:
        if (text := self._text(raw, matrix)) and alpha and not _is_blank(text):
            text.invisible = False
            text.colours.append((self._rgb(space, colour, how), alpha))

    def stroke_text(self, _: Raw, raw: Raw, stroke: Raw, matrix: Raw, *rest: Raw) -> None:
        self.fill_text(_, raw, matrix, *rest)
        if text := self._text(raw, matrix):
            text.outlined = True

    def clip_text(self, _: Raw, raw: Raw, matrix: Raw, scissor: Raw) -> None:
        """Records text that clips, which is also how text is filled with a pattern."""
        if text := self._text(raw, matrix):
            text.invisible, text.masked = False, True
        self._push(text.box if text else None, masked=True)

    def clip_stroke_text(self, _: Raw, raw: Raw, stroke: Raw, matrix: Raw, scissor: Raw) -> None:
        self.clip_text(_, raw, matrix, scissor)
        if text := self._text(raw, matrix):
            text.outlined = True

    def ignore_text(self, _: Raw, raw: Raw, matrix: Raw) -> None:
        self._text(raw, matrix)

    def fill_path(self, _: Raw, path: Raw, even_odd: int, matrix: Raw, *paint: Raw) -> None:
        space, colour, alpha, how = paint
        box = path_box(path, matrix)
        if box.x1 - box.x0 < THIN or box.y1 - box.y0 < THIN:
            self._thin(box, alpha)
        elif alpha < SOLID or self._states[-1].masked:
            self._add_graphic(Graphic(box), alpha)
        else:
            whole = bool(mupdf.ll_fz_path_is_rect(path, matrix))
            self._add_graphic(Graphic(box, self._rgb(space, colour, how), whole), alpha)

    def stroke_path(self, _: Raw, path: Raw, stroke: Raw, matrix: Raw, *rest: Raw) -> None:
        half = stroke.linewidth * mupdf.ll_fz_matrix_max_expansion(matrix) / 2
        if 2 * half >= THIN or self._open:
            self._add_graphic(Graphic(grown(path_box(path, matrix), half, half)), rest[2])

    def fill_shade(self, _: Raw, shade: Raw, matrix: Raw, alpha: float, how: Raw) -> None:
        self._add_graphic(Graphic(box_of(mupdf.ll_fz_bound_shade(shade, matrix))), alpha)

    def fill_image(self, _: Raw, image: Raw, matrix: Raw, alpha: float, how: Raw) -> None:
        box = unit_square(matrix)
        self._add_graphic(Graphic(box, is_picture=True, name=self._pictures.of_next(box)), alpha)

    def fill_image_mask(self, _: Raw, image: Raw, matrix: Raw, *rest: Raw) -> None:
        self._add_graphic(Graphic(unit_square(matrix), is_picture=True), rest[2])

    def clip_path(self, _: Raw, path: Raw, even_odd: int, matrix: Raw, scissor: Raw) -> None:
        self._push(path_box(path, matrix), masked=not is_rectangle(path, matrix))

    def clip_stroke_path(self, _: Raw, path: Raw, stroke: Raw, matrix: Raw, scissor: Raw) -> None:
        self._push(path_box(path, matrix, stroke), masked=True)

    def clip_image_mask(self, _: Raw, image: Raw, matrix: Raw, scissor: Raw) -> None:
        self._push(unit_square(matrix), masked=True)

    def pop_clip(self, _: Raw) -> None:
        if len(self._states) > 1:
            self._states.pop()

    end_group = end_tile = pop_clip

    def begin_mask(self, *_: Raw) -> None:
        self._states.append(self._states[-1]._replace(masked=True, in_mask=True))

    def end_mask(self, context: Raw, function: Raw) -> None:
        """Turns the mask into a clip."""
        self.pop_clip(context)
        self._push(None, masked=True)

    def begin_group(self, *arguments: Raw) -> None:
        *_, blend, alpha = arguments
        self._push(None, masked=blend != mupdf.FZ_BLEND_NORMAL or alpha < SOLID)

    def begin_tile(self, *_: Raw) -> int:
        if self._has_begun:  # the first tile is the recording's own
            self._add_graphic(Graphic(self._states[-1].clip), 1.0)
        self._push(None, masked=self._has_begun)
        self._has_begun = True
        return 0  # so that the tile's content is run

    def begin_metatext(self, _: Raw, kind: int, text: str | None) -> None:
        self._metatexts += 1
        self._open.append(ActualText(self._metatexts, text or "", [], []))
        if kind == mupdf.FZ_METATEXT_ACTUALTEXT and not self._annotation:
            self.replacements.append(self._open[-1])

    def end_metatext(self, _: Raw) -> None:
        del self._open[-1:]

    def _text(self, raw: Raw, matrix: Raw) -> TextObject | None:
        address = int(raw.this)
        if (text := self._by_address.get(address)) or (span := raw.head) is None:
            return text
        clip, masked, _ = self._states[-1]
        bounds = mupdf.ll_fz_bound_text(raw, None, matrix)
        # MuPDF adds a point on every side.
        box = Box(bounds.x0 + 1, bounds.y0 + 1, bounds.x1 - 1, bounds.y1 - 1)
        place = box, clip, len(self.graphics), self._annotation, masked
        text = TextObject(self._recording, self._glyph_boxes, raw, address, span, matrix, *place)
        self._by_address[address] = text
        self.texts.append(text)
        for replacement in self._open:
            replacement.texts.append(text)
        return text

    def _rgb(self, space: Raw, colour: Raw, how: Raw) -> Colour:
        if space is None:
            return 0.0, 0.0, 0.0
        # By its name and not its address, which a later colour space may have.
        key = space.name, *[mupdf.floats_getitem(colour, n) for n in range(space.n)]
        if (rgb := self._colours.get(key)) is None:
            rgb = self._colours[key] = mupdf.ll_fz_convert_color(space, colour, _RGB, None, how)[:3]
        return rgb

    def _thin(self, box: Box, alpha: float) -> None:
        """Records slivers that lie side by side, as those of a gradient do, as one graphic."""
        last = self._sliver.box
        both = Box.around((last, box))
        beside = last.area and both.area <= 1.1 * (last.area + box.area)
        self._sliver = Graphic(both if beside else box)
        if (beside and min(both.width, both.height) >= THIN) or self._open:
            self._add_graphic(self._sliver, alpha)

    def _add_graphic(self, graphic: Graphic, alpha: float) -> None:
        state = self._states[-1]
        box = intersection(graphic.box, state.clip)
        if alpha >= SHEER and box.area and not state.in_mask:
            self.graphics.append(Graphic(box, *graphic[1:]))
            for replacement in self._open:
                replacement.drawn.append(box)

    def _push(self, box: Box | None, *, masked: bool) -> None:
        state = self._states[-1]
        clip = state.clip if box is None else intersection(box, state.clip)
        self._states.append(_ClipState(clip, masked or state.masked, state.in_mask))


class _Corners(mupdf.FzPathWalker2):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.points: list[tuple[float, float]] = []
        self.is_curved = False
        for call in ("moveto", "lineto", "curveto", "closepath"):
            getattr(self, f"use_virtual_{call}")()

    def of(self, path: Raw) -> Self:
        self.points, self.is_curved = [], False
        mupdf.ll_fz_walk_path(path, self.m_internal, self.m_internal)
        return self

    def moveto(self, _: Raw, x: float, y: float) -> None:
        self.points.append((x, y))

    lineto = moveto

    def curveto(self, *_: Raw) -> None:
        self.is_curved = True

    def closepath(self, _: Raw) -> None:
        pass


_CORNERS = _Corners()  # making one costs more than walking a path


def is_rectangle(path: Raw, matrix: Raw) -> bool:
    """Whether a path is a rectangle. MuPDF misses one that ends where it began."""
    if mupdf.ll_fz_path_is_rect(path, matrix):
        return True
    corners = _CORNERS.of(path)
    points = corners.points
    if corners.is_curved or matrix.b or matrix.c or len(points) != 5 or len(set(points)) != 4:
        return False
    upright = all(a[0] == b[0] or a[1] == b[1] for a, b in pairwise(points))
    return upright and points[0] == points[-1]


def _is_blank(text: TextObject) -> bool:
    """Whether its font's letters draw nothing. A glyph that a font lacks has the number 0."""
    font = text.first_span.font
    if font.t3procs is None and text.box.y1 - text.box.y0 > FLAT:
        return False
    first = text.first_span.items
    if not (first.gid > 0 and 0 < first.ucs < 0x10000 and chr(first.ucs).isalnum()):
        return False
    return font.t3procs is None or not any(
        _draws(span.font, mupdf.FzTextSpan(span).items(index).gid)
        for span in text.spans()
        for index in range(span.len)
    )


def _draws(font: Raw, gid: int) -> bool:
    """Whether a glyph has ink. The box that a Type 3 glyph declares may hold nothing."""
    if font.t3procs is None or gid < 0:
        return gid >= 0
    ink, place = mupdf.FzRect(), mupdf.FzMatrix()
    device = mupdf.fz_new_bbox_device(ink)
    mupdf.ll_fz_run_t3_glyph(font, gid, place.internal(), device.m_internal)
    mupdf.fz_close_device(device)
    return bool(ink.x1 > ink.x0)


def box_of(rect: Raw) -> Box:
    return Box(rect.x0, rect.y0, rect.x1, rect.y1)


def path_box(path: Raw, matrix: Raw, stroke: Raw = None) -> Box:
    return box_of(mupdf.ll_fz_bound_path(path, stroke, matrix))


def unit_square(matrix: Raw) -> Box:
    return box_of(mupdf.ll_fz_transform_rect(mupdf.ll_fz_make_rect(0, 0, 1, 1), matrix))
