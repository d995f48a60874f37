"""Applies a page's own style sheets to its elements, as a desktop browser would on a screen."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Document, Element
from turbohtml.convert import css_specificity
from turbohtml.cssom import StyleDeclaration, StyleSheet

from pagemill.formats.html.dom import Resource, attribute

SCREEN_PIXELS = 1280  # the window's width, for media queries
DEEPEST_IMPORT = 3

# The properties that bear on what is seen, and their values. The last of a property counts.
Declarations = tuple[tuple[str, str], ...]

_READ = re.compile(
    r"display|visibility|opacity|color|background(-color|-image)?"
    r"|font(-size|-weight|-style)?|text-(decoration(-line)?|indent|shadow)|vertical-align"
    r"|list-style(-type)?|white-space|position|float|left|top|clip(-path)?|(max-)?(height|width)"
    r"|overflow(-y)?|animation(-name)?|transition|padding(-bottom)?|mso-list"
)
_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|/\*.*?(?:\*/|\Z)|<!--|-->|<!\[CDATA\[""", re.S)
_PUNCTUATION = re.compile(r"""\\.|"[^"\n]*"|'[^'\n]*'|url\([^()"']*\)|[{};]""")
_IMPORT = re.compile(r"""@import\s*(?:url\(\s*)?["']?([^"')\s]+)["']?\s*\)?(.*)""", re.I | re.S)
_WIDTH = re.compile(r"(?:(min|max)-(?:device-)?width\s*:|width\s*([<>])=?)\s*([\d.]+)(r?em)?")
_OTHER_MEDIA = re.compile(
    r"print|speech|aural|handheld|amzn|dark|portrait|forced|contrast|reduce|coarse|max-.*height"
)
_SELECTOR = re.compile(r"(?:\\.|\((?:[^()]|\([^()]*\))*+\)|\[[^\]]*+\]|[^,])++")
_ARGUMENTS = re.compile(r"\\.|\(.*\)|\[.*\]")
_NAME = re.compile(r"[.#]([\w-]++)(?!\0)")
_ACTED_ON = re.compile(r":(?:checked|target)\b")


class Styles(NamedTuple):
    of: dict[Element, Declarations]
    openable: set[Element]  # shown by a rule that a click brings into force
    complete: bool  # no linked style sheet is missing


def page_styles(document: Document, resource: Resource) -> Styles:
    sheets = _Sheets(resource)
    for element in document.select("style, link[rel~=stylesheet i]:not([rel~=alternate i])"):
        if not _on_screen(attribute(element, "media")) or element.closest("noscript"):
            continue
        if element.tag == "style":
            sheets.add(element.text, "", 0)
        else:
            sheets.load(attribute(element, "href"), 0)
    ranked: list[tuple[tuple[int, ...], list[Element], Declarations]] = []
    openable: set[Element] = set()
    for selector, (plain, important) in _rules(sheets.rules, document):
        try:
            if not _ACTED_ON.search(selector):
                matched, rank = document.select(selector), css_specificity(selector)[0]
                ranked += [((0, *rank), matched, plain), ((2, *rank), matched, important)]
            elif dict(plain + important).get("display") != "none":
                openable.update(document.select(_ACTED_ON.sub(":is(*)", selector)))
        except ValueError:  # a pseudo-element, or what a browser would not know either
            continue
    for element in document.select("[style]"):
        plain, important = _inline(attribute(element, "style"))
        ranked += [((1,), [element], plain)] if plain else []
        ranked += [((3,), [element], important)] if important else []
    declared: defaultdict[Element, Declarations] = defaultdict(tuple)
    for _, elements, declarations in sorted(ranked, key=lambda each: each[0]):
        for element in elements if declarations else ():
            declared[element] += declarations
    return Styles(dict(declared), openable, sheets.complete)


class _Sheets:
    """Collects the rules that are in force, from within `@media`, `@layer` and `@import` too."""

    def __init__(self, resource: Resource) -> None:
        self._resource = resource
        self._loaded: set[str] = set()
        self.rules: list[str] = []
        self.complete = True

    def load(self, url: str, depth: int) -> None:
        if url in self._loaded or depth > DEEPEST_IMPORT:
            return
        self._loaded.add(url)
        if (data := self._resource(url)) is None:
            self.complete = self.complete and "font" in url
        else:
            self.add(data.decode("utf-8-sig", "replace"), url, depth)

    def add(self, css: str, url: str, depth: int) -> None:
        css = _COMMENT.sub(lambda found: found[1] or "", css)
        start = braces = 0  # `braces` counts those of the rule that is being passed
        for mark in _PUNCTUATION.finditer(css):
            if mark[0] not in "{};":
                continue
            if braces:
                braces += {"{": 1, "}": -1, ";": 0}[mark[0]]
                if not braces and not (rule := css[start : mark.end()].strip()).startswith("@"):
                    self.rules.append(rule)
            elif mark[0] == "{":
                braces = not _is_group_in_force(css[start : mark.start()].strip().lower())
            elif (found := _IMPORT.match(css[start : mark.start()].strip())) and _on_screen(
                found[2]
            ):
                is_absolute = ":" in found[1] or found[1].startswith("/")
                folder = "" if is_absolute else posixpath.dirname(url)
                self.load(posixpath.join(folder, found[1]), depth + 1)
            start = start if braces else mark.end()


def _is_group_in_force(prelude: str) -> bool:
    if prelude.startswith("@media"):
        return _on_screen(prelude.removeprefix("@media"))
    return prelude.startswith(("@layer", "@supports")) and not prelude.startswith("@supports not")


def _on_screen(queries: str) -> bool:
    return any(_holds(query) != query.lstrip().startswith("not") for query in queries.split(","))


def _holds(query: str) -> bool:
    for bound, sign, number, em in _WIDTH.findall(query):
        pixels = int(number.partition(".")[0][:9] or 0) * (16 if em else 1)
        if pixels > SCREEN_PIXELS if bound == "min" or sign == ">" else pixels < SCREEN_PIXELS:
            return False
    return not _OTHER_MEDIA.search(query.lower())


def _rules(
    rules: list[str], document: Document
) -> Iterator[tuple[str, tuple[Declarations, Declarations]]]:
    """Passes over the selectors whose classes the page lacks, as most of a site's do."""
    if not rules:
        return
    names = {
        name
        for element in document.select("[class], [id]")
        for name in f"{attribute(element, 'class')} {attribute(element, 'id')}".lower().split()
    }
    for text in rules:
        selectors = [
            selector.strip()
            for selector in _SELECTOR.findall(text.partition("{")[0])
            if names.issuperset(_NAME.findall(_ARGUMENTS.sub("\0", selector).lower()))
        ]
        for rule in StyleSheet(text).rules if selectors else ():
            if any(declarations := _by_importance(rule.style)):
                yield from ((selector, declarations) for selector in selectors)


@lru_cache(4096)
def _inline(style: str) -> tuple[Declarations, Declarations]:
    return _by_importance(StyleDeclaration.parse(style))


def _by_importance(style: StyleDeclaration) -> tuple[Declarations, Declarations]:
    read = [(name, style[name].strip().lower()) for name in style if _READ.fullmatch(name)]
    return (
        tuple(each for each in read if not style.important(each[0])),
        tuple(each for each in read if style.important(each[0])),
    )
