"""The embedder and the reranker in real Serve replicas, on logical GPUs."""

import asyncio
from array import array
from concurrent.futures import ThreadPoolExecutor

import pytest
import ray
import yaml

from pagemill import PagemillError, UsageError
from pagemill.config import build_config
from pagemill.inference.embedding.batcher import Batcher
from pagemill.inference.embedding.embedder import load_embedder
from pagemill.retrieval.models import LocalModels
from pagemill.runners.ray_serve import deployment
from pagemill.runners.ray_serve.client import ModelClient, model_applications
from pagemill.runners.ray_serve.search_models import served_search_models
from pagemill.runners.ray_serve.sizing import embedder_replicas, search_replicas
from pagemill.serving import replica
from pagemill.stages.context import RunSpec
from tests.inference.embedding.fake_model import write_fake_model, write_fake_reranker
from tests.runners.ray_serve.fake_replica import FakeGpuReplica
from tests.samples import ROOT

ON_GPU = {"embed": True, "embedding.gpu": True}
GPU_OCR = {"model": "tests.fakes:FAKE_GPU"}


@pytest.fixture
def models(tmp_path):
    one, two = write_fake_model(tmp_path / "one"), write_fake_reranker(tmp_path / "two")
    return {"embed_model": one, "reranking.model": two, "ocr": "off"}


@pytest.fixture
def fake_gpus(monkeypatch):
    def having(count):
        monkeypatch.setattr(ray, "cluster_resources", lambda: {"CPU": 8, "GPU": count})
        monkeypatch.setattr(ray, "nodes", list)

    return having


@pytest.mark.parametrize(
    ("gpus", "settings", "replicas"),
    [
        (4, {}, 4),
        (4, {"embedding.max_replicas": 3}, 3),
        (4, GPU_OCR, 1),
        (16, GPU_OCR, 2),
        (8, GPU_OCR | {"serving.max_replicas": 5}, 3),
        (4, GPU_OCR | {"embedding.max_replicas": 9}, 3),
        (0, {"embedding.application": "shared"}, 0),
    ],
)
def test_the_embedder_takes_the_gpus_that_ocr_leaves(fake_gpus, gpus, settings, replicas):
    fake_gpus(gpus)
    assert embedder_replicas(build_config(ON_GPU, settings)) == replicas


def test_a_search_server_gives_the_reranker_most_gpus_and_says_when_there_are_too_few(fake_gpus):
    config = build_config(ON_GPU, {"reranking.gpu": True})
    fake_gpus(4)
    assert search_replicas(config, embeds=True, reranks=True) == (1, 3)
    fake_gpus(1)
    with pytest.raises(UsageError, match="needs a GPU of its own"):
        search_replicas(config, embeds=True, reranks=True)


@pytest.mark.parametrize("name", ["embedder", "reranker"])
def test_each_has_a_deployment_with_a_gpu_for_each_replica(name, models):
    (application,) = yaml.safe_load((ROOT / f"serve/{name}.yaml").read_text())["applications"]
    assert application["import_path"] == f"{replica.__name__}:{name}"
    own = {"embed_model": models["embed_model"]} if name == "embedder" else {}
    built = getattr(replica, name)(application["args"] | own)._bound_deployment
    assert built.ray_actor_options["num_gpus"] == 1
    assert built._deployment_config.autoscaling_config.max_replicas == 8


@pytest.mark.slow
def test_a_search_server_gets_from_replicas_what_it_would_compute(cluster, models, monkeypatch):
    monkeypatch.setattr(deployment, "ModelReplica", FakeGpuReplica)
    local, passages = LocalModels(build_config(models)), ["a tug", "항구", "a ferry"]
    record = load_embedder(build_config(models)).record
    config = build_config(models, {"embedding.gpu": True, "reranking.gpu": True})
    with served_search_models(config, record, "search") as served, ThreadPoolExecutor() as users:
        scores = list(users.map(lambda query: served.relevance(query, passages), passages))
        assert scores == [local.relevance(query, passages) for query in passages]
        assert served.query_vector(record, "tug") == local.query_vector(record, "tug")

        shared = {"embedding.application": "search-embed", "embedding.query_prefix": "q: "}
        with (
            served_search_models(build_config(models, shared), record, "other") as other,
            pytest.raises(PagemillError, match=r"^the Serve .* query_prefix None, and 'q: '"),
        ):
            other.query_vector(record, "tug")


@pytest.mark.slow
@pytest.mark.long
def test_one_workers_requests_bring_a_second_replica_on_its_own_gpu(cluster, models, monkeypatch):
    monkeypatch.setattr(deployment, "ModelReplica", FakeGpuReplica)
    config = build_config(models, ON_GPU, {"embedding.batch_size": 1})
    embedder, gpus = load_embedder(build_config(models)), set()

    class Watched(ModelClient):
        async def infer(self, *arguments):
            results = await super().infer(*arguments)
            gpus.add(results[0].blocks[0].text)
            return results

    async def embed(name):
        client, batcher = Watched(name, config, embedder.record), Batcher(config)
        for round in range(100):
            texts = [f"{round} {number}" for number in range(400)]
            vectors = await batcher.vectors(client, texts)
            assert array("f", vectors[7]).tolist() == embedder.passages(texts[7:8])[0].tolist()
            if len(gpus) == 2:
                return

    with model_applications(RunSpec(config, embedder.record), "scaling") as names:
        asyncio.run(embed(names["embed"]))
    assert gpus == {"0", "1"}
