import pytest

from pagemill.document import Block, Kind, Run
from pagemill.formats.flow.items import Picture, paragraph
from pagemill.formats.flow.tables import FlowCell, table_items
from pagemill.formats.pictures.content import PictureContent

PROSE = [Block(Kind.PARAGRAPH, f"Paragraph {n} of running text. " * 5) for n in range(3)]


def text(words, *styles, size=None):
    return paragraph([Run(words, frozenset(styles))], font_size=size)


def cells_of(*rows):
    return [
        FlowCell(r, c, text(each) if isinstance(each, str) else each)
        for r, row in enumerate(rows)
        for c, each in enumerate(row)
    ]


def texts(cells, **options):
    return [item.text for item in table_items(cells, **options)]


def places(cells):
    (table,) = table_items(cells, is_layout=False)
    return [(c.text, c.row, c.column, c.row_span, c.column_span) for c in table.cells]


DATA = table_items(cells_of(["Item", "Cost"], ["Stage", "1,200"]))


@pytest.mark.parametrize("number", ["Ⅰ", "2.", "제3장", "붙임 1"])
def test_a_title_box_is_one_paragraph(number):
    (block,) = table_items(cells_of([number, "", text("과업안내", size=18)], ["", "", ""]))
    assert (block.kind, block.text, block.font_size) == (Kind.PARAGRAPH, f"{number} 과업안내", 18)


def test_a_frame_gives_up_what_it_holds():
    assert table_items(cells_of(["", [*PROSE, *DATA]])) == [*PROSE, *DATA]
    assert table_items(cells_of(["Summary"], [PROSE])) == [*text("Summary"), *PROSE]


def test_columns_of_a_page_layout_are_read_in_turn():
    heading = Block(Kind.HEADING, "News", level=1)
    assert table_items(cells_of(["Menu", [heading, *PROSE]])) == [*text("Menu"), heading, *PROSE]
    assert table_items(cells_of([DATA, DATA])) == [*DATA, *DATA]


def test_a_wide_row_of_running_text_leaves_its_table():
    cells = [*cells_of(["Name", "Kim"], ["Team", "Sales"]), FlowCell(2, 0, PROSE, column_span=2)]
    assert texts(cells) == ["Name | Kim\nTeam | Sales", *(block.text for block in PROSE)]


def test_a_title_and_a_note_in_rows_of_their_own_leave_the_table():
    cells = [FlowCell(0, 0, text("Application", size=20), column_span=2)]
    cells += [FlowCell(r, c, text("ab", size=10)) for r in (1, 2) for c in (0, 1)]
    cells += [FlowCell(3, 0, text("※ 필수"), column_span=2)]
    assert texts(cells) == ["Application", "ab | ab\nab | ab", "※ 필수"]


def test_a_form_with_long_and_listed_values_stays_a_table():
    listed = [Block(Kind.LIST_ITEM, words, level=1) for words in ("Plan", "가. 운영", "3.2 Report")]
    (table,) = table_items(cells_of(["Aim", PROSE], ["Tasks", listed]))
    assert table.cells[3].text == "• Plan\n가. 운영\n3.2 Report"
    assert not any(cell.header for cell in table.cells)


def test_one_column_of_values_stays_a_table():
    assert texts(cells_of(["Seoul"], ["Busan"], ["Daegu"])) == ["Seoul\nBusan\nDaegu"]


def test_a_nested_table_divides_its_cell():
    assert places(cells_of(["Name", "Kim"], ["Budget", DATA])) == [
        ("Name", 0, 0, 1, 1),
        ("Kim", 0, 1, 1, 2),
        ("Budget", 1, 0, 2, 1),
        ("Item", 1, 1, 1, 1),
        ("Cost", 1, 2, 1, 1),
        ("Stage", 2, 1, 1, 1),
        ("1,200", 2, 2, 1, 1),
    ]


