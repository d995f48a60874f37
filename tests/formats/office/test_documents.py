"""One document must read the same as ODT and as the DOC that LibreOffice saves of it."""

import pytest

from pagemill.errors import Code
from pagemill.formats.office.documents import DocReader, OdtReader
from tests.formats.office import files
from tests.formats.office.files import COVERED, TALL, WIDE, cell, frame, listed, p, span, style

LEVELS = (
    'style:num-prefix="제" style:num-suffix="조" style:num-format="1"',
    'style:num-format="①, ②, ③, ..."',
    'style:num-suffix="." style:num-format="가, 나, 다, ..."',
)
STYLES = (
    style("Title", "paragraph", 'fo:font-size="26pt"')
    + style("Caption", "paragraph", "")
    + style("Secret", "paragraph", 'text:display="none"')
    + '<style:style style:name="Heading_20_1" style:display-name="Heading 1" '
    'style:family="paragraph" style:default-outline-level="1"/>'
    '<text:outline-style style:name="Outline"><text:outline-level-style text:level="1" '
    'style:num-format="I" style:num-suffix="."/></text:outline-style>'
    '<text:list-style style:name="Law">'
    + "".join(
        f'<text:list-level-style-number text:level="{level}" {format}/>'
        for level, format in enumerate(LEVELS, 1)
    )
    + "</text:list-style>"
)
AUTOMATIC = (
    style("bold", "text", 'fo:font-weight="bold"')
    + style("up", "text", 'style:text-position="super 58%"')
    + style("down", "text", 'style:text-position="sub 58%"')
    + style("none", "text", 'text:display="none"')
    + style("tiny", "text", 'fo:font-size="1pt"')
    + '<style:page-layout style:name="page"/>'
)
PAGES = (
    '<style:master-page style:name="Standard" style:page-layout-name="page">'
    f"<style:header>{p('머리말')}</style:header><style:footer>{p('Footer')}</style:footer>"
    "</style:master-page>"
)
LAW = 'text:style-name="Law"'
EQUATION = '<math xmlns="http://www.w3.org/1998/Math/MathML"><msqrt><mi>x</mi></msqrt></math>'


def heading(text):
    return f'<text:h text:style-name="Heading_20_1" text:outline-level="1">{text}</text:h>'


def note(kind, mark, text):
    return (
        f'<text:note text:note-class="{kind}"><text:note-citation>{mark}</text:note-citation>'
        f"<text:note-body>{p(text)}</text:note-body></text:note>"
    )


SOURCE = files.flat(
    "text",
    '<text:tracked-changes><text:changed-region text:id="gone"><text:deletion><office:change-info>'
    "<dc:creator>Kim</dc:creator><dc:date>2026-01-01T00:00:00</dc:date></office:change-info>"
    f"{p('deleted ')}</text:deletion></text:changed-region></text:tracked-changes>"
    + p("점검 규정", "Title")
    + heading("Scope")
    + p(
        f"😀 {span('bold', 'Bold')} 10{span('up', '3')} H{span('down', '2')}O "
        f'<text:a xlink:href="https://example.com/">link</text:a>'
        f"{note('footnote', '1', '각주')}{note('endnote', 'i', '미주')}"
    )
    + p(
        f'Kept <text:change text:change-id="gone"/>{span("none", "숨김 ")}'
        f"{span('tiny', 'tiny ')}words"
        f"<office:annotation><dc:creator>김철수</dc:creator>{p('확인')}</office:annotation>"
    )
    + p("Hidden by its style", "Secret")
    + listed(
        p("목적") + listed(p("항") + listed(p("목"), p("다음 목"))),
        p("정의"),
        attributes=f'xml:id="law" {LAW}',
    )
    + heading("Costs")
    + p("Table 1", "Caption")
    + files.table(
        [cell(p("Site")), cell(p("Cost"), WIDE), COVERED],
        [
            cell(p("Jeju"), TALL),
            cell(listed(p("적용"), attributes=f'text:continue-list="law" {LAW}')),
            cell(p("12")),
        ],
        [COVERED, cell(p("Cables")), cell(files.table([cell(p("a")), cell(p("b"))]))],
    )
    + p("Before" + frame(f"<draw:text-box>{p('글')}</draw:text-box>") + " after")
    + p(frame(files.image() + "<svg:desc>A sign</svg:desc>", 'text:anchor-type="char"'))
    + p(frame(f"<draw:object>{EQUATION}</draw:object>")),
    STYLES,
    AUTOMATIC,
    PAGES,
)


