"""What layout works on: words, phrases, lines and draft blocks.

Lengths are points from the top left of an upright page. An em is the size of the type.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter
from statistics import fmean
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from pagemill.document import Box, Cell, Kind, Run, Style, StyledText, clean_text
from pagemill.document.layout_cues import Cues
from pagemill.layout.geometry import Bounded
from pagemill.layout.text import is_spaceless, with_figures_apart

SAME_LINE = 0.42  # ems between two middles; a superscript is nearer, the next line further
SCRIPT = 0.85  # times the size of the text beside it, for a superscript or a subscript
RAISED_BY, LOWERED_BY = 0.2, 0.1  # ems from the baseline, at least
PROSE_WIDTH = 9.0  # ems; a narrow newspaper column
PROSE_WORDS = 4

NO_CUES = Cues()
NO_TEXT = StyledText("")


@cache
def face_styles(bold: bool, italic: bool, mono: bool) -> frozenset[Style]:
    wanted: dict[Style, bool] = {"bold": bold, "italic": italic, "code": mono}
    return frozenset(style for style, is_set in wanted.items() if is_set)


class Word(Struct, gc=False):
    """A word, whose box is one `size` tall with the baseline a fifth of that above the bottom."""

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
    runs: tuple[Run, ...] = ()  # they spell `text`, where its face does not tell all of its look
    font: str = ""  # its name, without the prefix of a subset
    colour: int = 0  # sRGB

    @property
    def styled_runs(self) -> tuple[Run, ...]:
        return self.runs or (Run(self.text, face_styles(self.bold, self.italic, self.mono)),)

    def respelled(self, text: str, **changes: Any) -> Self:
        """Returns the word with another text, all of it in the word's face."""
        return replace(self, text=text, runs=(), **changes)


def styled_text(words: Sequence[Word]) -> StyledText:
    """Joins words with spaces."""
    if not [word for word in words if word.bold or word.italic or word.mono or word.runs]:
        return StyledText(" ".join([word.text for word in words]))
    runs: list[Run] = []
    for (*face, mixed), alike in groupby(words, lambda w: (w.bold, w.italic, w.mono, bool(w.runs))):
        if mixed:
            parts = [word.runs for word in alike]
        else:
            parts = [(Run(" ".join([word.text for word in alike]), face_styles(*face)),)]
        for part in parts:
            if runs:
                link = part[0].link if part[0].link == runs[-1].link else None
                runs.append(Run(" ", runs[-1].styles & part[0].styles, link))
            runs += part
    if len(runs) == 1:
        return StyledText(runs[0].text, tuple(runs) if runs[0].styles or runs[0].link else ())
    return StyledText.of(with_figures_apart(runs) if any(w.runs for w in words) else runs)


class PageContent(Struct, frozen=True):
    """What a reader or OCR found on a page, which is all that layout is given."""

    width: float
    height: float
    runs: Sequence[Sequence[Word]]  # words on one baseline, in logical order, a space between
    rules: Sequence[Box] = ()  # horizontal and vertical lines
    fills: Sequence[Box] = ()  # shaded rectangles
    shapes: Sequence[Box] = ()  # curves and slanted lines, of which charts are made
    measured: bool = False  # by OCR: sizes and edges are estimates
    pictures: Sequence[Box] = ()  # each comes back as a figure with no text, at its place
    turned: Sequence[Word] = ()  # whole lines that do not run across, in their true boxes


