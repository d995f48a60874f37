"""Writes a document as Markdown, HTML or JSON. Its own text never becomes markup."""

from collections.abc import Callable
from typing import NamedTuple

from pagemill.config import Visibility
from pagemill.document import Document
from pagemill.render.html import to_html
from pagemill.render.json import to_json
from pagemill.render.markdown import to_markdown


class Renderer(NamedTuple):
    suffix: str
    render: Callable[[Document, Visibility], str]


RENDERERS = {
    "markdown": Renderer(".md", to_markdown),
    "html": Renderer(".html", to_html),
    "json": Renderer(".json", to_json),
}
