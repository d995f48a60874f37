"""Real Ray nodes on loopback, started by the command lines that a container is given."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.local_cluster import START_SECONDS, STORE_BYTES, kill_tree
from pagemill.pipeline.environment import PRIVATE_ENVIRONMENT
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
        yield image_environment() | PRIVATE_ENVIRONMENT | own


def own_ports():
    """Flags for ports that a container has to itself, and that nodes here must not share."""
    names = ("metrics-export-port", "dashboard-agent-listen-port")
    flags = [f"--{name}={port}" for name, port in zip(names, free_ports(2), strict=True)]
    return " ".join([*flags, "--min-worker-port=0", "--max-worker-port=0"])


@contextmanager
def node(command, environment):
    """`command` ends in a `ray start`, to which flags are added."""
    # `ray stop` ends every Ray on this machine, and not only the test's.
    assert re.findall(r"\bray (\w+)", command) == ["start"], command
    # Without that file, a head asks the metadata addresses which cloud it is on.
    assert (
        "--head" not in command or Path(environment["HOME"], "ray_bootstrap_config.yaml").exists()
    )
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


def ray_command(line, environment):
    return subprocess.run(
        ["/bin/bash", "-c", f"ray {line}"],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
