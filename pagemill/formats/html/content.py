"""Turns a page of HTML into items. Each pass first rewrites one dialect to plain elements."""

import re
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace
from turbohtml import Document, Element, Text

from pagemill.document import FURNITURE, Block, Kind, clean_text
from pagemill.errors import Code, Failure
from pagemill.formats.flow.headings import infer_headings
from pagemill.formats.flow.items import Item, Picture
from pagemill.formats.flow.reader import Flow
from pagemill.formats.html.blocks import BlockBuilder
from pagemill.formats.html.dom import Resource, attribute, parse_html, words_of
from pagemill.formats.html.formulas import rewrite_formulas
from pagemill.formats.html.furniture import SHORT, page_furniture
from pagemill.formats.html.notes import rewrite_notes
from pagemill.formats.html.office import is_from_office, rewrite_office_markup
from pagemill.formats.html.page import StyledPage
from pagemill.formats.reader import ReadOptions

MOST_FRAMES = 500  # in all; a saved workbook has one for each sheet
PLACEHOLDER_CHARACTERS = 300  # of a page that only says that it needs scripts

_LINE_NUMBERS = (
    "pre .linenos, pre .lineno, td.linenos, .highlight .gutter, .syntaxhighlighter .gutter"
    ", .rouge-gutter, .line-numbers-rows, .mw-editsection"
)
_NO_TITLE = re.compile(
    r"untitled.*|unknown( title)?|(new |html )?(document|page) ?\d*|insert title here"
    r"|제목 ?없음|무제 ?(문서|\d*)"
)
_PLACEHOLDER = re.compile(r"javascript|loading|자바 ?스크립트|로딩|불러오는", re.IGNORECASE)
_SAVE = "open it in a browser, and save it as MHTML or PDF"


def html_items(
    html: str | bytes, options: ReadOptions, resource: Resource, *, main_only: bool
) -> list[Item]:
    """With `main_only`, menus and the like become page headers and footers."""
    return PageReader(options, resource).items(parse_html(html), main_only=main_only)


class PageReader:
    """Reads a page, and the frames in it that the file holds."""

    def __init__(self, options: ReadOptions, resource: Resource) -> None:
        self._options, self._resource = options, resource
        self._frames: set[str] = set()
        self._missing: list[str] = []

    def flow(self, document: Document) -> Flow:
        """Reads a page that is a document by itself."""
        title, has_scripts = title_of(document), document.select_one("script") is not None
        refresh = document.meta_refresh()
        items = self.items(document, main_only=True)
        body = [item for item in items if _is_body(item)]
        text = " ".join(item.text for item in body if isinstance(item, Block))
        is_placeholder = len(text) < PLACEHOLDER_CHARACTERS and _PLACEHOLDER.search(text)
        cause = None
        if self._missing:
            cause = f"the page's frames are other files, which are not opened: {self._missing[0]}"
        elif refresh and not body:
            cause = "the page only leads to another, which is not fetched"
        elif has_scripts and (not body or (is_placeholder and len(body) <= 2)):
            cause = "the page has no text without its scripts, which are not run"
        omitted = Failure(Code.UNSUPPORTED, f"{cause}; {_SAVE}") if cause else None
        return Flow(items, _without_site_name(title, body), omitted)

    def items(self, document: Document, *, main_only: bool) -> list[Item]:
        page = StyledPage(document, self._resource)
        from_office = is_from_office(page)
        if from_office:
            rewrite_office_markup(page)
        rewrite_formulas(page)
        rewrite_notes(page)
        rewrite_ruby(document)
        _remove_aids(page)
        furniture = page_furniture(page, title_of(document)) if main_only else set()
        frame_items = partial(self._frame_items, main_only=main_only)
        items = BlockBuilder(page, self._options, furniture, frame_items).items()
        if furniture and not any(map(_is_body, items)):  # then the menus are all that it is
            items = BlockBuilder(page, self._options, (), frame_items).items()
        if not any(map(_is_body, items)):
            self._missing += [
                attribute(frame, "src")
                for frame in document.select("iframe[src*='.']")
                if page.is_shown(frame)
            ]
        if main_only and (from_office or not document.select_one("h1, h2, h3")):
            items = infer_headings(items)
        return _with_footers(items)

    def _frame_items(self, frame: Element, *, main_only: bool) -> list[Item]:
        url, html = attribute(frame, "src"), attribute(frame, "srcdoc")
        if (html or url) in self._frames or len(self._frames) >= MOST_FRAMES:
            return []
        self._frames.add(html or url)
        if data := html or self._resource(url):
            missing = len(self._missing)
            items = self.items(parse_html(data), main_only=main_only)
            del self._missing[missing:]  # an advertisement's own frames
            return items
        if frame.tag == "frame" and url not in ("", "about:blank"):
            self._missing.append(url)
        return []


def title_of(document: Document) -> str:
    element = document.select_one("title:not(svg title)")
    return authored_title(element.text) if element else ""


def authored_title(text: str) -> str:
    """Returns nothing for the title that an editor gives a new page."""
    title = " ".join(clean_text(text).split())
    return "" if _NO_TITLE.fullmatch(title.lower()) else title


def rewrite_ruby(document: Document) -> None:
    """Puts the reading after the whole word, which is then found by a search."""
    for ruby in document.select("ruby"):
        reading = "".join(words_of(each.extract()) for each in ruby.select("rt"))
        if reading:
            ruby.append(Text(f"({reading})"))


def _remove_aids(page: StyledPage) -> None:
    """Removes what is no text of the page: code, line numbers, and the ¶ beside a heading."""
    document = page.document
    document.remove(f"script, style, template:not([shadowrootmode], [shadowmode]), {_LINE_NUMBERS}")
    for link in document.select("a[href*='#']"):
        if words_of(link) in ("¶", "#", "§", "🔗", "\uf0c1"):
            link.extract()
    stand_ins = document.select("body noscript")
    size = sum(len(words_of(each)) for each in stand_ins)
    body = document.select_one("body")
    if body and size > PLACEHOLDER_CHARACTERS > len(words_of(body)) - size:
        for each in stand_ins:  # it holds the text that the scripts would show
            page.show(each)


def _is_body(item: Item) -> bool:
    return not item.hidden and (isinstance(item, Picture) or item.kind not in FURNITURE)


def _with_footers(items: list[Item]) -> list[Item]:
    """What stands before the first heading or the first long text is at the page's head."""
    body = [(n, item) for n, item in enumerate(items) if _is_body(item)]
    starts = (
        n
        for n, item in body
        if isinstance(item, Block) and (item.kind is Kind.HEADING or len(item.text) > SHORT)
    )
    start = next(starts, body[0][0] if body else len(items))
    return items[:start] + [
        replace(item, kind=Kind.PAGE_FOOTER)
        if isinstance(item, Block) and item.kind is Kind.PAGE_HEADER
        else item
        for item in items[start:]
    ]


def _without_site_name(title: str, body: Sequence[Item]) -> str | None:
    """`<title>` is often the main heading with the name of the site before or after it."""
    headings = [item for item in body if isinstance(item, Block) and item.kind is Kind.HEADING]
    named = [h.text for h in headings if h.text in title and h.level == 1]
    named += [h.text for h in headings[:3] if h.text in title and 2 * len(h.text) > len(title)]
    return max(named, key=len, default=title) or None
