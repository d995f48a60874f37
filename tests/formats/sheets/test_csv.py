import pytest

from pagemill.chunking.chunker import chunk_document
from pagemill.config import Chunking
from pagemill.document import table_rows
from pagemill.formats.sheets.csv import CsvReader
from tests.formats.sheets.workbooks import body, document_of

STAFF = "사번,이름,급여\n007,김민수 과장,1.50\n008,이영희 대리,2e3\n"
TABLE = [
    ("table", "A1:C3", "사번 | 이름 | 급여\n007 | 김민수 과장 | 1.50\n008 | 이영희 대리 | 2e3")
]


def rows_of(text):
    (table,) = document_of(text.encode(), CsvReader).blocks
    return [[cell.text for cell in row] for row in table_rows(table.cells)]


@pytest.mark.parametrize(
    "data",
    [
        STAFF.encode("cp949"),
        STAFF.replace("\n", "\r\n").encode("utf-8-sig"),
        STAFF.replace(",", "\t").encode("utf-16"),
        STAFF.replace(",", ";").encode(),
        f"sep=^\n{STAFF.replace(',', '^')}".encode(),
        STAFF.replace("007", '="007"').encode(),
    ],
)
def test_values_are_as_typed_however_the_file_was_saved(data):
    assert body(data, CsvReader) == TABLE


def test_decimal_commas_do_not_divide_fields():
    assert rows_of("a;b\n1,5;2,5\n3,5;4") == [["a", "b"], ["1,5", "2,5"], ["3,5", "4"]]


def test_a_stray_quote_costs_no_other_row():
    text = 'name,size\npipe,5"\n"open,1\n"two\nlines","a ""b"""\n"Big" Al,2\nshort\nlong,3,more'
    assert rows_of(text)[1:] == [
        *(["pipe", '5"', ""], ['"open', "1", ""], ["two\nlines", 'a "b"', ""]),
        *(['"Big" Al', "2", ""], ["short", "", ""], ["long", "3", "more"]),
    ]


def test_a_field_may_be_huge():
    assert len(rows_of(f"a,b\n1,{'x' * 200_000}")[1][1]) == 200_000


def test_a_title_is_a_caption_and_a_location_has_no_sheet_name():
    data = f"직원 명단,,\n\n{STAFF}".encode()
    assert [block[:2] for block in body(data, CsvReader)] == [("caption", "A1"), ("table", "A3:C5")]
    (chunk,) = chunk_document(document_of(data, CsvReader), Chunking())
    assert (chunk.location, chunk.page_start) == ("A1:C5", 1)
