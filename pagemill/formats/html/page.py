"""A parsed page with its styles: what its attributes and style sheets make of each element."""

import re
from functools import cached_property

from turbohtml import Doctype, Document, Element

from pagemill.formats.html.appearance import Appearance, Look, appearance
from pagemill.formats.html.cascade import Declarations, page_styles
from pagemill.formats.html.dom import Resource, attribute
from pagemill.formats.ooxml.colours import WHITE

_FONT_POINTS = (7.5, 10, 12, 13.5, 18, 24, 36)  # of `<font size=1>` to 7
_LIST_TYPES = {"1": "decimal", "a": "lower-alpha", "A": "upper-alpha"}
_LIST_TYPES |= {"i": "lower-roman", "I": "upper-roman"}
_HINTED = (
    "[hidden], [bgcolor], [background], font, body[text], ol[type], li[type], dialog:not([open]),"
    " noscript, template"
)
_PANEL = re.compile(
    r"tab(bed|s)?[-_]*(pane|cont|item|block|body|box|view|\d)|accordion|(?<![\w-])collapse(?![\w-])"
    r"|collapsible|spoiler|faq|answer|(toggle|expand\w*)[-_]*(cont|body)|carousel-item|swiper-slide",
    re.IGNORECASE,
)
_REVEALED = "[data-aos], [data-w-id], [data-framer-appear-id], .wow, .reveal, .elementor-invisible"
_PAINT = ("color", "background", "font", "list-style")
# In a page with no doctype, a table does not take these from the text around it.
_QUIRKS = (("color", "initial"), ("font-size", "medium"))
_CONTROLS = "[aria-controls], [data-target], [data-bs-target], [onclick], a[href]"
_QUOTED_NAME = re.compile(r"""["']#?([\w-]+)["']""")


class StyledPage:
    def __init__(self, document: Document, resource: Resource) -> None:
        self.document, self.resource = document, resource
        self.declarations, self._openable, complete = page_styles(document, resource)
        # A style sheet that is not in the file may paint the page in any colour.
        self.look = Look(background=WHITE if complete else None)
        # A browser saves a page as MHTML without its scripts, but with its controls.
        self._is_scripted = bool(document.select_one("script, [onclick], [aria-controls], button"))
        has_doctype = any(isinstance(node, Doctype) for node in document)
        for table in () if has_doctype else document.select("table"):
            self.declarations[table] = _QUIRKS + self.declarations.get(table, ())
        for element in document.select(_HINTED):
            self.declarations[element] = _hints(element) + self.declarations.get(element, ())

    def appearance(self, element: Element, parent: Look) -> Appearance:
        declarations = self.declarations.get(element, ())
        found = appearance(element.tag, declarations, parent)
        if (found.removed or found.look.invisible > parent.invisible) and self._opens(element):
            shown = tuple(each for each in declarations if each[0].startswith(_PAINT))
            return appearance(element.tag, shown, parent)
        return found

    def css(self, element: Element, name: str) -> str:
        return dict(self.declarations.get(element, ())).get(name, "")

    def is_shown(self, element: Element) -> bool:
        around = [element, *(each for each in element.ancestors if isinstance(each, Element))]
        return not any(self.appearance(each, self.look).removed for each in around)

    def show(self, element: Element) -> None:
        """Drops its styles, which may hide it until a script has worked on it."""
        self.declarations.pop(element, None)

    def _opens(self, element: Element) -> bool:
        """Whether a click shows it, or the page's script does as it loads."""
        if element in self._openable or attribute(element, "hidden") == "until-found":
            return True
        if attribute(element, "role") == "tabpanel" or element.tag in ("html", "body"):
            return True
        if not self._is_scripted or element.tag in ("noscript", "template", "dialog"):
            return False
        name = attribute(element, "id")
        if name in self._controlled or _PANEL.search(f"{attribute(element, 'class')} {name}"):
            return True
        if element.matches(_REVEALED):  # as it is scrolled to
            return True
        return any(main == element or element in main.ancestors for main in self._only_main)

    @cached_property
    def _only_main(self) -> list[Element]:
        mains = self.document.select("main, [role=main]")
        return mains if len(mains) == 1 else []

    @cached_property
    def _controlled(self) -> set[str]:
        """The ids that the page's tabs and toggles name."""
        names: set[str] = set()
        for control in self.document.select(_CONTROLS):
            href = attribute(control, "href")
            names.update(attribute(control, "aria-controls").split())
            names.update(attribute(control, n)[1:] for n in ("data-target", "data-bs-target"))
            script = attribute(control, "onclick") + href * href.startswith("javascript:")
            names.update(_QUOTED_NAME.findall(script))
            if href.startswith("#") and control.closest("[class*=tab i], [data-toggle]"):
                names.add(href[1:])
        return names - {""}


def _hints(element: Element) -> Declarations:
    """The styles that attributes stand for. Any rule of a style sheet outranks them."""
    tag, hints = element.tag, list[tuple[str, str]]()
    is_shadow_root = element.attr("shadowrootmode") or element.attr("shadowmode")
    if "hidden" in element.attrs or (
        tag in ("dialog", "noscript", "template") and not is_shadow_root
    ):
        hints.append(("display", "none"))
    if colour := attribute(element, "bgcolor"):
        hints.append(("background-color", colour.lower()))
    if element.attr("background"):
        hints.append(("background-image", "url()"))
    if colour := attribute(element, "text" if tag == "body" else "color"):
        hints.append(("color", colour.lower()))
    if tag == "font" and re.fullmatch("[+-]?[0-9]", size := attribute(element, "size")):
        rank = int(size) + 3 * (size[0] in "+-")
        hints.append(("font-size", f"{_FONT_POINTS[min(max(rank, 1), 7) - 1]}pt"))
    if tag in ("ol", "li") and (style := _LIST_TYPES.get(attribute(element, "type"))):
        hints.append(("list-style-type", style))
    return tuple(hints)
