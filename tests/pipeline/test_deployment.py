"""The files that describe clusters."""

import json
import re
import shlex
import tomllib

import yaml
from ray.autoscaler._private.util import validate_config

from pagemill.cli.commands import commands
from tests.samples import ROOT


def test_cluster_yaml_meets_rays_schema_and_scales_from_zero():
    config = yaml.safe_load((ROOT / "cluster.yaml").read_text())
    validate_config(config | {"cluster_synced_files": []})  # `ray up` fills that one in
    head, *workers = config["available_node_types"].values()
    assert (head["resources"], "InstanceMarketOptions" in head["node_config"]) == (
        {"CPU": 0},
        False,
    )
    assert [worker["min_workers"] for worker in workers] == [0, 0]


def test_the_rayjob_is_a_cluster_to_rays_autoscaler_and_a_command_to_us():
    from ray.autoscaler._private.kuberay.autoscaling_config import (
        _derive_autoscaling_config_from_ray_cr,
    )

    job = yaml.safe_load((ROOT / "jobs/rayjob.yaml").read_text())["spec"]
    cluster = {"metadata": {"name": "a", "namespace": "b"}, "spec": job["rayClusterSpec"]}
    types = _derive_autoscaling_config_from_ray_cr(cluster)["available_node_types"].values()
    assert [
        (t["resources"]["CPU"], t["resources"].get("GPU"), t["min_workers"]) for t in types
    ] == [
        (0, None, 0),
        (16, None, 0),
        (0, 1, 0),
    ]
    _, name, *arguments = shlex.split(job["entrypoint"])
    assert commands.commands[name].make_context(name, arguments).params["out"] == "s3://bucket/out"


def test_the_dockerfile_names_files_and_extras_that_exist():
    text = (ROOT / "Dockerfile").read_text()
    copied = [name for line in re.findall(r"^COPY (.*) \S+$", text, re.M) for name in line.split()]
    assert copied and all((ROOT / name).exists() for name in copied)
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert set(re.search(r"^ARG EXTRAS=(.*)", text, re.M)[1].split(",")) <= set(extras)


def test_the_dashboard_shows_each_metric():
    panels = json.loads((ROOT / "jobs/grafana.json").read_text())["panels"]
    shown = set(re.findall(r"\bray_(\w+?)(?:_total)?\b", str([p["targets"] for p in panels])))
    source = "".join(path.read_text() for path in (ROOT / "pagemill/pipeline").glob("*.py"))
    assert shown == set(re.findall(r'(?:Counter|Gauge)\(\s*"(\w+)"', source))
