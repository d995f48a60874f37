"""Numbers OpenDocument's lists and headings."""

from typing import NamedTuple

from pagemill.formats.office.counting import Count
from pagemill.formats.office.odf.styles import BULLET, LEVELS, Styles, whole_number
from pagemill.formats.office.paragraphs import Role
from pagemill.formats.ooxml.xml import Element, qualified


class Listing(NamedTuple):
    """The list that a paragraph is in."""

    style: str
    counter: Count
    depth: int = 0
    item: Element | None = None  # whose first paragraph this is; the others have no number


class Lists:
    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._by_id: dict[str, Count] = {}
        self._outline = Count()
        self._by_style: dict[str, Count] = {}

    def enter(self, element: Element, outer: Listing | None) -> Listing:
        style = qualified(element, "style-name")
        if outer:
            return Listing(style or outer.style, outer.counter, min(outer.depth + 1, LEVELS - 1))
        count = self._by_id.get(qualified(element, "continue-list"))
        if style and style == self._styles.outline:
            count = self._outline
        elif not count and qualified(element, "continue-numbering") == "true":
            count = self._by_style.get(style)
        count = self._by_style[style] = count or Count()
        if name := qualified(element, "id"):
            self._by_id[name] = count
        return Listing(style, count)

    def numbered(self, element: Element, role: Role, listing: Listing | None) -> Role:
        """Counts a paragraph or a heading, and gives it its label."""
        own = self._styles.value("paragraph", qualified(element, "style-name"), "list-style-name")
        if listing is None:
            level = whole_number(element, "outline-level", 0)
            if not level or own not in (None, self._styles.outline):
                return role
            listing = Listing(self._styles.outline, self._outline, min(level, LEVELS) - 1, element)
        if listing.item is None or qualified(element, "is-list-header") == "true":
            return role
        levels = self._styles.levels(
            qualified(listing.item, "style-override") or listing.style or own or ""
        )
        start = whole_number(listing.item, "start-value", -1)
        if start < 0 and qualified(element, "restart-numbering") == "true":
            start = levels[listing.depth].start
        label = listing.counter.label(levels, listing.depth, start if start >= 0 else None)
        is_shown = label or levels[listing.depth] is BULLET
        return role.listed(listing.depth + 1, label) if is_shown else role
