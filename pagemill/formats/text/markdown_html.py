"""Writes parsed Markdown as HTML, so that its own markup and raw tags nest as in a viewer."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from markdown_it.token import Token

from pagemill.formats.flow.items import note_label
from pagemill.formats.html.dom import LATEX, NOTE
from pagemill.formats.text.placeholders import PlaceholderEscaper, closed_tags
from pagemill.layout.text import is_unspaced

_HEADING_ID = re.compile(r"\{:? ?#[\w:.-]+(?: [.\w=-]+)* ?\}\Z")
_LATEX_COMMENT = re.compile(r"(?<![\\\d])%.*")  # it would run on once the lines are joined
_OPEN_HEADING = re.compile(r"<(h[1-6])\b[^<>]*>(?!.*</?h[1-6]\b)", re.IGNORECASE | re.DOTALL)
_FORMATTING = re.compile(r"<(a|b|i|u|s|em|strong|code|font|small|big|tt|strike)\b", re.IGNORECASE)


def to_html(tokens: Sequence[Token]) -> str:
    return "<!doctype html><body>" + "".join(_blocks(tokens))


def _blocks(tokens: Sequence[Token]) -> Iterator[str]:
    escaper = PlaceholderEscaper()
    closed = closed_tags(
        token.content for token in tokens if token.type in ("html_block", "inline")
    )
    for index, token in enumerate(tokens):
        before = tokens[index - 1]
        if token.type == "admonition_open":  # its title alone would leave out `warning`
            yield f"<div>{escape(token.info)}"
        elif token.type == "inline" and before.type != "admonition_title_open":
            children = token.children or []
            if before.type == "heading_open" and children and children[-1].type == "text":
                children[-1].content = _HEADING_ID.sub("", children[-1].content)
            yield from _inline(children, escaper)
        elif token.type == "html_block":
            yield _raw(escaper.escaped(token.content, closed), closed)
        elif token.type == "math_block" or (token.type, token.info.strip()) == ("fence", "math"):
            yield f"<div><{LATEX}>{escape(_uncommented(token.content))}</{LATEX}></div>"
        elif token.type in ("fence", "code_block"):
            yield f"<pre>\n{escape(token.content)}</pre>"
        elif token.type == "footnote_reference_open":
            yield f'<{NOTE} label="{escape(note_label(token.meta["label"]))}">'
        elif token.type == "footnote_reference_close":
            yield f"</{NOTE}>"
        elif token.nesting or token.type == "hr":
            yield _tag(token)


def _raw(html: str, closed: set[str]) -> str:
    """Ends a comment or a heading that is never closed, with the block that it is in."""
    html += "-->" * (html.rfind("<!--") > html.rfind("-->"))
    heading = _OPEN_HEADING.search(html)
    html += "</h1>" if heading and heading[1].lower() not in closed else ""
    return html + _formatting_ends(html, closed)


def _formatting_ends(html: str, closed: set[str]) -> str:
    """HTML would open these tags again in every later paragraph."""
    return "".join(f"</{tag}>" for tag in _FORMATTING.findall(html) if tag.lower() not in closed)


def _uncommented(latex: str) -> str:
    lines, newline, last = latex.strip("\n").rpartition("\n")
    return _LATEX_COMMENT.sub("", lines) + newline + last


def _tag(token: Token) -> str:
    if token.nesting < 0:
        return f"</{token.tag}>"
    attributes = "".join(f' {name}="{escape(str(value))}"' for name, value in token.attrs.items())
    return f"<{token.tag}{attributes}>"


def _inline(tokens: Sequence[Token], escaper: PlaceholderEscaper) -> Iterator[str]:
    raw = [token.content for token in tokens if token.type == "html_inline"]
    closed = closed_tags(raw)
    for index, token in enumerate(tokens):
        following = tokens[index + 1].content if index + 1 < len(tokens) else ""
        match token.type:
            case "text":
                yield escape(token.content)
            case "code_inline":
                yield f"<code>{escape(token.content)}</code>"
            case "softbreak":
                yield "" if is_unspaced(tokens[index - 1].content, following) else " "
            case "math_inline":
                yield f"<{LATEX}>{escape(' '.join(token.content.split()))}</{LATEX}>"
            case "footnote_ref":
                yield escape(note_label(token.meta["label"]))
            case "image":
                alt = "".join(
                    each.content or " " * (not each.nesting) for each in token.children or ()
                )
                yield f'<img alt="{escape(alt)}" src="{escape(str(token.attrs["src"]))}">'
            case "html_inline":
                yield escaper.escaped(token.content, closed, inline=True)
            case _:
                yield _tag(token)
    yield _formatting_ends("".join(raw), closed)
