"""`/v1/jobs` on a real server. The model is a fake."""

import random
import tempfile

import pytest

from tests import samples
from tests.samples import BODY, files_under, pdf, picture
from tests.server.servers import api, ended, eventually, problem, send, submit


@pytest.fixture
def uploads(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return lambda: [name for name in files_under(tmp_path) if name.startswith("pagemill-uploads")]


def test_a_job_shows_progress_and_gives_what_parse_would():
    book = pdf(*[[BODY]] * 8, [picture()], [BODY])
    with api({"pipeline.range_pages": 4}) as client:
        client.model.held = True
        job = submit(client, book, "책.pdf", format="html")
        eventually(lambda: client.model.waiting)
        state = client.get(job).json()
        assert [state[key] for key in ("name", "status", "pages", "pages_done")] == [
            *("책.pdf", "running", 10, 8)
        ]
        assert problem(client.get(f"{job}/result")) == (409, "no_result")
        client.model.held = False
        assert ended(client, job) == state | {"status": "done", "pages_done": 10}
        assert client.get(f"{job}/result").text == send(client, book, "책.pdf", format="html").text
        assert "fake " in client.get(f"{job}/result?format=chunks").text


def test_a_failed_job_says_why():
    with api() as client:
        job, direct = submit(client, b""), send(client, b"")
        state = ended(client, job)
        assert (state["status"], state["error"]) == ("failed", direct.json())
        assert problem(client.get(f"{job}/result")) == (422, "empty")
        client.model.down = True
        job = submit(client, picture())
        assert ended(client, job)["error"] == {"code": "unavailable", "message": "the fake is down"}
        assert problem(client.get("/v1/jobs/none")) == (404, "not_found")


def test_cancelling_stops_the_work_frees_the_place_and_erases_the_upload(uploads):
    with api({"service.queue": 1}) as client:
        client.model.held = True
        job = submit(client, samples.long_pdf(20))
        eventually(lambda: client.model.waiting)
        assert problem(send(client, pdf([BODY]), to="/v1/jobs")) == (429, "busy")
        assert uploads()
        assert client.delete(job).json()["status"] == "cancelled"
        eventually(lambda: not client.model.waiting)
        assert (uploads(), problem(client.get(f"{job}/result"))) == ([], (409, "no_result"))
        assert ended(client, submit(client, pdf([BODY])))["status"] == "done"
    assert uploads() == []


def test_a_job_expires(uploads):
    with api({"service.keep_seconds": 0.2}) as client:
        job = submit(client, pdf([BODY]))
        eventually(lambda: client.get(job).status_code == 404)
        assert uploads() == []


def test_a_result_makes_room_only_once_it_is_collected():
    large = pdf([BODY]) + b"%" + random.Random(0).randbytes(1 << 19).hex().encode() + b"\n%%EOF"
    with api({"service.keep_mb": 1}) as client:
        ended(client, first := submit(client, large))
        assert problem(send(client, pdf([BODY]), to="/v1/jobs")) == (429, "busy")
        client.get(f"{first}/result")
        submit(client, pdf([BODY]))
        assert client.get(first).status_code == 404


def test_cancelling_ends_a_parser_that_hangs():
    with api({"limits.page_seconds": 1000}) as client:
        job = submit(client, samples.endless_page_pdf())
        eventually(lambda: client.get(job).json()["status"] == "running")
        client.delete(job)
        assert send(client, pdf([BODY])).text == f"{BODY}\n"


def test_short_jobs_leave_room_for_someone_who_waits():
    with api({"pipeline.range_pages": 8}) as client:
        client.model.held = True
        jobs = [submit(client, pdf(*[[picture()]] * 8)) for _ in range(6)]
        assert send(client, pdf([BODY])).text == f"{BODY}\n"
        client.model.held = False
        assert {ended(client, job)["status"] for job in jobs} == {"done"}
