import json

import lxml.html
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from pagemill.config import Visibility
from pagemill.document import WHOLE_PAGE, Cell, Kind, PageBox, Span, clean_text, table_block
from pagemill.render.html import to_html
from pagemill.render.json import to_json
from pagemill.render.markdown import to_markdown
from tests.samples import block, document

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKDOWN.validateLink = lambda _: True  # as careless as any viewer
PLACE = PageBox(1, WHOLE_PAGE)
SAMPLE = document(
    block(Kind.HEADING, "Fares", level=2),
    block(Kind.PARAGRAPH, "From $5 to $7.50 (snake_case) & up."),
    block(Kind.LIST_ITEM, "adults", level=1),
    block(Kind.LIST_ITEM, "by day", level=3),
    block(Kind.LIST_ITEM, "dogs", level=1),
    block(Kind.FIGURE, ""),
    table_block([Cell(0, 0, "a", header=True), Cell(0, 1, ""), Cell(1, 1, "c\nd")], PLACE),
    table_block([Cell(0, 0, "wide", column_span=2)], PLACE),
    block(Kind.FORMULA, r"\frac{d}{t}"),
    block(Kind.PAGE_FOOTER, "left out"),
    block(Kind.NOTE, "aside"),
    block(Kind.HEADING, "", 2, level=1, hidden=True),
    block(Kind.COMMENT, "שלום", 2, hidden=True),
    block(Kind.FIGURE, "a [map]", 3, image="images/ab.png"),
    name="sub/a.pdf",
)


def both(*blocks):
    """As a viewer shows the Markdown, then the HTML."""
    source = document(*blocks)
    pages = (MARKDOWN.render(to_markdown(source)), to_html(source))
    return [lxml.html.document_fromstring(page).body for page in pages]


def test_markdown():
    assert to_markdown(SAMPLE, Visibility(hidden=True)).split("\n\n") == [
        "## Fares",
        "From $5 to $7.50 (snake_case) & up.",
        "- adults\n  - by day\n- dogs",
        "| a |  |\n| --- | --- |\n|  | c<br>d |",
        '<table>\n<tbody>\n<tr><td colspan="2">wide</td></tr>\n</tbody>\n</table>',
        r"$$\frac{d}{t}$$",
        "> **Notes:** aside",
        "<details>\n<summary>Hidden</summary>",
        "---",
        "> **Comment:** שלום",
        "</details>",
        "![a \\[map\\]](../images/ab.png)\n",
    ]


def test_html():
    html = to_html(SAMPLE, Visibility(hidden=True))
    assert html.startswith("<!DOCTYPE html>\n<html>\n<head>")
    assert html.endswith("</body>\n</html>\n")
    page = lxml.html.fromstring(html)
    tags = " ".join(element.tag for element in page.body)
    assert tags == "h2 p ul table table p aside details figure"
    assert page.xpath("normalize-space(//ul/li/ul/li)") == "by day"
    assert page.xpath("//thead/tr/th/text()") == ["a"]
    assert page.xpath("//table[1]/tbody/tr/td[2]/text()") == ["c", "d"]
    assert page.xpath("//*[@dir='auto']/text()") == ["שלום"]
    assert page.xpath("//img/@src | //img/@alt") == ["../images/ab.png", "a [map]"]


def test_a_break_stands_only_between_two_things():
    breaks = [block(Kind.HEADING, "", page, level=1) for page in (1, 2, 3, 4)]
    one, three = block(Kind.PARAGRAPH, "one", 1), block(Kind.PARAGRAPH, "three", 3)
    blocks = (breaks[0], one, breaks[1], breaks[2], three, breaks[3])
    assert to_markdown(document(*blocks)) == "one\n\n---\n\nthree\n"


def test_json():
    fields = json.loads(to_json(SAMPLE))
    assert fields["blocks"][0]["boxes"] == [{"page": 1, "box": [0, 0, 1, 1]}]
    assert [each["kind"] for each in fields["blocks"]][:2] == ["heading", "paragraph"]


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (0, "|  |\n| --- |\n| a |\n| b |\n| c |\n"),
        (2, "| a |\n| --- |\n| **b** |\n| c |\n"),
    ],
)
def test_a_table_may_have_no_header_row_or_several(head, expected):
    table = table_block([Cell(n, 0, text, header=n < head) for n, text in enumerate("abc")], PLACE)
    assert to_markdown(document(table)) == expected
    assert len(both(table)[1].xpath("//thead/tr")) == head


