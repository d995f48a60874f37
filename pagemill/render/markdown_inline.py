"""Writes inline text as Markdown, escaping whatever could be taken for markup."""

import re
import unicodedata
from collections.abc import Sequence
from operator import or_
from string import punctuation
from typing import NamedTuple

from pagemill.document import Span
from pagemill.render.inline import TAGS, Marked, nested

# Only what could be taken for markup, so that ordinary text stays readable.
_INLINE_MARKUP = re.compile(
    r"""[\\`*\[<|~]
      | _(?![^\W_]) | (?<![^\W_])_   # inside a word it is no emphasis
      | &(?=\#?\w+;)                 # an entity
      | (?<=\S)\$(?!\d)              # the end of a formula
    """,
    re.VERBOSE,
)
# Beside a link or a formula, these could pair with its brackets and dollars.
_MARKUP_AMONG_SPANS = re.compile(_INLINE_MARKUP.pattern + r"| [\]$] | !\Z", re.VERBOSE)
_MARKUP_AMONG_STYLES = re.compile(_INLINE_MARKUP.pattern + r"| \A\$(?!\d)", re.VERBOSE)
_DELIMITERS = {"bold": "**", "italic": "*", "struck": "~~"}
_ENTITY = re.compile(r"&(?=#?\w+;)")
# Each branch ends where the backslash goes.
_LINE_MARKUP = re.compile(r"^(?=[#>+=:-])|^\d+(?=[.)](?: |$))")

# A backslash would change the formula, so these are spelled another way, or disarmed by a space.
_LATEX_SPELLINGS = {
    "$": r"\$",
    "`": r"{\lq}",
    "|": r"{\vert}",
    r"\|": r"{\Vert}",
    "\\": r"{\backslash}",
}
_LATEX_TOKEN = re.compile(r"\\.|[\\$`|]")
_LATEX_MARKUP = re.compile(r"([<*~]|(?<![^\W_])(?<![^\\]\\)_|\](?=\()|&(?=#?\w+;))(?! )")


def escape_inline(
    text: str,
    spans: Sequence[Span] = (),
    start: int = 0,
    *,
    bracketed: bool = False,
    in_table: bool = False,
) -> str:
    if bracketed or any(span.kind in ("link", "formula") for span in spans):
        markup = _MARKUP_AMONG_SPANS
    else:
        markup = _MARKUP_AMONG_STYLES if spans else _INLINE_MARKUP
    return _InlineWriter(markup, in_table).write(nested(text, spans, start), ())


def escape_cells(texts: Sequence[str]) -> list[str]:
    """Escapes a row of plain cells at once. No text holds the white space that is between them."""
    escaped = _INLINE_MARKUP.sub(r"\\\g<0>", "\x1f".join(texts))
    return escaped.replace("\n", "<br>").split("\x1f")


class _InlineWriter(NamedTuple):
    markup: re.Pattern[str]
    in_table: bool

    def write(self, nodes: Sequence[str | Marked], within: tuple[str, ...]) -> str:
        """`within` are the kinds of the marks around the nodes, from the outermost."""
        edge = Marked("bold" if within[-1] == "bold" else "link", ()) if within else " "
        return "".join(
            self.markup.sub(r"\\\g<0>", node)
            if isinstance(node, str)
            else self._marked(node, before, after, within)
            for before, node, after in zip([edge, *nodes], nodes, [*nodes[1:], edge], strict=False)
        )

    def _marked(
        self, node: Marked, before: str | Marked, after: str | Marked, within: tuple[str, ...]
    ) -> str:
        first = node.content[0] if isinstance(node.content[0], str) else ""
        if node.kind == "formula":
            return f"${escape_latex(first)}$"
        # In a link, `]:` could make a reference definition of the line.
        if node.kind == "code" and "\n" not in first and not ("link" in within and "]" in first):
            return _code_span(first.replace("|", r"\|") if self.in_table else first)
        content = self.write(node.content, (*within, node.kind))
        if node.kind == "link":
            url = _ENTITY.sub(r"\\&", node.url)
            return f"[{content}]({url})"
        if delimiter := _delimiter(node, before, after):
            return delimiter + content + delimiter
        return f"<{TAGS[node.kind]}>{content}</{TAGS[node.kind]}>"


def _delimiter(node: Marked, before: str | Marked, after: str | Marked) -> str | None:
    """Returns the stars or tildes for a style, if CommonMark's flanking rules let them work."""
    sides = ((before, node.content[0], -1, 0), (after, node.content[-1], 0, -1))
    apart = [not isinstance(outer, str) or _separates(outer[end]) for outer, _, end, _ in sides]
    at_word = [isinstance(inner, str) and inner[end].isalnum() for _, inner, _, end in sides]
    touching = [each for side in sides for each in side[:2] if isinstance(each, Marked)]
    if node.kind == "italic" and any(each.kind == "bold" for each in touching):
        return "_" if all(apart) else None  # a row of three stars can be read in several ways
    return _DELIMITERS.get(node.kind) if all(map(or_, apart, at_word)) else None


def _separates(character: str) -> bool:
    return character in " \n" + punctuation or unicodedata.category(character).startswith("P")


def _code_span(code: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", code)), default=0))
    padding = " " * ("`" in (code[0], code[-1]))
    return fence + padding + code + padding + fence


def escape_lines(inline: str, indent: str = "") -> str:
    """Escapes the start of each line of what `escape_inline` gives."""
    return f"  \n{indent}".join(_LINE_MARKUP.sub(r"\g<0>\\", line) for line in inline.split("\n"))


def escape_latex(latex: str) -> str:
    """Respells a formula so that it is no markup to a viewer without mathematics."""
    latex = _LATEX_TOKEN.sub(lambda token: _LATEX_SPELLINGS.get(token[0], token[0]), latex)
    latex = _LATEX_MARKUP.sub(r"\1 ", latex)
    return latex + "{}" if latex.endswith(" ") else latex  # a space may not precede the dollar
