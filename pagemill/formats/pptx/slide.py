"""Reads one slide: its title, background, shapes, hidden content, notes, comments and footers."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from pagemill.document import (
    WHOLE_PAGE,
    Block,
    Kind,
    PageBox,
    StyledText,
    clean_text,
    has_right_to_left,
)
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.text import on_one_line, text_block, text_of
from pagemill.formats.ooxml.xml import attribute, child, content, descendant, flag
from pagemill.formats.pptx.overlays import with_boxes_in_cells
from pagemill.formats.pptx.reading_order import SlideItem, leaves, reading_order
from pagemill.formats.pptx.shapes import Content, ShapeReader
from pagemill.formats.pptx.templates import FURNITURE_ROLES, role_of
from pagemill.formats.reader import PartContent, blocks_and_ocr_regions
from pagemill.layout.structure.slide_margins import MARGIN, margin_kind

TITLE_SIZE = 20.0  # points, at least, for a text box to be taken for the title
COVER_SIZE = 32.0  # or this, if it stands below TITLE_ZONE
TITLE_ZONE = 0.3  # of the slide's height
TITLE_LARGER = 1.15  # times any other type on the slide
TITLE_CHARACTERS = 120
TITLE_LETTERS = 2
BANNER_PARAGRAPHS = 2


def read_slide(slide: XmlPart, deck: XmlPart, shapes: ShapeReader) -> PartContent:
    whole = PageBox(shapes.page.number, WHOLE_PAGE)
    shapes.build_scene(slide)
    items = [*with_boxes_in_cells(shapes.of_slide(slide)), *shapes.of_template(slide)]
    ordered = reading_order(items, right_to_left=_reads_right_to_left(leaves(items)))
    body = [piece for item in ordered for piece in item.content]
    titles = sorted(shapes.titles, key=lambda title: title.boxes[0].box.y0)
    if not titles and (title := _text_box_title(ordered) or _banner_title(ordered)):
        body = [piece for piece in body if piece is not title]
        titles = [replace(title.with_text(on_one_line(title.styled)), kind=Kind.HEADING, level=1)]
    elif not titles and shapes.page.number > 1:
        titles = [Block(Kind.HEADING, "", (whole,), level=1)]  # see `Block.is_break`

    content: Content = [*titles, *shapes.hidden_titles, *shapes.background(slide), *body]
    hidden_items = reading_order(shapes.hidden_items)
    content += [replace(piece, hidden=True) for item in hidden_items for piece in item.content]
    for annotations in (read_notes(slide, whole), read_comments(slide, deck, whole)):
        with shapes.isolating_damage():
            content += annotations
    content += shapes.furniture
    if not flag(slide.root, "show", True):
        content = [replace(piece, hidden=True) for piece in content]

    files = tuple(shapes.files.values())
    return PartContent(shapes.page, *blocks_and_ocr_regions(content), shapes.failure, files)


def _reads_right_to_left(items: Iterable[SlideItem]) -> bool:
    texts = [piece.text for item in items for piece in item.content if isinstance(piece, Block)]
    return 2 * sum(len(text) for text in texts if has_right_to_left(text)) > sum(map(len, texts))


def _text_box_title(items: Sequence[SlideItem]) -> Block | None:
    """Finds a text box that acts as the title: one short paragraph, the largest and highest."""
    texts = sorted(filter(_has_words, items), key=lambda item: -item.size)
    if not texts or (len(texts) > 1 and texts[0].size < TITLE_LARGER * texts[1].size):
        return None
    title, *more = texts[0].content
    if more or not isinstance(title, Block) or title.kind is not Kind.PARAGRAPH:
        return None
    top = title.boxes[0].box.y0
    others = [p.boxes[0].box for item in texts[1:] for p in item.content if isinstance(p, Block)]
    if any(box.y0 > MARGIN and box.y1 <= top for box in others):
        return None
    large = texts[0].size >= (TITLE_SIZE if top < TITLE_ZONE else COVER_SIZE)
    return title if large and len(title.text) <= TITLE_CHARACTERS else None


def _banner_title(items: Sequence[SlideItem]) -> Block | None:
    """Finds the only large text in the top margin, though others match it or a subtitle follows."""
    large = (item.content for item in items if item.size >= TITLE_SIZE and _has_words(item))
    texts = [piece for content in large for piece in content if isinstance(piece, Block)]
    high = [block for block in texts if margin_kind(block.boxes[0].box) is Kind.PAGE_HEADER]
    if not 0 < len(high) <= BANNER_PARAGRAPHS or high[0].boxes != high[-1].boxes:
        return None
    title = high[0]
    return title if title.kind is Kind.PARAGRAPH and len(title.text) <= TITLE_CHARACTERS else None


def _has_words(item: SlideItem) -> bool:
    """Tells words from figures such as `$4.2M`, which are often set larger than the title."""
    text = "".join(piece.text for piece in item.content if isinstance(piece, Block))
    return bool(item.size) and sum(map(str.isalpha, text)) >= TITLE_LETTERS


def read_notes(slide: XmlPart, place: PageBox) -> Iterator[Block]:
    for page in slide.related("notesSlide"):
        said = []
        for body in page.root.iter("{*}txBody"):
            text, role = text_of(body, page), role_of(body.getparent())
            if descendant(body, "r") is None and descendant(body, "fld") is not None:
                continue  # only the number or the date, which converters put in a plain text box
            if role not in FURNITURE_ROLES:
                said.append(text)
            elif text.text and role != "sldNum":
                yield text_block(FURNITURE_ROLES[role], text, place)
        if (notes := StyledText.join(said, "\n")).text:
            yield text_block(Kind.NOTE, notes, place)


def read_comments(slide: XmlPart, deck: XmlPart, place: PageBox) -> Iterator[Block]:
    """Yields the slide's comments, old-style and threaded, each with its author's name."""
    for part in slide.related("comments"):
        lists = deck.related("commentAuthors", "authors")
        authors = {
            attribute(author, "id"): clean_text(attribute(author, "name"))
            for each in lists
            for author in (each.root if each.name in deck.package else ())
        }
        for comment in part.root.iter("{*}cm", "{*}reply"):
            plain = StyledText(clean_text(content(child(comment, "text"))))
            if (text := plain if plain.text else text_of(child(comment, "txBody"), part)).text:
                author = StyledText(authors.get(attribute(comment, "authorId"), ""))
                yield text_block(Kind.COMMENT, StyledText.join([author, text], ": "), place)
