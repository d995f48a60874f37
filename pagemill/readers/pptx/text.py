"""The text of a shape."""

from collections.abc import Iterator
from typing import Any

from pagemill.document import Block, Kind, PageBox, clean_text

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_TITLES = ("title", "ctrTitle", "vertTitle")
_BULLETED = ("body", "obj")  # placeholders whose paragraphs are list items unless they opt out


def placeholder_type(shape: Any) -> str | None:
    placeholder = shape.element.find("./*/{*}nvPr/{*}ph")
    return None if placeholder is None else str(placeholder.get("type", "obj"))


def is_title(shape: Any) -> bool:
    return placeholder_type(shape) in _TITLES


def paragraph_texts(element: Any) -> Iterator[tuple[Any, str]]:
    """The paragraphs under an element that have any text, each with that text."""
    for paragraph in element.iter(f"{_DRAWING}p"):
        pieces = paragraph.iter("{*}t", f"{_DRAWING}br")  # `{*}` takes in equations' runs
        text = "".join("\n" if piece.tag.endswith("}br") else piece.text or "" for piece in pieces)
        if text := clean_text(text):
            yield paragraph, text


def text_of(element: Any) -> str:
    return "\n".join(text for _, text in paragraph_texts(element))


def shape_blocks(shape: Any, place: PageBox) -> Iterator[Block]:
    role = placeholder_type(shape)
    if role == "sldNum":
        return
    if role in _TITLES:
        if title := text_of(shape.element).replace("\n", " "):
            yield Block(Kind.HEADING, title, (place,), level=1)
        return
    for paragraph, text in paragraph_texts(shape.element):
        style = paragraph.find(f"{_DRAWING}pPr")
        marks = set() if style is None else {child.tag.removeprefix(_DRAWING) for child in style}
        if marks & {"buChar", "buAutoNum", "buBlip"} or (
            role in _BULLETED and "buNone" not in marks
        ):
            depth = 0 if style is None else int(style.get("lvl", 0))
            yield Block(Kind.LIST_ITEM, text, (place,), level=depth + 1)
        else:
            yield Block(Kind.PARAGRAPH, text, (place,))
