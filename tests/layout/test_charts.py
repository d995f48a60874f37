from tests.typesetting import Pdf

COLOURS = ((0.7, 0.8, 0.9), (0.9, 0.8, 0.6), (0.8, 0.8, 0.8))
SHARES = {"Herring": (51, 23, 26), "Crab": (33, 48, 19), "Cod": (12, 27, 61)}
LINES = "Herring 51 23 26\nCrab 33 48 19\nCod 12 27 61"


def fill(pdf, box, series):
    pdf.page.draw_rect(box, color=None, fill=COLOURS[series])


def lying_bars(pdf, shares, length, left=160):
    for row, (name, values) in enumerate(shares.items()):
        x, y = left, 220 + 34 * row
        words = name.split("/")
        for line, word in enumerate(words):
            pdf.right(left - 10, y + 11 * line - 5.5 * (len(words) - 1), word)
        for series, value in enumerate(values):
            fill(pdf, (x, y - 12, x + length(value), y + 5), series)
            pdf.text(x + 6, y, str(value))
            x += length(value)
    return pdf


def test_stacked_bars_are_a_figure_with_a_line_for_each_label():
    assert lying_bars(Pdf(), SHARES, lambda value: 2.5 * value).kinds() == [("figure", LINES)]


def test_shaded_cells_that_do_not_grow_with_their_numbers_are_a_table():
    pdf = lying_bars(Pdf(), SHARES, lambda value: 70)
    assert pdf.table().text == LINES.replace(" ", " | ")


def test_a_wrapped_label_comes_whole_before_its_values():
    shares = {"North Sea/herring": (51,), "Brown/crab": (33,), "Cod": (12,)}
    assert lying_bars(Pdf(), shares, lambda value: 4 * value).kinds() == [
        ("figure", "North Sea herring 51\nBrown crab 33\nCod 12")
    ]


def test_standing_bars_give_their_values_to_the_label_under_them():
    pdf = Pdf()
    for column, (name, values) in enumerate(SHARES.items()):
        pdf.text(120 + 120 * column, 414, name)
        for series, value in enumerate(values):
            x = 100 + 120 * column + 26 * series
            fill(pdf, (x, 400 - 2 * value, x + 25, 400), series)
            pdf.text(x + 7, 396 - 2 * value, str(value))
    assert pdf.kinds() == [("figure", LINES)]


def test_dots_with_their_values_under_them_are_a_figure():
    pdf = Pdf()
    for row, (name, values) in enumerate(SHARES.items()):
        pdf.right(150, 223 + 36 * row, name)
        for value in sorted(values)[::2]:
            pdf.page.draw_circle((130 + 4 * value, 220 + 36 * row), 4, fill=COLOURS[0])
            pdf.text(125 + 4 * value, 235 + 36 * row, str(value))
    assert pdf.kinds() == [("figure", "Herring 23 51\nCrab 19 48\nCod 12 61")]
