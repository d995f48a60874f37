"""Splits a text into plain stretches, links and formulas, and disarms the unsafe ones."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from pagemill.document import Span

_SAFE_URL = re.compile(r"(https?|ftp)://|mailto:|tel:", re.I)
_URL_PUNCTUATION = "%/:?#@!$&+,;=*"  # brackets, quotes and bars could end a link or a cell
# What MathJax and KaTeX would turn into links, images or attributes, or use to spell those.
_ACTIVE_COMMAND = re.compile(
    r"\\(href|url|includegraphics|html[A-Z][a-z]+|style|class|cssId|data|require|unicode"
    r"|mmlToken|csname)(?![A-Za-z])|\\."
)


class InlineText(NamedTuple):
    text: str
    url: str | None = None
    is_formula: bool = False


def split_inline(text: str, spans: Iterable[Span], start: int = 0) -> Iterator[InlineText]:
    """Splits the text from `start` on. A link that is not safe to follow is plain text."""
    for span in spans:
        begin = max(start, span.start)
        url = _safe_url(span.target or "")
        if begin >= span.end or (span.kind == "link" and not url):
            continue
        yield InlineText(text[start:begin])
        inner = text[begin : span.end]
        yield InlineText(inner, url) if span.kind == "link" else formula(inner)
        start = span.end
    yield InlineText(text[start:])


def formula(latex: str) -> InlineText:
    latex = _ACTIVE_COMMAND.sub(
        lambda match: rf"\text{{{match[1]}}}" if match[1] else match[0], " ".join(latex.split())
    )
    return InlineText(latex, is_formula=True)


def _safe_url(target: str) -> str | None:
    return quote(target, _URL_PUNCTUATION) if _SAFE_URL.match(target) else None
