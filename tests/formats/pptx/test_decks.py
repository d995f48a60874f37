"""Whole decks through `parse`, with a fake model."""

import asyncio
import io
import random

import pytest
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml.ns import qn
from pptx.util import Inches

from pagemill.chunking.chunker import chunk_document
from pagemill.config import Chunking, Config, Pipeline, Visibility
from pagemill.document import Kind
from pagemill.inference.engine import Result
from pagemill.sources.listing import list_files
from pagemill.stages.assemble import to_document
from pagemill.stages.records import ParsedRange, PartRange
from tests.decks import add, pages, rezipped, shape
from tests.fakes import pool, reply, singly
from tests.samples import (
    FAKE,
    block,
    deck_of_pictures,
    new_slide,
    picture,
    planned,
    saved,
    source,
    write,
)


@pytest.fixture
def read_deck(read):
    return lambda data, **settings: read(data, "deck.pptx", **settings)


def texts(document):
    return [block.text for block in document.blocks if block.text]


def test_title_bullets_and_notes(read_deck):
    deck, slide = new_slide(layout=1, title="Plan")
    body = slide.placeholders[1].text_frame
    body.text = "outer\ninner\vsecond line"
    body.paragraphs[1].level = 1
    slide.notes_slide.notes_text_frame.text = "say this"
    assert [(b.kind, b.level, b.text) for b in read_deck(saved(deck)).blocks] == [
        ("heading", 1, "Plan"),
        ("list_item", 1, "outer"),
        ("list_item", 2, "inner\nsecond line"),
        ("note", None, "say this"),
    ]


def test_shapes_are_read_by_position_and_groups_are_scaled(read_deck):
    deck, slide = new_slide()
    group = slide.shapes.add_group_shape()
    group.shapes.add_textbox(0, 0, Inches(1), Inches(1)).text = "last"
    group.left, group.top, group.width = Inches(5), Inches(6), Inches(2)
    slide.shapes.add_textbox(Inches(5), Inches(2.9), Inches(1), Inches(1)).text = "right"
    slide.shapes.add_textbox(Inches(1), Inches(3), Inches(1), Inches(1)).text = "left"
    document = read_deck(saved(deck))
    assert texts(document) == ["Slide", "left", "right", "last"]
    assert document.blocks[-1].boxes[0].box == (0.5, 0.8, 0.7, 0.9333)


def test_a_table_keeps_its_merged_cells(read_deck):
    deck, slide = new_slide()
    table = slide.shapes.add_table(2, 2, 0, Inches(2), Inches(4), Inches(2)).table
    table.cell(0, 0).merge(table.cell(0, 1))
    for place, text in {(0, 0): "both", (1, 0): "a", (1, 1): "b"}.items():
        table.cell(*place).text = text
    block = read_deck(saved(deck)).blocks[1]
    assert block.text == "both\na | b"
    assert [(c.row, c.column, c.column_span, c.header) for c in block.cells] == [
        (0, 0, 2, True),
        (1, 0, 1, False),
        (1, 1, 1, False),
    ]


def test_a_chart_is_a_table_of_its_data(read_deck):
    deck, slide = new_slide()
    data = CategoryChartData()
    data.categories = ["May", "June"]
    data.add_series("Boats", (3, 4.5))
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, Inches(2), Inches(4), Inches(3), data)
    assert texts(read_deck(saved(deck))) == ["Slide", "| Boats\nMay | 3\nJune | 4.5"]


def album(*slides):
    """Each slide is the widths of its pictures, each of which stands beside a label."""
    deck, _ = new_slide()
    for widths in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[6])
        for row, width in reversed(list(enumerate(widths))):
            data = io.BytesIO(picture(size=(width, 100)))
            slide.shapes.add_picture(data, Inches(4), Inches(row), height=Inches(0.8))
            add(slide, shape(f"label {width}", box=(0, 72 * row, 99, 57)))
    return deck


