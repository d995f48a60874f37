"""Starts Python processes by forking a server that has already imported their libraries.

A small test spends most of its time on imports: half a second in a reader process, and three in
each Ray worker. A forked process is as fresh as any other, and starts in a tenth of a second.

Readers with limits of their own, jobs with a runtime environment of their own, and commands that
start their own cluster run as they do for a user.
"""

import os
import shlex
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from pagemill.config import Limits
from pagemill.formats.sandbox import process, worker

FOLDER = Path(__file__).parent


def forked_python(address):
    """A command that takes the arguments of `python`."""
    return [sys.executable, "-IS", str(FOLDER / "client.py"), address]


@contextmanager
def fork_server(*modules):
    """Yields the address that `forked_python` takes."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{folder}/socket")
        listener.listen()
        command = [sys.executable, "-P", FOLDER / "server.py", *modules]
        with subprocess.Popen(command, stdin=listener) as server:
            listener.close()  # so that clients fail, and do not wait, if the server dies
            try:
                yield address
            finally:
                server.kill()


def with_forked_workers(runtime_env):
    """For RAY_RUNTIME_ENV_HOOK, where the cluster is another program's."""
    python = forked_python(os.environ["TESTS_FORK_SERVER"])
    return {**(runtime_env or {}), "py_executable": shlex.join(python)}


@contextmanager
def forked_readers():
    """For the reader processes that this process starts."""
    usual = ["-m", worker.__name__, str(Limits().page_seconds), str(Limits().reader_memory_mb)]
    readers = [f"pagemill.formats.{name}.reader" for name in ("pdf", "pptx", "image")]

    def start(command, **options):
        if command[-len(usual) :] == usual:
            command = [*forked_python(address), *usual]
        return subprocess.Popen(command, **options)

    with (
        fork_server("numpy", "PIL.Image", *readers) as address,
        patch.object(process, "subprocess", SimpleNamespace(Popen=start, PIPE=subprocess.PIPE)),
    ):
        yield
