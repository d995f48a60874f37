"""The quick check for hidden text, on the recording of a page."""

import pymupdf
import pytest

from pagemill.formats.pdf.coordinates import TEXT_AND_VECTORS, PageFrame
from pagemill.formats.pdf.hidden_text.precheck import hides_nothing
from pagemill.formats.pdf.hidden_text.visibility import ALL_VISIBLE

TEXT = "BT /helv 12 Tf 100 500 Td (Total 120) Tj ET"
AROUND_TEXT = "0 0 595 842 re 90 490 200 30 re W* n"
RULE = "100 400 200 1 re f"


@pytest.mark.parametrize(
    ("content", "is_plain"),
    [
        (f"q {AROUND_TEXT} {RULE} Q {TEXT}", True),
        (f"q {AROUND_TEXT} {TEXT} Q", False),
        (f"q {AROUND_TEXT} q 0 0 500 800 re W n {RULE} Q {TEXT} Q", False),
        (f"q 0 0 50 50 re W n {TEXT} Q", False),
    ],
)
def test_a_clip_is_suspect_only_if_text_is_drawn_under_it(content, is_plain):
    document = pymupdf.open()
    page = document.new_page()
    page.insert_text((100, 100), "Invoice")
    (stream,) = page.get_contents()
    document.update_stream(stream, document.xref_stream(stream) + content.encode())
    blocks = PageFrame(page, ALL_VISIBLE).text_page(TEXT_AND_VECTORS).extractDICT()["blocks"]
    assert hides_nothing(page, blocks) is is_plain
