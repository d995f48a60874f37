"""Inline text in its two forms: styled runs to build and edit, and text with spans to store."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from typing import Literal

from msgspec import Struct

Style = Literal["bold", "italic", "struck", "raised", "lowered", "code", "formula"]
PLAIN: frozenset[Style] = frozenset()


class Run(Struct, frozen=True):
    """A stretch of text with one look. The text of a `formula` is LaTeX."""

    text: str
    styles: frozenset[Style] = PLAIN
    link: str | None = None  # as the document gives it


class Span(Struct, frozen=True):
    """A stretch of a block's text that is a link or has a style. Spans may overlap."""

    kind: Literal["link", Style]
    start: int  # in characters
    end: int
    target: str | None = None  # a link's, as the document gives it
    cell: int | None = None  # in a table, which of `cells` holds the text


# Controls that are not white space, and lone surrogates, which no store or terminal takes.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]")


def has_right_to_left(text: str) -> bool:
    return _RIGHT_TO_LEFT.search(text) is not None


def printable(text: str) -> str:
    """Returns the text composed and without control characters, but with its white space."""
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text))


def clean_text(text: str) -> str:
    """Returns text as blocks hold it: composed, with single spaces and no empty lines."""
    lines = printable(text).splitlines()
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def clean_runs(runs: Iterable[Run]) -> list[Run]:
    """Does for runs what `clean_text` does for a string. Each character keeps its look."""
    cleaned: list[Run] = []
    gap: Run | None = None  # white space, which is kept only if more text follows
    for run in joined_runs(runs):
        text = _UNPRINTABLE.sub("", run.text)
        before, core = text[: len(text) - len(text.lstrip())], clean_text(text)
        gap = _widened(gap, before, run)
        if core:
            cleaned += [gap] if gap and cleaned else []
            cleaned.append(Run(core, run.styles, run.link))
            gap = _widened(None, text[len(text.rstrip()) :], run)
    return joined_runs(cleaned)


def _widened(gap: Run | None, space: str, run: Run) -> Run | None:
    """Adds a run's leading or trailing white space to a gap, which is one space or one newline."""
    styles = run.styles - {"formula"}
    if space and space.splitlines() != [space]:
        return Run("\n", styles, run.link)
    return gap or (Run(" ", styles, run.link) if space else None)


def joined_runs(runs: Iterable[Run]) -> list[Run]:
    """Joins neighbours that look alike, and drops empty runs. Two formulas stay two."""
    joined: list[Run] = []
    for (styles, link), alike in groupby((r for r in runs if r.text), lambda r: (r.styles, r.link)):
        if "formula" in styles:
            joined += alike
        else:
            joined.append(Run("".join(run.text for run in alike), styles, link))
    return joined


def text_and_spans(runs: Iterable[Run], cell: int | None = None) -> tuple[str, tuple[Span, ...]]:
    """Returns runs as a block stores them: the spans by their start, with no space at an end."""
    texts: list[str] = []
    spans: list[Span] = []
    growing: dict[tuple[Literal["link", Style], str | None], int] = {}  # each one's index
    offset = 0
    for run in joined_runs(runs):
        marks: list[tuple[Literal["link", Style], str | None]]
        marks = [("link", run.link)] if run.link else []
        marks += [(style, None) for style in sorted(run.styles)]
        growing = {m: index for m, index in growing.items() if m in marks and m[0] != "formula"}
        start, end = offset + len(run.text) - len(run.text.lstrip()), len(run.text.rstrip())
        for kind, target in marks if end else ():
            index = growing.setdefault((kind, target), len(spans))
            first = spans[index].start if index < len(spans) else start
            spans[index : index + 1] = [Span(kind, first, offset + end, target, cell)]
        texts.append(run.text)
        offset += len(run.text)
    return "".join(texts), tuple(spans)


def runs_of(text: str, spans: Iterable[Span], start: int = 0) -> list[Run]:
    """Returns the text from `start` on as runs. A formula is one run, whatever ends inside it."""
    waiting = sorted((s for s in spans if s.end > max(start, s.start)), key=lambda s: -s.start)
    cuts = {start, len(text), *(edge for s in waiting for edge in (s.start, s.end))}
    for formula in (span for span in waiting if span.kind == "formula"):
        cuts.difference_update(range(max(start, formula.start) + 1, formula.end))
    runs: list[Run] = []
    active: list[Span] = []
    for left, right in pairwise(sorted(cut for cut in cuts if cut >= start)):
        while waiting and waiting[-1].start <= left:
            active.append(waiting.pop())
        active = [span for span in active if span.end > left]
        styles = frozenset(span.kind for span in active if span.kind != "link")
        link = next((span.target for span in active if span.kind == "link"), None)
        runs.append(Run(text[left:right], styles, link))
    return joined_runs(runs)


def with_struck_marks(text: str, spans: Sequence[Span], offset: int = 0) -> str:
    """Puts `~~` around what is struck out. `text` begins at `offset` in what the spans count in."""
    struck = [
        Span("struck", span.start - offset, span.end - offset)
        for span in spans
        if span.kind == "struck" and span.end > offset and span.start < offset + len(text)
    ]
    if not struck:
        return text
    return "".join(
        run.text.replace(core, f"~~{core}~~", 1)
        if run.styles and (core := run.text.strip())
        else run.text
        for run in runs_of(text, struck)
    )
