"""Tells the HTML in a Markdown file from text in angle brackets, such as `cp <source> <target>`."""

import re
from collections.abc import Iterable
from html import escape

from pagemill.formats.html.appearance import TAG_STYLES
from pagemill.formats.html.dom import BLOCKS, VOID

UNSEEN = {"script", "style", "template", "title", "noscript"}
_KNOWN_TAGS = {*TAG_STYLES, *BLOCKS, *VOID, *UNSEEN} - {"dir", "menu", "search", "frame"} | {
    *("a", "span", "u", "ins", "mark", "small", "big", "font", "abbr", "q", "time", "bdi"),
    *("colgroup", "picture", "video", "audio", "svg", "nobr", "html", "head", "label", "button"),
    *("ruby", "rt", "rp", "object", "textarea"),
}
# Left open, these would take in all that follows.
_SWALLOWING = {*UNSEEN, "iframe", "textarea", "select", "video", "audio", "canvas", "object", "svg"}
_SWALLOWING |= {"xmp", "plaintext", "noframes", "noembed", "frameset", "dialog", "math", "xml"}
# People leave these open. Any other tag with no attribute is markup only if it is closed.
_LEFT_OPEN = {
    *("br", "hr", "wbr", "p", "div", "center", "details", "li", "tr", "td", "th", "dt", "dd"),
    *("b", "i", "u", "strong", "em", "sub", "sup", "small", "h1", "h2", "h3", "h4", "h5", "h6"),
}
# On a line of their own these open a block, whose end may be in a later part of the file.
_LONG = {
    *("table", "thead", "tbody", "pre", "script", "style", "template", "noscript"),
    *("ul", "ol", "dl", "blockquote", "section", "article", "aside", "nav", "main"),
}
_MARKUP = re.compile(
    r"""<!--(?:.*?-->|.*) | <!doctype\b[^<>]*+>
      | <(?P<raw>script|style)\b[^<>]*+(?<!/)>(?=.)(?:.*?</(?P=raw)\s*>|.*)
      | <(?P<end>/?)(?P<name>[a-z][a-z0-9-]*+)
        (?P<attributes>\s(?:(?:[^<>"']|"[^"]*+"|'[^']*+')*+|[^<>]*+)|/?)>
      | <
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"=|\shidden\b|/\Z", re.IGNORECASE)
_END_TAG = re.compile(r"</([\w-]+)\s*>")


def closed_tags(texts: Iterable[str]) -> set[str]:
    return {name.lower() for text in texts for name in _END_TAG.findall(text)}


class PlaceholderEscaper:
    """Escapes every `<` that is meant as text, which an HTML parser would drop with its words."""

    def __init__(self) -> None:
        self._shown: set[str] = set()  # unknown tags that were last opened as text
        self._in_drawing = False  # in MathML or SVG, every tag is markup

    def escaped(self, html: str, closed: set[str], *, inline: bool = False) -> str:
        """`closed` are the names of the end tags within reach."""
        return _MARKUP.sub(
            lambda found: escape(found[0]) if self._is_text(found, closed, inline) else found[0],
            html,
        )

    def _is_text(self, found: re.Match[str], closed: set[str], inline: bool) -> bool:
        if not found["name"]:
            return found[0] == "<"
        name = found["name"].lower()
        if name in ("math", "svg") and name in closed:
            self._in_drawing = not found["end"]
        if found["end"]:
            return name in self._shown
        self._shown.discard(name)
        if name in UNSEEN and name not in closed and (inline or name == "title"):
            return True  # it is only spoken of
        if name in _SWALLOWING - UNSEEN and name not in closed:
            return not found["attributes"].endswith("/")
        if _ATTRIBUTE.search(found["attributes"]):
            return False
        if name not in _KNOWN_TAGS and not self._in_drawing:
            self._shown.add(name)
            return True
        is_type_parameter = found["name"].isupper() and len(name) == 1 and name != "p"  # `Box<B>`
        is_left_open = name in _LEFT_OPEN and not (is_type_parameter or found["attributes"].strip())
        return not (name in closed or is_left_open or (name in _LONG and not inline))
