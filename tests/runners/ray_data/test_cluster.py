"""A cluster that pagemill starts keeps to this machine. Only its settings are checked."""

import json
import os
import re
from pathlib import Path

import psutil
import pytest
import ray

from pagemill import PagemillError
from pagemill.runners.ray_cluster import connection as ray_cluster
from pagemill.runners.ray_cluster.environment import PRIVATE_ENVIRONMENT, private_environment
from tests.s3_server import free_port
from tests.samples import ROOT, files_under, run_pagemill, write

ON_RAY = "--set=pipeline.runner=ray"


def test_the_head_has_a_home_that_names_a_provider_and_workers_have_the_real_one(cluster):
    (head,) = [
        process
        for process in psutil.Process().children()
        if any(part.endswith("dashboard.py") for part in process.cmdline())
    ]
    environment = head.environ()
    assert environment["HOME"] != str(Path.home())
    assert "type: local" in Path(environment["HOME"], "ray_bootstrap_config.yaml").read_text()
    assert environment["RAY_USAGE_STATS_ENABLED"] == "0"
    assert ray.get(ray.remote(lambda: str(Path.home())).remote()) == str(Path.home())
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]


def test_the_environment_is_private_unless_the_user_says_otherwise_and_is_restored(monkeypatch):
    for name in PRIVATE_ENVIRONMENT:
        monkeypatch.delenv(name)
    with private_environment():
        assert os.environ["AWS_EC2_METADATA_DISABLED"] == "true"
        assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    assert not set(PRIVATE_ENVIRONMENT) & set(os.environ)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "false")
    with private_environment():
        assert os.environ["AWS_EC2_METADATA_DISABLED"] == "false"


@pytest.mark.slow
def test_a_ray_that_does_not_start_in_time_gives_its_cause_and_its_logs(tmp_path):
    environment = os.environ | {"RAY_gcs_server_port_wait_time_s": "0"}
    done = run_pagemill("ingest", ROOT / "examples", "--out", tmp_path, ON_RAY, env=environment)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    told = re.search(r"Ray did not start on \S+: (.+) Its logs are in (\S+)\.", done.stderr)
    assert "gcs" in told[1].lower()
    assert Path(told[2]).is_dir()


def test_a_ray_address_where_nothing_listens_is_an_error(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", f"127.0.0.1:{free_port()}")
    monkeypatch.setattr(ray_cluster, "JOIN_SECONDS", 1)
    with pytest.raises(PagemillError, match=r"cannot join .* no answer .* correct RAY_ADDRESS"):
        ray_cluster._joined_cluster().__enter__()


@pytest.mark.slow
def test_the_readmes_first_command_with_real_ocr_on_a_cluster_of_its_own(tmp_path):
    # The file is here so that no probe could go out even if pagemill forgot its own copy.
    home = write(tmp_path / "home", {"ray_bootstrap_config.yaml": b"provider: {type: local}"})
    environment = os.environ | {"HOME": str(home)}
    environment.pop("RAY_AUTH_TOKEN", None)
    out = tmp_path / "out"
    done = run_pagemill("ingest", ROOT / "examples", "--out", out, ON_RAY, env=environment)

    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    summary = [line for line in done.stderr.splitlines() if not line[0].isdigit()]
    labels = ["documents", "ignored", "pages", "regions", "chunks", "replicas", "limited", "time"]
    assert [line.split()[0] for line in summary] == labels
    assert summary[0] == "documents  4 (4 ok)"
    assert list(files_under(home)) == ["ray_bootstrap_config.yaml"]

    run_pagemill("export", out, "--to", tmp_path, "--format", "chunks")
    lines = (tmp_path / "chunks.jsonl").read_text(encoding="utf-8").splitlines()
    text = " ".join(json.loads(line)["text"] for line in lines)
    assert "follow the signs along the old quarry road" in text  # only in the scan's pixels
    assert "Hard hats must be worn" in text  # only in a slide's picture
    assert "남쪽 발전기의 변속기를 교체하고" in text
