"""Real Serve replicas on logical GPUs, with fake engines."""

import asyncio
import re
from pathlib import Path

import pytest
from ray import serve

import pagemill
from pagemill import PagemillError, UsageError
from pagemill.config import build_config
from pagemill.inference.embedding.embedder import load_embedder
from pagemill.inference.retry import RetryingEngine
from pagemill.inference.vlm.adapter import Task
from pagemill.runners.ray_serve.client import ModelClient, model_application
from tests.inference.embedding.fake_model import write_fake_model
from tests.ports import LOOPBACK, listening
from tests.samples import picture, write

pytestmark = pytest.mark.usefixtures("cluster")
GPU_MODEL = {"model": "tests.fakes:FAKE_GPU", "serving.min_replicas": 2}


@pytest.fixture(scope="module")
def application(cluster):
    with model_application(build_config(GPU_MODEL), "gpu-model") as name:
        yield name


def ask(application, images, **settings):
    async def run():
        client = RetryingEngine(ModelClient(application, build_config(GPU_MODEL, settings)), 2)
        answers = await asyncio.gather(*(client.infer(Task.TABLE, [image]) for image in images))
        return [answer for (answer,) in answers]

    return asyncio.run(run())


def test_each_replica_sees_one_gpu_of_its_own_and_loads_once(application):
    seen = set()
    for _ in range(200):  # until the second replica is up
        answers = ask(application, [b"image"] * 12)
        seen |= {(answer.calls[0].replica, answer.blocks[0].text) for answer in answers}
        if len(seen) > 1:
            break
    assert sorted(text for _, text in seen) == ["0 1", "1 1"]


def test_a_replicas_arguments_are_too_small_for_the_object_store(application):
    """A copy that is left there keeps an idle GPU node from being removed."""
    info, _ = serve.context._get_global_client().get_deployment_info("ModelReplica", application)
    assert len(info.deployment_config.to_proto_bytes()) < 20_000


def test_a_region_outlives_its_replica(application, tmp_path):
    (answer,) = ask(application, [f"die once {tmp_path / 'died'}".encode()])
    assert (tmp_path / "died").exists()
    assert (answer.error, len(answer.blocks)) == (None, 1)


def test_another_models_application_is_refused(application):
    with pytest.raises(UsageError, match=r"runs `tests.fakes:FAKE_GPU`, not `rapidocr`"):
        ask(application, [b"image"], model="rapidocr")


def test_an_application_that_asks_its_model_otherwise_is_refused(application):
    with pytest.raises(UsageError, match=r"`engine.page_mode` is not set, and this job's is base"):
        ask(application, [b"image"], **{"engine.page_mode": "base"})


@pytest.mark.slow
def test_a_dead_engine_is_replaced_and_only_the_image_that_kills_it_fails():
    settings = {"model": "tests.fakes:FAKE_MORTAL", "serving.min_replicas": 1}
    with model_application(build_config(settings), "mortal") as name:
        (before,) = ask(name, [b"image"], **settings)
        *others, poisoned = ask(name, [b"a", b"b", b"c", b"poison"], **settings)
    assert (poisoned.reason, poisoned.attempts) == ("crashed", 3)
    assert [answer.error for answer in others] == [None] * 3
    assert all(answer.blocks[0].text.startswith("table ") for answer in others)
    assert {answer.blocks[0].text for answer in others} != {before.blocks[0].text}


def test_a_replica_that_never_comes_stops_the_run(application):
    config = build_config({"model": GPU_MODEL["model"]})  # `application` holds both GPUs
    with (
        model_application(config, "no-gpu") as name,
        pytest.raises(PagemillError, match="gave no reply in 2 s"),
    ):
        ask(name, [b"image"], **{"serving.wait_seconds": 2})


@pytest.mark.slow
def test_a_model_that_does_not_load_stops_the_run_and_fails_no_document(tmp_path):
    source = write(tmp_path / "source", {"a.png": picture()})
    with pytest.raises(PagemillError, match=r"did not load: .*the fake has no weights") as raised:
        pagemill.ingest(source, tmp_path / "out", model="tests.fakes:FAKE_BROKEN")
    assert pagemill.status(tmp_path / "out").documents["failed"] == 0
    log = re.search(r"on the node 127.0.0.1, .*; the log there is (.*)\)", str(raised.value))[1]
    assert "in _fail_to_load" in Path(log).read_text()


@pytest.mark.slow
def test_a_replica_that_is_killed_as_it_loads_stops_the_run_with_its_node_and_log(cluster):
    settings = {"model": "tests.fakes:FAKE_CRASHING", "serving.wait_seconds": 150}
    with (
        model_application(build_config(settings), "crashing") as name,
        pytest.raises(PagemillError, match=r"did not load: .*killed.*node 127.0.0.1") as raised,
    ):
        ask(name, [b"image"], **settings)
    log = re.search(r"the log there is (\S+)", str(raised.value))[1]
    assert list(Path(cluster.address_info["session_dir"], "logs").glob(log))


def test_a_replica_reads_the_languages_that_it_was_started_for_and_no_others():
    settings = {"model": "tests.fakes:FAKE_POLYGLOT", "serving.min_replicas": 1}
    with model_application(build_config(settings, {"lang": "ko,en"}), "korean") as name:
        (answer,) = ask(name, [b"image"], lang="ko,en", **settings)
        assert answer.blocks[0].text == "ko+en"
        with pytest.raises(UsageError, match="`lang` is ko,en, not ru"):
            ask(name, [b"image"], lang="ru", **settings)


def test_a_cluster_of_our_own_listens_on_loopback_alone(application):
    ask(application, [b"image"])
    ports = listening()
    assert any("ModelReplica" in title for title, _ in ports)
    assert [port for port in ports if port[1] not in LOOPBACK] == []


def test_the_same_deployment_serves_an_embedding_model(tmp_path):
    write_fake_model(tmp_path / "model")
    config = build_config({"embed_model": tmp_path / "model"})
    embedder = load_embedder(config)

    async def embed(name):
        client = ModelClient(name, config, embedder.record)
        return await client.infer("passage", [b"ferries", "항구".encode()])

    with model_application(config, "embedder", role=embedder.record) as name:
        vectors = b"".join(result.vector for result in asyncio.run(embed(name)))
    assert vectors == embedder.passages(["ferries", "항구"]).tobytes()
