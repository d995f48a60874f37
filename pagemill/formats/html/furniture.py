"""Finds a site's menus, headers, footers, sidebars and notices. In doubt, a thing is content."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from turbohtml import Element

from pagemill.formats.html.dom import BLOCKS, HEADINGS, NOTE, attribute, child_elements, words_of
from pagemill.formats.html.page import StyledPage

LARGEST_SHARE = 0.4  # of the page's text outside links; what has more is content, whatever its name
MAIN_SHARE = 0.25  # a `<main>` with less does not hold the content
MENU_SHARE, LINKED_SHARE = 0.7, 0.3  # of an element's text, in links
MENU_LINKS = 3
INDEX_LINKS = 2  # times the other text; a page with more in links is a table of contents
SHORT = 200  # characters; less than a paragraph
LONGEST_NOTICE = 1500

_ROLES = {
    **dict.fromkeys(["nav", "navigation", "menubar", "search"], "navigation"),
    **dict.fromkeys(["header", "banner"], "header"),
    **dict.fromkeys(["footer", "contentinfo"], "footer"),
    **dict.fromkeys(["aside", "complementary"], "sidebar"),
}
_SITE = r"(?:(?:site|global|main|top|page|common|mw|md)-?)?"
_WRAP = r"(?:-?(?:wrap|wrapper|container|area|inner))?"
_NAMES = {
    "notice": r".*(?:cookie|consent|gdpr)-?(?:banner|bar|notice|consent|popup|law|message|modal).*"
    r"|onetrust-.*-sdk|cc-window|cookies?",
    "navigation": r"(?:.*-)?(?:[glsf]nb|nav|navi|navbar|navigation|nav(?:head|foot)er|breadcrumbs?"
    r"|(?:top|left|main|side|sub|quick)?menu|menubar|pagination|pager|paging|toolbar|skip\w*|share"
    r"|sharing|social|sns|related|location|util)(?:-.*)?",
    "header": rf"{_SITE}(?:header|masthead|topbar|head|hd){_WRAP}",
    "footer": rf"{_SITE}(?:footer|foot|ft|copyright){_WRAP}",
    "sidebar": r"(?:.*-)?(?:\w*sidebar|aside|rail|widget-area)(?:-.*)?|ads?|advert\w*",
}
_NAME = re.compile("|".join(f"(?P<{role}>{names})" for role, names in _NAMES.items()))
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|_+")
_COPYRIGHT = re.compile(r"copyright ?(?:[©ⓒ]|\(c\)|\d{4})|all rights? reserved", re.IGNORECASE)
_SKIP = re.compile(r"^(?:skip|jump) (?:to|nav)|(?:바로 ?가기|건너 ?뛰기)$", re.IGNORECASE)
_PAGING = ":scope > a:is([rel=next], [rel=prev], [rel=previous])[accesskey]"  # GNU Texinfo's
_DOCBOOK = ".navheader, .navfooter"
_TABLE_PARTS = {"table", "thead", "tbody", "tfoot", "tr", "td", "th"}
_TEXTS = {*HEADINGS, NOTE, "pre", "blockquote", "figure", "dl", "li"}
_OFFICE = (
    "div[title=header], div[title=footer], [style*='element:header'], [style*='element:footer']"
)


class _Size(NamedTuple):
    prose: int  # characters outside links
    linked: int
    links: int

    @property
    def link_share(self) -> float:
        return self.linked / max(1, self.prose + self.linked)


def page_furniture(page: StyledPage, title: str) -> set[Element]:
    """The page must be without its scripts and styles, which would count as text."""
    body = page.document.select_one("body")
    return {*_Finder(page, body, title).furniture(), *body.select(_OFFICE)} if body else set()


class _Finder:
    def __init__(self, page: StyledPage, body: Element, title: str) -> None:
        self._page, self._body = page, body
        self._size = cache(_size)
        self._prose = max(1, self._size(body).prose)
        named = _heading_in(title, body)
        self._main = self._declared_main() or (named and self._main_around(named))
        kept = [
            *self._first_headings(),
            *filter(None, [named]),
            *body.select(NOTE),
            *filter(None, [self._main]),
        ]
        self._kept = {each for element in kept for each in (element, *element.ancestors)}
        self._has_begun = False  # the content has, among the elements passed so far

    def furniture(self) -> Iterator[Element]:
        waiting = [(child, False, False) for child in reversed(child_elements(self._body))]
        while waiting:
            element, in_main, in_article = waiting.pop()
            in_main = in_main or element == self._main
            if element not in self._kept and self._is_furniture(element, in_main, in_article):
                yield element
            elif element.tag in _TEXTS or element.tag == "p":
                is_text = element.tag in HEADINGS or self._size(element).prose > SHORT / 4
                self._has_begun |= is_text
                if element.tag in ("li", "dl") and not in_main:
                    waiting += [(c, in_main, True) for c in reversed(child_elements(element))]
            elif not self._is_data_table(element):
                in_article = in_article or in_main or element.tag in ("article", "section")
                children = child_elements(element)
                self._has_begun |= not children and self._size(element).prose > SHORT
                waiting += [(child, in_main, in_article) for child in reversed(children)]

    def _is_furniture(self, element: Element, in_main: bool, in_article: bool) -> bool:
        if element.tag in _TEXTS - {"dl"} or element.tag in ("thead", "tbody", "tr", "th"):
            return False
        is_outside = self._main is not None and not in_main
        if element.tag not in BLOCKS and not (is_outside and element.select_one("div, ul, nav")):
            return not self._has_begun and _is_skip_link(element)
        size = self._size(element)
        if not self._has_begun and size.linked > size.prose and _is_skip_link(element):
            return True
        if size.prose > LARGEST_SHARE * self._prose or not (size.prose or size.linked):
            return False
        role, is_declared = _role(element)
        is_linked = size.link_share > LINKED_SHARE
        if size.prose < SHORT / 2 and size.links and element.select_one(_PAGING):
            return True
        if element.tag in _TABLE_PARTS and (not size.links or _has_header(element)):
            return is_declared or self._is_copyright(element)
        match role:
            case "notice":
                return not in_main and size.prose < LONGEST_NOTICE and _has_control(element)
            case "navigation" if is_declared:
                return is_linked or size.prose < SHORT or is_outside
            case "navigation" if size.link_share > 0.5 and size.links > 1:
                return True
            case "navigation" if size.prose < SHORT and (is_outside or element.matches(_DOCBOOK)):
                return True
            case "header" if not in_article:
                return is_linked or (size.links >= MENU_LINKS and size.prose < SHORT)
            case "footer" if not in_article:
                return is_declared or is_outside or is_linked or size.prose < LONGEST_NOTICE / 3
            case "sidebar" if is_outside or (is_linked and (not in_article or size.links > 4)):
                return True
        is_byline = self._has_begun and size.links < MENU_LINKS and size.prose > size.linked
        if is_outside and size.links and not is_byline and (is_linked or size.prose < SHORT / 4):
            return not element.select_one("table th")
        return self._is_unnamed_menu(element, size, in_main) or self._is_copyright(element)

    def _is_unnamed_menu(self, element: Element, size: _Size, in_main: bool) -> bool:
        """Links before the content begins, or in a column beside it. Others may be references."""
        if size.links < MENU_LINKS or size.link_share < MENU_SHARE or in_main:
            return False
        if self._prose < SHORT or size.linked > self._prose:  # the links are the content
            return False
        row = element.parent
        if element.tag == "td" and isinstance(row, Element):
            return self._size(row).prose > LARGEST_SHARE * self._prose
        return not self._has_begun and not element.select_one("h1, h2")

    def _is_copyright(self, element: Element) -> bool:
        """A site's address and copyright line, with which the page ends."""
        if element.tag == "p" or self._size(element).prose > 2 * SHORT or not self._has_begun:
            return False
        if not _COPYRIGHT.search(element.text) or element.select_one("pre, h1, h2, h3"):
            return False
        around = (element, *element.ancestors)
        return not any(after.text.strip() for each in around for after in each.next_siblings)

    def _is_data_table(self, element: Element) -> bool:
        """Whether its cells are values, which stay even if they are links."""
        if element.tag != "table" or element.select_one("table"):
            return False
        if _has_header(element) or not self._size(element).links:
            return True
        lengths = [len(cell.text) for cell in element.select("td")]
        return len(element.select("tr")) > 2 and 2 * max(lengths, default=0) < sum(lengths)

    def _declared_main(self) -> Element | None:
        for selector in ("main, [role=main]", "article"):
            found = [each for each in self._body.select(selector) if self._page.is_shown(each)]
            outer = [
                each
                for each in found
                if not (isinstance(each.parent, Element) and each.parent.closest(selector))
            ]
            if len(outer) == 1 and self._size(outer[0]).prose >= MAIN_SHARE * self._prose:
                return outer[0]
        return None

    def _main_around(self, title: Element) -> Element | None:
        """On a site's page, the least element with the title and the text that follows it."""
        for element in title.ancestors:
            if not isinstance(element, Element) or element == self._body:
                break
            if self._size(element).prose >= max(2 * SHORT, LARGEST_SHARE * self._prose):
                parts = self._body.select("nav, header, footer, div[id], div[class], ul")
                is_site = any(_role(e)[0] and element not in e.ancestors for e in parts)
                is_index = self._size(self._body).linked > INDEX_LINKS * self._prose
                return element if is_site and not is_index else None
        return None

    def _first_headings(self) -> list[Element]:
        """Those that may be the page's own. A site's name is a link."""
        if self._main and self._main.select_one("h1"):
            return []
        return [h for h in self._body.select("h1:not(a h1, nav h1)") if self._size(h).prose]


