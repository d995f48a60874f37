"""Takes a page's text, drawings and watermarks out of MuPDF, for layout and routing."""

from collections.abc import Sequence
from statistics import median
from typing import Self

import pymupdf
from msgspec import Struct

from pagemill.document import Block, Box
from pagemill.formats.pdf.annotations import added_words
from pagemill.formats.pdf.coordinates import TEXT_AND_VECTORS, Json, PageFrame
from pagemill.formats.pdf.drawings import Drawings, read_drawings
from pagemill.formats.pdf.hidden_text.blocks import hidden_blocks
from pagemill.formats.pdf.hidden_text.precheck import hides_nothing
from pagemill.formats.pdf.hidden_text.redaction_bars import typed_bars
from pagemill.formats.pdf.hidden_text.visibility import ALL_VISIBLE, find_visibility
from pagemill.formats.pdf.text_layer import TextRun, characters_by_angle, read_runs
from pagemill.formats.pdf.tick_boxes import add_tick_boxes
from pagemill.layout.geometry import holds, shared_width
from pagemill.layout.page.elements import PageContent, Word

SECOND_DIRECTION = 0.25  # of the characters; less is labels and headers
SECOND_DIRECTION_CHARACTERS = 400
BULLET_REACH = 1.5  # ems before its line
MOST_BULLETS = 150  # a page with more dots is a scatter plot

Content = tuple[pymupdf.TextPage, list[Json]]  # with its blocks

LARGER = 1.5  # times the size of the page's text
LARGE_POINTS = 24.0
# Of 255.
WHITE = 245  # in every colour; such text stands on a dark background
PALE = 170  # in every colour
TINTED = 110  # in any colour
FAINT = 150  # its opacity
MIDDLE = (0.25, 0.75)  # of the page's height; a pale title stands higher
COVER_CHARACTERS = 100  # characters; a page with fewer may be a cover


class Layer(Struct):
    """The text that runs one way, with the lesser text that belongs to it."""

    frame: PageFrame
    runs: list[TextRun]
    drawings: Drawings
    watermarks: list[TextRun]
    added: list[Word]  # in fields and typed annotations
    is_main: bool = True
    hidden: Sequence[Block] = ()  # the whole page's, as it is displayed

    @classmethod
    def of(cls, frame: PageFrame, content: Content | None = None) -> Self:
        text_page, blocks = content or _content(frame)
        drawings = read_drawings(frame, blocks)
        runs = _without_invisible_copies(read_runs(text_page, blocks, (frame, drawings)))
        marks = _find_watermarks(runs, frame, drawings.fills)
        text, added = [run for run in runs if run not in marks], list(added_words(frame))
        add_tick_boxes(text, drawings, added)
        return cls(frame, text, drawings, [run for run in runs if run in marks], added)

    def layout_input(self, pictures: Sequence[Box] = ()) -> PageContent:
        horizontal = [run for run in self.runs if run.angle == 0 and not run.is_ruby]
        apart = [run.as_word() for run in self.runs if run.angle != 0 or run.is_ruby]
        over_text = [word for word in self.added if _lies_on_text(word, horizontal)]
        added = [[word] for word in self.added if word not in over_text]
        return PageContent(
            self.frame.width,
            self.frame.height,
            [*(_with_bullet(run, self.drawings.dots) for run in horizontal), *added],
            self.drawings.rules,
            self.drawings.fills,
            self.drawings.shapes,
            measured=2 * sum(run.invisible for run in horizontal) > len(horizontal),
            pictures=pictures,
            turned=[*apart, *over_text],
        )


