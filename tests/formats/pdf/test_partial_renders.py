"""Renders that replay only a part of a page, or only some rows of a picture."""

import io
import random

import pymupdf
import pytest
from PIL import Image

from pagemill.document import WHOLE_PAGE
from pagemill.formats.pdf.page_objects import read_layers
from pagemill.formats.pdf.renderer import Appearance, RegionRenderer
from pagemill.formats.reader import ReadOptions


def page_of(content):
    page = pymupdf.open().new_page()
    page.insert_text((100, 100), "Invoice")
    (stream,) = page.get_contents()
    page.parent.update_stream(stream, page.parent.xref_stream(stream) + content.encode())
    return page


def appearance_of(jpeg):
    page = pymupdf.open().new_page(width=300, height=300)
    page.insert_image(page.rect, stream=jpeg)
    (layer,) = read_layers(page)
    return RegionRenderer(layer.frame, ReadOptions("off", 100, 1000)).appearance(WHOLE_PAGE)


def test_only_the_covered_one_of_texts_that_differ_by_their_matrix_is_hidden():
    lines = [(700, "Fee 10"), (500, "Fee 20"), (300, "Fee 30")]
    texts = [f"q 1 0 0 1 100 {y} cm BT /helv 12 Tf ({text}) Tj ET Q" for y, text in lines]
    (layer,) = read_layers(page_of(" ".join([*texts, "90 490 100 30 re f"])))
    assert [run.text for run in layer.runs] == ["Invoice", "Fee 10", "Fee 30"]
    assert [block.text for block in layer.hidden] == ["Fee 20"]


@pytest.mark.parametrize("pitch", [1.16, 1.31])
def test_a_jpeg_of_dense_bold_print_is_no_photograph(pitch):
    page = pymupdf.open().new_page(width=300, height=300)
    lines = ["Revenue rose by 12.5% while the members numbered 8,400 or more" * 2] * 40
    page.insert_text((0, 8), lines, fontname="hebo", fontsize=9, lineheight=pitch)
    assert appearance_of(page.get_pixmap(dpi=150).tobytes("jpeg")) is Appearance.PRINT


def test_a_photograph_is_not_print():
    picture, file = Image.frombytes("L", (20, 20), random.Random(0).randbytes(400)), io.BytesIO()
    picture.resize((400, 400), Image.Resampling.NEAREST).save(file, "JPEG")
    assert appearance_of(file.getvalue()) is Appearance.OTHER
