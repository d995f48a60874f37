"""Parses HTML as a browser does, and reads what the other modules need from its elements."""

import codecs
import re
from collections.abc import Callable
from html import escape

import turbohtml
from turbohtml import Document, Element

# Gives the bytes of a picture, a style sheet or a frame by its URL, if the file itself holds them.
Resource = Callable[[str], bytes | None]

# The passes that know a dialect of HTML rewrite it to these elements, with a `level` and a `label`.
ITEM, NOTE, COMMENT, LATEX = "pagemill-item", "pagemill-note", "pagemill-comment", "pagemill-latex"

HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = {*HEADINGS, ITEM, NOTE, COMMENT} | {
    *("p", "div", "blockquote", "ul", "ol", "li", "menu", "dir", "dl", "dt", "dd", "hr", "center"),
    *("table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th", "figure", "figcaption"),
    *("section", "article", "aside", "header", "footer", "main", "nav", "address", "hgroup"),
    *("form", "fieldset", "legend", "details", "summary", "dialog", "search", "marquee", "body"),
    *("pre", "xmp", "listing", "plaintext", "iframe", "frame"),
}
VOID = {"br", "hr", "img", "input", "col", "source", "track", "wbr", "meta", "link", "embed"}

_RAW_TEXT = {"script", "style", "title", "textarea", "iframe"}  # left open, they swallow the page
_SELF_ENDING = VOID | {"p", "li", "dt", "dd", "tr", "td", "th", "option"}
_XHTML = re.compile(r"<\?xml\b|xmlns=.http://www\.w3\.org/1999/xhtml")
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*\sencoding=["']([\w.:-]+)""")
_XML_SYNTAX = re.compile(
    r"""<(?P<tag>[a-z][\w:.-]*+)(?:\s++[^\s<>=/]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]++))?)*+
        \s*+/>
      | <(?P<raw>script|style)\b(?:.*?</(?P=raw)|.*)
      | <!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE | re.ASCII,
)
_INTEGER = re.compile(r"\s*([+-]?[0-9]{1,9})")


def parse_html(html: str | bytes, charset: str | None = None, *, xhtml: bool = False) -> Document:
    """`charset` is a MIME header's. It ranks below a BOM and above the page's own declaration."""
    if isinstance(html, bytes) and html.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        html = html.decode("utf-16", "replace")
    if isinstance(html, str):
        html = _without_xml_syntax(html.lstrip("\ufeff"), xhtml)
        return turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)
    if not charset and (declared := _XML_ENCODING.match(html)):
        charset = declared[1].decode()
    if charset and charset.lower().startswith(("utf-16", "unicode")) and b"\0" not in html[:200]:
        charset = None  # a page that was converted keeps its old label
    html = _without_xml_syntax(html.decode("latin-1"), xhtml).encode("latin-1")
    try:
        return _parse_bytes(html, charset)
    except LookupError:  # browsers pass over a label that they do not know
        return _parse_bytes(html, None)


def _parse_bytes(html: bytes, charset: str | None) -> Document:
    return turbohtml.parse(
        html,
        encoding=charset,
        detect_encoding=True,
        positions=False,
        allow_declarative_shadow_roots=False,
    )


def _without_xml_syntax(html: str, xhtml: bool) -> str:
    """Rewrites `<a/>` and CDATA, which HTML takes for a start tag and a comment."""
    xhtml = xhtml or _XHTML.search(html, 0, 2000) is not None

    def rewritten(found: re.Match[str]) -> str:
        if xhtml and found["cdata"] is not None:
            return escape(found["cdata"])
        tag = (found["tag"] or "").lower()
        if tag in _RAW_TEXT or (xhtml and tag and tag not in _SELF_ENDING):
            return f"{found[0][:-2]}></{tag}>"
        return found[0]

    return _XML_SYNTAX.sub(rewritten, html) if "/>" in html or xhtml else html


def attribute(element: Element, name: str) -> str:
    return (element.attr(name) or "").strip()


def integer(element: Element, name: str, default: int) -> int:
    value = element.attr(name)
    return int(found[1]) if value and (found := _INTEGER.match(value)) else default


def child_elements(element: Element) -> list[Element]:
    return [child for child in element if isinstance(child, Element)]


def words_of(element: Element) -> str:
    return " ".join(element.text.split())
