"""Joins lines into paragraphs, list items and captions."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple, Self

from pagemill.document import Kind
from pagemill.document.cues import Cues
from pagemill.layout.page.lines import Line, bounds, shared_width
from pagemill.layout.page.pieces import Piece
from pagemill.layout.text import (
    BULLET,
    CAPTION,
    ENUMERATOR,
    ends_sentence,
    is_caption_or_note,
    is_caseless,
    join_lines,
)

PITCH = 1.25  # ems between baselines, on a page that shows no pitch of its own
TIGHTEST, OPENEST = 1.1, 2.6  # ems; the pitch that a page shows is taken to lie between
LOOSER = 1.22  # times the page's pitch; more is space between paragraphs
SAME_SIZE = 0.08  # of the size; and for sizes that OCR measured:
SAME_MEASURED_SIZE = 0.25
INDENT = 0.8  # ems
DISPLAYED = 5.0  # ems on both sides of a line that is set off, as a formula is
RAGGED = 0.8  # of the measure; a shorter line ended by itself, unless a long word follows
FAR_APART = 6.0  # ems; two phrases of a line are then two things, as in a running header

_MARK = re.compile(r"(?:\d{1,3}|[*†‡§¶]{1,3}|[a-z])(?=\s)|[*†‡]")


class Setting(NamedTuple):
    """How the text of an area is set."""

    left: float
    right: float
    pitch: float  # ems
    measured: bool

    @classmethod
    def of(cls, lines: Sequence[Line], *, measured: bool) -> Self:
        pitches = [
            (b.y1 - a.y1) / b.size
            for a, b in pairwise(lines)
            if a.phrases[-1].is_wordy
            and (b.text[0].islower() or is_caseless(b.text))
            and not ends_sentence(a.phrases[-1].text)
        ]
        pitch = min(median(pitches), OPENEST) if pitches else PITCH
        box = bounds(lines)
        return cls(box.x0, box.x1, max(pitch, TIGHTEST), measured)


class _Look(NamedTuple):
    line: Line
    text: str
    bold: bool
    italic: bool


def find_paragraphs(lines: Sequence[Line], setting: Setting) -> Iterator[Piece]:
    for stack in _stacks([_look(line) for line in lines], setting):
        right = _right_margin(stack, setting)
        group = stack[:1]
        for look in stack[1:]:
            if _continues(group, look, right):
                group.append(look)
            else:
                yield _piece(group, setting)
                group = [look]
        yield _piece(group, setting)


def split_far_apart(lines: Sequence[Line]) -> list[Line]:
    """For the margins: a header's left and right ends repeat, or change, each by itself."""
    parts = []
    for line in lines:
        phrases = line.phrases[:1]
        for before, phrase in pairwise(line.phrases):
            if phrase.x0 - before.x1 > FAR_APART * line.size:
                parts.append(Line.of(phrases))
                phrases = []
            phrases.append(phrase)
        parts.append(Line.of(phrases))
    return parts


def _look(line: Line) -> _Look:
    words = line.words
    if len(words) > 1 and len(words[0].text) < 4:
        words = words[1:]  # a marker has a face of its own
    bold = words[-1].bold and all(word.bold for word in words)
    italic = words[-1].italic and all(word.italic for word in words)
    return _Look(line, line.text, bold, italic)


def _stacks(looks: list[_Look], setting: Setting) -> Iterator[list[_Look]]:
    """Lines of one size with no extra space between them."""
    tolerance = SAME_MEASURED_SIZE if setting.measured else SAME_SIZE
    stack = looks[:1]
    for above, look in pairwise(looks):
        a, b = above.line, look.line
        runs_on = not ends_sentence(above.text) and (
            look.text[0].islower() or (is_caseless(look.text) and a.phrases[-1].is_wordy)
        )
        # Scripts with no capitals are set more openly, and each at a pitch of its own.
        open_set = (
            is_caseless(look.text) and a.phrases[-1].is_wordy and setting.right - a.x1 < a.size
        )
        pitch = max(setting.pitch, 1.6 if runs_on else 1.35 if open_set else 0)
        if (
            abs(a.size - b.size) > tolerance * (2 if runs_on else 1) * a.size
            or b.y1 - a.y1 > LOOSER * pitch * max(a.size, b.size)
            or shared_width(a, b) < 0
        ):
            yield stack
            stack = []
        stack.append(look)
    if stack:
        yield stack


def _right_margin(stack: list[_Look], setting: Setting) -> float:
    """A stack that is narrower than its area has its own margin, if its lines wrap at it."""
    wrapped = [
        a.line.x1
        for a, b in pairwise(stack)
        if not _marker(b.text)
        and (b.text[0].islower() or (is_caseless(b.text) and a.line.phrases[-1].is_wordy))
    ]
    right = max(look.line.x1 for look in stack)
    flush = sum(right - look.line.x1 < look.line.size for look in stack) > 2
    return right if wrapped or (flush and stack[0].line.phrases[-1].is_wordy) else setting.right


