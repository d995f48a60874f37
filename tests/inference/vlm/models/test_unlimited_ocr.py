import json
import pickletools

import pytest
from PIL import Image

from pagemill.document import WHOLE_PAGE
from tests.inference.vlm.models.replies import (
    fault,
    outline,
    parse,
    printed,
    read,
    request,
)

NAME = "unlimited-ocr"
BLANK = Image.new("RGB", (60, 80), "white")


def page(number):
    return f"<PAGE><|det|>text [0, {number * 111}, 999, 999]<|/det|>Page {number}\n"


def test_one_page_is_asked_for_with_the_short_window():
    asked = request(NAME)
    assert (asked.prompt, asked.sglang_prompt) == ("<image>document parsing.", "document parsing.")
    assert (
        asked.extra_args
        == asked.sglang_body["custom_params"]
        == {"ngram_size": 35, "window_size": 128}
    )
    assert asked.sglang_body["images_config"] == {"image_mode": "gundam"}
    assert not asked.skip_special_tokens


def test_many_pages_are_padded_to_squares_and_have_the_long_window():
    asked = request(NAME, images=[printed((100, 200))] * 3, page_mode="base")
    assert asked.prompt == "<image><image><image>Multi page parsing."
    assert asked.extra_args == {"ngram_size": 35, "window_size": 1024}
    [image, *_] = asked.images
    assert image.size == (1024, 1024)
    assert [image.getpixel((x, 900))[0] for x in (250, 260, 760, 770)] == [127, 255, 255, 127]


def test_gundam_takes_one_page():
    with pytest.raises(ValueError, match="cannot take 2 images"):
        request(NAME, images=[printed()] * 2)


def test_sglang_is_sent_only_the_name_of_its_guard():
    guard = json.loads(request(NAME).sglang_body["custom_logit_processor"])["callable"]
    assert [code.name for code, *_ in pickletools.genops(bytes.fromhex(guard))] == [
        "GLOBAL",
        "STOP",
    ]


@pytest.mark.parametrize("start", [0, len("<PAGE>")])
def test_pages_are_split_back_past_a_blank_one(start):
    reply = (page(1) + "<PAGE>\n" + page(3))[start:] + "<｜end▁of▁sentence｜>"
    pages = parse(NAME, reply, images=[printed(), BLANK, printed()], page_mode="base")
    assert [[(b.text, b.boxes[0].page, b.boxes[0].box) for b in blocks] for blocks in pages] == [
        [("Page 1", 1, (0, 0.1111, 1, 1))],
        [],
        [("Page 3", 1, (0, 0.3333, 1, 1))],
    ]


@pytest.mark.parametrize(
    ("reply", "second", "reason"),
    [
        (page(1), printed(), "truncated"),
        (page(1) + "<PAGE>", printed(), "truncated"),
        (page(1) + page(2) + page(3), printed(), "malformed"),
        (page(1) + page(2), BLANK, "invented"),
    ],
)
def test_pages_that_do_not_match_their_images_are_refused(reply, second, reason):
    assert fault(NAME, reply, images=[printed(), second], page_mode="base") == reason


def test_deepseeks_tags_and_several_boxes():
    [block] = read(
        NAME, "<|ref|>sub_title<|/ref|><|det|>[[0, 0, 9, 9], [5, 5, 999, 999]]<|/det|>\n### Wind"
    )
    assert (outline([block]), block.boxes[0].box) == ([("heading", "Wind", 3)], WHOLE_PAGE)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "malformed"),
        ("text [1, 2, 3, 4]A server dropped the special tokens", "malformed"),
        (page(1) + "<|det|>text [1, 2", "malformed"),
        (page(1) + "<|det|>text [1, 2, 3, 4]<|/det|>", "truncated"),
        ("<|det|>text [1, 2, 3, 4000]<|/det|>a", "box"),
    ],
)
def test_a_bad_reply_is_refused(reply, reason):
    assert fault(NAME, reply) == reason
