import pytest
from msgspec.structs import replace

from pagemill.chunking.tables import table_lines
from pagemill.document import WHOLE_PAGE, Cell, PageBox, table_block


def test_values_keep_their_columns_and_their_merged_labels():
    cells = [
        *(Cell(0, 0, "Busan", row_span=2), Cell(0, 1, "1"), Cell(0, 2, "2")),
        *(Cell(1, 1, "3"), Cell(1, 2, "4")),
        *(Cell(2, 0, "New", column_span=2), Cell(2, 2, "5")),
    ]
    rows = table_lines(table_block(cells, PageBox(1, WHOLE_PAGE))).rows
    assert [row[0] for row in rows] == ["Busan|1|2", "Busan|3|4", "New||5"]


def lines_of(*rows, marked=0):
    """`<` goes on the cell to its left, and `^` the one above."""
    grid = [row.split("|") for row in rows]

    def span(texts, mark):
        return next((n for n, text in enumerate(texts) if n and text != mark), len(texts))

    cells = [
        Cell(y, x, text, span([r[x] for r in grid[y:]], "^"), span(row[x:], "<"), y < marked)
        for y, row in enumerate(grid)
        for x, text in enumerate(row)
        if text not in ("<", "^")
    ]
    found = table_lines(table_block(cells, PageBox(1, WHOLE_PAGE)))
    lines = [row.line for row in found.rows]
    return lines[: found.header_rows], lines[found.header_rows :]


@pytest.mark.parametrize("marked", [0, 1, 2])
def test_under_merged_headers_each_column_has_its_full_name(marked):
    rows = "직 급|국내|<|해외|<", "^|숙박비|식비|숙박비|식비", "임원|실비|<|300|90", "직원|7|3|^|60"
    assert lines_of(*rows, marked=marked) == (
        ["직 급|국내 숙박비|국내 식비|해외 숙박비|해외 식비"],
        ["임원|실비||300|90", "직원|7|3|300|60"],
    )


def test_a_group_whose_name_stands_over_its_first_column_alone_names_them_all():
    rows = "직 급|국내||해외||비고", "|숙박비|식비|숙박비|식비|", "임원|9|5|300|90|"
    assert lines_of(*rows, marked=2)[0] == [
        "직 급|국내 숙박비|국내 식비|해외 숙박비|해외 식비|비고"
    ]
    assert lines_of("Item|Weight|", "|kg|note", "Rope|3|old", marked=2)[0] == [
        "Item|Weight kg|note"
    ]


def test_a_merged_name_is_over_its_own_columns_alone():
    rows = "No|Buyer|<||", "|Name|Phone|Name|Phone", "1|Kim|2|Lee|3"
    assert lines_of(*rows, marked=2)[0] == ["No|Buyer Name|Buyer Phone|Name|Phone"]


def test_a_form_says_each_merged_cell_once():
    rows = "수신|수신자 참조|<|<|<", "제목|<|점검 안내|<|<", "담당|<|<|<|김"
    assert lines_of(*rows) == (["수신|수신자 참조"], ["제목||점검 안내", "담당|||김"])


def test_a_title_over_the_whole_table_is_said_once():
    assert lines_of("Fares|<|<", "Line|Adult|Child", "A|3|2")[0] == ["Fares", "Line|Adult|Child"]


@pytest.mark.parametrize(
    "name",
    [
        *(
            "제55기",
            "제 55 (당) 기",
            "제55기 1분기말",
            "1분기",
            "1/4분기",
            "2024년",
            "2024년 상반기",
        ),
        *(
            "'24년",
            "24년 1분기",
            "3월",
            "2024년 3월",
            "FY23",
            "FY2023",
            "Q1",
            "1Q24",
            "2H",
            "상반기",
        ),
        *("2024.12.31", "12/31/2024", "2024년 12월 31일", "第55期", "$000", "m2", "(1,000원)"),
        *("20대", "20~29세", "60세 이상", "1급", "3학년"),
    ],
)
def test_periods_dates_and_units_name_columns(name):
    assert lines_of(f"과목|{name}|{name}", "매출|10|20", "이익|1|2")[0] == [f"과목|{name}|{name}"]
    under = lines_of("과목|당기|전기", f"|{name}|{name}", "매출|10|20", marked=1)
    assert under == ([f"과목|당기 {name}|전기 {name}"], ["매출|10|20"])


@pytest.mark.parametrize(
    "rows",
    [
        ("Tugs|12|14", "Ferries|3|4"),
        ("Kim|2024-01-05|2024-02-01", "Lee|2024-03-05|2024-04-01"),
        ("Signed|2024-01-05", "Amount|500"),
        ("트럭|3대|4대", "버스|2대|1대"),
        ("사과|3개|500원", "배|2개|900원"),
    ],
)
def test_a_row_of_values_is_no_header(rows):
    assert lines_of(*rows) == ([], list(rows))


def test_a_table_stored_before_rows_had_boxes_still_gives_each_row_its_page():
    table = table_block(Cell(row, 0, text) for row, text in enumerate(["Ship", "Tug", "Ferry"]))
    boxes = PageBox(1, WHOLE_PAGE), PageBox(2, WHOLE_PAGE)
    rows = table_lines(replace(table, text="Ship\nTug\n\nFerry", boxes=boxes)).rows
    assert [[page for page, _ in row.place.boxes] for row in rows] == [[1], [1], [2]]
