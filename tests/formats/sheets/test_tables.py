"""How tables, their titles and their headers are found."""

import pytest

from pagemill.document import Kind
from tests.formats.sheets.workbooks import body, document_of, workbook, write


def laid_out(text):
    return [block[:2] for block in body(workbook(lambda sheet, _: write(sheet, text)))]


def header_of(fill):
    (table,) = (b for b in document_of(workbook(fill)).blocks if b.kind is Kind.TABLE)
    return [(c.text, c.row_span, c.column_span) for c in table.cells if c.header]


def test_stacked_tables_have_their_own_titles_and_notes():
    text = "Fuel\n(unit: won)\nShip,Cost\nTug,5\n※ estimated\n\nCrew\nName,Age\nKim,40"
    assert laid_out(text) == [
        *(("caption", "A1"), ("paragraph", "A2"), ("table", "A3:B4"), ("paragraph", "A5")),
        *(("caption", "A7"), ("table", "A8:B9")),
    ]


def test_tables_side_by_side_are_found_apart():
    text = "Fuel,,,Crew\nShip,Cost,,Name,Age\nTug,5,,Kim,40\n,,,Lee,31"
    assert laid_out(text) == [
        *(("caption", "A1"), ("table", "A2:B3"), ("caption", "D1"), ("table", "D2:E4"))
    ]


def test_a_spacer_column_does_not_cut_values_from_their_labels():
    data = workbook(
        lambda sheet, _: write(sheet, "Ship,,Q1,Q2,,Q3,Q4\nTug,,5,6,,7,8\nFerry,,9,2,,4,1")
    )
    text = "Ship | Q1 | Q2 | Q3 | Q4\nTug | 5 | 6 | 7 | 8\nFerry | 9 | 2 | 4 | 1"
    assert body(data) == [("table", "A1:G3", text)]


def test_spacer_rows_and_section_labels_do_not_cut_rows_from_their_header():
    text = "Item,2025,2026\n\nCash,5,6\n\nDebts\n\nLoans,7,8\n\nTotal,12,14"
    assert laid_out(text) == [("table", "A1:C1,A3:C3,A5:C5,A7:C7,A9:C9")]


def test_lone_text_is_paragraphs():
    assert laid_out("Read me\nAsk first.\n\nName:,Kim") == [
        *(("paragraph", "A1"), ("paragraph", "A2"), ("paragraph", "A4:B4"))
    ]


def test_merged_cells_make_a_header_of_two_rows():
    def fill(sheet, _):
        sheet.merge_range("A1:A2", "Ship")
        sheet.merge_range("B1:C1", "Cost")
        write(sheet, ",Fuel,Crew\nTug,5,6\nFerry,7,8", top=1)

    assert header_of(fill) == [("Ship", 2, 1), ("Cost", 1, 2), ("Fuel", 1, 1), ("Crew", 1, 1)]


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("Ship,Cost\n,Fuel,Crew", ["Ship", "Cost", "", "", "Fuel", "Crew"]),
        ("Ship,Fuel,Crew\nBarge,n/a,pending", ["Ship", "Fuel", "Crew"]),
        ("Ship,Fuel,10", ["Ship", "Fuel", "10"]),
    ],
)
def test_a_header_is_told_from_the_rows_below_it(top, names):
    cells = header_of(lambda sheet, _: write(sheet, f"{top}\nTug,5,6\nFerry,7,8"))
    assert [text for text, *_ in cells] == names


def test_a_first_row_of_values_is_a_header_only_if_the_sheet_says_so():
    def header(declare):
        cells = header_of(
            lambda sheet, _: (write(sheet, "Size,10\nTug,5\nFerry,7"), declare(sheet))
        )
        return [text for text, *_ in cells]

    assert header(lambda _: None) == []
    assert header(lambda sheet: sheet.freeze_panes(1, 0)) == ["Size", "10"]
    assert header(lambda sheet: sheet.autofilter("A1:B3")) == ["Size", "10"]


def test_defined_tables_that_touch_are_apart_and_take_in_a_column_typed_beside_them():
    def fill(sheet, _):
        sheet.add_table("A1:B2", {"data": [["Tug", 5]]})
        sheet.add_table("C1:D2", {"data": [["Kim", 40]]})
        write(sheet, "Remark\nnew", left=4)

    assert [cells for _, cells, _ in body(workbook(fill))] == ["A1:B2", "C1:E2"]


def test_a_stray_cell_in_the_far_corner_is_only_a_paragraph():
    def fill(sheet, _):
        write(sheet, "Ship,Cost\nTug,5")
        sheet.write("XFD1048576", "stray")

    assert body(workbook(fill))[1:] == [("paragraph", "XFD1048576", "stray")]