def _heading_in(title: str, body: Element) -> Element | None:
    """The longest heading that the title repeats, since a site's name is shorter as a rule."""
    headings = body.select(":is(h1, h2, h3):not(nav *, [role=navigation] *)")
    named = [each for each in headings if (words := words_of(each)) and words in title]
    return max(named, key=lambda each: (len(words_of(each)), -HEADINGS[each.tag]), default=None)


def _has_header(element: Element) -> bool:
    return (
        element.tag == "table"
        and bool(element.select_one("th"))
        and not element.select_one("table")
    )


def _is_skip_link(element: Element) -> bool:
    link = element if element.tag == "a" else element.select_one("a")
    if not link or "#" not in attribute(link, "href") or len(element.text) > SHORT:
        return False
    return _SKIP.search(words_of(link)) is not None


def _size(element: Element) -> _Size:
    links = [element] if element.tag == "a" else element.select("a[href], a[onclick], select")
    linked = sum(len(words_of(link)) for link in links)
    return _Size(max(0, len(words_of(element)) - linked - len(links)), linked, len(links))


def _role(element: Element) -> tuple[str, bool]:
    """What the element is for, and whether its tag or role says so, and not only a name."""
    if role := _ROLES.get(attribute(element, "role")) or _ROLES.get(element.tag):
        return role, True
    is_section = element.tag == "section" or element.has_class("section")  # named for its heading
    for (
        name
    ) in f"{'' if is_section else attribute(element, 'id')} {attribute(element, 'class')}".split():
        if found := _NAME.fullmatch(_WORD_START.sub("-", name).lower()):
            return found.lastgroup or "", False
    return "", False


def _has_control(element: Element) -> bool:
    return element.select_one("button, a, input") is not None
