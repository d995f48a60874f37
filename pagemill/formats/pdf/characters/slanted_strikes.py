"""Marks the words that a diagonal stroke or a cross cancels, as on a price tag."""

from collections.abc import Iterator

from pagemill.document import Box
from pagemill.formats.pdf.characters.page_text import PageText, middle
from pagemill.formats.pdf.coordinates import Json, PageFrame
from pagemill.formats.pdf.drawings import Drawings
from pagemill.layout.geometry import grown

# In ems.
CENTRE = (0.15, 0.55)  # of the stroke, above the baseline
TALLEST = 1.4
EXACT = 0.4  # between the ends of the stroke and of its words; a chart's line ends anywhere

MOST_SHAPES = 60  # a page with more is a drawing
SAME_PLACE = 0.5  # points


def mark_slanted_strikes(text: PageText, drawings: Drawings, frame: PageFrame) -> None:
    flat = {shape for shape in drawings.shapes if shape.width > shape.height}
    if not flat or len(drawings.shapes) > MOST_SHAPES:
        return
    crossed = [
        (shape, line, span)
        for line, span in text.horizontal_spans()
        for shape in flat
        if _lies_on(shape, span) and _ends_with_words(shape, text.line_chars(line), span["size"])
    ]
    strokes = list(_strokes(frame)) if crossed else []
    for shape, line, span in crossed:
        if not any(_is_same(shape, stroke) for stroke in strokes):
            continue  # a ring or a rounded box around the word
        # An earlier stroke may have cut the span.
        for own in [own for own in line["spans"] if own["size"] == span["size"]]:
            for part in text.between(line, own, shape.x0, shape.x1):
                part["struck"] = True
        drawings.remove_inside(grown(shape, SAME_PLACE, SAME_PLACE))


def _lies_on(shape: Box, span: Json) -> bool:
    size, (x0, _, x1, _) = span["size"], span["bbox"]
    rise = (span["origin"][1] - (shape.y0 + shape.y1) / 2) / size
    is_level = CENTRE[0] < rise < CENTRE[1] and shape.height < TALLEST * size
    return bool(is_level and x0 < (shape.x0 + shape.x1) / 2 < x1)


def _ends_with_words(shape: Box, chars: list[Json], size: float) -> bool:
    inside = [char for char in chars if shape.x0 < middle(char) < shape.x1 and char["c"].strip()]
    if sum(char["c"].isalnum() for char in inside) < 2:  # one may be a ticked letter
        return False
    box = Box.around(char["bbox"] for char in inside)
    return max(abs(box.x0 - shape.x0), abs(box.x1 - shape.x1)) < EXACT * size


def _strokes(frame: PageFrame) -> Iterator[Box]:
    """The paths of one or two straight lines, each from corner to corner."""
    for path in frame.page.get_cdrawings():
        items, box = path["items"], frame.place(path["rect"])
        if path["type"] == "s" and len(items) <= 2 and all(item[0] == "l" for item in items):
            ends = [frame.place(Box.around(Box(*p, *p) for p in item[1:])) for item in items]
            yield from [box] if all(_is_same(box, own) for own in ends) else []


def _is_same(one: Box, other: Box) -> bool:
    return all(abs(a - b) < SAME_PLACE for a, b in zip(one, other, strict=True))
