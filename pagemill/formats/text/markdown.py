"""Reads a Markdown file as GitHub shows it. Nothing that it links to is fetched or opened."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, BinaryIO

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from pagemill.document import Block, Kind, Page, clean_text
from pagemill.errors import Code, Failure
from pagemill.formats.reader import PartContent, ReadOptions
from pagemill.formats.text.encoding import read_text
from pagemill.formats.text.html_blocks import KNOWN_TAGS, UNSEEN, BlockBuilder
from pagemill.formats.text.parts import enclosed_stretches, markdown_parts
from pagemill.layout.text import is_unspaced

DEEPEST = 100  # lists, items and quotes within one another; the parser drops what lies deeper
FRONT_MATTER_CHARACTERS = 100_000

# Its first entry tells it from a rule that text follows.
_FRONT_MATTER = re.compile(
    r"---[ \t]*\n((?:[ \t]*(?:#.*)?\n)*+[\w\"'-]+[ \t]*:(?=\s)(?s:.*?)\n)(?:---|\.\.\.)[ \t]*$",
    re.MULTILINE,
)
_DEFINITION = re.compile(r"^\[[^\[\]\n]+\]:.*", re.MULTILINE)
_TAG_NAME = re.compile(r"</?([\w-]+)")
_LONE_TAG = re.compile(r"</?([\w-]+)[^<>=]*>")
_VERBATIM = {"fence": Kind.CODE, "code_block": Kind.CODE, "math_block": Kind.FORMULA}


class _MarkdownParser(MarkdownIt):
    """Keeps every link as it is written. The renderers decide which are safe to follow."""

    def __init__(self) -> None:
        super().__init__("commonmark", {"maxNesting": DEEPEST})
        self.enable(["table", "strikethrough"]).use(tasklists_plugin)
        self.use(footnote_plugin, inline=False, move_to_end=False)
        strict = dict.fromkeys(["allow_space", "allow_digits", "allow_blank_lines"], False)
        self.use(dollarmath_plugin, allow_labels=False, double_inline=True, **strict)

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


class MarkdownReader:
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._text, self._failure = read_text(file)
        found = _FRONT_MATTER.match(self._text, 0, FRONT_MATTER_CHARACTERS)
        self._front_matter = found[1] if found else ""
        self._parts = markdown_parts(self._text, found.end() if found else 0)
        self._parser = _MarkdownParser()
        self.part_count = len(self._parts)

    def read_part(self, number: int, options: ReadOptions) -> PartContent:
        links, footnotes = self._definitions
        environment = {"references": dict(links), "footnotes": {"refs": dict(footnotes)}}
        tokens = self._parser.parse(self._parts[number - 1].text_in(self._text), environment)
        blocks, title, failure = _blocks(tokens), None, None
        if number == 1 and self._front_matter:
            blocks = (Block(Kind.PARAGRAPH, clean_text(self._front_matter), hidden=True), *blocks)
            title = _title(self._front_matter)
        if any(token.level >= DEEPEST - 1 for token in tokens):
            failure = Failure(Code.TOO_LARGE, "lists or quotes are nested too deeply to be read")
        page = Page(number, 0.0, 0.0)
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


def _title(front_matter: str) -> str | None:
    with suppress(yaml.YAMLError, RecursionError):
        fields = yaml.load(
            front_matter, yaml.BaseLoader
        )  # which makes only strings, and no objects
        if isinstance(fields, dict) and isinstance(title := fields.get("title"), str):
            return " ".join(clean_text(title).split()) or None
    return None


def _blocks(tokens: Sequence[Token]) -> tuple[Block, ...]:
    builder = BlockBuilder()
    for token in tokens:
        if token.type == "inline":
            _add_inline(token.children or [], builder)
        elif token.type == "html_block":
            builder.raw(_LONE_TAG.sub(_escaped_unless_known, token.content))
        elif token.type in _VERBATIM:
            builder.start("pre", {}, _VERBATIM[token.type])
            builder.text(token.content)
            builder.end("pre")
        elif token.type == "footnote_reference_open":
            builder.start("aside", {}, Kind.FOOTNOTE)
            builder.mark(f"[{token.meta['label']}] ")
        else:
            _add_tag(token, builder)
    return builder.blocks()


def _add_tag(token: Token, builder: BlockBuilder) -> None:
    if token.nesting < 0:
        builder.end(token.tag or "aside")
    else:
        builder.start(token.tag, {name: str(value) for name, value in token.attrs.items()})


def _add_inline(tokens: Sequence[Token], builder: BlockBuilder) -> None:
    closed = {token.content.lower() for token in tokens if token.type == "html_inline"}
    for index, token in enumerate(tokens):
        following = tokens[index + 1].content if index + 1 < len(tokens) else ""
        match token.type:
            case "text":
                builder.text(token.content)
            case "code_inline":
                builder.text(token.content, "code")
            case "softbreak":
                builder.text("" if is_unspaced(tokens[index - 1].content, following) else " ")
            case "math_inline" if re.match("[A-Za-z{(]", following):  # as in `$HOME/$USER`
                builder.text(f"${token.content}$")
            case "math_inline" | "math_inline_double":
                builder.text(" ".join(token.content.split()), "formula")
            case "footnote_ref":
                builder.text(f"[{token.meta['label']}]")
            case "image":
                alt = "".join(
                    each.content or " " * (not each.nesting) for each in token.children or ()
                )
                builder.start("img", {"alt": alt})
            case "html_inline" if _is_meant_as_text(token.content, closed):
                builder.text(token.content)
            case "html_inline":
                builder.raw(token.content)
            case _:
                _add_tag(token, builder)


def _is_meant_as_text(html: str, tags_beside_it: set[str]) -> bool:
    """Whether a tag is a placeholder such as `<name>`, or a `<script>` that is only spoken of."""
    found = _TAG_NAME.match(html)
    name = found[1].lower() if found else ""
    if name in UNSEEN:
        return f"</{name}>" not in tags_beside_it
    return bool(name) and name not in KNOWN_TAGS and "=" not in html and not html.startswith("</")


def _escaped_unless_known(tag: re.Match[str]) -> str:
    return (
        tag[0] if not _is_meant_as_text(tag[0], {f"</{tag[1].lower()}>"}) else f"&lt;{tag[0][1:]}"
    )
