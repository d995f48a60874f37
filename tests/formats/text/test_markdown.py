import pytest

from pagemill.document import Cell, PartKind, Span
from pagemill.formats.text import parts
from pagemill.render.markdown import to_markdown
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
    ],
)
def test_prices_and_placeholders_are_text(text):
    assert [(block.text, block.spans) for block in read(text)] == [(text, ())]


def test_a_formula_is_a_span():
    assert read("so $a_1 * b$.")[0].spans == (Span("formula", 3, 10),)


@pytest.mark.parametrize(("entry", "title"), [('title: "A: b"', "A: b"), ("title: A: b", None)])
def test_front_matter_gives_the_title_and_is_hidden(entry, title):
    (part,) = parts_of(f"---\n{entry}\n---\ntext", "a.markdown")
    assert part.title == title
    assert [(block.text, block.hidden) for block in part.blocks] == [(entry, True), ("text", False)]


def test_a_rule_at_the_top_opens_no_front_matter():
    assert seen("---\nIntro\n---\ntext") == [("heading", "Intro"), ("paragraph", "text")]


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