def test_each_pictures_text_lands_at_its_own_place_whatever_order_replies_come_in():
    slides = [[400, *range(first, first + 5)] for first in (401, 406, 411, 416)]
    waiting = {}

    async def ask(image):
        width = Image.open(io.BytesIO(image)).width
        assert width not in waiting  # the picture that is on every slide is asked for once
        waiting[width] = asyncio.Event()
        if len(waiting) == 21:
            for event in random.Random(4).sample(list(waiting.values()), 21):
                asyncio.get_running_loop().call_soon(event.set)
        await waiting[width].wait()
        answered.append(width)
        return Result(tuple(reply(f"picture {width}")))

    answered = []
    part = ParsedRange(PartRange(source(), 1, 5), "reader", tuple(pages(album(*slides))))
    document = to_document([asyncio.run(pool(singly(ask), 99).recognize(part))])
    assert answered != sorted(answered)
    assert [(b.boxes[0].page, b.text) for b in document.blocks[1:] if b.text] == [
        (page, f"{word} {width}")
        for page, widths in enumerate(slides, 2)
        for width in widths
        for word in ("label", "picture")
    ]


def test_a_pictures_heading_or_footer_is_only_text_of_its_slide():
    async def ask(_):
        return Result((block(Kind.HEADING, "Sale", level=1), block(Kind.PAGE_FOOTER, "Terms")))

    part = ParsedRange(
        PartRange(source(), 1, 1), "reader", tuple(pages(deck_of_pictures(picture())))
    )
    document = to_document([asyncio.run(pool(singly(ask), 1).recognize(part))])
    (chunk,) = chunk_document(document, Chunking())
    assert (chunk.headings, chunk.text) == (("Slide",), "Slide\n\nSale\n\nTerms")


def test_a_deck_is_cut_into_ranges_by_its_pictures(tmp_path):
    deck = saved(album([401, 402, 403], [], [404, 405, 406, 407, 408], []))
    (file,) = list_files(write(tmp_path, {"a.pptx": deck}))
    ranges = planned(file, Config(FAKE, pipeline=Pipeline(range_pages=4)))
    assert [(r.first, r.last) for r in ranges] == [(1, 2), (3, 3), (4, 4), (5, 5)]


def test_a_hidden_slide_and_notes_are_marked_in_blocks_and_chunks(read_deck):
    deck = album([401], [402])
    deck.slides[1].element.set("show", "0")
    deck.slides[2].notes_slide.notes_text_frame.text = "say this"
    document = read_deck(saved(deck))
    assert [b.text for b in document.blocks if b.hidden and b.text] == ["label 401", "fake 401x100"]
    assert [
        (c.headings, c.text)
        for c in chunk_document(document, Chunking(), None, Visibility(hidden=True))
    ] == [
        (("Slide",), "Slide"),
        ((), "Hidden: label 401\n\nfake 401x100"),
        ((), "label 402\n\nfake 402x100\n\nNotes: say this"),
    ]


def test_only_the_visible_part_of_a_picture_is_read(read_deck):
    deck, slide = new_slide()
    slide.shapes.add_picture(io.BytesIO(picture()), 0, Inches(2)).crop_right = 0.25
    assert texts(read_deck(saved(deck))) == ["Slide", "fake 300x100"]


def test_an_undecodable_picture_costs_only_itself(read_deck):
    data = saved(album(range(401, 407), range(407, 413)))

    def spoil(name, content):
        second = name.endswith(".png") and Image.open(io.BytesIO(content)).width == 402
        return b"not a picture" if second else content

    document = read_deck(rezipped(data, spoil))
    read = [text for text in texts(document) if text.startswith("fake")]
    assert read == [f"fake {width}x100" for width in range(401, 413) if width != 402]
    assert [region.outcome for region in document.regions] == ["read", "undecodable"] + [
        "read"
    ] * 10
    assert (document.status, document.failure.code) == ("partial", "unread_regions")


def test_a_slide_show_opens_like_a_deck(read):
    def as_show(_, content):
        return content.replace(
            b"presentationml.presentation.main", b"presentationml.slideshow.main"
        )

    assert texts(read(rezipped(saved(new_slide()[0]), as_show), "show.ppsx")) == ["Slide"]


def test_ink_and_fractional_positions_do_not_cost_the_slide(read_deck):
    deck, slide = new_slide()
    box = slide.shapes.add_textbox(0, Inches(3), Inches(1), Inches(1))
    box.text = "kept"
    box.element.spPr.xfrm.off.set("x", "914400.5")
    box.element.addnext(box.element.makeelement(qn("p:contentPart")))
    assert texts(read_deck(saved(deck))) == ["Slide", "kept"]