def test_spacer_rows_and_columns_are_dropped():
    assert texts(cells_of(["a", "", "b"], ["", "", ""], ["c", "", ""])) == ["a | b\nc |"]


def test_absurd_and_overlapping_spans_are_cut():
    cells = [FlowCell(0, 0, text("a"), 10**9, 10**9), FlowCell(0, 5, text("b"), 0, -1)]
    cells += [FlowCell(10**6, 0, text("c"), 1, 10**9), FlowCell(10**6, 0, text("d"))]
    assert places(cells) == [("a", 0, 0, 1, 1), ("b", 0, 1, 1, 1), ("c\nd", 1, 0, 1, 2)]


def test_scattered_cells_make_no_huge_grid():
    cells = [FlowCell(n, n, text("x")) for n in range(400)]
    assert texts(cells, is_layout=False) == ["x"] * 400


def test_pictures_notes_and_hidden_text_follow_the_table():
    beside = [
        Picture(PictureContent),
        Block(Kind.FOOTNOTE, "[1] n"),
        Block(Kind.PARAGRAPH, "h", hidden=True),
    ]
    table, *after = table_items(cells_of(["a", [*text("b"), *beside]], ["c", "d"]))
    assert (table.text, after) == ("a | b\nc | d", beside)


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        ([["Name", "Role", "City"], ["Kim", "Lead", "Seoul"]], 1),
        ([["", "2024", "2025"], ["Sales", "1", "2"]], 1),
        ([["Product", "Price"], ["Tea", "$3"]], 1),
        ([[text("Word", "bold"), text("Sense", "bold")], ["tea", "a drink"]], 1),
        ([["Name", "Kim"], ["City", "Seoul"]], 0),
        ([["Tea", "3", "4"], ["Rice", "5", "6"]], 0),
        ([[text("성명", "bold"), "김", text("직위", "bold"), "과장"], ["a", "b", "c", "d"]], 0),
        ([["성명", "", "직위", ""], ["주소", "서울", "전화", "없음"]], 0),
    ],
)
def test_an_evident_header_is_marked(rows, count):
    (table,) = table_items(cells_of(*rows))
    assert {cell.row for cell in table.cells if cell.header} == set(range(count))


def test_a_header_takes_the_rows_that_its_cells_reach():
    cells = [FlowCell(0, 0, text("Region"), 2), FlowCell(0, 1, text("Sales"), 1, 2)]
    cells += cells_of([], ["", "Plan", "Result"], ["East", "1", "2"])[1:]
    (table,) = table_items(cells)
    assert [c.text for c in table.cells if c.header] == ["Region", "Sales", "Plan", "Result"]


def test_the_headers_of_rows_make_no_header_rows():
    cells = [cell._replace(header=not cell.column) for cell in cells_of(["a", "b"], ["c", "d"])]
    assert not any(cell.header for cell in table_items(cells)[0].cells)


def test_the_file_may_say_what_a_table_is_for():
    assert texts(cells_of(["a", "b"], ["c", "d"]), is_layout=True) == ["a", "b", "c", "d"]
    assert table_items(cells_of(["a"]), is_layout=False)[0].kind is Kind.TABLE


@pytest.mark.parametrize(
    ("column", "is_table"),
    [
        (["참석자", "김철수", "이영희", "", ""], True),
        (["합계", "1,200"], True),
        (["사번", "1001", "", "1003"], True),
        (["사업계획", "2026. 3."], False),
        (["사업계획", "", "기획팀", "", "주식회사"], False),
    ],
)
def test_one_column_is_data_despite_its_blanks_but_a_cover_is_not(column, is_table):
    first, *_ = table_items(cells_of(*([each] for each in column)))
    assert (first.kind is Kind.TABLE) == is_table


def test_one_column_of_sentences_under_a_marked_header_stays_a_table():
    cells = cells_of(["Risk"], ["Late delivery. " * 8], ["Rising prices. " * 8])
    assert table_items([cells[0]._replace(header=True), *cells[1:]])[0].kind is Kind.TABLE
