"""Where a picture stands in the place of text, so that a model is to read what is there."""

from collections.abc import Iterator, Sequence

from pagemill.document import Box
from pagemill.formats.pdf.layer import Layer
from pagemill.formats.pdf.pictures import Picture
from pagemill.formats.pdf.pixels import Canvas
from pagemill.layout.page.lines import holds

RIM = 0.5  # points, where a patch's edge would pass for a stroke
SMALL = 40.0  # points; a lower patch is part of a line
STRIP = 0.8  # of the page; so wide a picture beside an OCR layer is a part of its scan
REACH = 6.0  # points from a patch to the words beside it


def find_patches(layer: Layer, canvas: Canvas, pictures: Sequence[Picture]) -> Iterator[Box]:
    """In points of the frame, each wide enough to meet its line. `pictures` are read anyway."""
    frame = layer.frame
    for box in map(frame.turned, frame.sight.patches):
        if box.width > STRIP * frame.width and any(run.invisible for run in layer.runs):
            continue
        if any(holds(picture.box, box) for picture in pictures if picture.printed):
            continue
        if box.height > SMALL and any(holds(picture.box, box) for picture in pictures):
            continue
        # It is then a scan whose layer has lost a word, or the ground of newer text.
        if any(holds(box, w) for run in layer.runs if run.box.overlap(box) for w in run.words):
            continue
        inner = Box(box.x0 + RIM, box.y0 + RIM, box.x1 - RIM, box.y1 - RIM)
        if canvas.has_writing(frame.on_page(inner), 1):
            yield Box(box.x0 - REACH, box.y0, box.x1 + REACH, box.y1)
