"""What layout is given. Lengths are points from the top left of a page whose text is upright."""

from collections.abc import Sequence

from msgspec import Struct

from pagemill.document import Box


class Word(Struct, gc=False):
    """Its box is one `size` tall, with the baseline a fifth of that above the bottom."""

    text: str
    x0: float
    y0: float
    x1: float
    y1: float
    size: float
    bold: bool = False
    italic: bool = False
    mono: bool = False
    confidence: float | None = None  # a model's
    spaced: bool = False  # it ends a line, and the file has a space after it


class Sheet(Struct, frozen=True):
    width: float
    height: float
    runs: Sequence[Sequence[Word]]  # words on one baseline, in logical order, a space between
    rules: Sequence[Box] = ()  # level and upright lines
    fills: Sequence[Box] = ()  # shaded rectangles
    shapes: Sequence[Box] = ()  # curves and slanted lines, of which charts are made
    measured: bool = False  # by OCR: sizes and edges are estimates
    pictures: Sequence[Box] = ()  # each comes back as a figure with no text, at its place
    turned: Sequence[Word] = ()  # whole lines that do not run across, in their true boxes
