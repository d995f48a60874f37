import io
import re
from datetime import date

import pytest

from pagemill.document import Kind, Outcome
from pagemill.errors import Code
from tests.formats.sheets.workbooks import body, document_of, edited, workbook, write
from tests.samples import picture

SHEET = "xl/worksheets/sheet1.xml"
SHIPS = "Ship,Cost,Crew\nTug,5,2\nFerry,7,9\nBarge,8,1"


def with_rows(rows, change=str):
    data = workbook(lambda sheet, _: sheet.write("A1", "shared"))
    pattern = re.compile("(?<=<sheetData>).*(?=</sheetData>)")
    return edited(data, {SHEET: lambda xml: change(pattern.sub(lambda _: rows, xml))})


def test_values_are_as_displayed_and_formulas_are_their_results():
    def fill(sheet, book):
        values = {"0%": 0.12, 14: date(2026, 3, 1), '"₩"#,##0': 1200, "000": 7, 0: True}
        for column, (code, value) in enumerate(values.items()):
            sheet.write(0, column, value, book.add_format({"num_format": code}))
        sheet.write_formula("F1", "=1+1", None, 2)
        sheet.write_formula("G1", "=1/0", None, "#DIV/0!")

    text = "12% | 2026-03-01 | ₩1,200 | 007 | TRUE | 2 | #DIV/0!"
    assert (
        body(workbook(fill)) == body(workbook(fill, date_1904=True)) == [("table", "A1:G1", text)]
    )


def test_a_formula_with_no_result_is_shown_and_reported():
    data = with_rows('<row r="2"><c r="B2"><f>SUM(A1:A9)</f><v/></c></row>')
    assert body(data) == [("paragraph", "B2", "=SUM(A1:A9)")]
    assert "no stored result" in document_of(data).failure.message


def prefixed(xml):
    return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")


@pytest.mark.parametrize("change", [str, prefixed])
def test_rows_are_read_however_their_writer_spells_them(change):
    rows = (
        '<row><c t="s"><v>0</v></c><c/><c t="inlineStr"><is><t>R&amp;D_x000D_x</t></is></c></row>'
        "<row r='2'>\n<c t='n' r='A2'>\n<v>1</v></c><c r=\"C2\"><v>2</v></c></row>"
        '<row r="3"><c r="A3" t="inlineStr"><is><t>a</t></is></c><c r="C3"><v>3</v></c></row>'
    )
    assert body(with_rows(rows, change)) == [("table", "A1:C3", "shared | R&D x\n1 | 2\na | 3")]


def test_hidden_rows_and_columns_follow_the_table():
    def fill(sheet, _):
        write(sheet, SHIPS)
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column("B:B", options={"hidden": True})
        sheet.write_comment("A3", "Sold")

    data = workbook(fill)
    assert body(data) == [("table", "A1:C2,A4:C4", "Ship | Crew\nTug | 2\nBarge | 1")]
    hidden = " ".join(text for *_, text in body(data, hidden=True))
    assert all(word in hidden for word in ("Cost", "Ferry | 7 | 9", "Sold"))


def test_a_merged_cell_is_seen_though_its_first_row_is_hidden():
    def fill(sheet, _):
        write(sheet, "Kind,Ship\n,Tug\n,Ferry")
        sheet.merge_range("A2:A3", "Small")
        sheet.set_row(1, options={"hidden": True})

    assert body(workbook(fill))[0][2] == "Kind | Ship\nSmall | Ferry"


def test_text_that_cannot_be_seen_is_hidden():
    def fill(sheet, book):
        white = book.add_format({"font_color": "white"})
        sheet.write("A1", "white", white)
        sheet.write("A4", 4711, book.add_format({"num_format": ";;;"}))
        sheet.write("A8", "tiny", book.add_format({"font_size": 1}))
        sheet.write_rich_string("A12", "plain ", white, "run")
        sheet.write("A16", "on navy", book.add_format({"font_color": "white", "bg_color": "navy"}))
        sheet.write("A20", "by a rule", white)
        navy = book.add_format({"bg_color": "navy"})
        sheet.conditional_format("A20", {"type": "no_blanks", "format": navy})

    data = workbook(fill)
    assert [text for *_, text in body(data)] == ["plain", "on navy", "by a rule"]
    assert [text for *_, text in body(data, hidden=True)] == ["white", "4711", "tiny", "run"]


