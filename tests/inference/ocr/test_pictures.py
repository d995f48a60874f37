"""Real OCR of photographs and drawings."""

import io
from importlib.metadata import distribution

import cv2
import numpy as np
import pymupdf
import pytest
from PIL import Image, ImageDraw, ImageFont

import pagemill
from pagemill.config import build_config
from pagemill.document import WHOLE_PAGE, Outcome, Page, Reason, Region
from pagemill.formats.reader import OcrRegion, PartContent
from pagemill.inference.ocr.ppocr import Network, as_planes, bundled
from pagemill.inference.ocr.rapidocr import RapidOcrEngine
from pagemill.inference.ocr.tesseract.installation import installed_names
from pagemill.stages.wordless_pictures import WordlessPictures, wants_only_text
from tests.samples import deck_of_pictures, encoded, pdf, write

KOREAN = pytest.mark.skipif("kor" not in (installed_names() or ()), reason="needs Korean Tesseract")
SIZE = (400, 260)


@pytest.fixture(scope="module")
def read():
    engine = RapidOcrEngine()
    return lambda image: " ".join(block.text for block in engine.read(encoded(image)).blocks)


def photograph(seed=0):
    """Foliage, more or less: sharp patches of many sizes."""
    random = np.random.default_rng(seed)
    layers = [cv2.resize(random.normal(size=(n, n)), SIZE, interpolation=2) for n in (5, 20, 60)]
    return Image.fromarray((110 + 55 * np.tanh(sum(layers))).astype(np.uint8))


def drawing(seed=0):
    random, image = np.random.default_rng(seed), Image.new("L", SIZE, 255)
    pen = ImageDraw.Draw(image)
    for x, y, across, down in random.integers((0, 0, 4, 4), (*SIZE, 40, 40), (40, 4)).tolist():
        pen.arc((x, y, x + across, y + down), x, x + 150, 0, 2)
        pen.line((x, y, x + across - 20, y + down), 0, 2)
    return image


def labelled(image, text, size, shade, place=(40, 100), ground=None):
    font = ImageFont.truetype(io.BytesIO(pymupdf.Font("cjk").buffer), size)
    pen = ImageDraw.Draw(image)
    if ground is not None:
        x0, y0, x1, y1 = pen.textbbox(place, text, font)
        pen.rectangle((x0 - 12, y0 - 12, x1 + 12, y1 + 12), ground)
    pen.text(place, text, shade, font)
    return image


@pytest.mark.parametrize("make", [photograph, drawing])
def test_a_picture_with_no_words_gives_no_text(read, make):
    assert [read(make(seed)) for seed in range(2)] == ["", ""]


@pytest.mark.parametrize(
    ("text", "size"),
    [("North Quay", 30), ("港口大楼", 32), pytest.param("여객선", 36, marks=KOREAN)],
)
def test_words_on_a_photograph_are_read_and_nothing_else(read, text, size):
    assert read(labelled(photograph(), text, size, 255)) == text


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
@pytest.mark.parametrize(
    ("ink", "ground"),
    [("red", "green"), ("blue", (100, 0, 0)), ((255, 120, 0), (0, 200, 255)), ("cyan", "#b3b3b3")],
)
def test_text_as_bright_as_its_ground_is_read(read, ink, ground, format):
    image = labelled(Image.new("RGB", SIZE, ground), "North Quay", 40, ink)
    assert read(Image.open(io.BytesIO(encoded(image, format)))) == "North Quay"


@pytest.mark.parametrize(
    ("ink", "bar", "panel"), [("blue", "#ffff99", "white"), ("red", "#c85064", "#648264")]
)
def test_a_charts_colours_do_not_cost_its_title(read, ink, bar, panel):
    image = labelled(Image.new("RGB", (900, 600), "white"), "North Quay", 30, ink, (40, 20))
    pen = ImageDraw.Draw(image)
    pen.rectangle((20, 120, 880, 580), panel)
    for x in range(40, 860, 40):
        pen.rectangle((x, 140 + x % 120, x + 20, 560), bar)
    assert read(image) == "North Quay"


