"""Turns paragraphs into blocks, and puts the objects that they anchor in reading order."""

from collections.abc import Iterable
from itertools import groupby

from pagemill.document import Block, Kind, Run
from pagemill.formats.flow.heading_cues import is_field, may_be_heading
from pagemill.formats.flow.items import Item, paragraph
from pagemill.formats.hwp import characters
from pagemill.formats.hwp.context import Context
from pagemill.formats.hwp.inline import Anchored, InlineReader, Line
from pagemill.formats.hwp.objects import LINE, floats, offset
from pagemill.formats.hwp.styles import ParaShape, over
from pagemill.formats.ooxml.colours import Fill
from pagemill.formats.ooxml.xml import Element, attribute, child, children
from pagemill.layout.text import CAPTION

INLINE_BOX = 40  # characters; a box with no more, in a line of text, is part of that line
LONGEST_CAPTION = 100
_DEFAULT_SHAPE = ParaShape()


def read_list(context: Context, holder: Element | None, backdrop: Fill) -> list[Item]:
    return read_paragraphs(context, ((each, backdrop) for each in children(holder, "p")))


def read_paragraphs(context: Context, elements: Iterable[tuple[Element, Fill]]) -> list[Item]:
    """Takes each paragraph with the fill that it lies on."""
    reader, items = InlineReader(context), list[Item]()
    pending: tuple[Line, Element, ParaShape] | None = None
    for element, backdrop in elements:
        shape = context.styles.paragraphs.get(element.get("paraPrIDRef"), _DEFAULT_SHAPE)
        line = reader.read(element, over(backdrop, shape.fill))
        pending = (line, element, shape) if line.goes_on else None
        if not pending:
            items += _items(context, line, element, shape)
    return items + _items(context, *pending) if pending else items


def _items(context: Context, line: Line, element: Element, shape: ParaShape) -> list[Item]:
    label = _label(context, shape)  # an empty paragraph takes a number too
    if not (line.pieces or line.after):
        return []
    before, pieces, after = _arranged(line.pieces)
    size = max(line.sizes, key=line.sizes.__getitem__, default=None)
    items, is_first = before, True
    for is_text, group in groupby(pieces, lambda piece: isinstance(piece, Run)):
        own = list(group)
        if not is_text:
            items += [item for piece in own if isinstance(piece, Anchored) for item in piece.items]
            continue
        runs = [piece for piece in own if isinstance(piece, Run)]
        if is_first:
            named = context.styles.outline_levels.get(attribute(element, "styleIDRef"))
            blocks = _blocks(runs, shape, named, label, size)
        else:
            blocks = paragraph(runs, font_size=size)
        items, is_first = items + blocks, is_first and not blocks
    return [*items, *paragraph(line.hidden, hidden=True), *line.after, *after]


def _label(context: Context, shape: ParaShape) -> str:
    if shape.head == "BULLET":
        return characters.bullet(context.styles.bullets.get(shape.head_id, ""))
    if shape.head not in ("OUTLINE", "NUMBER"):
        return ""
    is_outline = shape.head == "OUTLINE"
    key = context.outline_id if is_outline else shape.head_id
    return characters.in_unicode(context.numbering.next(key, shape.level, is_outline=is_outline))


def _blocks(
    runs: list[Run], shape: ParaShape, named: int | None, label: str, size: float | None
) -> list[Block]:
    """`named` is the level that the name of the paragraph's style gives."""
    text = " ".join("".join(run.text for run in runs).split())
    is_counted = any(map(str.isalnum, label))
    level = shape.level if shape.head == "OUTLINE" else named
    # Authors number whole paragraphs with the outline too.
    if level and text and (is_counted or not label) and _is_title(text, level):
        return paragraph(runs, Kind.HEADING, level, label=label, font_size=size)
    if is_counted or (label and shape.level > 1):
        label = label if is_counted else ""
        return paragraph(runs, Kind.LIST_ITEM, shape.level, label=label, font_size=size)
    if len(text) <= LONGEST_CAPTION and CAPTION.match(text) and not label:
        return paragraph(runs, Kind.CAPTION)
    return paragraph(runs, label=label, font_size=size)  # as if its bullet were typed


def _is_title(text: str, level: int) -> bool:
    return may_be_heading(text[0].upper() + text[1:], None) and (level == 1 or not is_field(text))


def _arranged(pieces: list[Run | Anchored]) -> tuple[list[Item], list[Run | Anchored], list[Item]]:
    """Returns what stands above the paragraph, its own pieces, and what stands below it."""
    anchored = [piece for piece in pieces if isinstance(piece, Anchored)]
    if not anchored:
        return [], pieces, []
    has_text = any(isinstance(piece, Run) and piece.text.strip() for piece in pieces)
    own: list[Run | Anchored] = []
    floating: list[Anchored] = []
    pictures: list[Item] = []
    for piece in pieces:
        if isinstance(piece, Run):
            own.append(piece)
        elif floats(piece.element):
            floating.append(piece)
        elif has_text and (box := _inline_box(piece.items)):
            own += (Run(" "), *box.styled.all_runs, Run(" "))
        elif has_text and not any(isinstance(item, Block) for item in piece.items):
            pictures += piece.items  # or a sentence would be cut in two
        elif piece.items:
            own.append(piece)
    if len({attribute(child(each.element, "pos"), "vertRelTo") for each in floating}) == 1:
        floating.sort(key=_place)
    above = [item for each in floating if _is_above(each.element) for item in each.items]
    below = [item for each in floating if not _is_above(each.element) for item in each.items]
    return above, own, pictures + below


def _inline_box(items: list[Item]) -> Block | None:
    box = items[0] if len(items) == 1 else None
    if isinstance(box, Block) and box.kind is Kind.PARAGRAPH and not box.hidden:
        return box if len(box.text) <= INLINE_BOX else None
    return None


def _place(anchored: Anchored) -> tuple[float, float]:
    element = anchored.element
    return round(offset(element, "vertOffset") / LINE), offset(element, "horzOffset")


def _is_above(element: Element) -> bool:
    """Whether it takes the place of the paragraph's first line, and pushes the text down."""
    is_at_top = attribute(child(element, "pos"), "vertRelTo") == "PARA"
    is_at_top = is_at_top and offset(element, "vertOffset") < LINE
    return is_at_top and attribute(element, "textWrap") == "TOP_AND_BOTTOM"
