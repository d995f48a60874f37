import random

import pytest

from pagemill.document import Cell, Kind
from pagemill.inference.vlm.replies.blocks import WHOLE_IMAGE, table_blocks
from pagemill.inference.vlm.replies.faults import BadReplyError
from pagemill.inference.vlm.replies.html import html_blocks, html_tree
from pagemill.inference.vlm.replies.markdown import markdown_blocks
from pagemill.inference.vlm.replies.otsl import otsl_cells
from tests.inference.vlm.models.replies import (
    TABLE,
    formulas,
    outline,
)


def markdown(text, kind=Kind.PARAGRAPH):
    return markdown_blocks(text, kind, WHOLE_IMAGE)


def html(text):
    return list(html_blocks(html_tree(text), Kind.PARAGRAPH, WHOLE_IMAGE))


def merged_table(draw):
    """Its cells, and the same in OTSL and in HTML."""
    rows, columns = draw.randint(1, 6), draw.randint(1, 6)
    cells, tokens = [], {}
    for row in range(rows):
        for column in (x for x in range(columns) if (row, x) not in tokens):
            free = next(
                x
                for x in range(columns + 1)
                if column + x == columns or (row, column + x) in tokens
            )
            down, across = draw.randint(1, min(3, rows - row)), draw.randint(1, min(3, free))
            cells.append(Cell(row, column, f"r{row}c{column}", down, across))
            kinds = [[f"<fcel>{cells[-1].text}", "<lcel>"], ["<ucel>", "<xcel>"]]
            tokens |= {
                (row + y, column + x): kinds[y > 0][x > 0]
                for y in range(down)
                for x in range(across)
            }
    otsl = "".join("".join(tokens[y, x] for x in range(columns)) + "<nl>" for y in range(rows))
    tags = [
        [
            f"<td rowspan={c.row_span} colspan='{c.column_span}'>{c.text}</td>"
            for c in cells
            if c.row == y
        ]
        for y in range(rows)
    ]
    return cells, otsl, "<table>" + "".join(f"<tr>{''.join(row)}</tr>" for row in tags) + "</table>"


def test_any_merging_of_cells_comes_back_from_otsl_and_html():
    draw = random.Random(0)
    for _ in range(200):
        cells, otsl, tags = merged_table(draw)
        assert otsl_cells(otsl) == cells
        assert html(tags) == table_blocks(cells, WHOLE_IMAGE)


def test_ragged_otsl_loses_no_text():
    cells = otsl_cells("<fcel>a<nl><fcel>b<lcel>c<fcel>d<nl>")
    assert [(cell.row, cell.column, cell.text) for cell in cells] == [
        (0, 0, "a"),
        (1, 0, "b"),
        (1, 1, "c"),
        (1, 2, "d"),
    ]


@pytest.mark.parametrize(
    "otsl", ["<lcel><nl>", "<ucel><nl>", "a<fcel>b<nl>", "<fcel>a<nl>b<fcel>c<nl>"]
)
def test_otsl_that_is_no_grid_is_refused(otsl):
    with pytest.raises(BadReplyError, match="malformed"):
        otsl_cells(otsl)


def test_a_tables_head_caption_and_inner_table():
    caption, table = html(
        "<table><caption>Units</caption><thead><tr><td>A</td></tr></thead>"
        "<tr><td rowspan=9><table><tr><td>x</td><td>y</td></tr></table>"
        "R&D &amp; x<y</td></tr></table>"
    )
    assert caption.text == "Units"
    assert table.cells == (Cell(0, 0, "A", header=True), Cell(1, 0, "x y\nR&D & x<y"))


@pytest.mark.parametrize(
    "text",
    [
        "<table>a<tr><td>b</td></tr></table>",
        "<table><tr>a</tr></table>",
        "<table><tr><td colspan=x>a</td></tr></table>",
        "<table><tr>" + "<td colspan=9999>a</td>" * 20 + "</tr></table>",
        "<div>" * 2000,
    ],
    ids=range(5),
)
def test_html_that_would_lose_text_or_fill_memory_is_refused(text):
    with pytest.raises(BadReplyError, match="malformed"):
        html(text)


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and a_b_c",
        "From $5 to $6, or US$7_000",
        "x<y and <Table 1> &amp; more",
        "[1]: see [a](b)",
        "# of pages",
        "12.",
        "p < .01** and p < .05**",
        "Total\n-\n5",
        r"C:\new\table",
        "Name: ________",
    ],
)
def test_the_pages_own_marks_stay(text):
    assert outline(markdown(text)) == [("paragraph", text)]


def test_markdown_blocks():
    blocks = markdown(
        "## Sales\nThey **rose** by\nhalf, to $x_1$.\n\n3. One\n   - Two\n\n$$\na^2\n$$\n\n"
        "| A | B |\n|---|---|\n| 1 | 2 | 3 |\n\n```py\n  a\n    b\n```\n" + f"{TABLE}\nSource: us"
    )
    assert outline(blocks) == [
        ("heading", "Sales", 2),
        ("paragraph", "They rose by half, to x_1."),
        ("list_item", "3. One", 1),
        ("list_item", "Two", 2),
        ("formula", "a^2"),
        ("table", "A | B\n1 | 2 | 3"),
        ("code", "a\n  b"),
        ("table", "Units\n120 | a < b"),
        ("paragraph", "Source: us"),
    ]
    assert formulas(blocks[1]) == ["x_1"]


def test_two_formulas_and_a_number():
    blocks = markdown("\\[a \\\\[2pt] b\\]\n\\[c\\] (1)", Kind.FORMULA)
    assert outline(blocks) == [("formula", r"a \\[2pt] b"), ("formula", "c"), ("paragraph", "(1)")]
