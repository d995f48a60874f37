"""`client.py ADDRESS ARGUMENTS` stands for `python ARGUMENTS`, which the fork server runs."""

import marshal
import os
import socket
import sys


def run(address, arguments):
    """Ends as the forked process does. If this one is killed, the server kills that."""
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"."], [0, 1, 2])
        server.sendall(marshal.dumps((arguments, dict(os.environ), os.getcwd())))  # noqa: PTH109
        status = int(server.recv(16) or 1)
    if status < 0:
        os.kill(os.getpid(), -status)
    os._exit(status)


if __name__ == "__main__":
    run(sys.argv[1], sys.argv[2:])
