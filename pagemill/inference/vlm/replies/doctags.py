"""Parses DocTags, the markup of granite-docling: nested tags, each with a box on a grid of 500."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from pagemill.document import Block, Box, Kind, PageBox
from pagemill.inference.vlm.replies import otsl
from pagemill.inference.vlm.replies.blocks import marked, place_of, table_blocks, text_blocks
from pagemill.inference.vlm.replies.faults import BadReplyError, Fault, malformed
from pagemill.layout.text import DEEPEST_HEADING, ENUMERATOR

BOX_SCALE = 500
DEEPEST = 32  # tags within tags

_KINDS = {
    "title": Kind.HEADING,
    **{f"section_header_level_{level}": Kind.HEADING for level in range(7)},
    "list_item": Kind.LIST_ITEM,
    "caption": Kind.CAPTION,
    "footnote": Kind.FOOTNOTE,
    "formula": Kind.FORMULA,
    "code": Kind.CODE,
    "page_header": Kind.PAGE_HEADER,
    "page_footer": Kind.PAGE_FOOTER,
}
_TICKS = {"checkbox_selected": "☑ ", "checkbox_unselected": "☐ "}
_LISTS = ("ordered_list", "unordered_list")
_PICTURES = ("picture", "chart")
_OTHERS = (
    "doctag otsl document_index text paragraph reference handwritten_text inline smiles form"
    r" key_value_region key_\d{1,4} value_\d{1,4}"
)
_NAMES = "|".join([*_KINDS, *_TICKS, *_LISTS, *_PICTURES, *_OTHERS.split()])
# Whatever else stands in angle brackets is the page's own text.
_TAG = re.compile(rf"<(/?)({_NAMES})>|<loc_(-?\d+)>")
_UNPAIRED = re.compile(r"<(link_\d+|page_break)>")
_PICTURE_CLASS = re.compile(r"^(\s*<(?!(?:[felux]cel|[cr]hed|srow)>)[a-z_]+>)+")
_LANGUAGE = re.compile(r"^\s*<_[^<>]+_>")


class _DocTag(Struct):
    name: str
    corners: list[str] = []
    content: list["_DocTag | str"] = []

    @property
    def text(self) -> str:
        return "".join(part for part in self.content if isinstance(part, str))

    @property
    def children(self) -> list["_DocTag"]:
        return [part for part in self.content if isinstance(part, _DocTag)]


def doctags_blocks(doctags: str, place: PageBox | None = None) -> list[Block]:
    """Parses DocTags. Text with no box gets `place`, and is a fault without that."""
    return list(_blocks(_tree(_UNPAIRED.sub("", doctags)), place, 0))


def _tree(doctags: str) -> _DocTag:
    path = [_DocTag("doctag")]
    end = 0
    for tag in _TAG.finditer(doctags):
        closes, name, corner = tag.groups()
        path[-1].content.append(doctags[end : tag.start()])
        end = tag.end()
        if corner:
            path[-1].corners.append(corner)
        elif not closes:
            path.append(_DocTag(name))
            path[-2].content.append(path[-1])
        elif len(path) == 1 or path.pop().name != name:
            raise malformed("a tag closes that is not open", tag[0])
        if len(path) > DEEPEST:
            raise malformed("tags open and never close", tag[0])
    if len(path) > 1:
        raise BadReplyError(Fault.TRUNCATED, f"<{path[-1].name}> does not end")
    path[0].content.append(doctags[end:])
    return path[0]


def _blocks(element: _DocTag, outer: PageBox | None, depth: int) -> Iterator[Block]:
    name, text, children = element.name, element.text, element.children
    places = _places(element)
    place = places[0] if places else outer
    if name == "inline" or (name in _KINDS and any(child.name == "inline" for child in children)):
        place = place or _around(element)
        text, children = _run_on(element), []
    if name in _PICTURES:
        text = _PICTURE_CLASS.sub("", text)
    captions = [child for child in children if child.name == "caption" and name != "doctag"]
    for caption in captions:
        yield from _blocks(caption, place, depth)
    if text.strip():
        if not place or name == "doctag":
            raise malformed("text has no box", text)
        for block in _own_blocks(name, text, place, depth):
            # Text has a box in each column that it runs through; a table's others are its cells'.
            yield block if block.cells else replace(block, boxes=places or block.boxes)
    number = 0
    for child in children:
        if name == "ordered_list" and child.name == "list_item":
            number += 1
            if not ENUMERATOR.match(child.text.strip()):
                child.content.insert(0, f"{number}. ")
        if child.name != "caption" or name == "doctag":
            yield from _blocks(child, place, depth + (name in _LISTS))


def _own_blocks(name: str, text: str, place: PageBox, depth: int) -> list[Block]:
    if name == "otsl" or (name in (*_PICTURES, "document_index") and otsl.TOKEN.search(text)):
        return table_blocks(otsl.otsl_cells(text), place)
    if otsl.TOKEN.search(text) and name != "code":
        raise malformed("a cell stands outside a table", text)
    kind = _KINDS.get(name, Kind.PARAGRAPH)
    level = int(name[-1]) + 1 if name.startswith("section") else depth * (name == "list_item")
    text = _LANGUAGE.sub("", text) if kind is Kind.CODE else _TICKS.get(name, "") + text
    return text_blocks(kind, text, place, min(level, DEEPEST_HEADING))


def _run_on(element: _DocTag) -> str:
    """Joins the runs of one paragraph, which DocTags stores without the spaces between them."""
    if element.name == "formula":
        return marked(element.text)
    parts = [part if isinstance(part, str) else _run_on(part) for part in element.content]
    return " ".join(_LANGUAGE.sub("", part) for part in parts)


def _places(element: _DocTag) -> tuple[PageBox, ...]:
    corners = element.corners
    return tuple(place_of(corners[at : at + 4], BOX_SCALE) for at in range(0, len(corners), 4))


def _around(element: _DocTag) -> PageBox | None:
    places = _places(element) or filter(None, map(_around, element.children))
    boxes = [place.box for place in places]
    return PageBox(1, Box.around(boxes)) if boxes else None
