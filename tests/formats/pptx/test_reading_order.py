import random

import pytest

from pagemill.document import Box, Kind
from pagemill.formats.pptx.reading_order import SlideItem, reading_order
from tests.decks import add, group, pages, run, shape, texts
from tests.samples import block, new_slide

# Each is (x, y, width, height) in points, in the order in which it is read.
LAYOUTS = {
    "columns under their headings, between two wide texts": [
        (30, 100, 660, 30),
        *[(x, y, 320, height) for x in (30, 370) for y, height in ((140, 40), (180, 280))],
        (30, 470, 660, 30),
    ],
    "labels beside their texts": [
        (x, y, width, 60) for y in (100, 165, 230) for x, width in ((30, 120), (250, 440))
    ],
    "three cards under a title and a logo": [
        *[(30, 20, 700, 50), (800, 20, 140, 40)],
        *[(x, y, 250, height) for x in (60, 360, 660) for y, height in ((150, 80), (240, 30))],
    ],
    "tall boxes that overlap": [(30, y, 600, 200) for y in (140, 220, 300)],
    "a grid": [(x, y, 200, 100) for y in (100, 220) for x in (30, 260, 490)],
    "a grid of cards": [
        (x, y + down, 300, height)
        for y in (100, 320)
        for x in (30, 390)
        for down, height in ((0, 30), (30, 130))
    ],
    "a menu beside a text": [
        *[(10, y, 100, 40) for y in (100, 160, 220, 280)],
        *[(200, y, 480, 30) for y in (120, 180, 242, 300)],
    ],
    "steps that are not quite level": [
        (30, 204, 150, 80),
        (200, 190, 150, 80),
        (370, 215, 150, 80),
    ],
    "a dialogue": [(30, 100, 300, 50), (390, 170, 300, 50), (30, 240, 300, 50)],
    "labels on a picture, then a text": [
        *[(30, 100, 400, 400), (60, 150, 90, 30), (200, 400, 90, 30)],
        (450, 100, 240, 400),
    ],
    "frames that overlap a little": [(30, 110, 345, 400), (360, 100, 330, 400)],
}


def ordered(boxes, **options):
    items = [
        SlideItem(Box(x, y, x + width, y + height), [block(Kind.PARAGRAPH, str(n))], 18)
        for n, (x, y, width, height) in enumerate(boxes)
    ]
    random.Random(1).shuffle(items)
    return [int(item.content[0].text) for item in reading_order(items, **options)]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reading_order(layout):
    assert ordered(LAYOUTS[layout]) == list(range(len(LAYOUTS[layout])))


def test_a_heap_of_thousands_of_shapes_loses_none():
    assert sorted(ordered([(0, 0, 300, 300)] * 2000)) == list(range(2000))


def test_a_slide_in_hebrew_is_read_from_the_right():
    deck, slide = new_slide()
    add(slide, shape("שני", box=(30, 200, 200, 50)), shape("ראשון", box=(400, 200, 200, 50)))
    assert texts(pages(deck)[0]) == ["Slide", "ראשון", "שני"]


def test_nested_groups_scale_flip_and_turn_their_members():
    deck, slide = new_slide()
    pair = shape("second", box=(0, 0, 10, 10)), shape("first", box=(10, 0, 10, 10))
    inner = group(*pair, box=(0, 0, 100, 100), inner=(0, 0, 20, 10), turn='flipH="1"')
    add(slide, group(inner, box=(72, 270, 216, 216), inner=(0, 0, 100, 100), turn='rot="5400000"'))
    assert [(b.text, b.boxes[0].box) for b in pages(deck)[0].blocks[1:]] == [
        ("first", (0.1, 0.5, 0.4, 0.7)),
        ("second", (0.1, 0.7, 0.4, 0.9)),
    ]


def test_a_group_is_opened_for_what_lies_between_its_members():
    deck, slide = new_slide()
    one, two, three = (shape(str(n), box=(99, 100 * n, 300, 50)) for n in (1, 2, 3))
    add(slide, two, group(three, one))
    assert texts(pages(deck)[0]) == ["Slide", "1", "2", "3"]


def test_small_print_far_below_columns_comes_after_them_all():
    deck, slide = new_slide()
    for name, x in (("a", 30), ("b", 390)):
        add(slide, shape(run(f"{name}1", 'sz="5400"'), box=(x, 150, 300, 80)))
        add(slide, shape(f"{name}2", box=(x, 240, 300, 30)))
        add(slide, shape(run(f"{name}3", 'sz="900"'), box=(x, 510, 300, 20)))
    assert texts(pages(deck)[0]) == ["Slide", "a1", "a2", "b1", "b2", "a3", "b3"]
