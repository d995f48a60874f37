import asyncio

import psutil
import pytest

import pagemill
from tests.samples import BODY, pdf, picture, write


def test_parse_works_inside_an_event_loop_and_leaves_no_process(tmp_path):
    async def notebook_cell():
        return pagemill.parse(write(tmp_path, {"a.pdf": pdf([BODY])}) / "a.pdf")

    before = set(psutil.Process().children())
    assert asyncio.run(notebook_cell()).blocks[0].text == BODY
    assert set(psutil.Process().children()) <= before


def test_a_misspelled_keyword_is_an_error(tmp_path):
    with pytest.raises(pagemill.UsageError, match="did you mean `workers`"):
        pagemill.parse(tmp_path, worker=1)


def test_a_model_that_does_not_load_is_no_fault_of_the_document(tmp_path):
    path = write(tmp_path, {"a.png": picture()}) / "a.png"
    with pytest.raises(pagemill.PagemillError, match=r"did not load: .*no weights"):
        pagemill.parse(path, model="tests.fakes:FAKE_BROKEN")
