"""The cascade and the doubt behind it. FAKE models stand in, except where a test says not."""

import asyncio

import pytest
from deltalake import DeltaTable
from PIL import Image, ImageDraw, ImageFont

import pagemill
from pagemill.cli.summary import summary_lines
from pagemill.config import build_config
from pagemill.document import WHOLE_PAGE, Block, Kind, Outcome, PageBox, Reason, Region
from pagemill.document.layout_cues import Cues
from pagemill.errors import UsageError
from pagemill.formats.reader import OcrRegion
from pagemill.inference.doubt import doubt_of
from pagemill.inference.engine import UNREADABLE, Result
from pagemill.stages.cascade import Cascade, first_pass_config
from pagemill.stages.recognize import RegionPool
from tests import fakes
from tests.fake_server import Says, fake_server
from tests.samples import BODY, encoded, picture, write

SENTENCE = "We paid 1,275 dollars for the roof and 380 for the gate."


def read(text, confidence, lines=1):
    place = (PageBox(1, WHOLE_PAGE),)
    return Block(Kind.PARAGRAPH, text, place, confidence=confidence, cues=Cues(lines=lines))


@pytest.mark.parametrize(
    ("blocks", "cause"),
    [
        ([read(SENTENCE, 0.95)], "handwriting"),
        ([read(SENTENCE * 30, 0.999), read(SENTENCE, 0.93)], "handwriting"),
        ([read("스캔한 문서의 글자가 흐려서 읽기 어렵습니다. " * 2, 0.75)], "handwriting"),
        ([read(SENTENCE, 1.0), read("-b±√b²-4ac x = 2a", 0.99)], "formula"),
        ([read("a+b x = 2", 0.99, lines=3)], "formula"),
        ([read("단가", 1.0), read("5,44,000", 1.0)], "amount 5,44,000"),
        ([read("금액 170,000,000원, 제1,2,3조와 10,20,30번", 1.0)], None),
        ([read("Rs 5,44,000", 1.0)], None),
        ([read(SENTENCE, 0.988)], None),
        ([read("請求書を経理部へお送りください。" * 3, 0.8)], None),
        ([read(SENTENCE, 0.999), read("HennyWallace", 0.7)], None),
        ([read("UMATES", 0.7), read("BS to7 tpee", 0.8)], None),
        ([read("스캔한 문서의 글자가 또렷해서 읽기 쉽습니다. " * 2, 0.965)], None),
        ([read("y = 2x + 1", 0.99), read("n = 120", 0.9), read("√ = passed", 0.9)], None),
    ],
)
def test_handwriting_and_formulas_are_doubted_and_print_and_signatures_not(blocks, cause):
    doubt = doubt_of(blocks, "rapidocr")
    assert cause in doubt if cause else doubt is None


def cascaded(second_answer, *images, reason=Reason.SCAN):
    """The regions after a cascade, and the images that reached the second model."""
    answers = {
        b"print": Result((read(SENTENCE, 0.999),)),
        b"hand": Result((read(SENTENCE, 0.9),)),
        b"script": Result((), "another script", (UNREADABLE,)),
        b"photo": Result(),
    }
    passed_on = []

    async def first(image):
        return answers[image]

    async def second(image):
        passed_on.append(image)
        return second_answer

    cpu = RegionPool(fakes.FakeAnswers(fakes.singly(first)), "rapidocr", fakes.FAKE, 2)
    cascade = Cascade(cpu, fakes.pool(fakes.singly(second), 2))
    regions = [OcrRegion(Region(n, WHOLE_PAGE, reason), 0, i) for n, i in enumerate(images, 1)]
    return asyncio.run(cascade.fill(regions, [])), passed_on


def test_only_doubted_regions_are_passed_on_and_each_names_its_model():
    images = b"print", b"hand", b"photo", b"script"
    regions, passed_on = cascaded(Result(tuple(fakes.reply("better"))), *images)
    assert sorted(passed_on) == [b"hand", b"script"]
    assert [ocr.region.model for ocr in regions] == ["rapidocr", "fake"] * 2
    texts = [(block.origin, block.text) for ocr in regions for block in ocr.blocks]
    assert texts == [("rapidocr", SENTENCE), ("fake", "better"), ("fake", "better")]
    assert not any(ocr.region.error or ocr.image for ocr in regions)


def test_the_cpu_text_stays_if_the_second_model_fails_and_goes_if_that_sees_none():
    (failed,), _ = cascaded(Result(error="no reply"), b"hand")
    assert failed.region.outcome is Outcome.FAILED
    assert [(block.origin, block.text) for block in failed.blocks] == [("rapidocr", SENTENCE)]
    (empty,), _ = cascaded(Result(), b"hand")
    assert (empty.region.outcome, empty.blocks) == (Outcome.EMPTY, ())


def test_a_table_of_the_text_layer_skips_the_cpu_model():
    (table,), _ = cascaded(Result(tuple(fakes.reply("cells"))), b"print", reason=Reason.TABLE)
    assert table.region.model == "fake"


def test_a_cascade_needs_a_second_model_and_ends_with_it():
    with pytest.raises(UsageError, match="--model paddleocr-vl"):
        first_pass_config(build_config({"cascade": True}))
    stored = build_config({"model": "chandra", "cascade": True}).stored_settings
    assert first_pass_config(build_config(stored, {"lang": "ru"})).model == "tesseract"
    assert build_config(stored, {"model": "rapidocr"}) == build_config()


def fraction():
    image, font = Image.new("L", (700, 220), 255), ImageFont.load_default(36)
    draw = ImageDraw.Draw(image)
    draw.text((60, 86), "x + 1 =", 0, font)
    draw.text((215, 62), "(a + b)", 0, font)
    draw.text((215, 112), "(c + d)", 0, font)
    draw.line((205, 108, 335, 108), 0, 2)
    return encoded(image)


def test_a_scanned_formula_is_partial_until_a_cascade_passes_it_on(tmp_path):
    """With the real CPU model."""
    source = write(tmp_path, {"formula.png": fraction()}) / "formula.png"
    alone = pagemill.parse(source)
    assert alone.status == "partial"
    assert alone.failure.message.startswith("page 1 not wholly read: doubtful: it holds a formula")
    with fake_server(lambda body: Says(BODY)) as server:
        settings = {"model": "paddleocr-vl", "engine": {"page_mode": "page"}, "cascade": True}
        document = pagemill.parse(source, endpoint=server.url, **settings)
    assert document.status == "ok"
    assert [(block.origin, block.text) for block in document.blocks] == [("paddleocr-vl", BODY)]


@pytest.mark.slow
def test_ingest_reads_print_on_the_cpu_and_only_the_rest_on_a_gpu(cluster, tmp_path):
    source = write(tmp_path / "source", {"print.png": picture(), "formula.png": fraction()})
    model, out = "tests.fakes:FAKE_GPU", tmp_path / "out"
    report = pagemill.ingest(source, out, model=model, cascade=True, workers=1)
    assert (report.documents["ok"], report.passed_on, report.replicas) == (2, 1, 1)
    assert "cascade    1 passed on to the GPU model" in summary_lines(report, "")
    regions = DeltaTable(out / "regions").to_pyarrow_table(engine="datafusion")
    assert sorted(regions["model"].to_pylist()) == ["rapidocr", model]
