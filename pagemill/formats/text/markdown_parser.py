"""The Markdown parser: GitHub's dialect, with rules that keep text which it would lose."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine, table
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.dollarmath.index import math_block_dollar
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

DEEPEST = 100  # lists, items and quotes within one another; the parser drops what lies deeper

_LATEX = r"(?:\\.|[^$`\\])++"
_FORMULA = re.compile(
    rf"""\$\$(?P<display>{_LATEX})\$\$
      | \$`(?P<quoted>[^`]++)`\$
      | \$(?=[_^])(?P<script>\S[^\s$`]++)\$(?<=[\d}}]\$)  # H$_2$O
      | (?<![A-Za-z0-9])\$(?![\s,;/)])(?P<inline>{_LATEX})  # not US$5
        (?<!\s)(?<![^\\_^][-–/,:(])\$(?![\dA-Za-z{{(])  # nor $5-$ 6, nor $HOME/$USER
    """,
    re.VERBOSE | re.DOTALL,
)
_LITERAL = re.compile(
    r"""://[\w./?=#%+:@$-]*[A-Za-z0-9/]  # a bare URL, whose `__init__` is not bold
      | !?\[(?=(?:(?:[^\[\]]|\[[^\[\]]*+\])*+\[){6})  # too deep for a link, and slow to try
    """,
    re.VERBOSE | re.ASCII,
)
_math_block = math_block_dollar(allow_labels=False)


class MarkdownParser(MarkdownIt):
    """Keeps every link as it is written. The renderers decide which are safe to follow."""

    def __init__(self) -> None:
        super().__init__("commonmark", {"maxNesting": DEEPEST})
        self.enable(["table", "strikethrough"]).use(tasklists_plugin).use(admon_plugin)
        self.use(footnote_plugin, inline=False, move_to_end=False)
        self.block.ruler.at("table", _whole_table, {"alt": ["paragraph", "reference"]})
        self.block.ruler.before("fence", "math_block", _formula_block, {"alt": ["paragraph"]})
        self.inline.ruler.before("escape", "formula", _formula)
        self.inline.ruler.before("link", "literal", _literal)

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def _literal(state: StateInline, silent: bool) -> bool:
    if not (found := _LITERAL.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("text", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _formula(state: StateInline, silent: bool) -> bool:
    if not (found := _FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("math_inline", "math", 0).content = found[found.lastgroup or 0]
    state.pos = found.end()
    return True


def _formula_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Lets `$$` on a line of its own end the paragraph above it."""
    if silent:
        return getLine(state, start).rstrip() == "$$" and not state.is_code_block(start)
    return _math_block(state, start, end, silent)


def _whole_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Reads a pipe table, and mends the rows that have more cells than its header."""
    first = len(state.tokens)
    if not table(state, start, end, silent):
        return False
    cells = [token for token in state.tokens[first:] if token.type == "inline"]
    width = sum(token.type == "th_open" for token in state.tokens[first:])
    for line, at in enumerate(range(width, len(cells), width or 1), start + 2):
        texts = escapedSplit(getLine(state, line).strip().removeprefix("|"))
        if "".join(texts[width:]).strip():
            for cell, text in zip(cells[at : at + width], _fitted(texts, width), strict=True):
                cell.content = text.strip()
    return True


def _fitted(texts: list[str], width: int) -> list[str]:
    """Joins cells that a bar in code parted, and puts what is left in the last."""
    texts = texts if texts[-1] else texts[:-1]
    cells: list[list[str]] = []
    is_open = False
    for left, text in zip(range(len(texts), 0, -1), texts, strict=True):
        if len(cells) == width or (is_open and len(cells) + left > width):
            cells[-1].append(text)
        else:
            cells.append([text])
        is_open ^= text.count("`") % 2 == 1
    return ["|".join(cell) for cell in cells]
