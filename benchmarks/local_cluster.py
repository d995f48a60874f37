"""Ray's own autoscaler on this machine, with its fake node provider: nodes are real raylets.

Ray's `AutoscalingCluster` would do this too, but it calls `ray stop`, which ends any Ray here.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from ray.autoscaler._private.fake_multi_node.node_provider import (
    FAKE_HEAD_NODE_ID,
    FakeMultiNodeProvider,
)

from pagemill.runners.ray_cluster.environment import LEAN_ENVIRONMENT, PRIVATE_ENVIRONMENT

ROOT = Path(__file__).resolve().parent.parent
HEAD = "ray.head.default"
STORE_BYTES = 200 << 20
START_SECONDS = 120


class LocalCluster:
    def __init__(self, head: psutil.Process, environment: dict[str, str]) -> None:
        self._head = head
        self.environment = environment  # for a command that is to join it

    def processes(self, title: str) -> list[psutil.Process]:
        return titled(self._head, title)

    def workers(self, node_type: str = "") -> list[psutil.Process]:
        """The raylets of the nodes but the head."""
        found = []
        for raylet in self.processes("raylet/raylet"):
            with suppress(psutil.Error):
                own = raylet.environ().get("RAY_NODE_TYPE_NAME")
                found += [raylet] if own not in (None, HEAD) and own.startswith(node_type) else []
        return found


def titled(parent: psutil.Process, title: str) -> list[psutil.Process]:
    found = []
    for process in parent.children(recursive=True):
        with suppress(psutil.Error):
            found += [process] if title in " ".join(process.cmdline()[:4]) else []
    return found


def kill_tree(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


def node_type(least: int, most: int, **resources: int) -> dict[str, Any]:
    sized = resources | {"object_store_memory": STORE_BYTES}
    return {"resources": sized, "node_config": {}, "min_workers": least, "max_workers": most}


@contextmanager
def autoscaling(
    idle_minutes: float, variables: dict[str, str], **node_types: dict[str, Any]
) -> Iterator[LocalCluster]:
    """A head that does no work."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"127.0.0.1:{port}"
    # By its module: the type `fake_multinode` needs a file of defaults that Ray's wheel lacks.
    module = f"{FakeMultiNodeProvider.__module__}.{FakeMultiNodeProvider.__name__}"
    provider = {
        "type": "external",
        "module": module,
        "gcs_address": address,
        "launch_multiple": True,
    }
    config: dict[str, Any] = {
        "cluster_name": "local",
        "provider": provider
        | dict.fromkeys(
            ("use_node_id_as_ip", "disable_node_updaters", "disable_launch_config_check"), True
        ),
        "available_node_types": node_types | {HEAD: node_type(0, 0, CPU=0)},
        "head_node_type": HEAD,
        "max_workers": sum(each["max_workers"] for each in node_types.values()),
        "idle_timeout_minutes": idle_minutes,
        "upscaling_speed": 1.0,
        "auth": {},
        **{name: {} for name in ("docker", "file_mounts")},
        **{name: [] for name in ("cluster_synced_files", "initialization_commands")},
        **{f"{role}setup_commands": [] for role in ("", "head_", "worker_")},
        **{f"{role}_start_ray_commands": [] for role in ("head", "worker")},
    }
    with tempfile.TemporaryDirectory(prefix="ray") as home:
        Path(home, "cluster.json").write_text(json.dumps(config))
        Path(home, "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
        shared = (
            PRIVATE_ENVIRONMENT | LEAN_ENVIRONMENT | dict(os.environ) | variables | {"HOME": home}
        )
        shared |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        shared["PYTHONPATH"] = str(ROOT)
        head_only = {
            "PYTHONUNBUFFERED": "1",
            "RAY_FAKE_CLUSTER": "1",
            "RAY_NODE_TYPE_NAME": HEAD,
            "RAY_enable_autoscaler_v2": "1",
            "RAY_CLOUD_INSTANCE_ID": FAKE_HEAD_NODE_ID,
            "RAY_OVERRIDE_NODE_ID_FOR_TESTING": FAKE_HEAD_NODE_ID,
            "AUTOSCALER_UPDATE_INTERVAL_S": "2",
        }
        command = [
            *(str(Path(sys.executable).with_name("ray")), "start", "--head", "--block"),
            *(f"--port={port}", f"--temp-dir={home}", f"--autoscaling-config={home}/cluster.json"),
            *("--num-cpus=0", f"--object-store-memory={STORE_BYTES}", "--include-dashboard=false"),
            *("--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"),
        ]
        log = Path(home, "start.log")
        with (
            log.open("wb") as output,
            subprocess.Popen(command, env=shared | head_only, stdout=output, stderr=output) as head,
        ):
            try:
                deadline = time.monotonic() + START_SECONDS
                while "block forever" not in log.read_text():
                    if head.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"Ray did not start: {log.read_text()}")
                    time.sleep(0.5)
                with suppress(subprocess.TimeoutExpired):
                    head.wait(3)  # it ends at once if the autoscaler refuses its config
                    raise RuntimeError(f"Ray did not start: {log.read_text()}")
                yield LocalCluster(psutil.Process(head.pid), shared | {"RAY_ADDRESS": address})
            finally:
                if head.poll() is None:
                    kill_tree(psutil.Process(head.pid))
