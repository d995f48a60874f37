"""`server.py MODULE...` forks a process for each client. Standard input is the listening socket."""

import gc
import marshal
import os
import runpy
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module
from select import select


def serve(modules):
    """Returns only in a forked process, with the arguments of its client."""
    listener = socket.socket(fileno=os.dup(0))
    parent = os.getppid()
    while True:
        while not select([listener], [], [], 1)[0]:
            if os.getppid() != parent:  # the tests were killed
                os._exit(0)
        client, _ = listener.accept()
        _, streams, _, _ = socket.recv_fds(client, 1, 3)
        try:
            with client.makefile("rb") as request:
                arguments, environment, folder = marshal.load(request)
        except EOFError:  # the client was killed before it had asked
            client.close()
            close(streams)
            continue
        os.environ.clear()
        os.environ.update(environment)
        while modules:  # only now, since libraries read the environment as they are imported
            import_module(modules.pop(0))
        gc.freeze()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leaves no zombies
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            listener.close()
            if pid := os.fork():
                close(streams)
                watch(pid, client)
            client.close()
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            close(streams)
            os.chdir(folder)
            return arguments
        client.close()
        close(streams)


def watch(pid, client):
    """Tells the client how the process ended, or kills it if the client goes first."""

    def kill_when_alone():
        client.recv(1)
        if not ended.is_set():  # its id may be another's by now
            os.kill(pid, signal.SIGKILL)

    ended = threading.Event()
    threading.Thread(target=kill_when_alone, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    ended.set()
    with suppress(OSError):
        client.sendall(b"%d" % status)
    os._exit(0)


def close(descriptors):
    for descriptor in descriptors:
        os.close(descriptor)


if __name__ == "__main__":
    sys.argv = serve(sys.argv[1:])
    with open(0, closefd=False) as sys.stdin:
        if sys.argv[0] == "-m":
            del sys.argv[0]
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        elif sys.argv[0] == "-c":
            exec(sys.argv.pop(1), {"__name__": "__main__"})
        else:
            runpy.run_path(sys.argv[0], run_name="__main__")
