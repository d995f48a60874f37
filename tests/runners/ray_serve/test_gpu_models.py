"""The vision-language models through `ingest`, with a fake server for their weights."""

import os
import threading

import pytest
import yaml
from deltalake import DeltaTable
from ray.serve.schema import ServeDeploySchema

import pagemill
from pagemill import PagemillError
from pagemill.config import build_config, given_settings
from pagemill.inference.vlm.models import ADAPTERS
from pagemill.serving.replica import build
from tests.fake_server import Fails, Says, doctags, fake_server, images_of
from tests.samples import BODY, ROOT, picture, run_pagemill, write


@pytest.mark.parametrize("model", ADAPTERS)
def test_each_model_has_a_preset_and_a_deployment(cluster, model):
    assert build_config(given_settings(ROOT / "pipelines" / f"{model}.yaml", {})).model == model
    written = yaml.safe_load((ROOT / "serve" / f"{model}.yaml").read_text())
    (application,) = ServeDeploySchema(**written).applications
    assert application.import_path == f"{build.__module__}:{build.__name__}"
    assert application.name == application.args["model"] == model
    deployment = build(application.args)._bound_deployment
    assert deployment.ray_actor_options["num_gpus"] == (model != "hpd-parsing")
    scaling = deployment._deployment_config.autoscaling_config
    assert scaling.min_replicas == 0
    assert 64 <= scaling.target_ongoing_requests < deployment.max_ongoing_requests


@pytest.mark.slow
def test_a_bad_reply_makes_its_document_partial_and_a_dead_endpoint_none(cluster, tmp_path):
    def reply(body):
        (line,) = images_of(body)
        return Says("words", "length" if line.width > 8 * line.height else "stop")

    files = {"good.png": picture(), "bad.png": picture(BODY, size=(1200, 100))}
    source, out = write(tmp_path / "source", files), tmp_path / "out"
    with (
        fake_server([Fails(404)]) as server,
        pytest.raises(PagemillError, match=f"the endpoint {server.url}/v1 takes no request"),
    ):
        pagemill.ingest(source, out, model="paddleocr-vl", endpoint=server.url)
    assert sum(pagemill.status(out).documents.values()) == 0
    with fake_server(reply) as server:
        report = pagemill.ingest(source, out, model="paddleocr-vl", endpoint=server.url)
    assert report.documents == {"ok": 1, "partial": 1, "failed": 0}
    assert report.too_many_failures
    regions = DeltaTable(out / "regions").to_pyarrow_table(engine="datafusion").to_pylist()
    assert {(row["model"], row["attempts"], row["error"]) for row in regions} == {
        ("paddleocr-vl", 1, None),
        ("paddleocr-vl", 3, "truncated: the reply was cut off (length)"),
    }


@pytest.mark.slow
def test_a_cluster_that_can_have_no_gpu_refuses_a_gpu_model(tmp_path):
    source = write(tmp_path / "source", {"a.png": picture()})
    model = ["--model", "tests.fakes:FAKE_GPU"]
    own_cluster = os.environ | {"CUDA_VISIBLE_DEVICES": "", "RAY_ADDRESS": "local"}
    done = run_pagemill("ingest", source, "--out", tmp_path / "out", *model, env=own_cluster)
    assert done.returncode == 2
    assert "needs a GPU" in done.stderr


def test_parse_keeps_a_server_busy_with_one_page_files(tmp_path):
    together = threading.Barrier(12)  # passes only if all are in flight at once

    def reply(body):
        together.wait(60)
        return doctags("words")

    write(tmp_path / "in", {f"{n}.png": picture(str(n)) for n in range(12)})
    with fake_server(reply) as server:
        model = ["--model", "granite-docling", "--endpoint", server.url]
        done = run_pagemill("parse", tmp_path / "in", "--workers", 1, *model)
    assert (done.returncode, done.stdout.count("words")) == (0, 12)
