import io
import zipfile

import pytest
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml.ns import qn
from pptx.util import Inches

from tests.samples import deck_of_pictures, new_slide, picture, saved


@pytest.fixture
def read_deck(read):
    return lambda data, **settings: read(data, "deck.pptx", **settings)


def texts(document):
    return [block.text for block in document.blocks if block.text]


def rezipped(data, change):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(output, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return output.getvalue()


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


def test_each_pictures_text_lands_at_its_own_place(read_deck):
    widths = (401, 402, 403, 404, 405)
    document = read_deck(deck_of_pictures(*(picture(size=(width, 100)) for width in widths)))
    assert texts(document) == ["Slide", *(f"fake {width}x100" for width in widths)]


def test_only_the_visible_part_of_a_picture_is_read(read_deck):
    deck, slide = new_slide()
    slide.shapes.add_picture(io.BytesIO(picture()), 0, Inches(2)).crop_right = 0.25
    assert texts(read_deck(saved(deck))) == ["Slide", "fake 300x100"]


def test_an_undecodable_picture_costs_only_itself(read_deck):
    data = deck_of_pictures(*(picture(size=(width, 100)) for width in (401, 402, 403)))

    def spoil(name, content):
        second = name.endswith(".png") and Image.open(io.BytesIO(content)).width == 402
        return b"not a picture" if second else content

    document = read_deck(rezipped(data, spoil))
    assert texts(document) == ["Slide", "fake 401x100", "fake 403x100"]
    assert [region.outcome for region in document.regions] == ["read", "undecodable", "read"]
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
