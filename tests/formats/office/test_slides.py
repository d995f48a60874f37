"""One deck must read the same as ODP and as the PPT that LibreOffice saves of it."""

import struct

import pytest

from pagemill.errors import Code, DocumentError
from pagemill.formats.office.slides import OdpReader, PptReader
from tests.formats.office import files
from tests.formats.office.files import COVERED, WIDE, cell, frame, listed, p, span, style
from tests.formats.ole import compound_file

AUTOMATIC = (
    '<style:style style:name="own" style:family="presentation"/>'
    + style("unshown", "drawing-page", 'presentation:visibility="hidden"', "drawing-page")
    + style("up", "text", 'style:text-position="super 58%"')
    + '<text:list-style style:name="B"><text:list-level-style-bullet text:level="1" '
    'text:bullet-char="•"/><text:list-level-style-bullet text:level="2" text:bullet-char="•"/>'
    '</text:list-style><style:page-layout style:name="page"/>'
)
PLACE = 'svg:x="2cm" svg:y="2cm"'


def box(content, role="", place=PLACE):
    own = f'presentation:class="{role}" presentation:style-name="own"' if role else ""
    return frame(f"<draw:text-box>{content}</draw:text-box>", f"{own} {place}")


def slide(*shapes, attributes=""):
    return f'<draw:page draw:master-page-name="M" {attributes}>{"".join(shapes)}</draw:page>'


POINTS = listed(p(f"10{span('up', '3')} kW") + listed(p("Each")), attributes='text:style-name="B"')
SOURCE = files.flat(
    "presentation",
    slide(
        box(p("풍력 발전"), "title"),
        box(POINTS, "outline"),
        f"<presentation:notes>{box(p('Speak slowly'), 'notes')}</presentation:notes>",
    )
    + slide()
    + slide(box(p("Not shown")), attributes='draw:style-name="unshown"')
    + slide(frame(files.image(), PLACE))
    + slide(
        frame(files.table([cell(p("Cost"), WIDE), COVERED], [cell(p("a")), cell(p("b"))]), PLACE),
        '<ooo:annotation xmlns:ooo="http://openoffice.org/2009/office">'
        f"<dc:creator>Kim</dc:creator>{p('Check')}</ooo:annotation>",
    ),
    automatic=AUTOMATIC,
    pages='<style:master-page style:name="M" style:page-layout-name="page">'
    + frame(files.image("A LOGO"), PLACE)
    + "</style:master-page>",
)


@pytest.fixture(scope="module", params=["odp", pytest.param("ppt", marks=pytest.mark.slow)])
def slides(request, saved_as):
    if request.param == "odp":
        return files.parts(OdpReader, files.package(SOURCE), "auto")
    return files.parts(PptReader, saved_as(SOURCE, "deck.fodp", "ppt"), "auto")


def test_title_bullets_and_notes(slides):
    assert [(block.kind, block.level, block.text) for block in slides[0].blocks] == [
        ("heading", 1, "풍력 발전"),
        ("list_item", 1, "10³ kW"),
        ("list_item", 2, "Each"),
        ("note", None, "Speak slowly"),
    ]


def test_empty_and_hidden_slides_keep_their_numbers(slides):
    assert [{block.page for block in each.blocks} for each in slides] == [{1}, {2}, {3}, {4}, {5}]
    assert files.shown(slides[2]) == []
    assert files.hidden(slides[2]) == ["", "Not shown"]


def test_picture_is_a_region_of_its_slide_and_the_masters_is_of_none(slides):
    assert [region.region.page for each in slides for region in each.ocr_regions] == [4]


def test_merged_cells_and_comment(slides):
    assert files.cells(slides[4]) == [(0, 0, 1, 2, "Cost"), (1, 0, 1, 1, "a"), (1, 1, 1, 1, "b")]
    assert files.shown(slides[4])[-1] == ("comment", "Kim: Check")


def test_odp_text_beside_the_slide_is_hidden():
    source = files.flat("presentation", slide(box(p("Aside"), place='svg:x="40cm" svg:y="0cm"')))
    assert files.hidden(files.parts(OdpReader, files.package(source))[0]) == ["Aside"]


def test_ppt_password_is_reported():
    user = struct.pack("<HHIII", 0, 0x0FF6, 24, 20, 0xF3D1C4DF)
    with pytest.raises(DocumentError, match="password") as error:
        files.parts(PptReader, compound_file({"PowerPoint Document": b"", "Current User": user}))
    assert error.value.code == Code.ENCRYPTED
