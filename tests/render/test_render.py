import json

import lxml.html
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pagemill.document import WHOLE_PAGE, Cell, Kind, PageBox, clean_text, table_block
from pagemill.render.html import to_html
from pagemill.render.json import to_json
from pagemill.render.markdown import to_markdown
from tests.samples import block, document

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PLACE = PageBox(1, WHOLE_PAGE)
SAMPLE = document(
    block(Kind.HEADING, "Fares", level=2),
    block(Kind.PARAGRAPH, "From $5 to $7.50 (snake_case) & up."),
    block(Kind.LIST_ITEM, "adults", level=1),
    block(Kind.LIST_ITEM, "by day", level=3),
    block(Kind.LIST_ITEM, "dogs", level=1),
    block(Kind.FIGURE, ""),
    table_block([Cell(0, 0, "a", header=True), Cell(0, 1, "b"), Cell(1, 1, "c\nd")], PLACE),
    table_block([Cell(0, 0, "wide", column_span=2)], PLACE),
    block(Kind.NOTE, "aside"),
)


def test_markdown():
    assert to_markdown(SAMPLE).split("\n\n") == [
        "## Fares",
        "From $5 to $7.50 (snake_case) & up.",
        "- adults\n  - by day\n- dogs",
        "| a | b |\n| --- | --- |\n|  | c<br>d |",
        '<table>\n<tr><td colspan="2">wide</td></tr>\n</table>',
        "> aside\n",
    ]


def test_html():
    page = lxml.html.fromstring(to_html(SAMPLE))
    assert [element.tag for element in page.body] == ["h2", "p", "ul", "table", "table", "aside"]
    assert page.xpath("normalize-space(//ul/li/ul/li)") == "by day"
    assert page.xpath("//th/text()") == ["a"]


def test_json():
    fields = json.loads(to_json(SAMPLE))
    assert fields["blocks"][0]["boxes"] == [{"page": 1, "box": [0, 0, 1, 1]}]
    assert [each["kind"] for each in fields["blocks"]][:2] == ["heading", "paragraph"]


MARKUP = [*"\\`*_[]()<>|~&#+-=:!$. \n1a", "&amp;", "<b>", "---", "1. ", "```", "[a](b)", "http://a"]
HOLDERS = {
    "p": lambda text: block(Kind.PARAGRAPH, text),
    "h1": lambda text: block(Kind.HEADING, text, level=1),
    "li": lambda text: block(Kind.LIST_ITEM, text, level=1),
    "th": lambda text: table_block([Cell(0, 0, text, header=True)], PLACE),
    "td": lambda text: table_block([Cell(0, 0, text, column_span=2)], PLACE),
}


@pytest.mark.parametrize("tag", HOLDERS)
@given(st.lists(st.sampled_from(MARKUP), max_size=12).map("".join).map(clean_text).filter(bool))
@example("<script>alert(1)</script>")
def test_a_documents_text_never_becomes_markup(tag, text):
    source = document(HOLDERS[tag](text))
    for html in (MARKDOWN.render(to_markdown(source)), to_html(source)):
        (element,) = lxml.html.document_fromstring(html).iter(tag)
        assert {child.tag for child in element} <= {"br"}
        assert " ".join(element.itertext()).split() == text.split()
