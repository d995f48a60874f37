"""Everything that one page holds, taken out of MuPDF and sorted for layout and routing."""

from collections.abc import Sequence
from typing import Self

import pymupdf
from msgspec import Struct

from pagemill.document import Block, Box
from pagemill.formats.pdf.annotations import filled_in
from pagemill.formats.pdf.drawings import Drawings, read_drawings
from pagemill.formats.pdf.frame import TEXT_AND_VECTORS, Frame, Json
from pagemill.formats.pdf.hidden import hidden_blocks
from pagemill.formats.pdf.hiding.bars import typed_bars
from pagemill.formats.pdf.hiding.screening import is_plain
from pagemill.formats.pdf.hiding.sight import ALL_SEEN, sight_of
from pagemill.formats.pdf.text import Run, characters_by_angle, read_runs
from pagemill.formats.pdf.watermarks import find_watermarks
from pagemill.layout.page.lines import holds
from pagemill.layout.page.sheet import Sheet, Word

SECOND_DIRECTION = 0.25  # of the characters; less is labels and headers
SECOND_DIRECTION_CHARACTERS = 400
BULLET_REACH = 1.5  # ems before its line
MOST_BULLETS = 150  # a page with more dots is a scatter plot

Content = tuple[pymupdf.TextPage, list[Json]]  # with its blocks


class Layer(Struct):
    """The text that runs one way, with the lesser text that belongs to it."""

    frame: Frame
    runs: list[Run]
    drawings: Drawings
    watermarks: list[Run]
    added: list[Word]  # in fields and typed annotations
    is_main: bool = True
    hidden: Sequence[Block] = ()  # the whole page's, as it is displayed

    @classmethod
    def of(cls, frame: Frame, content: Content | None = None) -> Self:
        text_page, blocks = content or _content(frame)
        drawings = read_drawings(frame, blocks)
        runs = _without_invisible_copies(read_runs(text_page, blocks, drawings.rules))
        marks = find_watermarks(runs, frame, drawings.fills)
        text = [run for run in runs if run not in marks]
        return cls(frame, text, drawings, [r for r in runs if r in marks], list(filled_in(frame)))

    def sheet(self, pictures: Sequence[Box] = ()) -> Sheet:
        level = [run for run in self.runs if run.angle == 0]
        over_text = [word for word in self.added if _lies_on_text(word, level)]
        added = [[word] for word in self.added if word not in over_text]
        return Sheet(
            self.frame.width,
            self.frame.height,
            [*(_with_bullet(run, self.drawings.dots) for run in level), *added],
            self.drawings.rules,
            self.drawings.fills,
            self.drawings.shapes,
            measured=2 * sum(run.invisible for run in level) > len(level),
            pictures=pictures,
            turned=[*(run.as_word() for run in self.runs if run.angle != 0), *over_text],
        )


def read_layers(page: pymupdf.Page) -> list[Layer]:
    """One, unless much text runs each of two ways, as beside a table printed sideways."""
    whole = _content(Frame(page, ALL_SEEN))
    bars = typed_bars(whole[1])
    sight = ALL_SEEN if not bars and is_plain(page, whole[1]) else sight_of(page, bars)
    displayed = Layer.of(Frame(page, sight), None if any(sight.omission) else whole)
    seen, added = [*displayed.runs, *displayed.watermarks], filled_in(displayed.frame, hidden=True)
    hidden = list(hidden_blocks(displayed.frame, seen, list(added)))
    counts = characters_by_angle(displayed.runs)
    enough = max(SECOND_DIRECTION * counts.total(), SECOND_DIRECTION_CHARACTERS)
    main = max(counts, key=lambda angle: counts[angle] * (1 if angle else 2), default=0)
    others = [angle for angle in counts if angle != main and counts[angle] > enough]
    first, *rest = [Layer.of(Frame(page, sight, a)) if a else displayed for a in (main, *others)]
    first.hidden = hidden
    taken = {(angle - main) % 360 for angle in others}
    first.runs = [run for run in first.runs if run.angle not in taken]
    for layer in rest:
        layer.runs = [run for run in layer.runs if run.angle == 0]
        layer.watermarks, layer.added, layer.is_main = [], [], False
    return [first, *rest]


def _content(frame: Frame) -> Content:
    text_page = frame.text_page(TEXT_AND_VECTORS)
    return text_page, text_page.extractDICT()["blocks"]


def _with_bullet(run: Run, dots: Sequence[Box]) -> list[Word]:
    """Browsers draw their bullets."""
    first = run.words[0]
    for dot in dots if len(dots) < MOST_BULLETS else ():
        level = first.y0 < dot.y0 and dot.y1 < first.y1 and dot.width < first.size / 2
        if level and first.size / 5 < first.x0 - dot.x1 < BULLET_REACH * first.size:
            return [Word("•", dot.x0, first.y0, dot.x1, first.y1, first.size), *run.words]
    return run.words


def _without_invisible_copies(runs: list[Run]) -> list[Run]:
    """OCR that was run over real text hides a second copy of it."""
    seen = [run.box for run in runs if not run.invisible and run.angle is not None]
    return [
        run for run in runs if not run.invisible or not any(holds(box, run.box) for box in seen)
    ]


def _lies_on_text(added: Word, runs: Sequence[Run]) -> bool:
    """A note on a paragraph; not a value on a form's row of dots or on its own printed copy."""
    box = Box(added.x0, added.y0, added.x1, added.y1)
    under = [
        word.text for run in runs if run.box.overlap(box) for word in run.words if holds(box, word)
    ]
    return sum(text.isalpha() and text not in added.text for text in under) > 1
