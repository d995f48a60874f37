"""The RayJobs in jobs/. Ray is real, but there is no Kubernetes, and KubeRay's part is a fake."""

import secrets
import shlex

import httpx
import pytest
import ray
from ray.autoscaler._private.kuberay.autoscaling_config import (
    _derive_autoscaling_config_from_ray_cr,
)

from pagemill.cli.app import commands
from pagemill.config import build_config
from tests.deployment.nodes import container_environment, head, ray_command, worker_gets_in
from tests.deployment.shipped import filled_in
from tests.s3_server import free_ports

FILES = {name: filled_in(f"jobs/{name}.yaml") for name in ("rayjob", "watch")}
CLUSTER = FILES["rayjob"][-1]["spec"]["rayClusterSpec"]
GROUPS = [CLUSTER["headGroupSpec"], *CLUSTER["workerGroupSpecs"]]


@pytest.fixture(params=FILES)
def job(request):
    return FILES[request.param][-1]["spec"]


def parameters(job):
    _, name, *arguments = shlex.split(job["entrypoint"])
    return commands.commands[name].make_context(name, arguments).params


def test_rays_autoscaler_reads_it_as_a_head_and_two_kinds_of_worker_from_zero(job):
    cluster = {"metadata": {"name": "a", "namespace": "b"}, "spec": job["rayClusterSpec"]}
    types = _derive_autoscaling_config_from_ray_cr(cluster)["available_node_types"].values()
    found = [(t["resources"]["CPU"], t["resources"].get("GPU"), t["min_workers"]) for t in types]
    assert found == [(0, None, 0), (15, None, 0), (0, 1, 0)]


def test_its_entrypoint_is_a_command(job):
    assert parameters(job)["out"] == "s3://bucket/out"


def test_it_asks_for_a_token_and_names_the_ray_of_the_image(job):
    """KubeRay refuses `authOptions` unless `rayVersion` is one that has tokens."""
    assert job["rayClusterSpec"]["authOptions"] == {"mode": "token"}
    assert job["rayClusterSpec"]["rayVersion"].split(".")[:2] == ray.__version__.split(".")[:2]


@pytest.mark.parametrize("name", FILES)
def test_it_needs_nothing_in_the_namespace_that_it_does_not_bring(name):
    *others, job = FILES[name]
    cluster = job["spec"]["rayClusterSpec"]
    accounts = {each["metadata"]["name"] for each in others if each["kind"] == "ServiceAccount"}
    for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        pod = group["template"]["spec"]
        assert pod["serviceAccountName"] in accounts
        assert all(source["secretRef"]["optional"] for source in pod["containers"][0]["envFrom"])


def test_the_watch_is_probed_where_it_listens_and_has_the_other_jobs_workers():
    job = FILES["watch"][-1]["spec"]
    given, cluster = parameters(job), job["rayClusterSpec"]
    watching = build_config(dict(pair.split("=") for pair in given["pairs"])).watching
    [container] = cluster["headGroupSpec"]["template"]["spec"]["containers"]
    probe = container["livenessProbe"]["httpGet"]
    assert (given["watch"], watching.host, probe["path"]) == (True, "0.0.0.0", "/healthz")
    assert probe["port"] == watching.port
    assert cluster["workerGroupSpecs"] == CLUSTER["workerGroupSpecs"]


def fake_kuberay_variables():
    """What KubeRay gives the head, its autoscaler, the workers and the submitter alike."""
    if CLUSTER.get("authOptions", {}).get("mode") != "token":
        return {}
    return {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_urlsafe(32)}


def fake_kuberay_command(group, *flags):
    limits = group["template"]["spec"]["containers"][0]["resources"]["limits"]
    sized = {"num-cpus": limits["cpu"], "num-gpus": limits.get("nvidia.com/gpu", 0)}
    named = [f"--{name}={value}" for name, value in (sized | group["rayStartParams"]).items()]
    return " ".join(["ray start", *flags, *named])


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_head_starts_and_a_worker_and_the_submitter_get_in(tmp_path):
    port, dashboard, client = free_ports(3)
    # Or Ray's head would ask the metadata addresses which cloud it is on.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
    ports = f"--port={port} --dashboard-port={dashboard} --ray-client-server-port={client}"
    with container_environment() as image:
        bare = image | {"HOME": str(tmp_path)}
        pod = bare | fake_kuberay_variables()
        with head(fake_kuberay_command(GROUPS[0], "--head --no-monitor", ports), pod):
            gpu = fake_kuberay_command(GROUPS[-1], f"--address=127.0.0.1:{port}")
            assert worker_gets_in(gpu, pod) and not worker_gets_in(gpu, bare)
            url = f"http://127.0.0.1:{dashboard}"
            probe = httpx.get(f"{url}/api/gcs_healthz", trust_env=False, timeout=60)  # has no token
            assert probe.text == "success"
            done = ray_command(f"job list --address {url}", pod)
            assert done.returncode == 0, done.stdout