@pytest.fixture(scope="module")
def doc(saved_as):
    return files.parts(DocReader, saved_as(SOURCE, "rules.fodt", "doc"), "auto")[0]


@pytest.fixture(scope="module")
def odt():
    return files.parts(OdtReader, files.package(SOURCE), "auto")[0]


@pytest.fixture(params=["odt", pytest.param("doc", marks=pytest.mark.slow)])
def part(request):
    return request.getfixturevalue(request.param)


def of_kind(part, kind):
    return [(block.level, block.text) for block in part.blocks if block.kind == kind]


def test_title_and_numbered_headings(part):
    assert part.title == "점검 규정"
    assert of_kind(part, "heading") == [(1, "점검 규정"), (1, "I. Scope"), (1, "II. Costs")]
    assert of_kind(part, "caption") == [(None, "Table 1")]


def test_korean_list_numbers(part):
    assert of_kind(part, "list_item") == [
        (1, "제1조 목적"),
        (2, "① 항"),
        (3, "가. 목"),
        (3, "나. 다음 목"),
        (1, "제2조 정의"),
    ]


def test_emphasis_links_and_raised_digits(part):
    block = part.blocks[2].assembled()
    assert block.text == "😀 Bold 10³ H₂O link[1][i]"
    spans = {(span.kind, block.text[span.start : span.end], span.target) for span in block.spans}
    assert spans >= {("bold", "Bold", None), ("link", "link", "https://example.com/")}


def test_notes_comments_and_headers_have_their_places(part):
    assert files.shown(part)[3:6] == [
        ("footnote", "[1] 각주"),
        ("paragraph", "Kept words"),
        ("comment", "김철수: 확인"),
    ]
    assert files.shown(part)[-3:] == [
        ("footnote", "[i] 미주"),
        ("page_header", "머리말"),
        ("page_footer", "Footer"),
    ]


def test_hidden_text_is_kept_apart_and_deleted_text_is_dropped(part):
    assert files.hidden(part) == ["숨김 tiny", "Hidden by its style"]
    assert not any("deleted" in block.text for block in part.blocks)


def test_merged_and_nested_cells_and_a_list_that_goes_on_in_one(part):
    assert files.cells(part) == [
        (0, 0, 1, 1, "Site"),
        (0, 1, 1, 3, "Cost"),
        (1, 0, 2, 1, "Jeju"),
        (1, 1, 1, 1, "제3조 적용"),
        (1, 2, 1, 2, "12"),
        (2, 1, 1, 1, "Cables"),
        (2, 2, 1, 1, "a"),
        (2, 3, 1, 1, "b"),
    ]


def test_text_box_follows_its_paragraph(part):
    texts = files.texts(part)
    assert texts[texts.index("Before after") + 1] == "글"


def test_floating_picture_is_a_region(part):
    region = part.ocr_regions[0]
    assert region.image.startswith(b"\x89PNG")
    assert part.blocks[region.index - 1].kind == "figure"


def test_odt_equation_is_latex(odt):
    assert of_kind(odt, "formula") == [(None, r"\sqrt{x}")]
    assert odt.omitted is None


@pytest.mark.slow
def test_doc_with_an_embedded_equation_is_partial(doc):
    assert doc.omitted.code == Code.UNSUPPORTED
    assert "1 embedded object" in doc.omitted.message