def test_links_and_struck_text_are_spans():
    def fill(sheet, book):
        sheet.write_url("A1", "https://example.com/a", string="Guide")
        sheet.write("A5", "old", book.add_format({"font_strikeout": True}))

    spans = [span for block in document_of(workbook(fill)).blocks for span in block.spans]
    assert [(s.kind, s.target) for s in spans] == [
        ("link", "https://example.com/a"),
        ("struck", None),
    ]


def test_a_thread_replaces_the_note_that_copies_it():
    def fill(sheet, _):
        sheet.write_comment("A1", "Kim:\nCheck", {"author": "Kim"})
        sheet.write_comment("B2", "[Threaded comment]")

    def link(kind):
        row = f'<Relationship Id="x" Type="/{kind}" Target="/{kind}.xml"/>'
        return lambda xml: xml.replace("</Rel", f"{row}</Rel")

    data = edited(workbook(fill), {})
    said = '<threadedComment ref="B2" personId="1"><text>Why?</text></threadedComment>'
    changes = {
        "xl/worksheets/_rels/sheet1.xml.rels": link("threadedComment"),
        "xl/_rels/workbook.xml.rels": link("person"),
        "threadedComment.xml": lambda _: f"<list>{said}</list>",
        "person.xml": lambda _: '<list><person id="1" displayName="Lee"/></list>',
    }
    assert body(edited(data, changes)) == [
        *(("comment", "A1", "Kim: Check (A1)"), ("comment", "B2", "Lee: Why? (B2)"))
    ]


def test_sheets_drawings_and_pictures_come_through_the_pipeline(read):
    def fill(sheet, book):
        write(sheet, SHIPS)
        sheet.insert_textbox("A9", "Draft")
        sheet.insert_image("B12", "scan.png", {"image_data": io.BytesIO(picture())})
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"categories": "=Costs!$A$2:$A$3", "values": "=Costs!$B$2:$B$3"})
        chart.set_title({"name": "Shares"})
        book.add_chartsheet("Chart").set_chart(chart)
        book.add_worksheet("Secret").hide()

    document = read(workbook(fill), "book.xlsx")
    found = [(b.kind.value, b.cell_range.reference, b.hidden) for b in document.blocks]
    assert list(dict.fromkeys(found)) == [
        *(("heading", "Costs", False), ("table", "Costs!A1:C4", False)),
        *(("paragraph", "Costs!A9", False), ("figure", "Costs!B12", False)),
        *(("paragraph", "Costs!B12", False), ("heading", "Chart", False)),
        *(("caption", "Chart", False), ("table", "Chart", False), ("heading", "Secret", True)),
    ]
    assert [(region.page, region.outcome) for region in document.regions] == [(1, Outcome.READ)]
    assert [page.number for page in document.pages] == [1, 2, 3]


def test_a_damaged_sheet_keeps_its_first_rows_and_fails_alone():
    def fill(sheet, book):
        write(sheet, SHIPS)
        book.add_worksheet("Crew").write("A1", "Kim")

    data = edited(workbook(fill), {SHEET: lambda xml: xml[: xml.index('<row r="3"') + 20]})
    document = document_of(data)
    assert (document.status, document.failure.code) == ("partial", Code.DAMAGED)
    texts = [block.text for block in document.blocks if block.kind is not Kind.HEADING]
    assert texts == ["Ship | Cost | Crew\nTug | 5 | 2", "Kim"]


def test_entities_are_not_expanded():
    row = '<row r="1"><c r="A1" t="str"><v>&e;</v></c></row>'
    dtd = '<!DOCTYPE worksheet [<!ENTITY e "text">]><worksheet'
    document = document_of(with_rows(row, lambda xml: xml.replace("<worksheet", dtd)))
    assert document.status == "failed"
    assert "DTD" in document.failure.message
