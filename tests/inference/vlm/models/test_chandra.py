import random

import pytest
from PIL import Image

from pagemill.inference.vlm.adapter import Task
from pagemill.inference.vlm.models import find_adapter
from pagemill.inference.vlm.models.chandra import MAX_PIXELS, MIN_PIXELS, on_grid
from pagemill.inference.vlm.replies.faults import Fault
from tests.inference.vlm.models.replies import (
    CHANDRA,
    fault,
    formulas,
    outline,
    read,
    request,
)

NAME = "chandra"


def div(label, html, box="0 0 1000 1000"):
    return f'<div data-bbox="{box}" data-label="{label}">{html}</div>'


def test_labels_and_tags_become_blocks():
    blocks = read(NAME, CHANDRA)
    assert outline(blocks) == [
        ("page_header", "Annual report"),
        ("heading", "Wind", 2),
        ("paragraph", "If a<b, add 10³\nnow"),
        ("figure", "A > B"),
        ("figure", "Two masts"),
        ("table", "Units\n120 | a < b"),
        ("formula", "P = k v^3"),
        ("list_item", "Costs", 1),
        ("list_item", "1. Gears", 2),
        ("list_item", "(b) Masts", 2),
    ]
    assert (formulas(blocks[2]), blocks[2].boxes[0].box) == (["a<b"], (0.1, 0.12, 0.9, 0.2))


def test_forms_listings_and_blank_pages():
    form = div("Form", '<p><input type="checkbox" checked/> Paid by <input value="Ada"></p>')
    code = div("Code-Block", "<pre><code>if a&lt;b:\n    c()</code></pre>")
    blocks = read(NAME, form + code + div("Blank-Page", "<p>This page is blank.</p>"))
    assert outline(blocks) == [("paragraph", "☑ Paid by Ada"), ("code", "if a<b:\n    c()")]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("I cannot read this.", "malformed"),
        (div("Text", "a") + "loose", "malformed"),
        ('<div data-label="Text">a</div>', "malformed"),
        (div("Text", "a", "0 0 1400 9"), "box"),
        (div("Table", "<table><tr><td>a</td></tr>"), "malformed"),
        (div("Text", "a")[:-6], "truncated"),
    ],
)
def test_a_bad_reply_is_refused(reply, reason):
    assert fault(NAME, reply) == reason


@pytest.mark.parametrize(
    ("size", "sized"),
    [((1632, 2112), (1624, 2100)), ((4000, 3000), (2884, 2156)), ((100, 50), (308, 168))],
)
def test_an_image_is_on_the_grid_within_bounds(size, sized):
    assert on_grid(*size, MIN_PIXELS, MAX_PIXELS) == sized


def test_the_scaling_is_its_makers():
    util = pytest.importorskip("chandra.model.util")
    draw = random.Random(0)
    for _ in range(60):
        size = draw.randint(40, 5000), draw.randint(40, 5000)
        assert (
            on_grid(*size, MIN_PIXELS, MAX_PIXELS) == util.scale_to_fit(Image.new("1", size)).size
        )


def test_the_prompt_is_its_makers_and_the_temperature_rises():
    prompts = pytest.importorskip("chandra.prompts")
    asked = [
        request(NAME, Task.TABLE, faults=[Fault.LOOP] * n)
        for n in range(find_adapter(NAME).attempts)
    ]
    assert asked[0].prompt == prompts.PROMPT_MAPPING["ocr_layout"]
    assert "0-1000" in asked[0].prompt
    assert [each.temperature for each in asked] == [0, 0.2, 0.4, 0.6, 0.8, 0.8, 0.8]
    assert [each.top_p for each in asked[:2]] == [0.1, 0.95]
    assert request(NAME).images[0].size == (2296, 1540)
