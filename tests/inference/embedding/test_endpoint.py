"""Embedding servers, each played by a FAKE on loopback as its documentation or its users tell."""

import json
import threading
import time
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from pagemill.config import Embedding
from pagemill.errors import PagemillError
from pagemill.inference.embedding.endpoint import Endpoint

TEXTS = ["x" * length for length in range(1, 41)]
VECTORS = [[len(text), 1] for text in TEXTS]


class FakeHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        status, content, *retry_after = self.server.reply(body)
        self.send_response(status)
        for header in retry_after:
            self.send_header("Retry-After", header)
        self.end_headers()
        self.wfile.write(json.dumps({"data" if status == 200 else "error": content}).encode())

    def log_message(self, *_):
        pass


@contextmanager
def served(reply, **settings):
    with HTTPServer(("127.0.0.1", 0), FakeHandler) as server:
        server.reply, server.bodies = reply, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield Endpoint(url, "model", Embedding(**settings)), server.bodies
        finally:
            server.shutdown()


def embedded(reply, **settings):
    with served(reply, **settings) as (endpoint, _):
        return endpoint.embed(TEXTS, "").tolist()


def items(body, index=lambda number: {"index": number}):
    return [index(n) | {"embedding": [len(text), 1]} for n, text in enumerate(body["input"])]


def gemini(body):
    return 200, items(body, lambda number: {"index": number} if number else {})


def voyage(body):
    if body.get("encoding_format") not in (None, "base64"):
        return 400, "Value 'float' supplied for argument 'encoding_format' is not valid"
    return 200, items(body)


def modelscope(body):
    if "encoding_format" not in body:
        return 400, "encoding_format must be 'float' or 'base64', got ''"
    return 200, items(body)


@pytest.mark.parametrize(
    "reply",
    [
        gemini,
        voyage,
        modelscope,
        pytest.param(lambda body: (200, gemini(body)[1][::-1]), id="no 0, and last first"),
        pytest.param(lambda body: (200, items(body, lambda _: {})), id="no index"),
        pytest.param(lambda body: (200, items(body, lambda _: {"index": None})), id="null"),
    ],
)
def test_each_kind_of_server_gives_each_text_its_vector_in_whole_batches(reply):
    with served(reply) as (endpoint, bodies):
        assert endpoint.embed(TEXTS, "").tolist() == VECTORS
    assert [len(body["input"]) for body in bodies[-3:]] == [32, 8, 1]


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda data: [item | {"index": 0} for item in data][::-1], id="all 0"),
        pytest.param(lambda data: [{"embedding": data[0]["embedding"]}], id="only the first"),
        pytest.param(lambda data: [i | {"index": i["index"] + 1} for i in data][::-1], id="from 1"),
        pytest.param(lambda data: [*data[:-1], data[0]], id="one twice"),
    ],
)
def test_with_ambiguous_indexes_each_text_goes_alone(spoil, caplog):
    assert embedded(lambda body: (200, spoil(items(body)))) == VECTORS
    assert "it now gets 1 texts at once" in caplog.text


@pytest.mark.parametrize("status", [400, 413, 422])
def test_a_batch_that_is_too_large_is_halved_once_and_for_all(status):
    def reply(body):
        return (status, "too many") if len(body["input"]) > 10 else (200, items(body))

    with served(reply) as (endpoint, bodies):
        assert endpoint.embed(TEXTS, "").tolist() == VECTORS
        assert endpoint.embed(TEXTS[:9], "").tolist() == VECTORS[:9]
    assert [len(body["input"]) for body in bodies] == [32, 16, *[8] * 5, 1, 8, 1]


@pytest.mark.parametrize(
    ("bad", "message"),
    [((400, "too long"), "answered 400.*too long"), ((200, []), "gave 0 vectors for 1 texts")],
)
def test_a_text_that_gets_no_vector_even_alone_stops_the_work(bad, message):
    with pytest.raises(PagemillError, match=message):
        embedded(lambda body: bad if TEXTS[5] in body["input"] else (200, items(body)))


@pytest.fixture
def clock(monkeypatch):
    """A FAKE one, which only sleeping moves."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    monkeypatch.setattr(time, "sleep", lambda s: setattr(clock, "now", clock.now + s))
    return clock


def busy(times, *retry_after):
    refusals = [(429, "over quota", *retry_after)] * times
    return lambda body: refusals.pop() if refusals else (200, items(body))


def test_a_quota_by_the_minute_is_waited_out_several_times(clock):
    assert embedded(busy(3, "60")) == VECTORS
    assert clock.now == 180


@pytest.mark.parametrize(
    "written", [lambda at: formatdate(at, usegmt=True), lambda at: time.asctime(time.gmtime(at))]
)
def test_retry_after_may_be_a_date(clock, monkeypatch, written):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000)
    assert embedded(busy(1, written(1_800_000_090))) == VECTORS
    assert clock.now == 90


@pytest.mark.parametrize(("header", "waited"), [("86400", 0), ("60", 600)])
def test_pauses_beyond_ten_times_wait_seconds_stop_the_work(clock, header, waited):
    with pytest.raises(PagemillError, match=rf"pause of {header} s.*wait_seconds.*over quota"):
        embedded(busy(99, header))
    assert clock.now == waited


@pytest.mark.parametrize("header", [(), ("0",), ("soon",)])
def test_a_server_that_names_no_pause_is_tried_for_wait_seconds(clock, header):
    with pytest.raises(PagemillError, match=r"answered 429.*over quota"):
        embedded(busy(99, *header))
    assert 60 <= clock.now < 70
