import random

import lxml.html
import pytest
from msgspec.structs import replace

from pagemill.document import Cell, Kind, PartKind, Span, clean_text, runs_of, table_block
from pagemill.render.html import to_html
from pagemill.render.markdown import to_markdown
from tests.render.test_render import HOLDERS, MARKDOWN, MARKUP, PLACE
from tests.samples import block, document

STYLES = {"strong": "bold", "em": "italic", "s": "struck", "del": "struck", "code": "code"}
STYLES |= {"sup": "raised", "sub": "lowered"}
URL = "https://a.example/"


def flowing(*blocks):
    return document(*blocks, part_kind=PartKind.FLOW)


def paragraph(text, *spans):
    return block(Kind.PARAGRAPH, text, spans=tuple(Span(*span) for span in spans))


def read_back(element, styles=frozenset(), link=None):
    """Each visible character with its styles and its link."""
    yield from ((c, styles, link) for c in element.text or "" if not c.isspace())
    for child in element:
        inner = styles if child.tag in ("a", "br") else styles | {STYLES[child.tag]}
        yield from read_back(child, inner, child.get("href", link))
        yield from ((c, styles, link) for c in child.tail or "" if not c.isspace())


@pytest.mark.parametrize("tag", ["p", "h1", "li", "th", "td"])
def test_a_viewer_reads_back_the_same_text_and_styles(tag):
    rng = random.Random(tag)
    for _ in range(400):
        pieces = rng.choices([*MARKUP, *"abc  é한“€" * 3], k=rng.randint(1, 10))
        text = clean_text("".join(pieces)) or "a"
        holder = HOLDERS[tag](text)
        start = len(holder.text) - len(text) if tag == "li" else 0
        kinds = rng.choices([*STYLES.values(), "bold", "italic", "link"], k=rng.randint(1, 4))
        ends = [sorted(rng.sample(range(start + len(text) + 1), 2)) for _ in kinds]
        spans = tuple(Span(kind, *own, URL, 0) for kind, own in zip(kinds, ends, strict=True))
        runs = runs_of(holder.text[:start] + text, spans, start)
        expected = [(c, run.styles, run.link) for run in runs for c in run.text if not c.isspace()]
        source = flowing(replace(holder, spans=spans))
        for page in (MARKDOWN.render(to_markdown(source)), to_html(source)):
            (element,) = lxml.html.document_fromstring(page).iter(tag)
            assert list(read_back(element)) == expected, to_markdown(source)


@pytest.mark.parametrize(
    ("source", "markdown"),
    [
        (paragraph("was $30 $25", ("struck", 4, 7)), "was ~~$30~~ $25"),
        (paragraph("a b c", ("bold", 0, 5), ("link", 2, 3, URL)), f"**a [b]({URL}) c**"),
        (paragraph("a b c", ("bold", 0, 3), ("link", 2, 5, URL)), f"**a** [**b** c]({URL})"),
        (paragraph("a b c", ("italic", 0, 1), ("bold", 2, 5), ("italic", 4, 5)), "*a* **b _c_**"),
        (paragraph("“중요”합니다", ("bold", 0, 4)), "<strong>“중요”</strong>합니다"),
        (paragraph("a `*`", ("code", 2, 5)), "a `` `*` ``"),
        (paragraph("x² 1st", ("raised", 1, 2), ("raised", 4, 6)), "x² 1<sup>st</sup>"),
        (paragraph("a x* b", ("italic", 0, 6), ("formula", 2, 4)), "*a* $x* {}$ *b*"),
    ],
)
def test_markdown_uses_tags_only_where_its_own_marks_would_not_work(source, markdown):
    assert to_markdown(flowing(source)) == markdown + "\n"


@pytest.mark.parametrize("kind", [PartKind.PAGE, PartKind.SLIDE])
def test_markdown_of_pages_keeps_emphasis_and_drops_design(kind):
    def markdown(*blocks):
        return to_markdown(document(*blocks, part_kind=kind)).split("\n\n")

    heading = replace(paragraph("Fees", ("bold", 0, 4)), kind=Kind.HEADING, level=1)
    text = paragraph("Pay now or in the Autumn, H2O", ("bold", 4, 7), ("italic", 18, 19))
    text = replace(text, spans=(*text.spans, Span("lowered", 27, 28)))
    assert markdown(heading, text) == ["# Fees", "Pay **now** or in the Autumn, H<sub>2</sub>O\n"]
    body = paragraph("All of it is bold", ("bold", 0, 17), ("italic", 7, 9))
    assert markdown(body) == ["All of *it* is bold\n"]
    table = table_block([Cell(0, 0, "Fee", header=True), Cell(1, 0, "41")], PLACE)
    table = replace(table, spans=(Span("bold", 0, 3, cell=0), Span("bold", 0, 2, cell=1)))
    assert markdown(table) == ["| Fee |\n| --- |\n| **41** |\n"]
    struck = document(paragraph("30", ("struck", 0, 2)), part_kind=kind)
    assert to_markdown(struck) == "~~30~~\n"
    assert "<p><del>30</del></p>" in to_html(struck)
