"""`/v1/jobs` on a real server. The model is a fake."""

import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from pagemill.errors import UsageError
from pagemill.server import job_folder
from tests import samples
from tests.samples import BODY, files_under, pdf, picture
from tests.server.servers import api, ended, eventually, problem, send, submit

NOTE = b"Mind the gap"
ALICE, BOB = ({"Pagemill-Owner": name} for name in ("alice", "bob"))


@pytest.fixture
def kept(tmp_path):
    return {"service.folder": tmp_path}


@pytest.fixture(scope="module")
def server():
    with api({"service.queue": 2}) as client:
        yield client


@pytest.fixture
def client(server, request):
    server.headers = {"Pagemill-Owner": request.node.originalname}
    yield server
    server.model.held = False


def post(client, data=NOTE, name="a.txt", key="", **form):
    headers = {"Idempotency-Key": key}
    return client.post("/v1/jobs", files={"file": (name, data)}, data=form, headers=headers)


def listed(client, field="name", **options):
    return [job[field] for job in client.get("/v1/jobs", **options).json()]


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


@pytest.mark.parametrize(("method", "route"), [("DELETE", ""), ("POST", "/cancel")])
def test_cancelling_stops_the_work_frees_the_place_and_erases_the_upload(
    tmp_path, kept, method, route
):
    with api({"service.queue": 1} | kept, held=True) as client:
        job = submit(client, picture(), "a.png")
        eventually(lambda: client.model.waiting)
        assert problem(post(client)) == (429, "busy")
        assert files_under(tmp_path)
        for _ in range(2):
            assert client.request(method, job + route).json()["status"] == "cancelled"
        eventually(lambda: not client.model.waiting)
        assert problem(client.get(f"{job}/result")) == (409, "no_result")
        assert (list(tmp_path.iterdir()), post(client).status_code) == ([], 202)


def test_a_late_cancel_leaves_the_result_and_only_removal_erases_it(client):
    ended(client, job := submit(client, NOTE, "a.txt"))
    assert client.post(f"{job}/cancel").json()["status"] == "done"
    assert (client.get(f"{job}/result").text, listed(client)) == ("Mind the gap\n", ["a.txt"])
    assert [client.delete(job).status_code for _ in range(2)] == [200, 200]
    assert (client.get(f"{job}/result").status_code, listed(client)) == (409, [])


def test_an_owner_lists_its_own_jobs_and_no_others(client):
    for name, headers in [("1.txt", ALICE), ("2.txt", BOB), ("3.txt", ALICE), ("4.txt", {})]:
        client.headers = headers
        ended(client, submit(client, NOTE, name))
    lists = [listed(client, headers=headers) for headers in (ALICE, BOB, {})]
    assert lists == [["3.txt", "1.txt"], ["2.txt"], []]


def test_a_retried_upload_is_one_job_even_if_the_queue_is_full_by_then(client):
    client.model.held = True
    with ThreadPoolExecutor() as threads:
        tries = list(threads.map(lambda _: post(client, picture(), "a.png", "one"), range(2)))
    other = post(client, picture(), "a.png", "two").json()["id"]
    assert post(client, key="three").headers["Retry-After"] == "2"
    (first,) = {reply.json()["id"] for reply in [*tries, post(client, picture(), "a.png", "one")]}
    assert listed(client, "id") == [other, first]
    assert problem(post(client, key="one")) == (400, "bad_request")
    for id in (first, other):
        client.delete(f"/v1/jobs/{id}")


def test_an_upload_keeps_its_folders_and_its_result_has_a_safe_name(client):
    ended(
        client, job := post(client, path='/../견적\\2024/./.계약 "1"\n%?.txt').headers["Location"]
    )
    assert listed(client) == ['견적/2024/.계약 "1" %?.txt']
    names = client.get(f"{job}/result?format=chunks").headers["Content-Disposition"].split("; ")
    assert names[1] == 'filename="__ _1_ __.txt.chunks.jsonl"'
    assert unquote(names[2]) == "filename*=UTF-8''계약 _1_ %_.txt.chunks.jsonl"


