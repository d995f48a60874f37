"""Real OCR."""

import io
import os
import sys

import pymupdf
import pytest
from PIL import Image

import pagemill
from pagemill.models.rapidocr import RapidOcrEngine
from tests.samples import encoded, pdf, picture, write

WORDS = "Lanterns light the harbour"


def parse(folder, name, data):
    return pagemill.parse(write(folder, {name: data}) / name)


@pytest.mark.parametrize(("degrees", "top"), [(0, 0.15), (180, 0.7)])
def test_words_and_their_box_come_from_pixels_either_way_up(tmp_path, degrees, top):
    image = Image.open(io.BytesIO(picture(WORDS, (500, 200)))).rotate(degrees)
    (block,) = parse(tmp_path, "sign.png", encoded(image)).blocks
    assert (block.text, block.origin) == (WORDS, "rapidocr")
    assert block.boxes[0].box.y0 == pytest.approx(top, abs=0.06)
    assert block.confidence > 0.9


def test_real_text_over_a_picture_comes_once(tmp_path):
    document = pymupdf.open(stream=pdf([picture(WORDS, (500, 200))]))
    document[0].insert_text((100, 220), "Received in May", fontsize=16)
    blocks = parse(tmp_path, "stamped.pdf", document.tobytes()).blocks
    assert [block.text for block in blocks] == [WORDS, "Received in May"]


def test_onnx_runtime_is_told_not_to_report_before_it_loads(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    monkeypatch.setitem(sys.modules, "rapidocr", None)  # so nothing loads
    with pytest.raises(ImportError):
        RapidOcrEngine()
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
