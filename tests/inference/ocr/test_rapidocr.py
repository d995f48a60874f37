"""Real OCR."""

import io
import os
import sys

import numpy as np
import pymupdf
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

import pagemill
from pagemill.document import Kind, Outcome, table_rows
from pagemill.inference.ocr.rapidocr import RapidOcrEngine
from tests.inference.ocr.scanner import ENGLISH, parse, scanned, text_of
from tests.samples import pdf, picture, write

WORDS = "Lanterns light the harbour"


@pytest.mark.parametrize(
    ("degrees", "corner"),
    [(0, (0.04, 0.15)), (90, (0.15, 0.19)), (180, (0.19, 0.7)), (270, (0.7, 0.04))],
)
def test_words_and_their_box_come_from_pixels_any_way_up(tmp_path, degrees, corner):
    image = Image.open(io.BytesIO(picture(WORDS, (500, 200)))).rotate(degrees, expand=True)
    (block,) = parse(tmp_path, image).blocks
    assert (block.text, block.origin) == (WORDS, "rapidocr")
    assert block.boxes[0].box[:2] == pytest.approx(corner, abs=0.05)
    assert block.confidence > 0.9


@pytest.mark.parametrize("degrees", [-12, 3, 94])
def test_the_lines_of_a_skewed_page_make_one_paragraph(tmp_path, degrees):
    document = parse(tmp_path, scanned(ENGLISH, degrees=degrees))
    assert [block.text for block in document.blocks] == [ENGLISH]


@pytest.mark.parametrize("border", ["border: 0.5px solid", ""], ids=["ruled", "borderless"])
def test_a_table_comes_back_cell_by_cell(tmp_path, border):
    rows = [
        ["Berth", "Cargo", "Tonnes"],
        ["North", "Sawn timber", "4,100"],
        ["South", "Gravel", "385"],
        ["East", "Winter barley", "1,250"],
    ]
    cells = ("".join(f"<td style='{border}'>{text}</td>" for text in row) for row in rows)
    html = f"<table style='border-collapse: collapse'><tr>{'</tr><tr>'.join(cells)}</tr></table>"
    (table,) = parse(tmp_path, scanned(html, (300, 140))).blocks
    assert table.kind == Kind.TABLE
    assert [[cell.text for cell in row] for row in table_rows(table.cells)] == rows


def test_light_print_on_a_dark_background_is_read(tmp_path):
    assert text_of(parse(tmp_path, ImageOps.invert(scanned(ENGLISH)))) == ENGLISH


def test_a_page_in_uneven_light_is_read(tmp_path):
    pixels = np.asarray(scanned(ENGLISH))
    shaded = pixels * np.linspace(0.35, 1, pixels.shape[1])
    assert text_of(parse(tmp_path, Image.fromarray(shaded.astype(np.uint8)))) == ENGLISH


def test_a_label_that_runs_up_the_side_is_read(tmp_path):
    page = scanned(ENGLISH, (300, 120), degrees=0)
    label = Image.new("L", (260, 40), 240)
    ImageDraw.Draw(label).text((10, 4), "Tonnes landed", 0, ImageFont.load_default(28))
    page.paste(label.rotate(90, expand=True), (2, 30))
    assert {block.text for block in parse(tmp_path, page).blocks} == {ENGLISH, "Tonnes landed"}


def test_a_typewriters_commas_stay_in_their_numbers(tmp_path):
    text = "13,340,788 15,492,738 12,895,086"
    page = scanned(f"<p style='font-family: monospace; font-size: 9px'>{text}</p>")
    assert text_of(parse(tmp_path, page)) == text


def test_a_leader_leaves_no_full_stop(tmp_path):
    page = scanned(f"{ENGLISH}<p>Harbour dues{' .' * 20} 12</p>", (300, 140))
    assert text_of(parse(tmp_path, page)) == f"{ENGLISH} Harbour dues 12"


def test_the_ticks_of_an_axis_are_not_digits(tmp_path):
    page = scanned(ENGLISH, (300, 120), degrees=0)
    draw = ImageDraw.Draw(page)
    draw.line((60, 250, 700, 250), 20, 2)
    for x in range(100, 700, 90):
        draw.line((x, 239, x, 250), 20, 3)
    assert text_of(parse(tmp_path, page)) == ENGLISH


def test_a_picture_with_no_words_is_empty(tmp_path):
    clouds = np.random.default_rng(0).integers(256, size=(12, 16), dtype=np.uint8)
    document = parse(tmp_path, Image.fromarray(clouds).resize((400, 300)))
    assert (document.blocks, document.regions[0].outcome) == ((), Outcome.EMPTY)


