"""Joins lines into paragraphs, list items and captions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple, Self

from pagemill.document import Kind, StyledText
from pagemill.document.layout_cues import Cues
from pagemill.layout.geometry import bounds, shared_width
from pagemill.layout.page.elements import DraftBlock, Line, Word, styled_text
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
HEADING_LINES = 3  # a longer block is running text, whatever its type

_MARK = re.compile(r"(?:\d{1,3}|[*†‡§¶]{1,3}|[a-z])(?=\s)|[*†‡]")


class AreaMetrics(NamedTuple):
    """The margins and line spacing of an area's text."""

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


class _StyledLine(NamedTuple):
    line: Line
    words: list[Word]
    text: str
    bold: bool
    italic: bool


def find_paragraphs(lines: Sequence[Line], metrics: AreaMetrics) -> Iterator[DraftBlock]:
    for stack in _stacks([_styled(line) for line in lines], metrics):
        right = _right_margin(stack, metrics)
        group = stack[:1]
        for styled in stack[1:]:
            if _continues(group, styled, right):
                group.append(styled)
            else:
                yield _draft(group, metrics)
                group = [styled]
        yield _draft(group, metrics)


def split_far_apart(lines: Sequence[Line]) -> list[Line]:
    """Splits lines at wide gaps, since each end of a running header repeats by itself."""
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


def _styled(line: Line) -> _StyledLine:
    words = whole = line.words
    if len(words) > 1 and len(words[0].text) < 4:
        words = words[1:]  # a marker has a face of its own
    bold = words[-1].bold and all(word.bold for word in words)
    italic = words[-1].italic and all(word.italic for word in words)
    return _StyledLine(line, whole, line.text, bold, italic)


def _stacks(styled_lines: list[_StyledLine], metrics: AreaMetrics) -> Iterator[list[_StyledLine]]:
    """Groups the lines that have one size and no extra space between them."""
    tolerance = SAME_MEASURED_SIZE if metrics.measured else SAME_SIZE
    stack = styled_lines[:1]
    for above, styled in pairwise(styled_lines):
        a, b = above.line, styled.line
        runs_on = not ends_sentence(above.text) and (
            styled.text[0].islower() or (is_caseless(styled.text) and a.phrases[-1].is_wordy)
        )
        # Scripts with no capitals are set more openly, and each at a pitch of its own.
        open_set = (
            is_caseless(styled.text) and a.phrases[-1].is_wordy and metrics.right - a.x1 < a.size
        )
        pitch = max(metrics.pitch, 1.6 if runs_on else 1.35 if open_set else 0)
        if (
            abs(a.size - b.size) > tolerance * (2 if runs_on else 1) * a.size
            or b.y1 - a.y1 > LOOSER * pitch * max(a.size, b.size)
            or shared_width(a, b) < 0
        ):
            yield stack
            stack = []
        stack.append(styled)
    if stack:
        yield stack


def _right_margin(stack: list[_StyledLine], metrics: AreaMetrics) -> float:
    """The x at which the lines wrap. A stack that is narrower than its area may have its own."""
    wrapped = [
        a.line.x1
        for a, b in pairwise(stack)
        if not _marker(b.text)
        and (b.text[0].islower() or (is_caseless(b.text) and a.line.phrases[-1].is_wordy))
    ]
    right = max(styled.line.x1 for styled in stack)
    flush = sum(right - styled.line.x1 < styled.line.size for styled in stack) > 2
    return right if wrapped or (flush and stack[0].line.phrases[-1].is_wordy) else metrics.right


def _continues(group: list[_StyledLine], styled: _StyledLine, right: float) -> bool:
    above, em = group[-1], styled.line.size
    a, b = above.line, styled.line
    full = _is_full(a, b, right)
    closed = ends_sentence(above.text)
    if _starts_item(styled, after_full_line=full and not closed and above.text[-1] != ";"):
        return False
    if _marker(styled.text) and _marker(group[0].text) and abs(b.x0 - group[0].line.x0) < em:
        return False
    if a.x0 - b.x0 > DISPLAYED * em and right - a.x1 > DISPLAYED * em:
        return False
    if len(a.phrases) > 1 and a.phrases[-1].x0 - a.phrases[-2].x1 > FAR_APART * em:
        return False
    if (
        styled.text[0].islower()
        and not closed
        and (
            full
            or a.phrases[-1].is_wordy
            or above.text[-1] == "-"
            or above.bold == styled.bold is True
        )
    ):
        return True
    if above.bold != styled.bold and not (full and styled.words[0].bold == above.words[-1].bold):
        return False
    if len(group) <= HEADING_LINES and _changes_face(group, styled):
        return False
    if (
        len(group) == 1
        and _is_in_capitals(above.text)
        and styled.text.split()[0].istitle()
        and styled.text[-4:].islower()
    ):
        return False  # a heading in a face that does not say that it is bold
    if above.italic and not styled.italic and not full:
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


