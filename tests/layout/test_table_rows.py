import pytest

from tests.typesetting import PROSE, Pdf

HEADER = ("Berth", "State", "Calls")
NOTE = ("closed for the", "whole winter", "and the spring")


def berths(place, lines, rules):
    """A table whose first row wraps, with its other cells `place` of the way down."""
    pdf = Pdf().prose(100).rows(200, (64, 164, 304), [HEADER], font="hebo")
    foot = 218 + 12 * (lines - 1)
    pdf.rows(218, (164,), [(line,) for line in NOTE[:lines]], pitch=12)
    pdf.rows(218 + place * (foot - 218), (64, 304), [("North", "410")])
    pdf.rows(foot + 18, (64, 164, 304), [("South", "open", "95"), ("East", "open", "7")], pitch=18)
    ys = [188, 206, foot + 6, foot + 24, foot + 42]
    if rules == "grid":
        pdf.grid((60, 160, 300, 360), ys)
    for y in {"rows": ys, "booktabs": (*ys[:2], ys[-1])}.get(rules, ()):
        pdf.rule(60, y, 360, y)
    return pdf


@pytest.mark.parametrize("rules", ["grid", "rows", "booktabs", "none"])
@pytest.mark.parametrize("lines", [2, 3])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_a_wrapped_cell_stays_in_its_row_however_its_neighbours_align(place, lines, rules):
    assert berths(place, lines, rules).table().text.splitlines() == [
        "Berth | State | Calls",
        f"North | {' '.join(NOTE[:lines])} | 410",
        "South | open | 95",
        "East | open | 7",
    ]


@pytest.mark.parametrize("rules", [(60, 160, 300, 360), ()])
@pytest.mark.parametrize("place", [0, 0.5, 1])
@pytest.mark.parametrize("wrapped", [1, 2])
def test_a_wrapped_cell_of_a_small_table_is_not_taken_into_its_plain_header(wrapped, place, rules):
    rows = [HEADER, ("North", "open", "410"), ("South", "open", "95")]
    pdf, ys = Pdf().prose(100), [188]
    for number, row in enumerate(rows):
        lines = NOTE[:2] if number == wrapped else row[1:2]
        pdf.rows(ys[-1] + 15, (164,), [(line,) for line in lines], pitch=13)
        pdf.rows(ys[-1] + 15 + 13 * place * (len(lines) - 1), (64, 304), [row[::2]])
        ys.append(ys[-1] + 8 + 13 * len(lines))
        rows[number] = (row[0], " ".join(lines), row[2])
    for y in ys:
        pdf.rule(60, y, 360, y)
    for x in rules:
        pdf.rule(x, ys[0], x, ys[-1])
    assert pdf.table().text.splitlines() == [" | ".join(row) for row in rows]


def test_rows_of_figures_stay_apart_beside_a_label_centred_on_them():
    pdf = Pdf().rows(200, (64, 124, 204, 304), [("Sea", "Fish", "Spring", "Autumn")], font="hebo")
    for y, sea in ((218, "North"), (250, "Irish")):
        pdf.text(64, y + 6, sea)
        pdf.rows(y, (124, 204, 304), [("Cod", "53.4", "50.6"), ("Crab", "56.1", "52.5")], pitch=12)
    figures = [cell.text for cell in pdf.table().cells if cell.column == 2 and cell.text]
    assert figures == ["Spring", "53.4", "56.1", "53.4", "56.1"]


def test_two_tables_side_by_side_between_their_own_rules_are_two():
    pdf = Pdf().prose(100).prose(300, PROSE[1])
    for x, name in ((60, "Cod"), (320, "Crab")):
        pdf.rows(200, (x + 4, x + 140), [(name, "Tonnes"), ("Spring", "120"), ("Autumn", "95")])
        for y in (188, 204, 238):
            pdf.rule(x, y, x + 200, y)
    assert [text for kind, text in pdf.kinds() if kind == "table"] == [
        f"{name} | Tonnes\nSpring | 120\nAutumn | 95" for name in ("Cod", "Crab")
    ]


def test_shaded_section_labels_do_not_split_a_table():
    pdf = Pdf().rows(200, (64, 204, 304), [("Catch", "Spring", "Autumn")], font="hebo")
    for y, label in ((216, "Inshore"), (264, "Offshore"), (312, "Rivers")):
        pdf.page.draw_rect((60, y - 12, 400, y + 4), color=None, fill=(0.8, 0.85, 0.9))
        pdf.text(64, y, label).rows(
            y + 16, (64, 204, 304), [("Cod", "33", "31"), ("Eel", "4", "9")]
        )
    assert len(pdf.table().text.splitlines()) == 10


def test_a_header_centred_over_three_columns_spans_them():
    pdf = Pdf().text(281, 196, "Tonnes", font="hebo")
    xs = (64, 184, 284, 384)
    pdf.rows(216, xs, [("Catch", "Spring", "Summer", "Autumn")], font="hebo")
    pdf.rows(236, xs, [("Cod", "33", "31", "12"), ("Crab", "40", "21", "17")], pitch=20)
    cells = {cell.text: cell for cell in pdf.table().cells}
    assert (cells["Tonnes"].column, cells["Tonnes"].column_span) == (1, 3)
