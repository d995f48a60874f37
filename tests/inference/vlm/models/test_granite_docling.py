import pytest

from pagemill.inference.vlm.adapter import Task
from tests.inference.vlm.models.replies import (
    DOCTAGS,
    fault,
    formulas,
    outline,
    read,
    request,
)

NAME = "granite-docling"
BOX = "<loc_0><loc_0><loc_500><loc_500>"


def test_every_kind_of_tag_becomes_its_block():
    blocks = read(NAME, DOCTAGS + "<|end_of_text|>")
    assert outline(blocks) == [
        ("page_header", "Annual report"),
        ("heading", "Wind", 1),
        ("heading", "Sales", 2),
        ("paragraph", "P < 0.05 for <Table 1>"),
        ("list_item", "Costs", 1),
        ("list_item", "1. Gears", 2),
        ("caption", "Table 1: Units"),
        ("table", "Units\n120 |"),
        ("formula", "x ^ { 2 }"),
        ("code", "if a:\n    b()"),
        ("page_footer", "7"),
    ]
    assert [block.boxes[0].box for block in blocks[6:8]] == [
        (0.1, 0.29, 0.26, 0.31),
        (0.1, 0.32, 0.7, 0.4),
    ]
    assert [cell.header for cell in blocks[7].cells] == [True, False, False]


def test_runs_of_a_paragraph_join_and_keep_their_formula():
    runs = "<text>Take</text><formula>x^2</formula><text>twice</text>"
    [block] = read(NAME, f"<doctag><inline>{BOX}{runs}</inline></doctag>")
    assert (block.text, formulas(block)) == ("Take x^2 twice", ["x^2"])


def test_text_that_runs_into_the_next_column_has_both_boxes():
    boxes = "<loc_0><loc_400><loc_250><loc_500><loc_250><loc_0><loc_500><loc_100>"
    [block] = read(NAME, f"<doctag><text>{boxes}Wind</text></doctag>")
    assert [place.box for place in block.boxes] == [(0, 0.8, 0.5, 1), (0.5, 0, 1, 0.2)]


def test_charts_forms_and_ticks_keep_their_text():
    chart = f"<chart>{BOX}<bar_chart><ched>Year<nl><fcel>2025<nl></chart>"
    pair = f"<key_1>{BOX}Name<link_2></key_1><value_2>Ada</value_2>"
    form = f"<key_value_region>{BOX}{pair}</key_value_region>"
    tick = f"<checkbox_selected>{BOX}Paid</checkbox_selected>"
    blocks = read(NAME, f"<doctag>{chart}{form}{tick}</doctag>")
    assert [block.text for block in blocks] == ["Year\n2025", "Name", "Ada", "☑ Paid"]


@pytest.mark.parametrize(
    ("task", "prompt", "reply", "text"),
    [
        (Task.TABLE, "Convert table to OTSL.", f"<otsl>{BOX}<ched>A<nl><fcel>1<nl></otsl>", "A\n1"),
        (Task.FORMULA, "Convert formula to LaTeX.", f"<formula>{BOX}E = m</formula>", "E = m"),
    ],
)
def test_a_region_has_its_own_prompt(task, prompt, reply, text):
    assert request(NAME, task).prompt == prompt
    assert outline(read(NAME, reply, task)) == [(task.value, text)]


def test_a_page_is_asked_for_with_its_special_tokens():
    asked = request(NAME)
    assert (asked.prompt, asked.skip_special_tokens) == ("Convert this page to docling.", False)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("Annual report", "malformed"),
        ("<doctag><text>no box</text></doctag>", "malformed"),
        (f"<doctag><text>{BOX}a</title></doctag>", "malformed"),
        (f"<doctag><text>{BOX}a</text>loose</doctag>", "malformed"),
        ("<doctag><text><loc_1><loc_2><loc_3>a</text></doctag>", "malformed"),
        ("<doctag><text><loc_1><loc_2><loc_900><loc_4>a</text></doctag>", "box"),
        (f"<doctag><text>{BOX}a</text>", "truncated"),
    ],
)
def test_a_bad_reply_is_refused(reply, reason):
    assert fault(NAME, reply) == reason
