import pytest

from pagemill.errors import Code, DocumentError
from pagemill.formats.office.documents import OdtReader
from tests.formats.office import files
from tests.formats.office.files import cell, frame, listed, p, span, style, table

WHITE = style("white", "text", 'fo:color="#ffffff"')
NUMBERS = (
    '<text:list-style style:name="N"><text:list-level-style-number text:level="1" '
    'style:num-format="1" style:num-suffix="."/><text:list-level-style-number text:level="2" '
    'style:num-format="1" text:display-levels="2"/></text:list-style>'
)


def read(body, styles="", others=()):
    return files.parts(OdtReader, files.package(files.flat("text", body, styles), others))[0]


def test_list_goes_on_at_its_inner_level_and_starts_again():
    style = 'text:style-name="N"'
    body = (
        listed(p("a") + listed(p("b")), attributes=style)
        + p("between")
        + listed(listed(p("c") + p("more")), attributes=f'{style} text:continue-numbering="true"')
        + listed(p("d"), attributes=style)
    )
    assert files.texts(read(body, NUMBERS)) == ["1. a", "1.1 b", "between", "1.2 c", "more", "1. d"]


def test_chart_is_a_table():
    values = table([cell(p("")), cell(p("Units"))], [cell(p("North")), cell(p("12"))])
    chart = f"<chart:chart><chart:title>{p('Sales')}</chart:title>{values}</chart:chart>"
    others = {"Object 1/content.xml": files.flat("chart", chart)}
    part = read(p(frame('<draw:object xlink:href="./Object 1"/>')), others=others)
    assert files.shown(part) == [("caption", "Sales"), ("table", "| Units\nNorth | 12")]


def test_other_embedded_object_makes_it_partial():
    part = read(p("Text" + frame('<draw:object-ole xlink:href="./Object 1"/>')))
    assert (files.texts(part), part.omitted.code) == (["Text"], Code.UNSUPPORTED)


def test_white_text_is_hidden_only_on_the_bare_page():
    dark = style("dark", "paragraph", 'fo:background-color="#000080"', "paragraph")
    part = read(
        p(f"Seen {span('white', 'unseen')}") + p(span("white", "on blue"), "dark"), WHITE + dark
    )
    assert (files.texts(part), files.hidden(part)) == (["Seen", "on blue"], ["unseen"])
    behind = '<draw:rect text:anchor-type="page"/>'
    assert files.texts(read(behind + p(span("white", "on a shape")), WHITE)) == ["on a shape"]


def test_hidden_section_and_title_stay_out():
    part = read(
        f'<text:section text:display="none">{p("Secret", "Title")}</text:section>{p("Seen")}'
    )
    assert (part.title, files.texts(part), files.hidden(part)) == (None, ["Seen"], ["Secret"])


def test_deletion_that_is_stored_in_place_is_dropped():
    body = (
        '<text:tracked-changes><text:changed-region text:id="d"><text:deletion/>'
        "</text:changed-region></text:tracked-changes>"
    ) + p('a <text:change-start text:change-id="d"/>b <text:change-end text:change-id="d"/>c')
    assert files.texts(read(body)) == ["a c"]


def test_code_keeps_its_lines_and_indents():
    lines = ("def f():", '<text:s text:c="4"/>return 1')
    part = read("".join(p(line, "Preformatted_20_Text") for line in lines))
    assert files.shown(part) == [("code", "def f():\n    return 1")]


def test_linked_picture_is_not_fetched():
    (region,) = read(p(frame('<draw:image xlink:href="../photo.png"/>'))).ocr_regions
    assert "never fetched" in region.region.error


def test_cell_that_is_repeated_millions_of_times_is_refused():
    with pytest.raises(DocumentError, match=r"limits\.expansion") as error:
        read(table([cell(p("x"), 'table:number-columns-repeated="90000000"')]))
    assert error.value.code == Code.TOO_LARGE


def test_password_is_reported():
    manifest = {"META-INF/manifest.xml": '<manifest:encryption-data manifest:checksum=""/>'}
    with pytest.raises(DocumentError, match="password") as error:
        read("", others=manifest)
    assert error.value.code == Code.ENCRYPTED


def test_text_is_hidden_in_a_bare_cell_and_under_its_own_highlight():
    styles = style("pale", "text", 'fo:color="#fdfdfd"')
    styles += style("bar", "text", 'fo:color="#000000" fo:background-color="#000000"')
    styles += style("dark", "table-cell", 'fo:background-color="#000080"', "table-cell")
    head = cell(p(span("pale", "Head")), 'table:style-name="dark"')
    part = read(table([head, cell(p("Seen" + span("pale", "a") + span("bar", "b")))]), styles)
    assert (files.texts(part), files.hidden(part)) == (["Head | Seen"], ["ab"])
