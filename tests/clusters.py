"""A real Ray cluster on loopback, whose workers come from a fork server."""

from contextlib import contextmanager
from functools import partialmethod
from unittest.mock import patch

from ray._private.parameter import RayParams

from pagemill.runners.ray_cluster.connection import private_cluster
from pagemill.runners.ray_cluster.environment import environment
from tests.fork_server import FOLDER, fork_server
from tests.s3_server import free_port

MODULES = (
    "ray.data",
    "ray.serve",
    "ray.serve._private.controller",
    "ray.serve._private.replica",
    "pagemill.runners.ray_data.operators",
    "lance_namespace",  # these three are for `forked_commands`
    "pagemill.cli",
    "pagemill.commands.ingest",
)


@contextmanager
def forking_cluster(**options):
    own = {  # `ray.init` has no arguments for these
        "dashboard_agent_listen_port": free_port(),  # another Ray may have the usual one
        "setup_worker_path": str(FOLDER / "ray_worker.py"),
    }
    with (
        fork_server(*MODULES) as address,
        environment({"TESTS_FORK_SERVER": address}),
        patch.object(RayParams, "__init__", partialmethod(RayParams.__init__, **own)),
        private_cluster(num_cpus=2, **options) as context,
    ):
        yield context
