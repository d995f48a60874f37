"""The URL engine and the retries, against a fake server."""

import asyncio
import itertools
import threading
import time
from email.utils import formatdate

import pytest
from PIL import Image

from pagemill.config import build_config
from pagemill.inference import retry_after
from pagemill.inference.engine import EngineDownError
from pagemill.inference.registry import configured_model, load_engine
from pagemill.inference.retry import RetryingEngine
from pagemill.inference.vlm.adapter import Task
from tests.fake_server import Fails, Says, doctags, fake_server, images_of, prompt_of
from tests.s3_server import free_port
from tests.samples import encoded, picture

GOOD = doctags("words")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(retry_after, "FIRST_PAUSE", 0.001)


def engine(endpoint, model="granite-docling", **settings):
    config = build_config({"model": model, "endpoint": endpoint, "engine": settings})
    return RetryingEngine(load_engine(config), configured_model(config).attempts)


def read(endpoint, image=None, **settings):
    work = engine(endpoint, **settings).infer(Task.PAGE, [image or picture()])
    return asyncio.run(work)[0]


def texts(result):
    return [block.text for block in result.blocks]


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_an_endpoint_may_be_written_in_any_usual_way(path):
    with fake_server([GOOD]) as server:
        assert texts(read(server.url + path)) == ["words"]
    assert server.bodies[0]["model"] == "served"


def test_one_connection_serves_many_requests_from_many_event_loops():
    with fake_server([doctags("a\u2028b")]) as server:
        reader = engine(server.url)
        results = [asyncio.run(reader.infer(Task.PAGE, [picture()])) for _ in range(3)]
    assert [result.blocks[0].text.split() for (result,) in results] == [["a", "b"]] * 3
    assert len(server.connections) == 1


def test_no_more_requests_are_in_flight_than_concurrency_allows():
    async def many(reader):
        return await asyncio.gather(*(reader.infer(Task.PAGE, [picture()]) for _ in range(12)))

    with fake_server([GOOD]) as server:
        assert len(asyncio.run(many(engine(server.url, concurrency=2)))) == 12
    assert len(server.connections) <= 2


def test_a_gateway_that_neither_streams_nor_lists_is_understood():
    whole = {"choices": [{"message": {"content": GOOD.pieces}, "finish_reason": "stop"}]}
    with fake_server([whole | {"usage": {"completion_tokens": 7}}], models=None) as server:
        result = read(server.url)
    assert (texts(result), result.tokens) == (["words"], 7)
    assert server.bodies[0]["model"] == "ibm-granite/granite-docling-258M"


@pytest.mark.parametrize(
    ("model", "good", "fields"),
    [
        ("granite-docling", GOOD, {"stream": True, "stream_options": {"include_usage": True}}),
        ("hpd-parsing", Says("<BLOCK>text [0, 0, 9, 9]<CHILD>words"), {"stream": False}),
    ],
)
def test_only_hpd_parsing_is_asked_not_to_stream(model, good, fields):
    with fake_server([good]) as server:
        assert texts(read(server.url, model=model)) == ["words"]
    (body,) = server.bodies
    assert {name: body[name] for name in body if name.startswith("stream")} == fields


def test_of_several_served_models_one_must_be_named():
    with fake_server([GOOD], models=[{"id": "a"}, {"id": "b"}]) as server:
        with pytest.raises(EngineDownError, match=r"serves a, b; say which in `engine.served_n"):
            read(server.url)
        read(server.url, served_name="b")
    assert [body["model"] for body in server.bodies] == ["b"]


def test_a_cut_reply_is_asked_again_with_a_larger_budget():
    with fake_server([Says("<doctag><text>", "length"), GOOD]) as server:
        result = read(server.url, max_tokens=100)
    assert (texts(result), result.error, result.faults) == (["words"], None, ("truncated",))
    assert [(b["max_tokens"], b["temperature"]) for b in server.bodies] == [(100, 0), (200, 0)]


def test_an_endless_loop_is_cut_off_and_asked_again_with_other_sampling():
    with fake_server([Says(itertools.repeat("and so on ")), GOOD]) as server:
        result = read(server.url)
    assert (texts(result), result.faults, result.attempts) == (["words"], ("loop",), 2)
    assert server.bodies[1]["temperature"] > server.bodies[0]["temperature"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Says("plain words"), "malformed"),
        (Says(GOOD.pieces, None), "truncated"),
        (Says(GOOD.pieces.replace("loc_250", "loc_900")), "box"),
    ],
)
def test_a_reply_that_stays_bad_gives_no_text(reply, reason):
    with fake_server([reply]) as server:
        result = read(server.url)
    assert (result.blocks, result.faults) == ((), (reason,) * 3)
    assert result.error


