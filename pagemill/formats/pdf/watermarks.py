"""Text that is printed across a page and is no part of what it says."""

from collections.abc import Sequence
from statistics import median

from pagemill.document import Box
from pagemill.formats.pdf.frame import Frame
from pagemill.formats.pdf.text import Run
from pagemill.layout.page.lines import holds, shared_width

LARGER = 1.5  # times the size of the page's text
LARGE_POINTS = 24.0
# Of 255.
WHITE = 245  # in every colour; such text stands on a dark ground
PALE = 170  # in every colour
TINTED = 110  # in any colour
FAINT = 150  # its opacity
MIDDLE = (0.25, 0.75)  # of the page's height; a pale title stands higher
TEXT = 100  # characters; a page with fewer may be a cover


def find_watermarks(runs: Sequence[Run], frame: Frame, fills: Sequence[Box]) -> set[Run]:
    level = [run for run in runs if run.angle is not None]
    usual = median([run.size for run in level]) if level else LARGE_POINTS

    def is_watermark(run: Run) -> bool:
        colour, faint = run.span["color"].to_bytes(4)[1:], run.span["alpha"] < FAINT
        pale = faint or min(colour) > PALE
        if run.angle is None:
            return pale or run.size >= min(2 * usual, LARGE_POINTS)
        if not faint and (min(colour) > WHITE or max(colour) < TINTED):
            return False
        text = [other for other in level if LARGER * other.size <= run.size]
        if any(_runs_through(other, run) for other in text):
            return True
        return (
            pale
            and run.size >= LARGE_POINTS
            and MIDDLE[0] < run.box.y0 / frame.height < MIDDLE[1]
            and sum(len(other.text) for other in text) > TEXT
            and not any(holds(fill, run.box) for fill in fills)
            and not frame.page.get_images()
        )

    odd = [r for r in runs if not r.invisible and (r.angle is None or r.size >= LARGER * usual)]
    found = {(run.text, run.size) for run in odd if is_watermark(run)}
    return {run for run in odd if (run.text, run.size) in found}  # with its other tiles


def _runs_through(line: Run, large: Run) -> bool:
    """Through its letters, and not only through the room above and below them."""
    word, other = large.words[0], line.words[0]
    middle = (other.y0 + other.y1) / 2
    across = word.y0 + large.size / 6 < middle < word.y1 - large.size / 6
    return across and line.angle == 0 and shared_width(line.box, large.box) > 2 * line.size
