"""The real program."""

import pytest
from rapidfuzz.distance import Levenshtein

from pagemill import UsageError
from pagemill.inference.ocr.tesseract.installation import install_command, installed_names
from tests.inference.ocr.scanner import ENGLISH, KOREAN, parse, scanned, text_of
from tests.samples import picture, run_pagemill, write

needs_korean = pytest.mark.skipif(
    "kor" not in (installed_names() or ()), reason="Tesseract or its Korean is not installed"
)


@needs_korean
def test_it_reads_english_unless_told_otherwise(tmp_path):
    (block,) = parse(tmp_path, scanned(ENGLISH), model="tesseract").blocks
    assert (block.text, block.origin) == (ENGLISH, "tesseract")


@needs_korean
@pytest.mark.parametrize("degrees", [0.7, 180])
def test_korean_is_read_with_its_spaces_and_its_latin_words(tmp_path, degrees):
    text = f"{KOREAN} 운항 시간은 Harbour 서버에서 PDF 문서로 받는다."
    read = text_of(parse(tmp_path, scanned(text, (400, 100), degrees=degrees), lang="ko,en"))
    assert Levenshtein.distance(read, text) <= 0.05 * len(text)
    assert {"Harbour", "PDF"} <= set(read.split())


@needs_korean
def test_a_missing_language_names_its_package(tmp_path):
    if "amh" in installed_names():
        pytest.skip("Amharic is installed")
    with pytest.raises(UsageError, match=f"lacks amh: run `{install_command(['amh'])}`"):
        parse(tmp_path, scanned(ENGLISH), lang="am,en")


def test_a_missing_program_stops_the_command_before_it_reads(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = run_pagemill("parse", write(tmp_path, {"a.png": picture()}), "--lang", "ko")
    assert (done.returncode, done.stdout) == (2, "")
    assert install_command(["kor"]) in done.stderr


def test_the_default_model_refuses_a_language_that_it_cannot_read(tmp_path):
    with pytest.raises(UsageError, match="`rapidocr` cannot read ru"):
        parse(tmp_path, scanned(ENGLISH), model="rapidocr", lang="ru,en")