def test_a_blank_image_is_not_asked_for():
    with fake_server([GOOD]) as server:
        result = read(server.url, encoded(Image.new("L", (300, 200), 240)))
    assert (result.blocks, result.error, server.bodies) == ((), None, [])


def test_a_busy_server_is_waited_for_and_costs_no_attempt():
    with fake_server([Fails(429), Fails(503), Fails(429), Fails(503), GOOD]) as server:
        result = read(server.url)
    assert (texts(result), result.attempts) == (["words"], 1)


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True), (502, False)])
def test_retry_after_is_honoured(monkeypatch, status, as_date):
    pauses, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: sleep(pauses.append(seconds) or 0))
    header = formatdate(time.time() + 100, usegmt=True) if as_date else "100"
    with fake_server([Fails(status, retry_after=header), GOOD]) as server:
        assert texts(read(server.url)) == ["words"]
    assert 50 < max(pauses) <= 100


@pytest.mark.parametrize("status", [400, 413, 500])
def test_a_server_that_works_may_refuse_one_image(status):
    def reply(body):
        return Fails(status, "too odd") if images_of(body)[0].width == 400 else GOOD

    with fake_server(reply) as server:
        result = read(server.url)
    assert result.faults == ("refused", "refused")
    assert f"HTTP {status}" in result.error and "too odd" in result.error


@pytest.mark.parametrize("model", ["granite-docling", "hpd-parsing"])
def test_a_server_that_stalls_on_one_image_is_given_up_on(model):
    over = threading.Event()

    def reply(body):
        over.wait(60 * (body["max_tokens"] > 1))
        return GOOD

    with fake_server(reply) as server:
        reader = engine(server.url, model, timeout_seconds=1)
        (result,) = asyncio.run(reader.infer(Task.PAGE, [picture()]))
        over.set()
    assert result.error == "no reply in 1 s (engine.timeout_seconds)"


@pytest.mark.parametrize("status", [400, 404, 500, 502, 503])
def test_a_server_that_refuses_everything_stops_the_run(status):
    with (
        fake_server([Fails(status, "out of order")]) as server,
        pytest.raises(EngineDownError, match=f"{server.url}/v1 .*HTTP {status} .*out of order"),
    ):
        read(server.url, outage_seconds=1)  # which is also the patience for one reply


def test_a_dead_endpoint_stops_the_run_and_its_password_is_not_shown():
    place = f"127.0.0.1:{free_port()}"
    with pytest.raises(EngineDownError, match=f"http://{place}/v1 has read nothing") as raised:
        read(f"http://user:hunter2@{place}", outage_seconds=0.05)
    assert "hunter2" not in str(raised.value)


def test_the_key_comes_from_the_environment_and_is_never_quoted(monkeypatch):
    monkeypatch.setenv("PAGEMILL_API_KEY", "sesame")
    with (
        fake_server([Fails(401, "sesame is wrong")]) as server,
        pytest.raises(EngineDownError, match=r"\*\*\* is wrong.*set PAGEMILL_API_KEY"),
    ):
        read(server.url)
    assert server.keys == {"Bearer sesame"}


def test_a_shorter_context_gives_what_is_left_of_it():
    def reply(body):
        return Fails(400, "maximum context length is 4096") if "max_tokens" in body else GOOD

    with fake_server(reply) as server:
        assert texts(read(server.url)) == ["words"]


def pages(*words):
    return Says("".join(f"<PAGE><|det|>text [0, 0, 999, 499]<|/det|>{word}" for word in words))


def test_pages_go_together_without_the_blank_one_and_alone_after_a_bad_reply():
    images = [picture("one"), encoded(Image.new("L", (99, 99), 255)), picture("two")]
    with fake_server([pages("one", "two"), pages("lost"), pages("alone")]) as server:
        reader = engine(server.url, "unlimited-ocr", page_mode="base")
        first, second = (asyncio.run(reader.infer(Task.PAGE, images)) for _ in range(2))
    assert list(map(texts, first)) == [["one"], [], ["two"]]
    assert list(map(texts, second)) == [["alone"], [], ["alone"]]
    assert [result.faults for result in second] == [("truncated",), (), ("truncated",)]
    assert [len(images_of(body)) for body in server.bodies] == [2, 2, 1, 1]


@pytest.mark.parametrize(
    ("owner", "field", "marks"), [("vllm", "vllm_xargs", 1), ("sglang", "custom_params", 0)]
)
def test_each_server_gets_the_ngram_guard_in_its_own_words(owner, field, marks):
    with fake_server([pages("one")], models=[{"id": "x", "owned_by": owner}]) as server:
        read(server.url, model="unlimited-ocr")
    (body,) = server.bodies
    assert body[field] == {"ngram_size": 35, "window_size": 128}
    assert prompt_of(body).count("<image>") == marks
