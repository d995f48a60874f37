import shutil

import pytest

from benchmarks.same_document import ALL, IN_HTML, has_korean_font, measure

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed"),
]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.getbasetemp()  # where other tests may have left LibreOffice's profile


@pytest.mark.parametrize("format", ["docx", "doc", "odt"])
def test_word_processor_formats_keep_every_heading_number_and_cell(work, format):
    assert measure(work, [format]) == {format: ALL}


def test_html_keeps_all_that_libreoffice_writes(work):
    assert measure(work, ["html"]) == {"html": IN_HTML}


def test_pdf_keeps_every_heading_number_and_cell(work):
    if not has_korean_font():
        pytest.skip("no Korean font is installed")
    assert measure(work, ["pdf"]) == {"pdf": ALL}
