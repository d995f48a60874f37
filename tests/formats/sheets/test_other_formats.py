"""ODS, XLS, and the XML of Excel 2003."""

import io
import shutil
import struct
import subprocess
import zipfile

import pytest

from pagemill.errors import Code, DocumentError
from pagemill.formats.sheets.ods import OdsReader
from pagemill.formats.sheets.xls import XlsReader
from pagemill.formats.sheets.xls.records import Globals
from pagemill.formats.sheets.xml2003 import Xml2003Reader
from tests.formats.sheets.workbooks import body, document_of, opened, parts_of, workbook, write
from tests.samples import picture

SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text")
)


def ods(rows, manifest=""):
    saved = io.BytesIO()
    table = f'<table:table table:name="Costs">{rows}</table:table><table:table table:name="B"/>'
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("META-INF/manifest.xml", manifest)
        archive.writestr(
            "content.xml",
            f"<office:document-content {SPACES}><office:body><office:spreadsheet>{table}"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return saved.getvalue()


def row(text="", rows=1, columns=1):
    return (
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell '
        f'table:number-columns-repeated="{columns}">{text and f"<text:p>{text}</text:p>"}'
        "</table:table-cell></table:table-row>"
    )


def test_repeated_empty_rows_are_only_counted():
    data = ods(row("7", 2, 2) + row("", 1_000_000, 16_384) + row("end"))
    expected = [("table", "A1:B2", "7 | 7\n7 | 7"), ("paragraph", "A1000003", "end")]
    assert body(data, OdsReader) == expected
    assert len(document_of(data, OdsReader).pages) == 2


@pytest.mark.parametrize(("columns", "limit"), [(16_384, "cells"), (10, "expansion")])
def test_a_cell_repeated_without_end_is_refused_at_once(columns, limit):
    failure = parts_of(ods(row("x", 1_000_000, columns)), OdsReader)[0].failure
    assert (failure.code, f"limits.{limit}" in failure.message) == (Code.TOO_LARGE, True)


def test_a_password_is_named():
    with pytest.raises(DocumentError, match="no password"):
        opened(ods("", "<manifest:encryption-data/>"), OdsReader)
    with pytest.raises(DocumentError, match="no password"):
        Globals(struct.pack("<6H", 0x809, 2, 0x600, 0x2F, 2, 1))


def test_the_xml_of_excel_2003_is_read():
    def cell(value, kind="String", more=""):
        return f'<Cell {more}><Data ss:Type="{kind}">{value}</Data></Cell>'

    space = "urn:schemas-microsoft-com:office:spreadsheet"
    day = cell("2026-03-01T00:00:00.000", "DateTime", 'ss:StyleID="d" ss:Index="3"')
    data = f"""
        <?xml version="1.0"?><Workbook xmlns="{space}" xmlns:ss="{space}"><Styles>
        <Style ss:ID="d"><NumberFormat ss:Format="Short Date"/></Style>
        <Style ss:ID="p"><NumberFormat ss:Format="0%"/></Style></Styles>
        <Worksheet ss:Name="A"><Table>
        <Row>{cell("Share", more='ss:MergeAcross="1"')}{cell("Day")}</Row>
        <Row ss:Hidden="1">{cell("secret")}</Row>
        <Row>{cell(0.12, "Number", 'ss:StyleID="p"')}{day}</Row>
        </Table></Worksheet></Workbook>""".encode()
    assert body(data, Xml2003Reader) == [("table", "A1:C1,A3:C3", "Share | Day\n12% | 2026-03-01")]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize(("suffix", "reader"), [("xls", XlsReader), ("ods", OdsReader)])
def test_a_workbook_saved_in_another_format_gives_the_same_blocks(tmp_path, suffix, reader):
    def fill(sheet, book):
        sheet.merge_range("A1:C1", "운항 비용")
        write(sheet, "Ship,Cost,Secret\nTug,,1\nFerry,7,2\nBarge,8,3", top=1)
        sheet.write("B3", 1200, book.add_format({"num_format": '"₩"#,##0'}))
        sheet.set_row(3, options={"hidden": True})
        sheet.set_column("C:C", options={"hidden": True})
        sheet.write_comment("A3", "Sold")
        sheet.write("A8", "white", book.add_format({"font_color": "white"}))
        sheet.write("A12", "old", book.add_format({"font_strikeout": True}))
        sheet.write_url("A16", "https://example.com/a", string="Guide")
        sheet.insert_textbox("A20", "Draft")
        sheet.insert_image("B30", "scan.png", {"image_data": io.BytesIO(picture())})
        book.add_worksheet("Secret").hide()

    def blocks(document):
        return [
            (b.kind, b.text, b.spans, b.hidden, b.cell_range) for b in document.blocks if b.text
        ]

    (tmp_path / "book.xlsx").write_bytes(data := workbook(fill))
    profile = f"-env:UserInstallation={(tmp_path.parent / 'calc').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", suffix, "book.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    saved = document_of((tmp_path / f"book.{suffix}").read_bytes(), reader)
    assert blocks(saved) == blocks(document_of(data))
    assert len(saved.regions) == 1