def _continues(group: list[_Look], look: _Look, right: float) -> bool:
    above, em = group[-1], look.line.size
    a, b = above.line, look.line
    full = _is_full(a, b, right)
    closed = ends_sentence(above.text)
    if _starts_item(look, after_full_line=full and not closed and above.text[-1] != ";"):
        return False
    if _marker(look.text) and _marker(group[0].text) and abs(b.x0 - group[0].line.x0) < em:
        return False
    if a.x0 - b.x0 > DISPLAYED * em and right - a.x1 > DISPLAYED * em:
        return False
    if len(a.phrases) > 1 and a.phrases[-1].x0 - a.phrases[-2].x1 > FAR_APART * em:
        return False
    if (
        look.text[0].islower()
        and not closed
        and (
            full
            or a.phrases[-1].is_wordy
            or above.text[-1] == "-"
            or above.bold == look.bold is True
        )
    ):
        return True
    if above.bold != look.bold and not (full and b.words[0].bold == a.words[-1].bold):
        return False
    if (
        len(group) == 1
        and _is_shouted(above.text)
        and look.text.split()[0].istitle()
        and look.text[-4:].islower()
    ):
        return False  # a heading in a face that does not say that it is bold
    if above.italic and not look.italic and not full:
        return False
    centred = abs(a.x0 + a.x1 - b.x0 - b.x1) < em and abs(a.x0 - b.x0) > em / 2
    if centred and not closed:
        return full or (above.bold and a.phrases[-1].is_wordy)
    if b.x0 - a.x0 > INDENT * em:  # a new paragraph's indent, or the first line hangs
        marked = _marker(above.text) or CAPTION.match(above.text) or _MARK.match(above.text)
        return len(group) == 1 and full and (bool(marked) or not closed)
    if a.x0 - b.x0 > INDENT * em and (len(group) > 1 or BULLET.match(above.text)):
        return full and not closed and not _marker(group[0].text)
    return full


def _is_shouted(text: str) -> bool:
    return text.isupper() and text[-1].isalpha() and text.isascii()


def _is_full(line: Line, below: Line, right: float) -> bool:
    """Whether the next line's first word had no room on it."""
    word = below.phrases[0].words[0]
    needed = line.size if is_caseless(word.text) and len(word.text) > 8 else word.x1 - word.x0
    slack = min(needed + 1.5 * line.size, (right - line.x0) / 2)
    return right - line.x1 < slack or (
        line.x1 - line.x0 > RAGGED * (right - line.x0) and not ends_sentence(line.phrases[-1].text)
    )


def _marker(text: str) -> re.Match[str] | None:
    return BULLET.match(text) or ENUMERATOR.match(text)


def _starts_item(look: _Look, *, after_full_line: bool) -> bool:
    """A dash or `(a)` may also begin a line in mid-sentence; then no tab follows it."""
    text, words = look.text, look.line.words
    tabbed = len(words) > 1 and words[1].x0 - words[0].x1 > look.line.size / 2
    if _marker(text):
        return tabbed or not after_full_line or not (text[0].isascii() or text[0] in "–—")
    if _MARK.match(text) and len(words) > 1 and (tabbed or words[0].size < 0.85 * look.line.size):
        return True
    return not after_full_line and is_caption_or_note(text)


def _piece(group: list[_Look], setting: Setting) -> Piece:
    lines = [look.line for look in group]
    first, last, box = lines[0], lines[-1], bounds(lines)
    em = lines[len(lines) // 2].size
    text = join_lines(look.text + " " * look.line.phrases[-1].words[-1].spaced for look in group)
    margins = box.x0 - setting.left, setting.right - box.x1
    cues = Cues(
        bold=all(look.bold for look in group),
        italic=all(look.italic for look in group),
        lines=len(lines),
        centred=min(margins) > 2 * em and abs(margins[0] - margins[1]) < 3 * em,
        indented=len(lines) > 1 and first.x0 - lines[1].x0 > INDENT * em,
        open_end=last.phrases[-1].is_wordy
        and last.x1 - box.x0 > RAGGED * ((box.x1 if len(lines) > 1 else setting.right) - box.x0),
    )
    kind = Kind.PARAGRAPH
    if bullet := BULLET.match(text):
        kind, text = Kind.LIST_ITEM, text[bullet.end() :]
    elif CAPTION.match(text):
        kind = Kind.CAPTION
    elif ENUMERATOR.match(text) and " " in text:
        kind = Kind.LIST_ITEM
    phrases = [phrase for line in lines for phrase in line.phrases]
    return Piece.at(kind, box, phrases, text=text, size=em, cues=cues)
