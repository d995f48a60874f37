"""The processes of a private cluster: as few as will do, and none that outlives the driver."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ray._private import services, utils
from ray._private.node import Node

from pagemill.formats.sandbox.messages import child_environment
from pagemill.runners.ray_cluster import fork_server, reaper
from pagemill.runners.ray_cluster.environment import environment

Start = Callable[..., subprocess.Popen[bytes]]


@contextmanager
def reaped(folder: str) -> Iterator[Start]:
    """Gives a `Popen` whose processes, with all that they start, end with this context or with
    this process. `folder` is then removed."""
    command = [sys.executable, "-IS", reaper.__file__, str(os.getpid()), folder]
    started: list[subprocess.Popen[bytes]] = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True) as own:

        def start(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
            assert own.stdin
            started.append(subprocess.Popen(command, start_new_session=True, **options))
            own.stdin.write(b"%d\n" % started[-1].pid)
            return started[-1]

        try:
            yield start
        finally:
            for process in started:
                process.kill()
                process.wait()


@contextmanager
def forked_workers(start: Start, folder: str, modules: Sequence[str]) -> Iterator[None]:
    """A cluster that starts in this context forks its workers. Only Linux forks safely."""
    with ExitStack() as stack, socket.socket(socket.AF_UNIX) as listener:
        with suppress(OSError):  # the folder's path may be too long for a socket
            if modules and sys.platform == "linux":
                listener.bind(address := str(Path(folder, "workers")))
                listener.listen()
                command = [sys.executable, "-P", fork_server.__file__, "--serve", *modules]
                # As Ray sets it for a worker, but before the imports that read it.
                threads = {"OMP_NUM_THREADS": "1"} | child_environment()
                start(command, stdin=listener, env=threads, stderr=subprocess.DEVNULL)
                stack.enter_context(environment({fork_server.ADDRESS: address}))
                stack.enter_context(_replaced(Node, "start_raylet", _start_forking_raylet))
        listener.close()  # so that workers start as usual if the server dies
        yield


@contextmanager
def lean_start(start: Start, *, dashboard: bool, logs: bool) -> Iterator[None]:
    """`ray.init` has no arguments to leave out the processes that nobody here would use."""
    with ExitStack() as stack:
        replace = partial(_replaced, Node)
        stack.enter_context(_replaced(services, "ConsolePopen", start))
        if not dashboard:
            stack.enter_context(replace("start_monitor", lambda *_: None))  # of an autoscaler
            stack.enter_context(replace("start_api_server", lambda *_, **__: None))
        if not logs:
            stack.enter_context(replace("start_log_monitor", lambda *_: None))
        if not dashboard and os.environ["RAY_enable_metrics_collection"] == "0":  # noqa: SIM112
            # The raylet will not run without its agent, but takes the one of a minimal install.
            stack.enter_context(_replaced(utils, "get_dashboard_dependency_error", ImportError))
        yield


_start_raylet = Node.start_raylet


def _start_forking_raylet(node: Node, *arguments: Any, **options: Any) -> None:
    node._ray_params.setup_worker_path = fork_server.__file__
    _start_raylet(node, *arguments, **options)


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
