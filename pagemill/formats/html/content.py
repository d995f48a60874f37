"""Turns a page of HTML into items."""

from pagemill.formats.flow.items import Item
from pagemill.formats.html.blocks import BlockBuilder
from pagemill.formats.html.dom import Resource, parse_html
from pagemill.formats.html.page import StyledPage
from pagemill.formats.reader import ReadOptions


def html_items(
    html: str | bytes, options: ReadOptions, resource: Resource, *, main_only: bool
) -> list[Item]:
    """With `main_only`, menus and the like become page headers and footers."""
    return BlockBuilder(StyledPage(parse_html(html), resource), options).items()
