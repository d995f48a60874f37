from tests.typesetting import PROSE, Pdf

ROWS = [("Herring", "120", "95"), ("Crab", "40", "210"), ("Cod", "33", "31")]
TEXT = "Catch | Spring | Autumn\nHerring | 120 | 95\nCrab | 40 | 210\nCod | 33 | 31"


def catches(pdf, y, rows=ROWS):
    pdf.rows(y, (64, 204, 304), [("Catch", "Spring", "Autumn")], font="hebo")
    return pdf.rows(y + 16, (64, 204, 304), rows)


def ruled(pdf, y, rows=ROWS):
    return catches(pdf, y, rows).grid(
        (60, 200, 300, 400), [y - 12 + 16 * n for n in range(len(rows) + 2)]
    )


def test_a_table_is_found_with_rules_and_without():
    for make in (ruled, catches):
        table = make(Pdf().prose(120), 200).prose(300, PROSE[1]).table()
        assert table.text == TEXT
        assert [cell.text for cell in table.cells if cell.header] == ["Catch", "Spring", "Autumn"]


def test_missing_rules_merge_cells():
    pdf = Pdf().text(64, 208, "Catch").text(280, 200, "Tonnes")
    pdf.rows(216, (204, 304), [("Spring", "Autumn")]).rows(232, (64, 204, 304), ROWS)
    pdf.grid((60, 200, 400), (188, 220, 236, 252, 268)).rule(200, 204, 400, 204)
    cells = {cell.text: cell for cell in pdf.rule(300, 204, 300, 268).table().cells}
    assert (cells["Catch"].row_span, cells["Tonnes"].column_span) == (2, 2)
    assert (cells["Autumn"].row, cells["Autumn"].column, cells["Autumn"].header) == (1, 2, True)


def test_the_lines_of_a_ruled_cell_are_one_text():
    pdf = Pdf().rows(200, (64, 204), [("Berth", "Use")]).grid((60, 200, 400), (188, 204, 236, 252))
    pdf.rows(216, (64, 204), [("North", "Timber and other"), ("", "dry cargo"), ("South", "Oil")])
    assert pdf.table().text == "Berth | Use\nNorth | Timber and other dry cargo\nSouth | Oil"


def test_signs_in_their_own_columns_stay_with_their_numbers():
    pdf = Pdf().right(370, 200, "2025", "hebo").right(470, 200, "2024", "hebo")
    pdf.text(60, 216, "Dues").text(310, 216, "$").right(370, 216, "1,204")
    pdf.text(410, 216, "$").right(470, 216, "980")
    pdf.text(60, 232, "Repairs").right(370, 232, "(310").text(373, 232, ")").right(470, 232, "12")
    pdf.text(60, 248, "Margin").right(370, 248, "4.5").text(374, 248, "%")
    pdf.right(470, 248, "3.1").text(474, 248, "%")
    assert pdf.table().text.splitlines()[1:] == [
        "Dues | $1,204 | $980",
        "Repairs | (310) | 12",
        "Margin | 4.5% | 3.1%",
    ]


def test_a_table_that_crosses_a_page_is_one_with_one_header():
    table = ruled(ruled(Pdf(), 680, ROWS[:2]).new_page(), 110, ROWS[2:]).table()
    assert table.text == TEXT.replace("\nCod", "\n\nCod")
    assert [box.page for box in table.boxes] == [1, 2]


def test_a_charts_gridlines_and_ticks_are_no_table():
    pdf = Pdf().grid(range(100, 401, 75), range(200, 361, 40))
    for step in range(5):
        pdf.right(95, 363 - 40 * step, str(10 * step)).text(90 + 75 * step, 374, str(2020 + step))
    pdf.page.draw_polyline([(100, 340), (175, 290), (250, 310), (400, 210)])
    assert [kind for kind, _ in pdf.kinds()] == ["figure"]