@pytest.mark.parametrize(
    "text",
    [
        "Паром уходит от причала на рассвете и возвращается до вечернего прилива.",
        "تغادر العبارة الرصيف عند الفجر وتعود قبل المد في المساء",
    ],
    ids=["Russian", "Arabic"],
)
def test_another_script_is_reported_and_the_rest_is_kept(tmp_path, text):
    document = parse(tmp_path, scanned(f"<p>{ENGLISH}</p><p>{text}</p>", (300, 140)))
    (region,) = document.regions
    assert (document.status, region.outcome, region.attempts) == ("partial", Outcome.FAILED, 1)
    assert "--lang" in region.error
    assert text_of(document) == ENGLISH


def test_an_alphabet_that_is_known_only_in_part_is_reported(tmp_path):
    text = "Chuyến phà rời bến lúc rạng đông và trở về trước khi thủy triều buổi tối đổi hướng. "
    assert parse(tmp_path, scanned(text * 2)).status == "partial"


CONTRACT = "Hai bên đã thống nhất ký hợp đồng mua bán hàng hóa theo các điều khoản trong năm nay."


@pytest.mark.parametrize(
    "html",
    [CONTRACT, f"<b>{CONTRACT.upper()}</b>", f"<p>{ENGLISH} {ENGLISH}</p><p>{CONTRACT}</p>"],
    ids=["short", "capitals", "under English"],
)
def test_vietnamese_is_named_and_not_stored_garbled(tmp_path, html):
    document = parse(tmp_path, scanned(html, (300, 160)))
    assert document.status == "partial"
    assert "Vietnamese" in document.failure.message and "--lang vi" in document.failure.message
    assert "hàng" not in text_of(document).lower()
    assert (ENGLISH in text_of(document)) == (ENGLISH in html)


def test_other_latin_letters_that_the_model_lacks_are_reported(tmp_path):
    igbo = "Onye ọ bụla nwere ikike ịdị ndụ. Ụlọ akwụkwọ ahụ dị n'ụzọ ahịa, ọ dịkwa mma nke ukwuu."
    document = parse(tmp_path, scanned(f"<p>{ENGLISH} {ENGLISH}</p><p>{igbo}</p>", (300, 160)))
    assert document.status == "partial" and "letters" in document.failure.message
    assert "nwere" not in text_of(document)


def test_english_is_kept_around_names_with_letters_that_the_model_lacks(tmp_path):
    duties = ["keep the minutes", "call the meetings", "sign the accounts", "train the members"]
    html = "<br>".join(
        f"Mr Adịbe of Akpụgọ Ukwụ shall {duty} of the club each year" for duty in duties
    )
    document = parse(tmp_path, scanned(html, (420, 120)))
    assert document.status == "partial"
    assert all(duty in text_of(document) for duty in duties)


@pytest.mark.parametrize(
    "text",
    [
        "Là où le thé a été servi, on a dû dîner tôt à côté du château, près de la forêt.",
        "Die Fähre verlässt den Hafen früh; größere Schiffe müssen über die Förde fahren.",
        "Sí, él aún no sé qué día irá; tú y la niña tomáis más té en el balcón mañana.",
    ],
)
def test_the_accents_of_western_languages_raise_no_alarm(tmp_path, text):
    assert parse(tmp_path, scanned(text, grain=12)).status == "ok"


@pytest.mark.parametrize(
    "text", [ENGLISH, "渡轮在黎明时离开码头，傍晚涨潮以前返回。船票可以在港口的办公室购买。"]
)
def test_a_poor_scan_of_a_known_script_raises_no_alarm(tmp_path, text):
    document = parse(tmp_path, scanned(text, grain=20, dpi=130))
    assert (document.status, text_of(document)) == ("ok", text)


def test_a_row_of_boxes_is_no_script(tmp_path):
    assert parse(tmp_path, scanned(f"{ENGLISH}<br>{'☐ ' * 14}")).status == "ok"


def test_real_text_over_a_picture_comes_once(tmp_path):
    document = pymupdf.open(stream=pdf([picture(WORDS, (500, 200))]))
    document[0].insert_text((100, 220), "Received in May", fontsize=16)
    blocks = pagemill.parse(write(tmp_path, {"a.pdf": document.tobytes()}) / "a.pdf").blocks
    assert [block.text for block in blocks] == [WORDS, "Received in May"]


def test_onnx_runtime_is_told_not_to_report_before_it_loads(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)  # so nothing loads
    with pytest.raises(ImportError):
        RapidOcrEngine()
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
