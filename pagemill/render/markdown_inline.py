"""Writes inline text as Markdown, escaping whatever could be taken for markup."""

import re
from collections.abc import Sequence

from pagemill.document import Span
from pagemill.render.inline import split_inline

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
    for inline in split_inline(text, spans, start):
        if inline.is_formula:
            written.append(f"${escape_latex(inline.text)}$")
        elif inline.url:
            label, url = markup.sub(r"\\\g<0>", inline.text), _ENTITY.sub(r"\\&", inline.url)
            written.append(f"[{label}]({url})")
        else:
            written.append(markup.sub(r"\\\g<0>", inline.text))
    return "".join(written)


def escape_lines(inline: str, indent: str = "") -> str:
    """Escapes the start of each line of what `escape_inline` gives."""
    return f"  \n{indent}".join(_LINE_MARKUP.sub(r"\g<0>\\", line) for line in inline.split("\n"))


def escape_latex(latex: str) -> str:
    """Respells a formula so that it is no markup to a viewer without mathematics."""
    latex = _LATEX_TOKEN.sub(lambda token: _LATEX_SPELLINGS.get(token[0], token[0]), latex)
    latex = _LATEX_MARKUP.sub(r"\1 ", latex)
    return latex + "{}" if latex.endswith(" ") else latex  # a space may not precede the dollar
