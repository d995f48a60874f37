import pytest

from pagemill.inference.vlm.adapter import Task
from pagemill.inference.vlm.replies.faults import Fault
from tests.inference.vlm.models.replies import (
    HPD,
    UNLIMITED,
    formulas,
    from_article,
    layout,
    outline,
    read,
    request,
)

NAME = "hpd-parsing"


def text_at(y, x=100):
    return f"<BLOCK>text [{x}, {y}, {x + 350}, {y + 80}]<CHILD>line {x} {y}"


def test_the_prompt_is_fixed_and_a_retry_first_adds_only_the_penalty():
    asked = [
        request(NAME, task, faults=[Fault.LOOP] * n)
        for n, task in enumerate([Task.PAGE, Task.TABLE, Task.SEAL])
    ]
    assert {each.prompt for each in asked} == {"document parsing with fork."}
    assert [(each.max_tokens, each.repetition_penalty, each.temperature) for each in asked] == [
        (8000, 1.0, 0),
        (8000, 1.05, 0),
        (8000, 1.05, 0.2),
    ]


@pytest.mark.parametrize(("name", "reply"), [(NAME, HPD), ("unlimited-ocr", UNLIMITED)])
def test_labels_become_kinds(name, reply):
    blocks = read(name, reply)
    assert outline(blocks) == [
        ("page_header", "Annual report"),
        ("heading", "2.1 Wind", 2),
        ("paragraph", "Power grows as v^3, at $5 to $6."),
        ("table", "Units\n120 | a < b"),
        ("formula", "P = k v^3"),
        ("list_item", "Costs", 1),
        ("list_item", "Demand", 1),
        ("page_number", "7"),
    ]
    assert blocks[3].boxes[0].box == pytest.approx((0.1, 0.42, 0.9, 0.6), abs=0.001)


def test_columns_are_in_reading_order_from_either_side():
    for columns in ((100, 550), (550, 100)):
        assert len(read(NAME, "".join(text_at(y, x) for x in columns for y in (100, 500)))) == 4


def test_its_word_for_no_text_is_not_text():
    assert read(NAME, "<BLOCK>text [1, 2, 3, 4]<CHILD>[Non-Text]") == []


def test_the_articles_whole_page():
    blocks = read(NAME, from_article(NAME, r"^<BLOCK>header \[159.*"))
    kinds = "page_header paragraph caption table paragraph footnote footnote footnote page_number"
    assert [block.kind for block in blocks] == kinds.split()
    caption, table = blocks[2:4]
    assert formulas(caption) == ["^{③}"]
    assert table.boxes[0].box == (0.136, 0.457, 0.839, 0.723)
    assert sum(cell.row_span * cell.column_span for cell in table.cells) == 10 * 14
    assert layout(table)[-1] == (9, 13, "501", 1, 1)


@pytest.mark.parametrize(
    ("pattern", "kinds"),
    [("^<BLOCK>title.*", ["heading", "paragraph"]), (r"^<BLOCK>text \[100,.*", ["paragraph"])],
)
def test_the_articles_short_replies(pattern, kinds):
    assert [block.kind for block in read(NAME, from_article(NAME, pattern))] == kinds
