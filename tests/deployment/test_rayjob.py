"""jobs/rayjob.yaml. Ray is real, but there is no Kubernetes, and KubeRay's part is a fake."""

import secrets
import shlex

import httpx
import pytest
import ray
from ray.autoscaler._private.kuberay.autoscaling_config import (
    _derive_autoscaling_config_from_ray_cr,
)

from pagemill.cli.app import commands
from tests.deployment.nodes import container_environment, head, ray_command, worker_gets_in
from tests.deployment.shipped import filled_in
from tests.s3_server import free_ports

*OTHERS, JOB = filled_in("jobs/rayjob.yaml")
CLUSTER = JOB["spec"]["rayClusterSpec"]
GROUPS = [CLUSTER["headGroupSpec"], *CLUSTER["workerGroupSpecs"]]


def test_rays_autoscaler_reads_it_as_a_head_and_two_kinds_of_worker_from_zero():
    cluster = {"metadata": {"name": "a", "namespace": "b"}, "spec": CLUSTER}
    types = _derive_autoscaling_config_from_ray_cr(cluster)["available_node_types"].values()
    found = [(t["resources"]["CPU"], t["resources"].get("GPU"), t["min_workers"]) for t in types]
    assert found == [(0, None, 0), (15, None, 0), (0, 1, 0)]


def test_its_entrypoint_is_a_command():
    _, name, *arguments = shlex.split(JOB["spec"]["entrypoint"])
    assert commands.commands[name].make_context(name, arguments).params["out"] == "s3://bucket/out"


def test_it_asks_for_a_token_and_names_the_ray_of_the_image():
    """KubeRay refuses `authOptions` unless `rayVersion` is one that has tokens."""
    assert CLUSTER["authOptions"] == {"mode": "token"}
    assert CLUSTER["rayVersion"].split(".")[:2] == ray.__version__.split(".")[:2]


def test_it_needs_nothing_in_the_namespace_that_it_does_not_bring():
    accounts = {each["metadata"]["name"] for each in OTHERS if each["kind"] == "ServiceAccount"}
    for pod in (group["template"]["spec"] for group in GROUPS):
        assert pod["serviceAccountName"] in accounts
        assert all(source["secretRef"]["optional"] for source in pod["containers"][0]["envFrom"])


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
