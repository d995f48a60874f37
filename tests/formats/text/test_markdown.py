import base64
import time

import pytest

from pagemill.document import Cell, PartKind, Span
from pagemill.formats.text import parts
from pagemill.render.markdown import to_markdown
from tests.formats.html import reading as web
from tests.formats.text.reading import blocks_of, parts_of
from tests.samples import document

GUIDE = """\
# Guide

Take the **red *fast* ferry** for ~~30~~ 25, or `walk`: see [the map](https://a.example/).

3. Board
   - mind the gap
4. Sit

| Port | Fare |
| --- | --- |
| `a\\|b` | ~~9~~ 7 |

```
  ferry --fast

  # no heading
```

$$v = d / t$$
"""


def read(text):
    return blocks_of(text, "a.md")


def seen(text):
    return [(block.kind, block.text) for block in read(text) if not block.hidden]


def test_what_is_read_is_written_back_the_same():
    assert to_markdown(document(*read(GUIDE), part_kind=PartKind.FLOW)) == GUIDE


def test_items_have_their_real_numbers_depths_and_check_boxes():
    blocks = read("7. a\n\n   b\n7. c\n   - [x] d\n   - [ ] e\n\n   f")
    assert [(block.text, block.level) for block in blocks] == [
        *[("7. a\nb", 1), ("8. c", 1), ("☑ d", 2), ("☐ e", 2), ("f", None)]
    ]


def test_quotes_wrapped_lines_pictures_and_footnotes():
    text = "> a\n> b  \n> c[^n] [^x]\n\n漢字\n漢字\n\n![a *map*](/none.png)\n\n[^n]: Note."
    assert seen(text) == [
        ("paragraph", "a b\nc[n] [^x]"),
        ("paragraph", "漢字漢字"),
        ("figure", "a map"),
        ("footnote", "[n] Note."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "$5 and $6",
        "$5-$6",
        "$HOME/$USER",
        "$$ is the id",
        "a List<String>",
        "<your-name>",
        "a <script> b",
        "cp <source> <link> to <address> or <table>",
        "List<Object> of Box<S> or Box<B>",
        "set <port>80</port>",
        "US$5 or A$B$ for $10-$ 20",
        "https://a.example/__init__.py",
    ],
)
def test_prices_and_placeholders_are_text(text):
    assert [(block.text, block.spans) for block in read(text)] == [(text, ())]


def test_a_formula_is_a_span():
    assert read("so $a_1 * b$.")[0].spans == (Span("formula", 3, 10),)
    assert read("H$_2$O")[0].spans == (Span("formula", 1, 3),)
    assert read("$a or `b$`")[0].spans == (Span("code", 6, 8),)


@pytest.mark.parametrize(
    ("fence", "fields", "title"),
    [
        ("---", 'title: "A: b"', "A: b"),
        ("---", "title: A: b", None),
        ("---", "date created: 2020\nog:tags:\n- a", None),
        ("+++", 'title = "A"', "A"),
    ],
)
def test_front_matter_gives_the_title_and_is_neither_body_nor_hidden(fence, fields, title):
    (part,) = parts_of(f"{fence}\n{fields}\n{fence}\ntext", "a.markdown")
    assert part.title == title
    assert [(block.text, block.in_body, block.hidden) for block in part.blocks] == [
        *[(fields, False, False), ("text", True, False)]
    ]


def test_a_rule_at_the_top_opens_no_front_matter():
    assert seen("---\nIntro\n---\ntext") == [("heading", "Intro"), ("paragraph", "text")]
    assert seen("---\nNote: a\n\nb\n\n---") == [("paragraph", "Note: a"), ("paragraph", "b")]


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("## Install {#install}", [("heading", "Install")]),
        ("# ![logo](a) Mill ![CI](b)", [("heading", "Mill"), ("figure", "logo CI")]),
        ("# ![Mill](a)", [("heading", "Mill")]),
        ("> # Note\n> a", [("paragraph", "Note"), ("paragraph", "a")]),
        ("<h2>a</h3>\n\nb", [("heading", "a"), ("paragraph", "b")]),
        ("<h2>a<h2>\n\nb", [("heading", "a"), ("paragraph", "b")]),
        ("![a](x)![b](y)", [("figure", "a b")]),
        ("!!! warning\n\n    **a**", [("paragraph", "warning"), ("paragraph", "a")]),
        ("a\n$$\nb % c\n- d\n$$", [("paragraph", "a"), ("formula", "b\n- d")]),
        ("```math\na\n```", [("formula", "a")]),
        ("<div>a <b and x<y <![z]>\n</div>", [("paragraph", "a <b and x<y <![z]>")]),
        ("<title>\n\na", [("paragraph", "<title>"), ("paragraph", "a")]),
        ("<Tab id=1>\n\na\n\n</Tab>", [("paragraph", "a")]),
    ],
)
def test_blocks_as_people_write_them(text, blocks):
    assert seen(text) == blocks