def test_a_search_cites_the_owners_uploads_and_chunks_each_once(client, monkeypatch):
    def cited(query, **options):
        found = client.get("/inspect/search", params={"q": query, **options}).json()
        return [(hit["name"], hit["page"]) for hit in found]

    archive = samples.zipped({"deep/tides.pdf": pdf([BODY], ["The barge is late."])})
    for data, name in [(archive, "a.zip"), ("바지선 barge barge".encode(), "b.txt")]:
        ended(client, job := submit(client, data, name))
    assert cited("barge") == [("b.txt", 1), ("a.zip/deep/tides.pdf", 2)]
    monkeypatch.setattr("pagemill.stages.chunk.chunk_document", None)
    monkeypatch.setattr("pagemill.server.inspector.upload_search.passage_terms", None)
    assert cited("바지선이 barge", k=1) == [("b.txt", 1)]
    assert cited("barge", format="pdf") == [("a.zip/deep/tides.pdf", 2)]
    client.delete(job)
    assert cited("바지선") == []
    client.headers = {"Pagemill-Owner": "one who has sent nothing"}
    assert cited("barge") == []


def test_a_job_expires_and_is_erased_but_not_while_it_is_read(tmp_path, kept, monkeypatch):
    fake_clock = SimpleNamespace(time=lambda: now)
    now = time.time()
    for module in ("job", "jobs"):
        monkeypatch.setattr(f"pagemill.server.{module}.time", fake_clock)
    monkeypatch.setattr("pagemill.server.jobs.SWEEP_SECONDS", 0.02)
    with api(kept) as client:
        read, left = (submit(client, NOTE, "a.txt") for _ in range(2))
        client.headers = ALICE
        shown = submit(client, NOTE, "a.txt")
        assert {ended(client, job)["status"] for job in (read, left, shown)} == {"done"}
        now += 3000
        assert (client.get(f"{read}/result").is_success, listed(client)) == (True, ["a.txt"])
        now += 3000
        eventually(lambda: client.get(left).status_code == 404)
        assert {client.get(f"{job}/result").text for job in (read, shown)} == {"Mind the gap\n"}
        now += 4000
        eventually(lambda: not list(tmp_path.iterdir()))


def test_no_result_makes_room_for_another():
    large = pdf([BODY]) + b"%" + random.Random(0).randbytes(1 << 19).hex().encode() + b"\n%%EOF"
    with api({"service.keep_mb": 1}) as client:
        ended(client, first := submit(client, large))
        client.get(f"{first}/result")
        assert "storage is full" in post(client).json()["message"]
        assert client.get(f"{first}/result").text == f"{BODY}\n"
        client.delete(first)
        assert post(client).status_code == 202


def test_a_restart_keeps_results_and_reads_the_rest_again(tmp_path, kept, caplog):
    (tmp_path / "job-notes.txt").write_text("the user's own")
    with api(kept, held=True) as client:
        client.headers = ALICE
        done, cut, damaged, removed = (submit(client, NOTE, f"{n}.txt") for n in range(4))
        before = [ended(client, job) for job in (done, cut, damaged, removed)]
        unfinished = post(client, picture(), "a.png", "once").headers["Location"]
        client.delete(removed)
    folder_of = {job: tmp_path / f"job-{job[-32:]}" for job in (done, cut, damaged)}
    (folder_of[cut] / "result").write_bytes(b"")
    (folder_of[damaged] / "record").write_bytes(b'{"name": "\xff')
    shutil.copytree(folder_of[done], tmp_path / f"job-{'0' * 32}.erased")
    with api(kept) as client:
        client.headers = ALICE
        assert [client.get(done).json(), ended(client, cut)] == before[:2]
        assert post(client, picture(), "a.png", "once").headers["Location"] == unfinished
        assert listed(client) == ["a.png", "1.txt", "0.txt"]
        ended(client, unfinished)
        results = [client.get(f"{job}/result").text for job in (done, cut, unfinished)]
    assert results == ["Mind the gap\n", "Mind the gap\n", "fake 400x100\n"]
    assert "is damaged" in caplog.text
    assert sorted(path.stat().st_mode & 0o777 for path in tmp_path.glob("*/")) == [0o700] * 3
    assert (tmp_path / "job-notes.txt").exists()


def test_two_servers_do_not_share_a_folder(tmp_path, kept, monkeypatch):
    monkeypatch.setattr(job_folder, "LOCK_SECONDS", 0.1)
    with api(kept), pytest.raises(UsageError, match="another server keeps its uploads in"):
        job_folder.JobFolder(str(tmp_path), "")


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
