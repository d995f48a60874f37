"""Reads a Markdown file as GitHub shows it. Nothing that it links to is fetched or opened."""

import re
from functools import cached_property
from typing import Any, BinaryIO

from msgspec.structs import replace
from turbohtml import Comment, Element, Text

from pagemill.document import Block, Kind, Page
from pagemill.errors import Code, Failure
from pagemill.formats.flow.items import Item, Picture, loaded
from pagemill.formats.html.blocks import BlockBuilder
from pagemill.formats.html.content import rewrite_ruby
from pagemill.formats.html.dom import parse_html
from pagemill.formats.html.formulas import rewrite_formulas
from pagemill.formats.html.page import StyledPage
from pagemill.formats.reader import (
    ImageFile,
    OcrRegion,
    PartContent,
    ReadOptions,
    blocks_and_ocr_regions,
)
from pagemill.formats.text.encoding import read_text
from pagemill.formats.text.front_matter import front_matter
from pagemill.formats.text.markdown_html import to_html
from pagemill.formats.text.markdown_parser import DEEPEST, MarkdownParser
from pagemill.formats.text.parts import enclosed_stretches, markdown_parts
from pagemill.formats.text.placeholders import UNSEEN

_DEFINITION = re.compile(r"^\[[^\[\]\n]+\]:.*", re.MULTILINE)
_UNSEEN_STYLE = "display: none; white-space: pre"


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
        content: list[Block | OcrRegion] = []
        files, failure = dict[str, ImageFile](), None
        if number == 1 and self._front_matter.text:  # about the text, and no part of it
            content.append(Block(Kind.PAGE_HEADER, self._front_matter.text))
        for item in _items(to_html(tokens), options):
            if isinstance(item, Picture):
                content += loaded(item, 1, files)
            else:
                content.append(replace(item, font_size=None))
        if any(token.level >= DEEPEST - 1 for token in tokens):
            failure = Failure(Code.TOO_LARGE, "lists or quotes are nested too deeply to be read")
        return PartContent(
            Page(number, 0.0, 0.0),
            *blocks_and_ocr_regions(content),
            files=tuple(files.values()),
            omitted=self._failure or failure,
            title=self._front_matter.title,
        )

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


def _items(html: str, options: ReadOptions) -> list[Item]:
    document = parse_html(html, xhtml=True)  # as in MDX, `<Note/>` is closed
    # In a Markdown file these are a part of the text that its author sees.
    for node in list(document.descendants):
        if isinstance(node, Comment) or (isinstance(node, Element) and node.tag in UNSEEN):
            text = node.data if isinstance(node, Comment) else node.text
            node.replace_with(Element("div", {"style": _UNSEEN_STYLE}, [Text(text)]))
    page = StyledPage(document, lambda _: None)
    page.look = page.look._replace(background=None)  # a viewer may be light or dark
    rewrite_formulas(page)
    rewrite_ruby(document)
    return BlockBuilder(page, options).items()
