import textwrap

import pytest

from tests.typesetting import PROSE, Pdf

ROWS = [
    ("Berth", "Main cargo", "Tonnes"),
    ("North", "sawn timber", "410"),
    ("South", "gravel", "385"),
    ("East", "barley", "7"),
]
TEXT = "\n".join(" | ".join(row) for row in ROWS)


def place(angle, across, down):
    return (200 + down, 600 - across) if angle == 90 else (400 - down, 240 + across)


def turned(pdf, angle, across, down, text):
    return pdf.text(*place(angle, across, down), text, rotate=angle)


@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize("angle", [90, 270])
def test_a_turned_table_is_read_by_its_own_rows_at_its_place(angle, ruled):
    pdf = turned(Pdf().prose(120).prose(680, PROSE[1]), angle, 0, -14, "Table 2. Cargo by berth")
    for down, row in enumerate(ROWS):
        for across, cell in enumerate(row):
            turned(pdf, angle, 5 + 120 * across, 14 + 20 * down, cell)
    for down in range(0, 81, 20) if ruled else ():
        pdf.rule(*place(angle, 0, down), *place(angle, 360, down))
    for across in range(0, 361, 120) if ruled else ():
        pdf.rule(*place(angle, across, 0), *place(angle, across, 80))
    assert pdf.body() == [PROSE[0], "Table 2. Cargo by berth", TEXT, PROSE[1]]
    box = pdf.table().boxes[0].box
    assert box.height * 800 > 3 * box.width * 600


@pytest.mark.parametrize("angle", [90, 270])
def test_turned_lines_form_a_paragraph(angle):
    pdf = Pdf().prose(120)
    for down, line in enumerate(textwrap.wrap(PROSE[1], 60)):
        turned(pdf, angle, 0, 13 * down, line)
    assert pdf.body() == [PROSE[0], PROSE[1]]


def test_turned_headers_stay_in_their_upright_table():
    pdf = Pdf().grid((60, 160, 200, 240), (100, 180, 200, 220, 240))
    pdf.text(65, 175, "Berth").text(183, 175, "Calls", rotate=90)
    pdf.text(223, 175, "Tonnes", rotate=90)
    rows = [("North", "12", "410"), ("South", "9", "385"), ("East", "4", "212")]
    pdf.rows(194, (65, 170, 210), rows, pitch=20)
    assert pdf.table().text.split("\n")[:2] == ["Berth | Calls | Tonnes", "North | 12 | 410"]