class Phrase(Struct, eq=False):
    """Words with no more than a space between them: a line of a column, or of a cell."""

    words: list[Word]
    text: str
    x0: float
    y0: float
    x1: float
    y1: float
    size: float
    leader: bool = False  # a row of dots leads on from it

    @classmethod
    def of(cls, words: list[Word], *, leader: bool = False) -> Self:
        first, last = words[0], words[-1]
        if first is last:
            return cls(words, first.text, first.x0, first.y0, last.x1, last.y1, last.size, leader)
        main = words[len(words) // 2]
        if len(words) < 4 or main.size != first.size:
            main = max(words, key=lambda word: (word.x1 - word.x0, word.size))
        text = " ".join([word.text for word in words])
        return cls(words, text, first.x0, main.y0, last.x1, main.y1, main.size, leader)

    @property
    def middle(self) -> float:
        return (self.y0 + self.y1) / 2

    @property
    def centre(self) -> float:
        return (self.x0 + self.x1) / 2

    @property
    def bold(self) -> bool:
        return self.words[0].bold and self.words[len(self.words) // 2].bold

    @property
    def is_wordy(self) -> bool:
        """Whether the phrase is long enough to be a line of running text."""
        many = len(self.words) >= PROSE_WORDS or is_spaceless(self.text[len(self.text) // 2 :])
        return many and self.x1 - self.x0 >= PROSE_WIDTH * self.size


class Line(Struct, eq=False):
    """The phrases on one baseline, from left to right."""

    phrases: list[Phrase]
    x0: float
    y0: float
    x1: float
    y1: float
    size: float

    @classmethod
    def of(cls, phrases: list[Phrase]) -> Self:
        main = phrases[0]
        if len(phrases) > 1:
            phrases.sort(key=attrgetter("x0"))
            main = max(phrases, key=lambda phrase: phrase.x1 - phrase.x0)
        return cls(phrases, phrases[0].x0, main.y0, phrases[-1].x1, main.y1, main.size)

    @property
    def text(self) -> str:
        return " ".join([phrase.text for phrase in self.phrases])

    @property
    def words(self) -> list[Word]:
        return [word for phrase in self.phrases for word in phrase.words]

    @property
    def middle(self) -> float:
        return (self.y0 + self.y1) / 2


def group_lines(phrases: Iterable[Phrase]) -> list[Line]:
    """Groups phrases by their baselines, from top to bottom."""
    groups: list[list[Phrase]] = []
    middle = size = 0.0
    for phrase in sorted(phrases, key=lambda phrase: phrase.y0 + phrase.y1):
        own = (phrase.y0 + phrase.y1) / 2
        small, large = (size, phrase.size) if size < phrase.size else (phrase.size, size)
        if groups and own - middle <= SAME_LINE * min(large, 1.7 * small):
            groups[-1].append(phrase)
            if phrase.size <= size:
                continue
        else:
            groups.append([phrase])
        middle, size = own, phrase.size
    return [Line.of(group) for group in groups]


def with_struck_words(text: str, phrases: Iterable[Phrase]) -> StyledText:
    """Marks what is struck in a text that spells the phrases with its own white space."""
    words = [word for phrase in phrases for word in phrase.words]
    if not any("struck" in run.styles for word in words for run in word.runs):
        return StyledText(text)
    looks = (
        run.styles & {"struck"}
        for word in words
        for run in word.styled_runs
        for _ in "".join(clean_text(run.text).split())
    )
    plain = face_styles(False, False, False)
    runs: list[Run] = []
    for space, letter in re.findall(r"(\s*)(\S)", text):
        styles = next(looks, plain)
        between = styles & runs[-1].styles if runs and "\n" not in space else plain
        runs += [Run(space, between), Run(letter, styles)]
    return StyledText.of(runs)


class DraftBlock(Struct, eq=False):
    kind: Kind
    x0: float
    y0: float
    x1: float
    y1: float
    phrases: Sequence[Phrase] = ()
    styled: StyledText = NO_TEXT
    size: float | None = None
    level: int | None = None
    cells: Sequence[Cell] = ()
    cues: Cues = NO_CUES
    row_boxes: Sequence[Box] = ()

    @classmethod
    def at(cls, kind: Kind, box: Bounded, phrases: Sequence[Phrase] = (), **fields: Any) -> Self:
        return cls(kind, box.x0, box.y0, box.x1, box.y1, phrases, **fields)

    @property
    def text(self) -> str:
        return self.styled.text

    @property
    def confidence(self) -> float | None:
        if not self.phrases or self.phrases[0].words[0].confidence is None:
            return None
        words = [word for phrase in self.phrases for word in phrase.words]
        return round(fmean([w.confidence or 0.0 for w in words], [len(w.text) for w in words]), 3)
