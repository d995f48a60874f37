"""The real layout model, and a fake server in the place of PaddleOCR-VL."""

import asyncio

import pymupdf
import pytest
from PIL import Image

import pagemill
from pagemill.config import build_config
from pagemill.document import Box, Kind
from pagemill.formats.pdf.layout_model import Area
from pagemill.inference.segmentation.pool import SegmenterPool
from pagemill.inference.segmentation.segmenter import _apart, _with_rest
from tests.fake_server import Says, fake_server, images_of, prompt_of
from tests.samples import BODY, encoded, picture


def scanned_page():
    """A heading, a paragraph, a ruled table and another paragraph."""
    page = pymupdf.open().new_page(width=612, height=792)
    page.insert_text((72, 110), "The Ferry Timetable", fontsize=18, fontname="hebo")
    for top in (130, 400):
        page.insert_textbox((72, top, 540, top + 100), f"{BODY} " * 6, fontsize=11)
    for row in range(6):
        cells = (
            ["Route", "Leaves", "Returns", "Fare"] if not row else [f"Pier {row}", *["9.50"] * 3]
        )
        for column, text in enumerate(cells):
            left, top = 72 + 117 * column, 240 + 22 * row
            page.draw_rect((left, top, left + 117, top + 22))
            page.insert_text((left + 6, top + 15), text, fontsize=11)
    return page.get_pixmap(dpi=150).pil_image()


@pytest.mark.parametrize("turn", [0, pytest.param(180, marks=pytest.mark.slow)])
def test_a_scan_is_cut_into_upright_regions_and_each_asked_by_its_kind(tmp_path, turn):
    def reply(body):
        if prompt_of(body) == "Table Recognition:":
            return Says("<fcel>Route<fcel>Fare<nl><fcel>Pier 1<fcel>9.50<nl>")
        (image,) = images_of(body)
        return Says("Timetable" if image.width > 8 * image.height else BODY)

    scanned_page().rotate(turn).save(tmp_path / "scan.png", dpi=(150, 150))
    with fake_server(reply) as server:
        document = pagemill.parse(tmp_path / "scan.png", model="paddleocr-vl", endpoint=server.url)
    assert document.status == "ok"
    kinds = [Kind.HEADING, Kind.PARAGRAPH, Kind.TABLE, Kind.PARAGRAPH]
    assert [block.kind for block in document.blocks] == kinds
    table = document.blocks[2].boxes[0].box
    middle = (table.y0 + table.y1) / 2
    assert (1 - middle if turn else middle) == pytest.approx(306 / 792, abs=0.02)
    assert len(server.bodies) == 4


def test_ink_that_the_layout_model_leaves_out_is_read_all_the_same():
    first, last = Area(Box(0, 0, 100, 20), "text"), Area(Box(0, 80, 100, 99), "table")
    inside, touching, between = Box(5, 5, 50, 15), Box(0, 95, 100, 120), Box(0, 40, 60, 50)
    assert _with_rest([first, last], [inside, touching, between], "picture") == [
        first,
        Area(between, "picture"),
        Area(Box(0, 80, 100, 120), "table"),
    ]


def test_areas_that_overlap_are_read_once():
    cell, other = Area(Box(10, 10, 30, 20), "text"), Area(Box(0, 60, 99, 70), "text")
    table = Area(Box(0, 0, 99, 50), "table")
    assert _apart([cell, other, table]) == [table, other]


@pytest.mark.slow
def test_a_page_that_cannot_be_cut_costs_only_itself():
    async def run(images, **limits):
        segmenters = SegmenterPool(build_config({"workers": 1, "limits": limits}))
        try:
            return [await segmenters.segment(image) for image in images]
        finally:
            await segmenters.close()

    blank = encoded(Image.new("L", (1, 1), 255))
    broken, empty, good = asyncio.run(run([b"no image", blank, picture()]))
    assert "UnidentifiedImageError" in broken.error
    assert (empty.error, empty.segments, len(good.segments)) == (None, (), 1)
    (late,) = asyncio.run(run([picture()], page_seconds=0.001))
    assert "limits.page_seconds" in late.error