def read_layers(page: pymupdf.Page) -> list[Layer]:
    """A page's layers: one, unless much text runs each of two ways, as beside a turned table."""
    whole = _content(PageFrame(page, ALL_VISIBLE))
    bars = typed_bars(whole[1])
    is_plain = not bars and hides_nothing(page, whole[1])
    visibility = ALL_VISIBLE if is_plain else find_visibility(page, bars)
    frame = PageFrame(page, visibility)
    displayed = Layer.of(frame, None if any(visibility.content_filter) else whole)
    seen = [*displayed.runs, *displayed.watermarks]
    hidden = list(hidden_blocks(frame, seen, list(added_words(frame, hidden=True))))
    counts = characters_by_angle(displayed.runs)
    enough = max(SECOND_DIRECTION * counts.total(), SECOND_DIRECTION_CHARACTERS)
    main = max(counts, key=lambda angle: counts[angle] * (1 if angle else 2), default=0)
    others = [angle for angle in counts if angle != main and counts[angle] > enough]
    first, *rest = [
        Layer.of(PageFrame(page, visibility, a)) if a else displayed for a in (main, *others)
    ]
    first.hidden = hidden
    taken = {(angle - main) % 360 for angle in others}
    first.runs = [run for run in first.runs if run.angle not in taken]
    for layer in rest:
        layer.runs = [run for run in layer.runs if run.angle == 0]
        layer.watermarks, layer.added, layer.is_main = [], [], False
    return [first, *rest]


def _content(frame: PageFrame) -> Content:
    text_page = frame.text_page(TEXT_AND_VECTORS)
    return text_page, text_page.extractDICT()["blocks"]


def _with_bullet(run: TextRun, dots: Sequence[Box]) -> list[Word]:
    """A run's words, after a bullet if a dot is drawn before them, as browsers do."""
    first = run.words[0]
    for dot in dots if len(dots) < MOST_BULLETS else ():
        horizontal = first.y0 < dot.y0 and dot.y1 < first.y1 and dot.width < first.size / 2
        if horizontal and first.size / 5 < first.x0 - dot.x1 < BULLET_REACH * first.size:
            return [Word("•", dot.x0, first.y0, dot.x1, first.y1, first.size), *run.words]
    return run.words


def _without_invisible_copies(runs: list[TextRun]) -> list[TextRun]:
    """Drops the second copy that OCR leaves when it is run over real text."""
    seen = [run.box for run in runs if not run.invisible and run.angle is not None]
    return [
        run for run in runs if not run.invisible or not any(holds(box, run.box) for box in seen)
    ]


def _lies_on_text(added: Word, runs: Sequence[TextRun]) -> bool:
    """Whether added text is a note on a paragraph, and no value on a form's row of dots."""
    box = Box(added.x0, added.y0, added.x1, added.y1)
    under = [
        word.text for run in runs if run.box.overlap(box) for word in run.words if holds(box, word)
    ]
    return sum(text.isalpha() and text not in added.text for text in under) > 1


def _find_watermarks(
    runs: Sequence[TextRun], frame: PageFrame, fills: Sequence[Box]
) -> set[TextRun]:
    horizontal = [run for run in runs if run.angle is not None]
    usual = median([run.size for run in horizontal]) if horizontal else LARGE_POINTS

    def is_watermark(run: TextRun) -> bool:
        colour, faint = run.span["color"].to_bytes(4)[1:], run.span["alpha"] < FAINT
        pale = faint or min(colour) > PALE
        if run.angle is None:
            return pale or run.size >= min(2 * usual, LARGE_POINTS)
        if not faint and (min(colour) > WHITE or max(colour) < TINTED):
            return False
        text = [other for other in horizontal if LARGER * other.size <= run.size]
        if any(_runs_through(other, run) for other in text):
            return True
        return (
            pale
            and run.size >= LARGE_POINTS
            and MIDDLE[0] < run.box.y0 / frame.height < MIDDLE[1]
            and sum(len(other.text) for other in text) > COVER_CHARACTERS
            and not any(holds(fill, run.box) for fill in fills)
            and not frame.page.get_images()
        )

    odd = [r for r in runs if not r.invisible and (r.angle is None or r.size >= LARGER * usual)]
    found = {(run.text, run.size) for run in odd if is_watermark(run)}
    return {run for run in odd if (run.text, run.size) in found}  # with its other tiles


def _runs_through(line: TextRun, large: TextRun) -> bool:
    """Whether a line crosses the letters of large text, and not only the space around them."""
    word, other = large.words[0], line.words[0]
    middle = (other.y0 + other.y1) / 2
    across = word.y0 + large.size / 6 < middle < word.y1 - large.size / 6
    return across and line.angle == 0 and shared_width(line.box, large.box) > 2 * line.size
