"""Starts a private cluster's workers by forking a process that has imported their libraries.

A worker would spend three seconds on imports, and a forked one starts in a tenth of a second.

With `--serve MODULE...` this is that process, and standard input is its listening socket.
Otherwise it takes the place of Ray's `setup_worker.py`, and asks for a fork.
"""

import argparse
import gc
import json
import marshal
import os
import runpy
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module

ADDRESS = "PAGEMILL_FORK_SERVER"  # the variable
READ_LATE = {"HOME", "USERPROFILE"}  # variables that no import reads


def serve(modules: list[str]) -> list[str]:
    """Returns only in a forked process, with the arguments of its worker."""
    listener = socket.socket(fileno=os.dup(0))
    for module in modules:
        import_module(module)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leaves no zombies
    while True:
        with listener.accept()[0] as client, client.makefile("rb") as request:
            streams = socket.recv_fds(client, 1, 3)[1]
            with suppress(EOFError):  # the client was killed
                arguments, environment = marshal.load(request)
                if not os.fork():
                    break
                client.sendall(b".")
        for stream in streams:
            os.close(stream)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # as in all of Ray's processes
    listener.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.environ.clear()
    os.environ.update(environment)
    return list(arguments)


def start_worker() -> None:
    """A worker with a runtime environment of its own, or with no server, starts as usual."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--serialized-runtime-env-context", type=json.loads, dest="context")
    parser.add_argument("--language")
    options, worker = parser.parse_known_args()
    context = options.context or {}
    variables = context.get("env_vars") or {}
    if not context.get("command_prefix") and set(variables) <= READ_LATE:
        with suppress(OSError), socket.socket(socket.AF_UNIX) as server:
            server.connect(os.environ[ADDRESS])
            socket.send_fds(server, [b"."], [0, 1, 2])
            server.sendall(marshal.dumps((worker, os.environ | variables)))
            if server.recv(1):
                return  # the worker tells the raylet its own process id
    usual = "ray._private.workers.setup_worker"
    os.execv(sys.executable, [sys.executable, "-m", usual, *sys.argv[1:]])


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        sys.argv = serve(sys.argv[2:])
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        start_worker()
