"""Turns spans that may overlap into marks that nest, and disarms unsafe links and formulas."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from pagemill.document import Run, Span, Style, runs_of

# From the outermost to the innermost, where several cover the same text.
TAGS: dict[Style, str] = {
    "struck": "del",
    "bold": "strong",
    "italic": "em",
    "raised": "sup",
    "lowered": "sub",
    "code": "code",
}
_SAFE_URL = re.compile(r"(https?|ftp)://|mailto:|tel:", re.I)
_URL_PUNCTUATION = "%/:?#@!$&+,;=*"  # brackets, quotes and bars could end a link or a cell
# What MathJax and KaTeX would turn into links, images or attributes, or use to spell those.
_ACTIVE_COMMAND = re.compile(
    r"\\(href|url|includegraphics|html[A-Z][a-z]+|style|class|cssId|data|require|unicode"
    r"|mmlToken|csname)(?![A-Za-z])|\\."
)


class Marked(NamedTuple):
    """A link or a style around other inline text."""

    kind: Literal["link", Style]
    content: "Sequence[str | Marked]"  # of a formula or code, one string
    url: str = ""


def nested(text: str, spans: Iterable[Span], start: int = 0) -> list[str | Marked]:
    """Returns the text from `start` on as a tree. A link that is not safe to follow is text."""
    written = [span for span in spans if _is_written(span, text)]
    if not written:
        return [text[start:]]
    return _nest([part for run in runs_of(text, written, start) for part in _parts(run)])


def safe_latex(latex: str) -> str:
    return _ACTIVE_COMMAND.sub(
        lambda match: rf"\text{{{match[1]}}}" if match[1] else match[0], " ".join(latex.split())
    )


def _is_written(span: Span, text: str) -> bool:
    if span.kind in ("raised", "lowered"):  # `²` is raised already
        forms = map(unicodedata.decomposition, "".join(text[span.start : span.end].split()))
        return not all(form.startswith(("<super>", "<sub>")) for form in forms)
    return span.kind != "link" or _SAFE_URL.match(span.target or "") is not None


def _parts(run: Run) -> Iterator[Run]:
    """Sets the white space at a run's ends apart, since no mark may begin or end with it."""
    if "formula" in run.styles:  # its own stars and brackets could end a mark around it
        yield Run(run.text, run.styles & {"formula", "struck"})
    else:
        parts = run.text.partition(run.text.strip() or run.text)
        yield from (replace(run, text=part) for part in parts if part)


def _nest(runs: Sequence[Run]) -> list[str | Marked]:
    nodes: list[str | Marked] = []
    start = 0
    while start < len(runs):
        run = runs[start]
        kinds: list[Literal["link", Style]] = ["link"] if run.link else []
        kinds += [style for style in TAGS if style in run.styles]
        ends = {kind: _end(runs, start, kind) for kind in kinds if run.text.strip()}
        if not ends:
            is_formula = "formula" in run.styles
            nodes.append(Marked("formula", [safe_latex(run.text)]) if is_formula else run.text)
            start += 1
            continue
        kind = max(ends, key=ends.__getitem__)
        inner = [
            Run(each.text, each.styles - {kind}, None if kind == "link" else each.link)
            for each in runs[start : ends[kind]]
        ]
        url = quote(run.link or "", _URL_PUNCTUATION) if kind == "link" else ""
        nodes.append(Marked(kind, _nest(inner), url))
        start = ends[kind]
    joined: list[str | Marked] = []
    for is_text, group in groupby(nodes, lambda node: isinstance(node, str)):
        joined += ["".join(map(str, group))] if is_text else group
    return joined


def _end(runs: Sequence[Run], start: int, kind: Literal["link", Style]) -> int:
    """Finds where a mark that opens at `start` closes: after text, and never inside a link."""

    def has_mark(run: Run) -> bool:
        if kind == "link":
            return run.link == runs[start].link
        return run.styles == {kind} and not run.link if kind == "code" else kind in run.styles

    end = start
    while end < len(runs) and has_mark(runs[end]):
        end += 1
    while end > start and (
        runs[end - 1].text.isspace()
        or (kind != "link" and end < len(runs) and runs[end - 1].link == (runs[end].link or ""))
    ):
        end -= 1
    return end
