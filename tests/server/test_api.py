"""`/v1/parse` and what guards it, on a real server. The model is a fake."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import unquote

import pytest

import pagemill
from tests import samples
from tests.fakes import REFUSED_WIDTH
from tests.samples import BODY, FAKE, pdf, picture, run_pagemill, write
from tests.server.servers import api, ended, eventually, problem, send, submit

BOOK = samples.long_pdf(12)


@pytest.fixture(scope="module")
def server():
    with api({"service.upload_mb": 1, "service.queue": 2, "limits.pages": 100}) as client:
        yield client


@pytest.fixture
def client(server):
    yield server
    server.model.held = server.model.down = False


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_the_reply_is_what_parse_writes(client, tmp_path, format):
    path = write(tmp_path, {"책.pdf": BOOK}) / "책.pdf"
    reply = send(client, BOOK, "책.pdf", format=format)
    assert reply.text == run_pagemill("parse", path, "--model", FAKE, "--format", format).stdout
    assert reply.headers["Content-Type"] == f"text/{format}; charset=utf-8"
    assert reply.headers["Pagemill-Status"] == "ok"


def test_json_and_chunks_carry_the_name_and_ids_of_their_own(client):
    document = send(client, pdf([BODY]), "C:\\scans/../계약 #1.pdf", format="json").json()
    assert (document["relative_path"], document["blocks"][0]["text"]) == ("계약 #1.pdf", BODY)
    one, other = (
        json.loads(send(client, pdf([text]), "scan.pdf", format="chunks").text) for text in "ab"
    )
    assert (one["text"], other["text"]) == ("a", "b")
    assert one["doc_id"] != other["doc_id"]


def test_a_deck_and_a_picture_are_known_by_their_bytes(client):
    assert "fake 400x100" in send(client, samples.deck_of_pictures(picture()), "download").text
    assert send(client, picture(), "blob").text == "fake 400x100\n"


@pytest.mark.parametrize(
    ("data", "status", "code"),
    [
        (b"", 422, "empty"),
        (b"<html>Not found</html>", 415, "wrong_format"),
        (BOOK[:400], 422, "truncated"),
        (samples.encrypted_pdf(), 422, "encrypted"),
        (pdf(*[[]] * 101), 413, "too_large"),
    ],
    ids=["empty", "html", "cut", "locked", "long"],
)
def test_a_bad_file_gets_the_code_and_message_of_a_batch(client, tmp_path, data, status, code):
    path = write(tmp_path, {"a.pdf": data}) / "a.pdf"
    with pytest.raises(pagemill.DocumentError) as batch:
        pagemill.parse(path, limits={"pages": 100})
    reply = send(client, data)
    assert problem(reply) == (status, code) == (status, batch.value.code)
    assert f"{path}: {reply.json()['message']}" == str(batch.value)


def test_a_partial_result_says_what_it_lacks(client):
    reply = send(client, samples.deck_of_pictures(picture(size=(REFUSED_WIDTH, 100))), "a.pptx")
    assert (reply.status_code, reply.headers["Pagemill-Status"]) == (200, "partial")
    assert reply.headers["Pagemill-Error-Code"] == "unread_regions"
    assert "the fake refuses this width" in unquote(reply.headers["Pagemill-Error"])


def test_a_malformed_request_is_told_how_to_ask(client):
    assert problem(send(client, BOOK, format="docx")) == (400, "bad_request")
    assert "curl -F file=@" in client.post("/v1/parse", content=BOOK).json()["message"]
    assert problem(client.get("/v1/parse")) == (405, "method_not_allowed")


def test_a_path_or_url_that_a_request_names_is_not_opened(client, tmp_path):
    path = write(tmp_path, {"private.pdf": pdf(["private"])}) / "private.pdf"
    with socket.create_server(("127.0.0.1", 0)) as own:
        own.setblocking(False)
        for name in (str(path), f"http://127.0.0.1:{own.getsockname()[1]}/a.pdf"):
            assert problem(client.post("/v1/parse", data={"file": name})) == (400, "bad_request")
            assert problem(send(client, b"", name)) == (422, "empty")
        with pytest.raises(BlockingIOError):
            own.accept()


def test_an_upload_over_the_limit_is_refused_whether_or_not_it_says_its_length(client):
    assert send(client, pdf([BODY]).ljust(1 << 20)).status_code == 200
    reply = send(client, bytes((1 << 20) + 1))
    assert problem(reply) == (413, "too_large")
    assert "1 MB (service.upload_mb)" in reply.json()["message"]
    large = client.build_request("POST", "/v1/parse", files={"file": bytes(2 << 20)})
    headers = {"Content-Type": large.headers["Content-Type"]}
    assert (
        client.post("/v1/parse", content=iter([large.read()]), headers=headers).status_code == 413
    )


def test_a_client_that_sends_all_before_it_reads_gets_the_refusal(client):
    large = client.build_request("POST", "/v1/parse", files={"file": bytes(30 << 20)})
    with closing(HTTPConnection(client.base_url.host, client.base_url.port)) as plain:
        plain.request("POST", "/v1/parse", large.read(), {**large.headers, "connection": "close"})
        assert plain.getresponse().status == 413


def test_a_name_as_dotnet_sends_it(client):
    reply = send(client, pdf([BODY]), "=?utf-8?B?6rOE7JW9LnBkZg==?=", format="json")
    assert reply.json()["relative_path"] == "계약.pdf"


def test_a_full_queue_answers_429_and_then_takes_more(client):
    client.model.held = True
    with ThreadPoolExecutor() as threads:
        waiting = [threads.submit(send, client, picture(size=(n, 100))) for n in (300, 301)]
        eventually(lambda: client.model.waiting == 2)
        reply = send(client, pdf([BODY]))
        client.model.held = False
    assert (*problem(reply), reply.headers["Retry-After"]) == (429, "busy", "2")
    assert [each.result().text for each in waiting] == ["fake 300x100\n", "fake 301x100\n"]
    assert send(client, pdf([BODY])).status_code == 200


def test_a_client_that_hangs_up_frees_its_place(client):
    client.model.held = True
    request = client.build_request("POST", "/v1/parse", files={"file": picture()})
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
        connection.sendall(f"POST /v1/parse HTTP/1.1\r\n{head}\r\n".encode() + request.read())
        eventually(lambda: client.model.waiting)
    assert eventually(lambda: not client.model.waiting)


def test_a_short_document_passes_a_long_one_that_holds_every_place(client):
    client.model.held = True
    job = submit(client, samples.long_pdf(24))
    eventually(lambda: client.model.waiting == 2)
    assert send(client, pdf([BODY])).text == f"{BODY}\n"
    with ThreadPoolExecutor() as threads:
        scan = threads.submit(send, client, picture())
        eventually(lambda: client.model.waiting == 3)
        client.model.held = False
    assert (scan.result().status_code, ended(client, job)["status"]) == (200, "done")


def test_a_model_that_is_down_is_not_blamed_on_the_file(client):
    assert client.get("/ready").status_code == 200
    client.model.down = True
    assert problem(client.get("/ready")) == problem(send(client, picture())) == (503, "unavailable")
    assert client.get("/health").status_code == send(client, pdf([BODY])).status_code == 200


def test_pages_of_other_sites_are_kept_out(client):
    assert client.get("/health", headers={"Host": "other.example"}).status_code == 403
    foreign = {"Sec-Fetch-Site": "cross-site"}
    assert client.post("/v1/parse", files={"file": BOOK}, headers=foreign).status_code == 403


def test_a_key_guards_documents_and_not_health():
    with api(key="열쇠") as client:
        assert [client.get(p).status_code for p in ("/health", "/ready", "/")] == [200] * 3
        for wrong in ({}, {"Authorization": "Bearer key"}):
            client.headers = wrong
            replies = send(client, BOOK), client.get("/v1/jobs/a"), client.get("/inspect/documents")
            assert {problem(reply) for reply in replies} == {(401, "unauthorized")}
            assert ("invalid_token" in replies[0].headers["WWW-Authenticate"]) == bool(wrong)
        client.headers = {"Authorization": "Bearer 열쇠".encode()}
        assert send(client, pdf([BODY])).status_code == 200