def test_a_row_with_too_many_bars_loses_no_cell():
    (table,) = read("> a | b\n> --|--\n> 1 | 2 | 3\n> | `x|y` | z |\n> 4 | 5")
    assert [cell.text for cell in table.cells] == ["a", "b", "1", "2 | 3", "x|y", "z", "4", "5"]


@pytest.mark.parametrize(("top", "unit"), [("", "[a [b] "), ("", "![a "), ("<div>\n", "<div ")])
def test_what_is_never_closed_is_read_quickly(top, unit):
    started = time.process_time()
    assert read(top + unit * 14_000)[0].text == (unit * 14_000).strip()
    assert time.process_time() - started < 3


def test_raw_html_is_its_visible_text_and_tables():
    heading, table = read(
        '<h2 align="center">10<sup>3</sup> &amp; <b>up</b></h2>\n\n'
        "<table><tr><th rowspan=9>a<th>b<tr><td><p>c<p>d</table>"
    )
    assert (heading.text, heading.level) == ("10³ & up", 2)
    assert table.cells == (
        Cell(0, 0, "a", 2, 1, True),
        Cell(0, 1, "b", 1, 1, True),
        Cell(1, 1, "c\nd"),
    )


def test_a_table_that_is_nearly_all_gaps_is_text():
    assert seen("<table><tr>" + "<td colspan=1000>a" * 50)[0][0] == "paragraph"


@pytest.mark.parametrize(
    "hidden",
    [
        "<!--\n\nsecret\n\n-->",
        "<script>\nsecret\n</script>",
        "<div hidden>\n\n# secret\n\n</div>",
        '<p style="display: none">secret</p>',
        '<p style="font-size:0px">secret</p>',
        '<p style="opacity: 0.0">secret</p>',
        '<p style="color: transparent">secret</p>',
        "<span hidden>**secret**</span><!-- -->",
        "<table><tr hidden><td>secret</table>",
    ],
)
def test_what_a_viewer_does_not_show_is_hidden(hidden):
    blocks = read(f"one\n\n{hidden}\n\ntwo")
    assert [(b.text, b.hidden) for b in blocks] == [
        ("one", False),
        ("secret", True),
        ("two", False),
    ]


def test_an_embedded_picture_is_a_region():
    text = f"![map](data:image/png;base64,{base64.b64encode(web.png()).decode()})\n\na"
    (part,) = web.parts_of(text, "a.md", web.WITH_OCR)
    assert [block.text for block in part.blocks] == ["map", "a"]
    assert [(each.index, bool(each.image)) for each in part.ocr_regions] == [(1, True)]


@pytest.mark.parametrize("tag", ["<iframe src=a>", "<video src=a>", "<textarea>", "<svg a=b>"])
def test_a_tag_that_is_left_open_does_not_take_in_the_rest(tag):
    assert seen(f"a {tag}\n\n# b")[-1] == ("heading", "b")


def test_small_or_faint_text_on_no_background_is_seen():
    style = "font-size: 0.8em; opacity: .05; background-color: transparent"
    assert not read(f'<p style="{style}">seen</p>')[0].hidden


def test_what_is_nested_too_deeply_to_read_is_reported():
    assert "too deeply" in parts_of(">" * 200 + " a", "a.md")[0].omitted.message


def test_parts_give_the_blocks_of_the_whole(monkeypatch):
    extras = "[far][end] a[^n]\n\n<!--\n\n# secret\n\n-->\n\n<div hidden>\n\nsecret\n\n</div>\n\n"
    text = f"{GUIDE}\n{extras}" * 20 + "[end]: https://b.example/\n[^n]: Note."
    whole = read(text)
    for size in range(100, 400, 23):
        monkeypatch.setattr(parts, "PART_CHARACTERS", size)
        assert len(parts_of(text, "a.md")) > 10
        assert read(text) == whole


@pytest.mark.parametrize(
    ("top", "line", "end", "kind", "hidden"),
    [
        ("```\n", "# w\n\n", "```", "code", False),
        ("<!--\n", "# w\n\n", "-->", "paragraph", True),
        ("<div hidden>\n\n", "<div>w</div>\n\n", "</div>", "paragraph", True),
        ("| a |\n| --- |\n", "| w |\n", "", "table", False),
        ("<!-- -->\n| a |\n| --- |\n", "| w |\n", "", "table", False),
        ("", "- w\n", "", "list_item", False),
        ("", "w ", "", "paragraph", False),
    ],
)
def test_a_block_longer_than_a_part_stays_what_it_is(top, line, end, kind, hidden, monkeypatch):
    monkeypatch.setattr(parts, "PART_CHARACTERS", 100)
    *blocks, last = read(f"{top}{line * 300}{end}\n\n# End")
    assert len(blocks) > 3
    assert {(block.kind, block.hidden) for block in blocks} == {(kind, hidden)}
    assert sum(block.text.count("w") for block in blocks) == 300
    assert (last.kind, last.text) == ("heading", "End")
