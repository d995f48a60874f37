import pytest
from PIL import Image

from pagemill.config import EngineSettings, build_config
from pagemill.inference.vlm.adapter import Task
from pagemill.inference.vlm.models import find_adapter
from pagemill.inference.vlm.replies.faults import BadReplyError
from pagemill.inference.vlm.replies.loops import has_loop
from pagemill.sources.listing import list_files
from tests.samples import pdf, planned, write
from tests.typesetting import Pdf

PRINT = Pdf().prose(200).page.get_pixmap(dpi=110).pil_image()


def parse(name, text, image=PRINT):
    adapter = find_adapter(name)
    return adapter.parse(text, "stop", adapter.request([image], Task.PAGE, EngineSettings()))


@pytest.mark.parametrize(
    ("name", "text"), [("paddleocr-vl", ""), ("granite-docling", "<doctag></doctag>")]
)
def test_nothing_is_a_reply_for_a_photograph_but_not_for_print(name, text):
    assert parse(name, text, Image.effect_noise((200, 200), 90)) == [[]]
    with pytest.raises(BadReplyError, match="no text for an image of print"):
        parse(name, text)


def test_a_block_whose_child_wrote_nothing_does_not_pass():
    with pytest.raises(BadReplyError, match="block 1 has no text"):
        parse("hpd-parsing", "<BLOCK>text [1,1,900,300]<CHILD><BLOCK>text [1,400,900,500]<CHILD>a")


def test_an_ampersand_does_not_make_a_loop_a_table():
    assert has_loop("Smith & Sons sold it. " * 100)


def test_ranges_keep_the_pages_of_one_request_together(tmp_path):
    (file,) = list_files(write(tmp_path, {"a.pdf": pdf(*[[]] * 20)}))
    settings = {"model": "unlimited-ocr", "engine.page_mode": "base", "pipeline.range_pages": 5}
    ranges = planned(file, build_config(settings))
    assert [range.first for range in ranges] == [1, 9, 17]
