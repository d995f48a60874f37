"""Reads a Markdown file as GitHub shows it. Nothing that it links to is fetched or opened."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, BinaryIO

from markdown_it.token import Token

from pagemill.document import Block, Kind, Page
from pagemill.errors import Code, Failure
from pagemill.formats.reader import PartContent, ReadOptions
from pagemill.formats.text.encoding import read_text
from pagemill.formats.text.front_matter import front_matter
from pagemill.formats.text.html_blocks import BlockBuilder
from pagemill.formats.text.markdown_parser import DEEPEST, MarkdownParser
from pagemill.formats.text.parts import enclosed_stretches, markdown_parts
from pagemill.formats.text.placeholders import PlaceholderEscaper, closed_tags
from pagemill.layout.text import is_unspaced

_DEFINITION = re.compile(r"^\[[^\[\]\n]+\]:.*", re.MULTILINE)
_HEADING_ID = re.compile(r"\{:? ?#[\w:.-]+(?: [.\w=-]+)* ?\}\Z")
_LATEX_COMMENT = re.compile(r"(?<![\\\d])%.*")  # it would run on once the lines are joined
_VERBATIM = {"fence": Kind.CODE, "code_block": Kind.CODE, "math_block": Kind.FORMULA}


class MarkdownReader:
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._text, self._failure = read_text(file)
        self._front_matter = front_matter(self._text)
        self._parts = markdown_parts(self._text, self._front_matter.end)
        self._parser = MarkdownParser()
        self.part_count = len(self._parts)

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        links, footnotes = self._definitions
        environment = {"references": dict(links), "footnotes": {"refs": dict(footnotes)}}
        tokens = self._parser.parse(self._parts[number - 1].text_in(self._text), environment)
        blocks, failure = _blocks(tokens), None
        if number == 1 and self._front_matter.text:  # about the text, and no part of it
            blocks = (Block(Kind.PAGE_HEADER, self._front_matter.text), *blocks)
        if any(token.level >= DEEPEST - 1 for token in tokens):
            failure = Failure(Code.TOO_LARGE, "lists or quotes are nested too deeply to be read")
        page, title = Page(number, 0.0, 0.0), self._front_matter.title
        return PartContent(page, blocks, omitted=self._failure or failure, title=title)

    @cached_property
    def _definitions(self) -> tuple[dict[str, Any], dict[str, int]]:
        """The links and footnotes of the whole file, since one part may define another's."""
        if self.part_count == 1:
            return {}, {}
        lines: dict[str, None] = {}
        stretches, reach = enclosed_stretches(self._text, 0), range(0)
        for found in _DEFINITION.finditer(self._text):
            while reach.stop <= found.start():
                stretch = next(stretches, None)
                reach = range(*stretch[:2]) if stretch else range(len(self._text), len(self._text))
            if found.start() not in reach:
                lines[found[0]] = None
        environment: dict[str, Any] = {}
        self._parser.parse("\n\n".join(lines), environment)
        footnotes = environment.get("footnotes", {}).get("refs", {})
        return environment.get("references", {}), dict.fromkeys(footnotes, -1)


def _blocks(tokens: Sequence[Token]) -> tuple[Block, ...]:
    builder, escaper = BlockBuilder(), PlaceholderEscaper()
    closed = closed_tags(
        token.content for token in tokens if token.type in ("html_block", "inline")
    )
    for index, token in enumerate(tokens):
        before = tokens[index - 1]
        if token.type == "admonition_open":  # its title alone would leave out `warning`
            builder.start("div", {})
            builder.text(token.info)
        elif token.type == "inline" and before.type != "admonition_title_open":
            children = token.children or []
            if before.type == "heading_open" and children and children[-1].type == "text":
                children[-1].content = _HEADING_ID.sub("", children[-1].content)
            _add_inline(children, builder, escaper)
        elif token.type == "html_block":
            builder.raw(escaper.escaped(token.content, closed))
        elif token.type in _VERBATIM:
            kind = Kind.FORMULA if token.info.strip() == "math" else _VERBATIM[token.type]
            builder.start("pre", {}, kind)
            builder.text(token.content if kind is Kind.CODE else _uncommented(token.content))
            builder.end("pre")
        elif token.type == "footnote_reference_open":
            builder.start("aside", {}, Kind.FOOTNOTE)
            builder.mark(f"[{token.meta['label']}] ")
        elif token.nesting or token.type == "hr":
            _add_tag(token, builder)
    return builder.blocks()


def _uncommented(latex: str) -> str:
    lines, newline, last = latex.strip("\n").rpartition("\n")
    return _LATEX_COMMENT.sub("", lines) + newline + last


def _add_tag(token: Token, builder: BlockBuilder) -> None:
    if token.nesting < 0:
        builder.end(token.tag or "aside")
    else:
        builder.start(token.tag, {name: str(value) for name, value in token.attrs.items()})


def _add_inline(
    tokens: Sequence[Token], builder: BlockBuilder, escaper: PlaceholderEscaper
) -> None:
    closed = closed_tags(token.content for token in tokens if token.type == "html_inline")
    for index, token in enumerate(tokens):
        following = tokens[index + 1].content if index + 1 < len(tokens) else ""
        match token.type:
            case "text":
                builder.text(token.content)
            case "code_inline":
                builder.text(token.content, "code")
            case "softbreak":
                builder.text("" if is_unspaced(tokens[index - 1].content, following) else " ")
            case "math_inline":
                builder.text(" ".join(token.content.split()), "formula")
            case "footnote_ref":
                builder.text(f"[{token.meta['label']}]")
            case "image":
                alt = "".join(
                    each.content or " " * (not each.nesting) for each in token.children or ()
                )
                builder.start("img", {"alt": alt})
            case "html_inline":
                builder.raw(escaper.escaped(token.content, closed, inline=True))
            case _:
                _add_tag(token, builder)
