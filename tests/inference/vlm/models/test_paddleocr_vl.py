import math

import pytest

from pagemill.document import WHOLE_PAGE
from pagemill.inference.vlm.adapter import Task
from tests.inference.vlm.models.replies import (
    OTSL,
    SPOTS,
    fault,
    formulas,
    from_article,
    layout,
    outline,
    printed,
    read,
    request,
    spot,
)

NAME = "paddleocr-vl"


def test_the_task_chooses_the_prompt():
    assert {task: request(NAME, task).prompt for task in Task} == {
        "page": "OCR:",
        "text": "OCR:",
        "table": "Table Recognition:",
        "formula": "Formula Recognition:",
        "chart": "Chart Recognition:",
        "seal": "Seal Recognition:",
        "spotting": "Spotting:",
    }
    assert request(NAME, page_mode="spotting").prompt == "Spotting:"
    assert [task for task in Task if not request(NAME, task).skip_special_tokens] == ["spotting"]


@pytest.mark.parametrize("task", [Task.SEAL, Task.SPOTTING])
def test_the_first_version_reads_as_text_what_it_never_learnt(task):
    assert request(NAME, task, version="1.0").prompt == "OCR:"
    assert outline(read(NAME, "EXIT", task, version="1.0")) == [("paragraph", "EXIT")]


@pytest.mark.parametrize(
    ("size", "task", "options", "sized"),
    [
        ((1700, 2200), Task.PAGE, {}, (868, 1120)),
        ((600, 300), Task.TEXT, {}, (588, 308)),
        ((300, 20), Task.TEXT, {}, (1316, 112)),
        ((1000, 700), Task.SPOTTING, {}, (1512, 1036)),
        ((1700, 2200), Task.PAGE, {"max_pixels": 2_000_000}, (1232, 1596)),
    ],
)
def test_an_image_is_whole_patches_within_its_budget(size, task, options, sized):
    asked = request(NAME, task, [printed(size)], **options)
    assert asked.images[0].size == sized
    assert (
        asked.processor_kwargs["min_pixels"]
        <= math.prod(sized)
        <= asked.processor_kwargs["max_pixels"]
    )


def test_a_formula_loses_its_margins():
    [image] = request(NAME, Task.FORMULA, [printed((400, 400))]).images
    assert image.width > 4 * image.height


def test_a_table_keeps_its_spans_and_formulas():
    [table] = read(NAME, OTSL, Task.TABLE)
    assert layout(table)[:3] == [(0, 0, "Region", 2, 1), (0, 1, "Units", 1, 2), (1, 1, "x^2", 1, 1)]
    assert formulas(table) == ["x^2"]


def test_a_cell_breaks_its_lines_but_not_its_latex():
    [table] = read(NAME, r"<fcel>one\ntwo \(\nu\)<nl>", Task.TABLE)
    assert table.cells[0].text == "one\ntwo \\nu"


@pytest.mark.parametrize("reply", [r"\[ a^2 \]", "$$a^2$$", r"\(a^2\)", "a^2", "$a^2$"])
def test_a_formula_is_bare_latex(reply):
    assert outline(read(NAME, reply, Task.FORMULA)) == [("formula", "a^2")]


def test_a_chart_is_a_table_with_a_head():
    [table] = read(NAME, " | North | South\n2025 | 4 | 5", Task.CHART)
    assert [(cell.text, cell.header) for cell in table.cells] == [
        ("", True),
        ("North", True),
        ("South", True),
        ("2025", False),
        ("4", False),
        ("5", False),
    ]


def test_spotted_lines_have_the_box_around_their_corners():
    blocks = read(NAME, SPOTS + "</s>", Task.SPOTTING)
    assert [(block.text, block.boxes[0].box) for block in blocks] == [
        ("EXIT", (0.09, 0.2, 0.41, 0.3)),
        ("Gate 4", (0.5, 0.5, 0.9, 0.6)),
    ]
    framed = spot("<|TEXT_START|>EXIT<|TEXT_END|><|LOC_BEGIN|>", *range(8)) + "<|LOC_END|>"
    assert outline(read(NAME, framed, Task.SPOTTING)) == [("paragraph", "EXIT")]


@pytest.mark.parametrize(
    ("reply", "task", "reason"),
    [
        ("Region Units", Task.TABLE, "malformed"),
        ("<fcel>a<fcel>b<nl><fcel>c", Task.TABLE, "truncated"),
        (r"\[ a^2 + ", Task.FORMULA, "truncated"),
        (spot("EXIT", 1, 2, 3), Task.SPOTTING, "malformed"),
        (spot("EXIT", *range(1500, 1508)), Task.SPOTTING, "box"),
        (SPOTS + "\nGate", Task.SPOTTING, "truncated"),
    ],
)
def test_a_bad_reply_is_refused(reply, task, reason):
    assert fault(NAME, reply, task) == reason


def test_the_articles_table():
    [table] = read(NAME, from_article(NAME, "^<fcel>.*"), Task.TABLE)
    assert (len(table.cells), layout(table)[-1]) == (20, (3, 4, "1.1", 1, 1))


@pytest.mark.parametrize(
    ("pattern", "count"), [(r"^ACKNOW.*(\n.+)+", 1), (r"^\(a\) Total(?s:.*?)\n-$", 2)]
)
def test_the_articles_text_keeps_every_word(pattern, count):
    reply = from_article(NAME, pattern)
    blocks = read(NAME, reply)
    assert [(block.kind, block.boxes[0].box) for block in blocks] == [
        ("paragraph", WHOLE_PAGE)
    ] * count
    assert " ".join(block.text for block in blocks).split() == reply.split()