@pytest.mark.parametrize("name", ["a.png", "a.pdf", "a.pptx"])
def test_a_file_with_such_a_picture_is_not_taken_for_blank(tmp_path, name):
    png = encoded(labelled(Image.new("RGB", SIZE, "green"), "North Quay", 40, "red"))
    files = {"a.png": png, "a.pdf": pdf(["A banner.", png]), "a.pptx": deck_of_pictures(png)}
    blocks = pagemill.parse(write(tmp_path, files) / name).blocks
    assert blocks[-1].text == "North Quay"


@pytest.mark.parametrize("text", ["7", "B2", "OFF", "出口", pytest.param("안내", marks=KOREAN)])
def test_a_picture_that_is_one_short_label_is_read(read, text):
    assert read(labelled(Image.new("L", (200, 120), 30), text, 70, 255, (25, 15))) == text


@pytest.mark.parametrize(("size", "shade"), [(12, 0), (20, 200)], ids=["small", "faint"])
def test_weak_print_in_a_drawing_is_read(read, size, shade):
    assert "Winter barley" in read(labelled(drawing(), "Winter barley", size, shade, ground=255))


def bar_chart(values, size):
    """Its values are in the bars, and far smaller than its legend."""
    image = Image.new("L", (1100, 420), 255)
    image.paste(drawing().resize((400, 100)), (690, 0))  # so that it is no plain print
    labelled(image, "Tonnes landed at each quay, by season", 24, 0, (40, 10))
    for n, value in enumerate(values):
        left, top = 40 + 64 * n, 400 - int(300 * value)
        ImageDraw.Draw(image).rectangle((left, top, left + 3 * size, 400), 60 + 40 * (n % 2))
        labelled(image, f"{value:.3f}", size, 255, (left + 2, top + 2))
        labelled(image, "Quay", 22, 0, (left, 396))
    return image


def test_most_tiny_values_in_a_chart_are_read(read):
    values = np.random.default_rng(1).uniform(0.3, 0.9, 16)
    text = read(bar_chart(values, 11))
    assert sum(f"{value:.3f}" in text for value in values) >= 9  # one look finds 2


@pytest.mark.parametrize("degrees", [90, 180])
def test_words_on_a_turned_photograph_are_read(read, degrees):
    image = labelled(photograph(), "Harbour", 30, 255).rotate(degrees, expand=True)
    assert read(image) == "Harbour"


def test_only_a_wordless_picture_is_kept_from_a_vision_language_model():
    given = [
        (photograph(), Reason.PICTURE),
        (labelled(photograph(), "부두", 36, 255), Reason.PICTURE),
        (photograph(), Reason.SCAN),
    ]
    regions = tuple(OcrRegion(Region(1, WHOLE_PAGE, why), 0, encoded(one)) for one, why in given)
    marked = WordlessPictures().marked_in(PartContent(Page(1, 100, 100), (), regions)).ocr_regions
    assert (marked[0].region.outcome, marked[0].image) == (Outcome.EMPTY, None)
    assert marked[1:] == regions[1:]


def test_a_model_that_describes_pictures_gets_them_all():
    assert wants_only_text(build_config({"model": "paddleocr-vl"}))
    assert not wants_only_text(build_config({"model": "chandra"}))
    assert not wants_only_text(build_config({"model": "paddleocr-vl", "ocr": "always"}))


def test_the_detector_has_no_denormal_weights_and_sees_what_the_published_one_sees():
    name = "PP-OCRv6_det_small.onnx"
    model = bundled(name)
    floats = (tensor.raw_data for tensor in model.graph.initializer if tensor.data_type == 1)
    weights = np.frombuffer(b"".join(floats), "<f4")
    assert np.abs(weights[weights != 0]).min() > np.finfo(np.float32).smallest_normal
    image = photograph().resize((256, 160))
    ImageDraw.Draw(image).text((20, 60), "Harbour office", 255, font_size=28)
    given = as_planes(np.asarray(image)[None])
    published = distribution("rapidocr").locate_file(f"rapidocr/models/{name}").read_bytes()
    expected = Network(published)(given)
    assert expected.max() > 0.9
    np.testing.assert_allclose(Network(model.SerializeToString())(given), expected, atol=1e-6)
