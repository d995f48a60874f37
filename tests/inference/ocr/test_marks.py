"""Tick boxes, lone signs, raised figures, strikes and guessed writing on scans."""

import numpy as np
import pytest
from PIL import ImageDraw

from pagemill.document import Box
from pagemill.inference.ocr.rapidocr import RapidOcrEngine
from pagemill.inference.ocr.scans.text_lines import Letter, LineImage, LineReading
from pagemill.inference.ocr.scans.unread_writing import has_unread_writing
from tests.inference.ocr.scanner import scanned, table
from tests.samples import encoded


@pytest.fixture(scope="module")
def read():
    engine = RapidOcrEngine()
    return lambda image: engine.read(encoded(image)).blocks


def test_boxes_are_empty_ticked_filled_or_crossed(read):
    html = "<p style='margin-left: 30px'>Timber<br><br>Gravel<br><br>Barley<br><br>Salt</p>"
    page = scanned(html, (160, 170), degrees=0)
    draw = ImageDraw.Draw(page)
    for row, y in enumerate(range(92, 400, 85)):
        draw.rectangle((80, y, 116, y + 36), outline=30, width=2, fill=30 if row == 2 else None)
    draw.line((86, 108, 97, 122, 128, 80), 30, 3)
    draw.line((76, 343, 121, 387), 30, 3)
    draw.line((76, 388, 120, 342), 30, 3)
    assert " ".join(block.text for block in read(page)) == "☒ Timber ☐ Gravel ☒ Barley ☒ Salt"


def test_a_heavily_crossed_box_is_ticked(read):
    page = scanned("<p style='margin-left: 20px'>Gravel</p>", (160, 70), degrees=0)
    draw = ImageDraw.Draw(page)
    draw.rectangle((70, 93, 96, 119), outline=30, width=2)
    draw.line((70, 93, 96, 119), 30, 3)
    draw.line((70, 119, 96, 93), 30, 3)
    assert [block.text for block in read(page)] == ["☒ Gravel"]


@pytest.mark.parametrize(
    "text", ["DO and OD add 0 to a good door", "中国人口回到田园，因为入口很大。"]
)
def test_square_letters_are_no_boxes(read, text):
    assert [block.text for block in read(scanned(text, (300, 60)))] == [text]


def test_lone_signs_and_note_marks_stay_in_their_cells(read):
    rows = [["Lead", "+", "-", "412<sup>3</sup>"], ["Tin", "−", "7", "77<sup>10</sup>"]]
    (found,) = read(scanned(table([["Test", "May", "June", "Cost"], *rows]), (260, 130)))
    cells = [cell.text for cell in found.cells[4:]]
    assert cells == ["Lead", "+", "-", "412³", "Tin", "–", "7", "77¹⁰"]


def test_raised_and_lowered_digits_keep_their_level(read):
    (block,) = read(
        scanned("45 m<sup>2</sup> gave CO<sub>2</sub> at 10<sup>-6</sup> in 5% of jugs")
    )
    assert block.text == "45 m² gave CO₂ at 10⁻⁶ in 5% of jugs"


def test_struck_figures_are_marked(read):
    (block,) = read(scanned("Pay <s>1,250.00</s> 1,400.00 in <s>30</s> 60 days, <u>net</u>"))
    assert block.text == "Pay 1,250.00 1,400.00 in 30 60 days, net"
    assert [run.text for run in block.styled.runs if "struck" in run.styles] == ["1,250.00", "30"]


def line(*confidences):
    """Twelve line heights long."""
    image = LineImage(Box(0, 0, 240, 20), np.zeros((20, 240), np.uint8))
    return LineReading(image, tuple(Letter("a", 10 * x, c) for x, c in enumerate(confidences * 6)))


def test_a_guessed_letter_is_unread_writing_and_a_signature_is_not():
    printed, guessed = [line(1, 1, 1, 1)] * 3, line(1, 1, 1, 0.7)
    assert has_unread_writing([*printed, *[guessed] * 4], [])
    assert not has_unread_writing([*printed, guessed], [])