def _changes_face(group: list[_StyledLine], styled: _StyledLine) -> bool:
    """Whether lines in one font and colour, as a heading's are, meet a line with none of it."""
    last, first = group[-1].words[-1], styled.words[0]
    face = last.font, last.colour
    if face == (first.font, first.colour) or last.mono or first.mono:
        return False
    if last.text.isascii() != first.text.isascii():  # each script may have a font of its own
        return False
    above = [word for each in group for word in each.words[len(each.words) > 1 :]]
    return all((word.font, word.colour) == face for word in above) and not any(
        (word.font, word.colour) == face for word in styled.words
    )


def _is_in_capitals(text: str) -> bool:
    return text.isupper() and text[-1].isalpha() and text.isascii()


def _is_full(line: Line, below: Line, right: float) -> bool:
    """Whether the next line's first word would not have fitted on this line."""
    word = below.phrases[0].words[0]
    needed = line.size if is_caseless(word.text) and len(word.text) > 8 else word.x1 - word.x0
    slack = min(needed + 1.5 * line.size, (right - line.x0) / 2)
    return right - line.x1 < slack or (
        line.x1 - line.x0 > RAGGED * (right - line.x0) and not ends_sentence(line.phrases[-1].text)
    )


def _marker(text: str) -> re.Match[str] | None:
    return BULLET.match(text) or ENUMERATOR.match(text)


def _starts_item(styled: _StyledLine, *, after_full_line: bool) -> bool:
    """Whether a line begins a list item. A dash or `(a)` in mid-sentence has no tab after it."""
    text, words = styled.text, styled.words
    tabbed = len(words) > 1 and words[1].x0 - words[0].x1 > styled.line.size / 2
    if _marker(text):
        return tabbed or not after_full_line or not (text[0].isascii() or text[0] in "–—")
    if _MARK.match(text) and len(words) > 1 and (tabbed or words[0].size < 0.85 * styled.line.size):
        return True
    return not after_full_line and is_caption_or_note(text)


def _draft(group: list[_StyledLine], metrics: AreaMetrics) -> DraftBlock:
    lines = [each.line for each in group]
    first, last, box = lines[0], lines[-1], bounds(lines)
    em = lines[len(lines) // 2].size
    styled = join_lines([_line_text(each.words) for each in group])
    text = styled.text
    if text.isupper() and not metrics.measured:  # small capitals are of their initials' size
        em = max(word.size for word in group[len(group) // 2].words)
    margins = box.x0 - metrics.left, metrics.right - box.x1
    (font, colour), in_font = _main_face(group)
    cues = Cues(
        mono=all(each.words[0].mono and each.words[-1].mono for each in group),
        font=font,
        colour=colour,
        in_font=in_font,
        fill=(box.x1 - box.x0) / (metrics.right - metrics.left or 1),
        inset=margins[0] / em,
        gap=max([b.x0 - a.x1 for a, b in pairwise(first.phrases)], default=0) / em,
        bold=all(each.bold for each in group),
        italic=all(each.italic for each in group),
        lines=len(lines),
        centred=min(margins) > 2 * em and abs(margins[0] - margins[1]) < 3 * em,
        indented=len(lines) > 1 and first.x0 - lines[1].x0 > INDENT * em,
        open_end=last.phrases[-1].is_wordy
        and last.x1 - box.x0 > RAGGED * ((box.x1 if len(lines) > 1 else metrics.right) - box.x0),
    )
    kind = Kind.PARAGRAPH
    if bullet := BULLET.match(text):
        kind, styled = Kind.LIST_ITEM, styled.since(bullet.end())
    elif CAPTION.match(text):
        kind = Kind.CAPTION
    elif ENUMERATOR.match(text) and " " in text:
        kind = Kind.LIST_ITEM
    phrases = [phrase for line in lines for phrase in line.phrases]
    return DraftBlock.at(kind, box, phrases, styled=styled, size=em, cues=cues)


def _main_face(group: list[_StyledLine]) -> tuple[tuple[str, int], float]:
    """The commonest font and colour, and its share. One line stands for a long paragraph."""
    sample = group if len(group) <= HEADING_LINES else group[1:2]
    faces = [(word.font, word.colour) for each in sample for word in each.words]
    if (alike := faces.count(faces[-1])) > len(faces) / 2:
        return faces[-1], alike / len(faces)
    face, alike = Counter(reversed(faces)).most_common(1)[0]
    return face, alike / len(faces)


def _line_text(words: list[Word]) -> StyledText:
    """A line's text, with the space that the file has at its end."""
    styled = styled_text(words)
    return styled.respelled(styled.text + " ") if words[-1].spaced else styled
