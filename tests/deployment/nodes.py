"""A real Ray head on loopback, started by the command line that a container is given.

No worker is started so: `ray start --address` refuses to run while Ray is kept to loopback.
"""

import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from string import Template

import psutil
from ray.scripts.scripts import start

from benchmarks.local_cluster import START_SECONDS, STORE_BYTES, kill_tree
from pagemill.runners.ray_cluster.environment import PRIVATE_ENVIRONMENT
from tests.deployment.shipped import image_environment
from tests.s3_server import free_ports


@contextmanager
def container_environment():
    """The image's, and none of this process's. The PATH has Ray but no ssh."""
    with socket.socket() as deaf, tempfile.TemporaryDirectory(prefix="ray") as folder:
        deaf.bind(("127.0.0.1", 0))
        Path(folder, "bash").symlink_to("/bin/bash")
        own = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{folder}",
            "PYTHONUNBUFFERED": "1",
            "RAY_TMPDIR": folder,
            "RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{deaf.getsockname()[1]}",
        }
        metrics = ("AUTOSCALER_METRIC_PORT", "DASHBOARD_METRIC_PORT")  # another Ray may hold them
        own |= dict(zip(metrics, map(str, free_ports(2)), strict=True))
        yield image_environment() | PRIVATE_ENVIRONMENT | own


def own_ports():
    """Flags for ports that a container has to itself, and that a head here must not share."""
    names = ("metrics-export-port", "dashboard-agent-listen-port")
    flags = [f"--{name}={port}" for name, port in zip(names, free_ports(2), strict=True)]
    return " ".join([*flags, "--min-worker-port=0", "--max-worker-port=0"])


@contextmanager
def head(command, environment):
    """`command` ends in a `ray start --head`, to which flags are added."""
    # `ray stop` ends every Ray on this machine, and not only the test's.
    assert re.findall(r"\bray (\w+)", command) == ["start"], command
    # Without that file, a head asks the metadata addresses which cloud it is on.
    assert Path(environment["HOME"], "ray_bootstrap_config.yaml").exists()
    command += f" --block --object-store-memory={STORE_BYTES} {own_ports()}"
    with (
        tempfile.NamedTemporaryFile("a+") as log,
        subprocess.Popen(
            ["/bin/bash", "-c", command],
            env=environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while "block forever" not in Path(log.name).read_text():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"Ray did not start: {Path(log.name).read_text()}")
                time.sleep(0.5)
            yield process
        finally:
            if process.poll() is None:
                kill_tree(psutil.Process(process.pid))


def worker_gets_in(command, environment):
    """Whether Ray takes the flags of its `ray start`, and the head there takes its token."""
    exports, flags = command.split("ray start ")
    assert not re.search(r"\bray \w", exports), command
    exported = dict(pair.split("=", 1) for pair in re.findall(r"export (\w+=[^;]*);", exports))
    words = shlex.split(Template(flags).substitute(exported))
    address = start.make_context("start", words).params["address"]
    assert address.startswith("127.0.0.1:")
    check = ["/bin/bash", "-c", f"{exports} ray health-check --address {address}"]
    return subprocess.run(check, env=environment, capture_output=True).returncode == 0


def ray_command(line, environment):
    return subprocess.run(
        ["/bin/bash", "-c", f"ray {line}"],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
