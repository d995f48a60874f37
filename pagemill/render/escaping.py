"""Keeps a document's text, links and LaTeX from being taken for Markdown."""

import re
from collections.abc import Sequence

from pagemill.document import Span
from pagemill.render.inline import pieces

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
    text: str, spans: Sequence[Span] = (), start: int = 0, *, bracketed: bool = False
) -> str:
    markup = _MARKUP_AMONG_SPANS if spans or bracketed else _INLINE_MARKUP
    written = []
    for piece in pieces(text, spans, start):
        if piece.is_formula:
            written.append(f"${escape_latex(piece.text)}$")
        elif piece.url:
            label, url = markup.sub(r"\\\g<0>", piece.text), _ENTITY.sub(r"\\&", piece.url)
            written.append(f"[{label}]({url})")
        else:
            written.append(markup.sub(r"\\\g<0>", piece.text))
    return "".join(written)


def escape_lines(inline: str, indent: str = "") -> str:
    """Takes what `escape_inline` gives."""
    return f"  \n{indent}".join(_LINE_MARKUP.sub(r"\g<0>\\", line) for line in inline.split("\n"))


def escape_latex(latex: str) -> str:
    """The same formula, which a viewer that knows no mathematics shows as plain text."""
    latex = _LATEX_TOKEN.sub(lambda token: _LATEX_SPELLINGS.get(token[0], token[0]), latex)
    latex = _LATEX_MARKUP.sub(r"\1 ", latex)
    return latex + "{}" if latex.endswith(" ") else latex  # a space may not precede the dollar
