"""Turns paragraphs into blocks, and puts the objects that they anchor in reading order."""

from collections.abc import Iterable
from itertools import groupby

from pagemill.document import Block, Kind, Run, StyledText
from pagemill.formats.flow.heading_cues import is_field, width
from pagemill.formats.flow.items import Item, paragraph
from pagemill.formats.flow.lists import is_marked
from pagemill.formats.hwp import characters
from pagemill.formats.hwp.context import Context
from pagemill.formats.hwp.inline import Anchored, InlineReader, Line
from pagemill.formats.hwp.objects import LINE, floats, offset
from pagemill.formats.hwp.outline import is_title
from pagemill.formats.hwp.styles import ParaShape, over
from pagemill.formats.ooxml.colours import Fill
from pagemill.formats.ooxml.xml import Element, attribute, child, children, number
from pagemill.layout.text import CAPTION, ends_sentence

INLINE_BOX = 40  # characters; a box with no more, in a line of text, is part of that line
LONGEST_CAPTION = 100
TOP_MARGIN = 10 * LINE  # the usual one, with the header
FULL_LINE = 56  # Latin letters, or half as many Korean ones; a line of a page holds no fewer


def read_list(context: Context, holder: Element | None, backdrop: Fill) -> list[Item]:
    return read_paragraphs(context, ((each, backdrop) for each in children(holder, "p")))


def read_paragraphs(context: Context, elements: Iterable[tuple[Element, Fill]]) -> list[Item]:
    """Takes each paragraph with the fill that it lies on."""
    reader, items = InlineReader(context), list[Item]()
    pending: tuple[Line, Element, ParaShape] | None = None
    open_indent: int | None = None  # of a list item whose text may go on in the next paragraph
    for element, backdrop in elements:
        shape = context.styles.paragraph(element)
        line = reader.read(element, over(backdrop, shape.fill))
        if pending := (line, element, shape) if line.goes_on else None:
            continue
        own = _items(context, line, element, shape)
        last = own[0] if len(own) == 1 and isinstance(own[0], Block) else None
        typed = "".join(piece.text for piece in line.pieces if isinstance(piece, Run))
        indent = len(typed) - len(typed.lstrip())
        above = items[-1] if items else None
        is_indented = open_indent is not None and indent > open_indent + 1
        if last and is_indented and isinstance(above, Block) and _goes_on(above, last):
            items[-1] = above.with_text(StyledText.join([above.styled, last.styled], " "))
        else:
            items += own
            open_indent = indent if last and is_marked(last) else None
        if not last or width(last.text) < FULL_LINE or ends_sentence(last.text):
            open_indent = None
    return items + _items(context, *pending) if pending else items


def _goes_on(above: Block, below: Block) -> bool:
    """Authors end a list item's line with Enter, and indent the rest of it with spaces."""
    is_plain = below.kind is Kind.PARAGRAPH and not below.hidden and not is_marked(below)
    return is_plain and below.font_size == above.font_size and not is_field(below.text)


def _items(context: Context, line: Line, element: Element, shape: ParaShape) -> list[Item]:
    label = _label(context, shape)  # an empty paragraph takes a number too
    if not (line.pieces or line.hidden or line.after):
        return []
    before, pieces, after = _arranged(line.pieces, element)
    size = max(line.sizes, key=line.sizes.__getitem__, default=None)
    items, is_first = before, True
    for is_text, group in groupby(pieces, lambda piece: isinstance(piece, Run)):
        own = list(group)
        if not is_text:
            items += [item for piece in own if isinstance(piece, Anchored) for item in piece.items]
            continue
        runs = [piece for piece in own if isinstance(piece, Run)]
        if is_first:
            level = context.styles.outline_level(element) or 0
            blocks = _blocks(
                runs, shape, level if level <= context.outline_depth else 0, label, size
            )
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
    runs: list[Run], shape: ParaShape, level: int, label: str, size: float | None
) -> list[Block]:
    """`level` is the paragraph's in the outline, or 0."""
    text = "".join(run.text for run in runs).strip()
    is_counted = any(map(str.isalnum, label))
    if level and is_title(text if is_counted else f"{label} {text}", level):
        return paragraph(runs, Kind.HEADING, level, label=label, font_size=size)
    if is_counted:
        return paragraph(runs, Kind.LIST_ITEM, shape.level, label=label, font_size=size)
    if label:  # it stays a paragraph for now, as if its bullet were typed, and may be a heading
        return paragraph(runs, level=shape.level, label=label, font_size=size)
    if len(text) <= LONGEST_CAPTION and CAPTION.match(text) and not ends_sentence(text):
        return paragraph(runs, Kind.CAPTION)
    return paragraph(runs, font_size=size)


def _arranged(
    pieces: list[Run | Anchored], element: Element
) -> tuple[list[Item], list[Run | Anchored], list[Item]]:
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
    line_top = number(child(element, "linesegarray", "lineseg"), "vertpos")
    above = [item for each in floating if _is_above(each.element, line_top) for item in each.items]
    below = [
        item for each in floating if not _is_above(each.element, line_top) for item in each.items
    ]
    return above, own, pictures + below


def _inline_box(items: list[Item]) -> Block | None:
    box = items[0] if len(items) == 1 else None
    if isinstance(box, Block) and box.kind is Kind.PARAGRAPH and not box.hidden:
        return box if len(box.text) <= INLINE_BOX else None
    return None


def _place(anchored: Anchored) -> tuple[float, float]:
    element = anchored.element
    return round(offset(element, "vertOffset") / LINE), offset(element, "horzOffset")


def _is_above(element: Element, line_top: float) -> bool:
    """Whether it lies above the paragraph's first line, or takes its place and pushes it down."""
    position = child(element, "pos")
    if attribute(position, "vertAlign", "TOP") != "TOP":
        return False
    origin = {"PAPER": -TOP_MARGIN, "PAGE": 0.0}.get(attribute(position, "vertRelTo"), line_top)
    pushes = attribute(element, "textWrap") == "TOP_AND_BOTTOM"
    return origin + offset(element, "vertOffset") < line_top + (LINE if pushes else -LINE)
