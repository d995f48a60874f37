"""Korean with no flag."""

from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import yaml

from pagemill import UsageError
from pagemill.document import table_rows
from pagemill.errors import PagemillError
from pagemill.inference.ocr.korean.paddle import PaddleRecognizer
from pagemill.inference.ocr.korean.spacing import Piece, spaced
from pagemill.inference.ocr.ppocr import bundled
from pagemill.inference.ocr.rapidocr import RapidOcrEngine
from pagemill.inference.ocr.scans.text_lines import Letter
from pagemill.inference.ocr.tesseract.installation import install_command
from pagemill.inference.ocr.tesseract.recognizer import Tesseract
from tests.inference.ocr.scanner import ENGLISH, KOREAN, lines_of, parse, scanned, table, text_of
from tests.inference.ocr.test_tesseract import needs_korean
from tests.samples import encoded


@needs_korean
@pytest.mark.parametrize("settings", [{}, {"lang": "ko,en"}], ids=["no flag", "lang"])
def test_numbers_and_codes_survive_among_hangul(tmp_path, settings):
    text = "금액 170,000,000원 중 RG-40 대금은 12일 이내에 지급한다."
    document = parse(tmp_path, scanned(text, (400, 60)), **settings)
    assert (document.status, text_of(document)) == ("ok", text)
    assert document.blocks[0].confidence > 0.95


def test_numbers_with_a_narrow_space_between_stay_apart():
    starts = [0, 16, 32, 48, 69, 85]  # `1274 10`, in which the space takes a fifth of a syllable
    image = np.full((30, 100), 255, np.uint8)
    for digit, x in zip("127410", starts, strict=True):
        image[5:25, x + 4 * (digit == "1") : x + 14 - 4 * (digit == "1")] = 0
    letters = tuple(Letter(digit, x + 7, 1) for digit, x in zip("127410", starts, strict=True))
    line = SimpleNamespace(columns=(image == 0).any(axis=0))
    assert "".join(one.text for one in spaced(line, [Piece(0, 100, letters)], 25)) == "1274 10"


@needs_korean
def test_a_form_with_spaced_labels_comes_back_cell_by_cell(tmp_path):
    rows = [["성 명", "김민준"], ["전화번호", "02-389-8043"], ["일 자", "2026. 3. 1."]]
    (form,) = parse(tmp_path, scanned(table(rows), (220, 130))).blocks
    assert [[cell.text for cell in row] for row in table_rows(form.cells)] == rows


@needs_korean
def test_a_korean_name_in_english_is_read(tmp_path):
    text = "Signed for the harbour by 김민준 on 3 May."
    assert text_of(parse(tmp_path, scanned(text, (300, 60)))) == text


def test_a_page_with_no_hangul_never_runs_tesseract(monkeypatch):
    monkeypatch.delattr(Tesseract, "_run")
    assert RapidOcrEngine().read(encoded(scanned(ENGLISH))).error is None


def test_with_no_recognizer_the_message_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = RapidOcrEngine().read(encoded(scanned(f"<p>{ENGLISH}</p><p>{KOREAN}</p>", (300, 140))))
    assert f"`{install_command(['kor'])}`" in result.error
    assert [block.text for block in result.blocks] == [ENGLISH]


def test_a_recognizer_is_run_from_a_folder_laid_out_as_paddleocr_does(tmp_path):
    model = bundled("PP-OCRv6_rec_small.onnx")
    (listed,) = (pair.value for pair in model.metadata_props if pair.key == "character")
    del model.metadata_props[:]
    onnx.save(model, tmp_path / "inference.onnx")
    with pytest.raises(UsageError, match=r"no inference\.yml"):
        PaddleRecognizer(str(tmp_path))
    described = {"PostProcess": {"character_dict": listed.removesuffix("\n").split("\n")}}
    (tmp_path / "inference.yml").write_text(yaml.safe_dump(described))
    lines = lines_of(scanned("Berth 12 is free", (200, 60)))
    (reading,) = PaddleRecognizer(str(tmp_path)).read(lines)
    assert reading.text == "Berth 12 is free"
    assert reading.letters[-1].x == pytest.approx(lines[0].image.shape[1], abs=30)


def test_the_default_model_loads_the_recognizer_that_is_named(tmp_path):
    with pytest.raises(PagemillError, match=r"needs one \.onnx file"):
        parse(tmp_path, scanned(ENGLISH), recognizer=str(tmp_path))
