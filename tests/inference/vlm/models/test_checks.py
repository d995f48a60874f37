import random

import pytest
from PIL import Image, ImageChops, ImageDraw

from pagemill.inference.vlm.images import is_blank
from pagemill.inference.vlm.replies.loops import has_loop, is_looping
from tests.inference.vlm.models.replies import (
    TABLE,
)

SENTENCE = "The turbines turn slowly in the evening wind. "
LOOPS = {
    "a word": "the " * 300,
    "a letter": "哈" * 800,
    "a sentence": SENTENCE * 25,
    "a paragraph": "".join(f"{number}. {SENTENCE}" for number in range(20)) * 9,
    "a box": "<text><loc_1><loc_2><loc_3><loc_4>a</text>\n" * 12,
    "a boxed table": f"<BLOCK>table [1, 2, 3, 4]<CHILD>{TABLE}" * 7,
    "words in a cell": "<fcel>" + SENTENCE * 25,
    "a row without end": "<ecel>" * 400,
    "rows without end": "<tr><td>0</td><td></td></tr>" * 320,
    "dots without end": ". " * 2200,
    "latex": r"\quad " * 800,
}
NO_LOOPS = {
    "equal cells": ("<fcel>not applicable" * 20 + "<nl>") * 120,
    "empty cells": ("<ecel>" * 60 + "<nl>") * 100,
    "equal html cells": ("<tr>" + "<td>Yes</td>" * 12 + "</tr>\n") * 120,
    "equal pipe cells": "| none | none | none |\n" * 120,
    "a matrix": ("0 & " * 15 + "0 \\\\ ") * 16,
    "zeros": "0 0 0 0 0 0 0 0 0 0\n" * 100,
    "leader dots": "".join(f"Part {n} {'. ' * 150}{n}\n" for n in range(40)),
    "a form": ("Name " + "_" * 60 + "\n") * 40,
    "a refrain": SENTENCE * 6,
    "one word in many boxes": "".join(
        f"<BLOCK>text [1, {y}, 3, 999]<CHILD>Yes" for y in range(200)
    ),
}


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_is_seen_at_the_end_and_after_it_has_passed(name):
    assert is_looping("Wind power\n" + LOOPS[name])
    assert is_looping(("Wind power\n" + LOOPS[name])[:-3])
    left = LOOPS[name] + "".join(map(str, range(300)))
    assert (is_looping(left), has_loop(left)) == (False, True)


@pytest.mark.parametrize("name", NO_LOOPS)
def test_what_pages_repeat_is_no_loop_at_any_length(name):
    text = NO_LOOPS[name]
    assert not any(is_looping(text[:end]) for end in range(0, len(text), 37))


def paper(shade=(245, 240, 225), grain=0):
    noise = random.Random(0).randbytes(300 * 400)
    grains = Image.frombytes("L", (300, 400), noise).point(lambda level: level * grain // 255)
    return ImageChops.subtract(Image.new("RGB", (300, 400), shade), grains.convert("RGB"))


def written(image, text, fill):
    ImageDraw.Draw(image).text((150, 380), text, fill=fill, font_size=11)
    return image


def test_bare_paper_is_blank():
    speck = paper()
    speck.putpixel((9, 9), (0, 0, 0))
    shaded = Image.linear_gradient("L").point(lambda level: 200 + level // 6)
    images = [paper(), paper(grain=30), paper("black"), speck, shaded, Image.new("RGBA", (1, 1))]
    assert [is_blank(image) for image in images] == [True] * 6


def test_the_least_writing_is_not():
    images = [
        written(paper(), "1", "black"),
        written(paper("white"), "draft", (190, 190, 190)),
        written(paper("black"), "7", "white"),
        written(paper((0, 130, 0)), "red on green", (255, 0, 0)),
        written(Image.new("RGBA", (300, 400)), "on glass", "black"),
    ]
    assert [is_blank(image) for image in images] == [False] * 5