def test_no_cell_reaches_out_of_the_head():
    cells = [Cell(0, 0, "a", row_span=2, header=True), Cell(0, 1, "b", header=True)]
    for page in both(table_block([*cells, Cell(1, 1, "c")], PLACE)):
        assert len(page.xpath("//tbody/tr")) == 2


NUMBERS = st.sampled_from(["", "1. ", "2. ", "3. ", "2) ", "10. "])


@given(st.lists(st.tuples(NUMBERS, st.integers(1, 3)), min_size=1, max_size=7))
def test_a_numbered_item_shows_its_own_number_and_no_bullet(items):
    def shown(item):
        parent = item.getparent()
        counted = int(parent.get("start", 1)) + parent.findall("li").index(item)
        number = int(item.get("value", counted)) if parent.tag == "ol" else None
        return number, len(item.xpath("ancestor::li")), item.text_content().split()[:2]

    blocks = [block(Kind.LIST_ITEM, f"{number}a\nb", level=level) for number, level in items]
    markdown, html = (list(map(shown, page.iter("li"))) for page in both(*blocks))
    assert [item[:2] for item in markdown] == [item[:2] for item in html]
    numbers = [int(number[:-2]) if number else None for number, _ in items]
    assert [(item[0], item[2]) for item in markdown] == [(n, ["a", "b"]) for n in numbers]


MARKUP = [*'\\`*_[]()<>|~&#+-=:!$. \n1a"', "&amp;", "<b>", "---", "1. ", "```", "[a](b)", "](b)"]
TEXTS = st.lists(st.sampled_from(MARKUP), max_size=12).map("".join).map(clean_text).filter(bool)
HOLDERS = {
    "p": lambda text: block(Kind.PARAGRAPH, text),
    "h1": lambda text: block(Kind.HEADING, text, level=1),
    "li": lambda text: block(Kind.LIST_ITEM, f"7. {text}", level=1),
    "th": lambda text: table_block([Cell(0, 0, text, header=True)], PLACE),
    "td": lambda text: table_block([Cell(0, 0, text, column_span=2)], PLACE),
    "code": lambda text: block(Kind.CODE, text),
}


@pytest.mark.parametrize("tag", HOLDERS)
@given(TEXTS)
@example("<script>alert(1)</script>")
def test_a_documents_text_never_becomes_markup(tag, text):
    for page in both(HOLDERS[tag](text)):
        (element,) = page.iter(tag)
        assert {child.tag for child in element} <= {"br"}
        assert " ".join(element.itertext()).split() == text.split()


@pytest.mark.parametrize("tag", ["p", "th"])
@given(TEXTS, TEXTS, TEXTS, TEXTS)
@example("[", "](javascript:alert(1))!", "a]", "<img src=x>")
def test_formulas_and_links_bring_no_markup_but_the_link(tag, latex, between, label, path):
    start = len(latex + between)
    link = Span("link", start, start + len(label), f"https://a.example/{path}", cell=0)
    spans = (Span("formula", 0, len(latex), cell=0), link)
    for page in both(replace(HOLDERS[tag](latex + between + label + between), spans=spans)):
        (element,) = page.iter(tag)
        (anchor,) = [e for e in element.iterdescendants() if e.tag not in ("br", "span")]
        assert (anchor.tag, anchor.keys()) == ("a", ["href"])
        assert anchor.get("href").startswith("https://a.example/")
        assert " ".join(anchor.itertext()).split() == label.split()


@given(TEXTS)
@example("{a}_{1} * b_{2} * <script>")
def test_a_formula_or_an_alt_text_brings_no_markup(text):
    for page in both(block(Kind.FORMULA, text), block(Kind.FIGURE, text, image="images/a.png")):
        assert [e.tag for e in page.iterdescendants() if e.tag not in ("p", "figure")] == ["img"]
        assert page.xpath("//img/@src") == ["images/a.png"]


@pytest.mark.parametrize("target", ["javascript:alert(1)", " JavaScript:x", "data:,", "file:///a"])
def test_an_unsafe_link_is_plain_text(target):
    for page in both(block(Kind.PARAGRAPH, "go", spans=(Span("link", 0, 2, target),))):
        assert [(each.tag, each.text) for each in page.iterdescendants()] == [("p", "go")]


def test_latex_cannot_make_a_link():
    source = document(block(Kind.FORMULA, r"\href{javascript:x}{a} < b"))
    assert to_markdown(source) == "$$\\text{href}{javascript:x}{a} < b$$\n"
